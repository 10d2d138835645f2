package kernel

import (
	"math"
	"unsafe"
)

// Float is the set of floating-point types. The functions on it are exact, or
// rounded once, and on float32 they need no float64 on the device.
type Float interface{ ~float32 | ~float64 }

// FMA returns a*b + c, rounded once. Nothing else in a kernel is ever fused.
func FMA[F Float](a, b, c F) F {
	if unsafe.Sizeof(a) == 8 {
		return F(math.FMA(float64(a), float64(b), float64(c)))
	}
	// The product is exact in float64. Rounding the sum to odd keeps what the
	// second rounding, to float32, needs to know about the lost bits.
	p, z := float64(float64(a)*float64(b)), float64(c)
	sum := p + z
	bits := math.Float64bits(sum)
	if bits&1 == 0 && sum-sum == 0 {
		t := sum - p
		if lost := (p - (sum - t)) + (z - t); lost != 0 {
			if (lost > 0) == (sum > 0) {
				bits++
			} else {
				bits--
			}
		}
	}
	return F(math.Float64frombits(bits))
}

// Sqrt returns the square root of x, correctly rounded.
func Sqrt[F Float](x F) F { return F(math.Sqrt(float64(x))) }

// Abs returns the absolute value of x.
func Abs[F Float](x F) F {
	if unsafe.Sizeof(x) == 4 { // a conversion could flush a subnormal, or trap
		return F(math.Float32frombits(math.Float32bits(float32(x)) &^ (1 << 31)))
	}
	return F(math.Abs(float64(x)))
}

// Floor returns the greatest integer not above x.
func Floor[F Float](x F) F { return F(math.Floor(float64(x))) }

// Ceil returns the least integer not below x.
func Ceil[F Float](x F) F { return F(math.Ceil(float64(x))) }

// Trunc returns the integer part of x.
func Trunc[F Float](x F) F { return F(math.Trunc(float64(x))) }

// RoundToEven returns the integer nearest to x, and the even one on a tie.
func RoundToEven[F Float](x F) F { return F(math.RoundToEven(float64(x))) }

// Copysign returns the magnitude of x with the sign of y. A NaN counts as
// positive.
func Copysign[F Float](x, y F) F {
	if math.IsNaN(float64(y)) {
		return Abs(x)
	}
	return F(math.Copysign(float64(x), float64(y)))
}
