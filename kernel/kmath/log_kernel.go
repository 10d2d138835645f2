package kmath

import (
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/kernel"
)

// Log returns the natural logarithm of x, within 1 ulp.
//
//	Log(+Inf) = +Inf
//	Log(±0) = -Inf
//	Log(x < 0) = NaN
func Log[F kernel.Float](x F) F { return fpmode.Get(func() F { return log(x) }) }

func log[F kernel.Float](x F) F {
	switch {
	case x >= leastNormal[F]() && x < inf[F](): // the short way, for nearly every call
		m, e := splitNormal(x)
		return logPlus(m, e, 0)
	case positiveFinite(x):
		m, e := split(x)
		return logPlus(m, e, 0)
	default:
		return logSpecial(x)
	}
}

// Log2 returns the binary logarithm of x, within 2 ulp, and exactly for a power
// of two. Its special cases are those of [Log].
func Log2[F kernel.Float](x F) F {
	return fpmode.Get(func() F { return logBase(x, pair[F]{hi: 1}, log2E[F]()) })
}

// Log10 returns the decimal logarithm of x, within 2 ulp, and exactly for a
// power of ten. Its special cases are those of [Log].
func Log10[F kernel.Float](x F) F {
	return fpmode.Get(func() F { return logBase(x, log10Of2[F](), log10E[F]()) })
}

// Log1p returns the natural logarithm of 1+x, within 2 ulp even for x near zero.
//
//	Log1p(+Inf) = +Inf
//	Log1p(±0) = ±0
//	Log1p(-1) = -Inf
//	Log1p(x < -1) = NaN
func Log1p[F kernel.Float](x F) F { return fpmode.Get(func() F { return log1p(x) }) }

func log1p[F kernel.Float](x F) F {
	u := sum(1, F(x)) // if inlined, the caller's product must not fuse
	switch {
	case !positiveFinite(u.hi):
		return logSpecial(u.hi)
	case u.hi == 1:
		return x
	default:
		m, e := splitNormal(u.hi)
		return logPlus(m, e, F(u.lo/u.hi))
	}
}

func positiveFinite[F kernel.Float](x F) bool { return x > 0 && x < inf[F]() }

// logSpecial returns the logarithm of an x that is not positive and finite.
func logSpecial[F kernel.Float](x F) F {
	switch {
	case x == 0:
		return -inf[F]()
	case x > 0:
		return x
	default:
		return nan[F]()
	}
}

// logPlus returns log(m·2^e) + small.
func logPlus[F kernel.Float](m F, e int32, small F) F {
	f, k := m-1, F(e)
	tail := kernel.FMA(f*logPoly(f), f, kernel.FMA(k, ln2[F]().lo, small))
	return kernel.FMA(k, ln2[F]().hi, f+tail)
}

// logBase returns the logarithm of x to the base in which 2 and e have the
// given logarithms.
func logBase[F kernel.Float](x F, of2, ofE pair[F]) F {
	if !positiveFinite(x) {
		return logSpecial(x)
	}
	m, e := split(x)
	f, k := m-1, F(e)
	tail := kernel.FMA(f*logPoly(f)*f, ofE.hi, kernel.FMA(f, ofE.lo, k*of2.lo))
	return kernel.FMA(k, of2.hi, kernel.FMA(f, ofE.hi, tail))
}

// logPair returns log(x) with about ten more bits than F has.
func logPair[F kernel.Float](x F) pair[F] {
	// log(1+f) = 2·atanh(s) for s = f/(2+f), and 1/(2+f) = (1-s)/2.
	m, e := split(x)
	f := m - 1
	q := F(f / (2 + f))
	rest := kernel.FMA(-q, f, kernel.FMA(-2, q, f))
	s := pair[F]{q, F(rest * kernel.FMA(q, -0.5, 0.5))}

	z := s.mul(s)
	cubic := third[F]().add(product(z.hi, atanhPoly(z.hi)))
	atanh := s.add(s.mul(z).mul(cubic))
	return ln2[F]().times(F(e)).add(pair[F]{F(2 * atanh.hi), F(2 * atanh.lo)})
}
