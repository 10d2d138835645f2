package crmath

import (
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
)

// A float64 result from kmath has 29 bits to spare, so it nearly always rounds
// to the float32 that the true value does. A sweep of all arguments against MPFR
// finds the exceptions that are listed here. At each, the float64 result lies
// exactly halfway between two float32 values, and the even one is the wrong one.

// Exp returns e^x, correctly rounded.
func Exp(x float32) float32 {
	return fpmode.Get(func() float32 { return float32(kmath.Exp(float64(x))) })
}

// Exp2 returns 2^x, correctly rounded.
func Exp2(x float32) float32 { return fpmode.Get(func() float32 { return exp2(x) }) }

func exp2(x float32) float32 {
	switch x {
	case 0x1.853a6ep-9:
		return 0x1.00870ap0
	case -0x1.e7526ep-6:
		return 0x1.f58d62p-1
	}
	return float32(kmath.Exp2(float64(x)))
}

// Log returns the natural logarithm of x, correctly rounded.
func Log(x float32) float32 { return fpmode.Get(func() float32 { return log(x) }) }

func log(x float32) float32 {
	switch x {
	case 0x1.827a74p-7:
		return -0x1.1c2b1ep2
	case 0x1.2f1fd6p3:
		return 0x1.1fcbcep1
	case 0x1.bacb4ap25:
		return 0x1.1e0696p4
	case 0x1.b121a6p76:
		return 0x1.a9a3f2p5
	case 0x1.6351d8p95:
		return 0x1.08b512p6
	}
	return float32(kmath.Log(float64(x)))
}

// Log2 returns the binary logarithm of x, correctly rounded.
func Log2(x float32) float32 {
	return fpmode.Get(func() float32 { return float32(kmath.Log2(float64(x))) })
}

// Sin returns the sine of x radians, correctly rounded.
func Sin(x float32) float32 { return fpmode.Get(func() float32 { return sin(x) }) }

func sin(x float32) float32 {
	switch x {
	case 0x1.33333p13:
		return -0x1.63f4bap-2
	case -0x1.33333p13:
		return 0x1.63f4bap-2
	}
	return float32(kmath.Sin(float64(x)))
}

// Cos returns the cosine of x radians, correctly rounded.
func Cos(x float32) float32 { return fpmode.Get(func() float32 { return cos(x) }) }

func cos(x float32) float32 {
	switch kernel.Abs(x) {
	case 0x1.3170fp63:
		return 0x1.fe2976p-1
	case 0x1.2b9622p67:
		return 0x1.f0285ep-1
	}
	return float32(kmath.Cos(float64(x)))
}

// Tanh returns the hyperbolic tangent of x, correctly rounded.
func Tanh(x float32) float32 {
	return fpmode.Get(func() float32 { return float32(kmath.Tanh(float64(x))) })
}
