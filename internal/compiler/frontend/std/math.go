//go:build ignore

// Package math is what kernels get for the standard package of that name.
package math

import "github.com/lockstep-go/lockstep/internal/fmod"

const (
	E       = 2.71828182845904523536028747135266249775724709369995957496696763
	Pi      = 3.14159265358979323846264338327950288419716939937510582097494459
	Phi     = 1.61803398874989484820458683436563811772030917980576286213544862
	Sqrt2   = 1.41421356237309504880168872420969807856967187537694807317667974
	SqrtE   = 1.64872127070012814684865078781416357165377610071014801157507931
	SqrtPi  = 1.77245385090551602729816748334114518279754945612238712821380779
	SqrtPhi = 1.27201964951406896425242246173749149171560804184009624861664038
	Ln2     = 0.693147180559945309417232121458176568075500134360255254120680009
	Ln10    = 2.30258509299404568401799145468436420760110148862877297603332790
	Log2E   = 1 / Ln2
	Log10E  = 1 / Ln10

	MaxFloat32             = 0x1.fffffep127
	MaxFloat64             = 0x1.fffffffffffffp1023
	SmallestNonzeroFloat32 = 0x1p-149
	SmallestNonzeroFloat64 = 0x1p-1074

	MinInt8, MaxInt8, MaxUint8    = -0x80, 0x7f, 0xff
	MinInt16, MaxInt16, MaxUint16 = -0x8000, 0x7fff, 0xffff
	MinInt32, MaxInt32, MaxUint32 = -0x80000000, 0x7fffffff, 0xffffffff
	MinInt64, MaxInt64, MaxUint64 = -0x8000000000000000, 0x7fffffffffffffff, 0xffffffffffffffff
	MinInt, MaxInt, MaxUint       = MinInt64, MaxInt64, MaxUint64
)

// Intrinsics.

func Abs(x float64) float64
func Ceil(x float64) float64
func Copysign(x, sign float64) float64
func FMA(x, y, z float64) float64
func Float32bits(x float32) uint32
func Float32frombits(b uint32) float32
func Float64bits(x float64) uint64
func Float64frombits(b uint64) float64
func Floor(x float64) float64
func RoundToEven(x float64) float64
func Sqrt(x float64) float64
func Trunc(x float64) float64

// Refused, since their results vary by machine.

func Acos(float64) float64
func Acosh(float64) float64
func Asin(float64) float64
func Asinh(float64) float64
func Atan(float64) float64
func Atanh(float64) float64
func Cbrt(float64) float64
func Cos(float64) float64
func Cosh(float64) float64
func Erf(float64) float64
func Erfc(float64) float64
func Erfcinv(float64) float64
func Erfinv(float64) float64
func Exp(float64) float64
func Exp2(float64) float64
func Expm1(float64) float64
func Gamma(float64) float64
func J0(float64) float64
func J1(float64) float64
func Log(float64) float64
func Log10(float64) float64
func Log1p(float64) float64
func Log2(float64) float64
func Sin(float64) float64
func Sinh(float64) float64
func Tan(float64) float64
func Tanh(float64) float64
func Y0(float64) float64
func Y1(float64) float64
func Atan2(_, _ float64) float64
func Hypot(_, _ float64) float64
func Pow(_, _ float64) float64
func Jn(int, float64) float64
func Yn(int, float64) float64
func Lgamma(float64) (float64, int)
func Pow10(int) float64
func Sincos(float64) (_, _ float64)

// Exact, with the standard package's special cases.

func NaN() float64           { return Float64frombits(0x7ff8000000000000) }
func IsNaN(x float64) bool   { return x != x }
func Signbit(x float64) bool { return Float64bits(x)>>63 != 0 }

func Inf(sign int) float64 {
	if sign < 0 {
		return Float64frombits(0xfff0000000000000)
	}
	return Float64frombits(0x7ff0000000000000)
}

func IsInf(x float64, sign int) bool { return sign >= 0 && x == Inf(1) || sign <= 0 && x == Inf(-1) }

func finite(x float64) bool { return Abs(x) <= MaxFloat64 }

func Round(x float64) float64 {
	whole := Trunc(x)
	if Abs(x-whole) >= 0.5 {
		return whole + Copysign(1, x)
	}
	return whole
}

func Modf(x float64) (whole, fraction float64) { return Trunc(x), Copysign(x-Trunc(x), x) }

func Dim(x, y float64) float64 { return max(x-y, 0) }

func Max(x, y float64) float64 {
	if IsInf(x, 1) || IsInf(y, 1) {
		return Inf(1)
	}
	return max(x, y)
}

func Min(x, y float64) float64 { return -Max(-x, -y) }

func Frexp(x float64) (fraction float64, exp int) {
	if x == 0 || !finite(x) {
		return x, 0
	}
	if Abs(x) < 0x1p-1022 {
		x, exp = x*0x1p64, -64
	}
	b := Float64bits(x)
	return Float64frombits(b&0x800fffffffffffff | 1022<<52), exp + int(b>>52&0x7ff) - 1022
}

func Ldexp(fraction float64, exp int) float64 {
	fraction, e := Frexp(fraction)
	e = min(max(min(max(exp, -4000), 4000)+e, -1100), 1100)
	// Only the second product can round.
	power := func(n int) float64 { return Float64frombits(uint64(n+1023) << 52) }
	return fraction * power(e>>1) * power(e-e>>1)
}

func Ilogb(x float64) int {
	switch _, exp := Frexp(x); {
	case x == 0:
		return MinInt32
	case !finite(x):
		return MaxInt32
	default:
		return exp - 1
	}
}

func Logb(x float64) float64 {
	switch {
	case x == 0:
		return Inf(-1)
	case !finite(x):
		return Abs(x)
	default:
		return float64(Ilogb(x))
	}
}

func Nextafter(x, y float64) float64 {
	return next(x, y, SmallestNonzeroFloat64, Float64bits, Float64frombits)
}

func Nextafter32(x, y float32) float32 {
	return next(x, y, SmallestNonzeroFloat32, Float32bits, Float32frombits)
}

func next[F float32 | float64, B uint32 | uint64](x, y, least F, bits func(F) B, float func(B) F) F {
	switch {
	case x != x || y != y:
		return x + y
	case x == y:
		return x
	case x == 0 && y < 0:
		return -least
	case x == 0:
		return least
	case (x < y) == (x > 0):
		return float(bits(x) + 1)
	default:
		return float(bits(x) - 1)
	}
}

func Mod(x, y float64) float64 {
	if !finite(x) || !(Abs(y) > 0) {
		return NaN()
	}
	return Copysign(fmod.Mod(Abs(x), Abs(y), FMA, Trunc), x)
}

func Remainder(x, y float64) float64 {
	y = Abs(y)
	r := Mod(Abs(x), 2*y) // if 2*y overflows, x is less than it anyway
	odd := r >= y         // the quotient
	if odd {
		r -= y
	}
	if r > y-r || r == y-r && odd {
		r -= y
	}
	return r * Copysign(1, x)
}
