package kmath

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/kernel"
)

// Pow returns x^y, within 2 ulp. The first special case that applies decides:
//
//	Pow(x, ±0) = 1, even for a NaN
//	Pow(1, y) = 1, even for a NaN
//	Pow(x, 1) = x
//	Pow(-1, ±Inf) = 1
//	Pow(x, +Inf) = +Inf for |x| > 1, and +0 for |x| < 1
//	Pow(x, -Inf) = +0 for |x| > 1, and +Inf for |x| < 1
//	Pow(+0, y) = +0 for y > 0, and +Inf for y < 0
//	Pow(+Inf, y) = +Inf for y > 0, and +0 for y < 0
//	Pow(x, y) = -Pow(-x, y) for x ≤ -0 and an odd integer y
//	Pow(x, y) = NaN for finite x < 0 and a y that is no integer
//	Pow(x, y) = Pow(-x, y) for any other x ≤ -0
func Pow[F kernel.Float](x, y F) F { return fpmode.Get(func() F { return pow(x, y) }) }

func pow[F kernel.Float](x, y F) F {
	a, whole := kernel.Abs(x), kernel.Trunc(y) == y
	var r F
	switch {
	case y == 0 || x == 1:
		return 1
	case isNaN(x) || isNaN(y) || positiveFinite(-x) && !whole:
		return nan[F]()
	case a == 1:
		r = 1
	case positiveFinite(a):
		exponent := logPair(a).times(y)
		m, n := expPair(exponent)
		r = expJoin(m.hi, n, exponent.hi, math.Ln2)
	case (a > 1) == (y > 0):
		r = inf[F]()
	}
	if half := F(y * 0.5); whole && kernel.Trunc(half) != half {
		return kernel.Copysign(r, x)
	}
	return r
}

// Cbrt returns the cube root of x, within 2 ulp, and exactly for a cube.
//
//	Cbrt(±0) = ±0
//	Cbrt(±Inf) = ±Inf
func Cbrt[F kernel.Float](x F) F { return fpmode.Get(func() F { return cbrt(x) }) }

func cbrt[F kernel.Float](x F) F {
	if isNaN(x) {
		return nan[F]()
	}
	if !positiveFinite(kernel.Abs(x)) {
		return x
	}
	// Take 8^n out of |x|, and estimate w = 1/cbrt(a) for the a that is left.
	m, e := split(kernel.Abs(x))
	_, n := nearest(F(e), third[F]().hi)
	a, w := F(m*pow2[F](e-3*n)), cbrtPoly(m-1)
	const cbrt2 = 1.25992104989487316477
	if e > 3*n {
		w = F(w * (1 / cbrt2))
	} else if e < 3*n {
		w = F(w * cbrt2)
	}
	// One Newton step, on a residual that is nearly exact, doubles the precision.
	w2 := F(w * w)
	y := F(a * w2)
	y2 := product(y, y)
	residual := kernel.FMA(-y2.lo, y, kernel.FMA(-y2.hi, y, a))
	y = kernel.FMA(residual, w2*third[F]().hi, y)
	return kernel.Copysign(F(y*pow2[F](n)), x)
}

// Hypot returns the square root of x² + y², within 2 ulp. It overflows or
// underflows only if the result does.
//
//	Hypot(±Inf, y) = +Inf, even for a NaN
//	Hypot(x, ±Inf) = +Inf, even for a NaN
func Hypot[F kernel.Float](x, y F) F { return fpmode.Get(func() F { return hypot(x, y) }) }

func hypot[F kernel.Float](x, y F) F {
	a, b := kernel.Abs(x), kernel.Abs(y)
	if a == inf[F]() || b == inf[F]() {
		return inf[F]()
	}
	if isNaN(a + b) {
		return nan[F]()
	}
	if a < b {
		a, b = b, a
	}
	up, down := pick[F](0x1p90, 0x1p600), pick[F](0x1p-90, 0x1p-600)
	var before, after F = 1, 1
	if a > pick[F](0x1p50, 0x1p450) {
		before, after = down, up
	} else if a < pick[F](0x1p-50, 0x1p-450) {
		before, after = up, down
	}
	a, b = F(a*before), F(b*before)
	return F(kernel.Sqrt(kernel.FMA(a, a, b*b)) * after)
}
