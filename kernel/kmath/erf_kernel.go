package kmath

import (
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/kernel"
)

// Erf returns the error function of x, within 2 ulp.
//
//	Erf(±0) = ±0
//	Erf(±Inf) = ±1
func Erf[F kernel.Float](x F) F { return fpmode.Get(func() F { return erf(x) }) }

func erf[F kernel.Float](x F) F {
	var r F
	switch a := kernel.Abs(x); {
	case a < 1:
		r = kernel.FMA(a, erfPoly(F(a*a)), a)
	case a < pick[F](4, 6):
		m, n := expSplit(logErfcPoly(a - 1))
		r = kernel.FMA(-m, pow2[F](n), 1)
	case a > 1:
		r = 1
	default:
		return nan[F]()
	}
	return kernel.Copysign(r, x)
}

// Erfc returns 1 - Erf(x), within 2 ulp even where that is tiny.
//
//	Erfc(+Inf) = 0
//	Erfc(-Inf) = 2
func Erfc[F kernel.Float](x F) F { return fpmode.Get(func() F { return erfc(x) }) }

func erfc[F kernel.Float](x F) F {
	var r F
	switch a := kernel.Abs(x); {
	case a < 0.75:
		s := sum(1, F(-x)) // if inlined, the caller's product must not fuse
		return s.hi + kernel.FMA(-x, erfPoly(F(x*x)), s.lo)
	case a < pick[F](10.25, 27.5):
		// Divided by exp(-a²) / (a + 1/2), erfc is nearly constant.
		m, n := expPair(product(a, -a))
		flat := sum(0.625, erfcPoly(F((a-3)/(a+3))))
		r = scale(m.mul(flat).over(sum(a, 0.5)), n)
	case isNaN(x):
		return nan[F]()
	}
	if x < 0 {
		return 2 - r
	}
	return r
}
