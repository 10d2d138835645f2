package kmath

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/kernel"
)

// Exp returns e^x, within 1 ulp.
//
//	Exp(+Inf) = +Inf
//	Exp(-Inf) = 0
func Exp[F kernel.Float](x F) F { return fpmode.Get(func() F { return exp(x) }) }

func exp[F kernel.Float](x F) F {
	m, n := expSplit(x)
	return expJoin(m, n, x, math.Ln2)
}

// Exp2 returns 2^x, within 2 ulp, and exactly for an integer x. Its special
// cases are those of [Exp].
func Exp2[F kernel.Float](x F) F { return fpmode.Get(func() F { return exp2(x) }) }

func exp2[F kernel.Float](x F) F {
	k, n := nearest(x, 1)
	r := F(x) - k // if inlined, the caller's product must not fuse
	return expJoin(kernel.FMA(exp2Poly(r), r, 1), n, x, 1)
}

// Expm1 returns e^x - 1, within 2 ulp even for x near zero.
//
//	Expm1(±0) = ±0
//	Expm1(+Inf) = +Inf
//	Expm1(-Inf) = -1
func Expm1[F kernel.Float](x F) F { return fpmode.Get(func() F { return expm1(x) }) }

func expm1[F kernel.Float](x F) F {
	head, tail, n := expTerms(pair[F]{hi: x})
	switch {
	case x == 0:
		return x
	case kernel.Abs(x) < 64:
		s := pow2[F](n)
		return kernel.FMA(s, tail, kernel.FMA(s, head, s-1))
	case x < 0:
		return -1
	default:
		return expJoin(1+(head+tail), n, x, math.Ln2)
	}
}

// expSplit writes e^x as m·2^n, with m between √½ and √2. The results mean
// nothing if x is far past where e^x overflows or underflows.
func expSplit[F kernel.Float](x F) (m F, n int32) {
	k, n := nearest(x, log2E[F]().hi)
	r := kernel.FMA(k, -ln2[F]().hi, x) // exact
	r = kernel.FMA(k, -ln2[F]().lo, r)
	return kernel.FMA(kernel.FMA(expPoly(r), r, 1), r, 1), n
}

// expTerms is a more precise expSplit, which leaves m as 1 + head + tail.
func expTerms[F kernel.Float](x pair[F]) (head, tail F, n int32) {
	k, n := nearest(x.hi, log2E[F]().hi)
	head = kernel.FMA(k, -ln2[F]().hi, x.hi) // exact
	rest := kernel.FMA(k, -ln2[F]().lo, x.lo)
	r := head + rest
	return head, kernel.FMA(r*r, expm1Poly(r), rest), n
}

// expPair is expSplit with a pair for argument and result.
func expPair[F kernel.Float](x pair[F]) (m pair[F], n int32) {
	head, tail, n := expTerms(x)
	s := sum(1, head)
	return sum(s.hi, s.lo+tail), n
}

// expJoin returns m·2^n, which is about 2^(x/octave). Where x is too large for
// m and n to mean anything, it goes by x alone.
func expJoin[F kernel.Float](m F, n int32, x, octave F) F {
	switch a := kernel.Abs(x); {
	case a < octave*pick[F](125, 1021):
		return F(m * pow2[F](n))
	case a < octave*pick[F](200, 1200):
		return scale(m, n)
	case x > 0:
		return inf[F]()
	case x < 0:
		return 0
	default:
		return nan[F]()
	}
}
