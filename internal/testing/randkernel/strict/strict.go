// Package strict is what twins link with: the operations on which Lockstep is
// stricter than Go, and their main function.
//
// It runs no code of the compiler's. Of this module it imports only kernel,
// the root package, kerneltest, prelude and trial.
package strict

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/testing/randkernel/prelude"
	"github.com/lockstep-go/lockstep/kernel"
)

// Now returns x. Go makes calls from left to right, so this fixes when x is read.
func Now[T any](x T) T { return x }

// A failure is the message of a check that this package makes for its caller.
type failure string

// Divisor returns the integer or float x, and fails now if dividing by it would.
func Divisor[T prelude.Number](x T) T {
	if x == 0 && !isFloat[T]() {
		panic(failure("integer divide by zero"))
	}
	return x
}

// Count returns n, and fails now if shifting by it would. Go's own panic has no number.
func Count[T prelude.Number](n T) T {
	if n < 0 {
		panic(failure(fmt.Sprint("negative shift amount ", n)))
	}
	return n
}

// Convert converts x to T. An integer T saturates, and gets 0 for a NaN.
func Convert[T, S prelude.Number](x S) T {
	if !isFloat[S]() || isFloat[T]() {
		return T(x)
	}
	width, signed := int(8*unsafe.Sizeof(T(0))), T(0)-1 < 0
	least, most := int64(0), uint64(math.MaxUint64)>>(64-width)
	if signed {
		least, most = -1<<(width-1), most>>1
	}
	// Where most is too large for a float64 it rounds up, to the first value out of range.
	switch f := math.Trunc(float64(x)); {
	case math.IsNaN(f):
		return 0
	case f <= float64(least):
		return T(least)
	case f >= float64(most):
		return T(most)
	default:
		return T(f)
	}
}

func isFloat[T prelude.Number]() bool { return T(1)/2 != 0 }

// Float32bits is [math.Float32bits] with one NaN.
func Float32bits(x float32) uint32 {
	if math.IsNaN(float64(x)) {
		return 0x7fc00000
	}
	return math.Float32bits(x)
}

// Float64bits is [math.Float64bits] with one NaN.
func Float64bits(x float64) uint64 {
	if math.IsNaN(x) {
		return 0x7ff8000000000000
	}
	return math.Float64bits(x)
}

// Signbit is [math.Signbit] with one NaN.
func Signbit(x float64) bool { return Float64bits(x)>>63 != 0 }

// Copysign is [math.Copysign] with one NaN.
func Copysign(x, sign float64) float64 {
	return math.Copysign(x, math.Float64frombits(Float64bits(sign)))
}

// Ldexp is [math.Ldexp], but right for exponents so far out that it overflows.
func Ldexp(x float64, exp int) float64 { return math.Ldexp(x, min(max(exp, -1<<20), 1<<20)) }

// Mul64 multiplies in float32.
func Mul64(x, y complex64) complex64 { return complex(mul(real(x), imag(x), real(y), imag(y))) }

// Mul128 multiplies without fusing.
func Mul128(x, y complex128) complex128 { return complex(mul(real(x), imag(x), real(y), imag(y))) }

// Div64 divides in float32.
func Div64(x, y complex64) complex64 { return complex(div(real(x), imag(x), real(y), imag(y))) }

// Div128 divides without fusing.
func Div128(x, y complex128) complex128 { return complex(div(real(x), imag(x), real(y), imag(y))) }

// times returns a product that no sum can be fused with.
func times[F kernel.Float](a, b F) F {
	return F(a * b) // the conversion forbids fusion
}

func mul[F kernel.Float](a, b, c, d F) (re, im F) {
	return times(a, c) - times(b, d), times(a, d) + times(b, c)
}

// div is Smith's method, with the infinities and zeros that Go recovers.
func div[F kernel.Float](a, b, c, d F) (re, im F) {
	if kernel.Abs(c) >= kernel.Abs(d) {
		r := d / c
		scale := c + times(r, d)
		re, im = (a+times(b, r))/scale, (b-times(a, r))/scale
	} else {
		r := c / d
		scale := d + times(r, c)
		re, im = (times(a, r)+b)/scale, (times(b, r)-a)/scale
	}
	if !isNaN(re) || !isNaN(im) {
		return re, im
	}
	factor := F(math.Inf(1))
	switch {
	case c == 0 && d == 0 && (!isNaN(a) || !isNaN(b)):
		factor = kernel.Copysign(factor, c)
		return times(factor, a), times(factor, b)
	case (isInf(a) || isInf(b)) && isFinite(c) && isFinite(d):
		a, b = direction(a), direction(b)
	case (isInf(c) || isInf(d)) && isFinite(a) && isFinite(b):
		c, d, factor = direction(c), direction(d), 0
	default:
		return re, im
	}
	re, im = mul(a, b, c, -d)
	return times(factor, re), times(factor, im)
}

// direction returns 1 for an infinity and otherwise 0, with the sign of x.
func direction[F kernel.Float](x F) F {
	if isInf(x) {
		return kernel.Copysign(1, x)
	}
	return kernel.Copysign(0, x)
}

func isNaN[F kernel.Float](x F) bool    { return math.IsNaN(float64(x)) }
func isInf[F kernel.Float](x F) bool    { return math.IsInf(float64(x), 0) }
func isFinite[F kernel.Float](x F) bool { return !isNaN(x) && !isInf(x) }
