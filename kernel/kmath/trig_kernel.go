package kmath

import (
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/kernel"
)

// Sin returns the sine of x radians, within 1 ulp however large x is.
//
//	Sin(±0) = ±0
//	Sin(±Inf) = NaN
func Sin[F kernel.Float](x F) F {
	sin, _ := Sincos(x)
	return sin
}

// Cos returns the cosine of x radians, within 1 ulp however large x is.
//
//	Cos(±Inf) = NaN
func Cos[F kernel.Float](x F) F {
	_, cos := Sincos(x)
	return cos
}

// Sincos returns the very results of [Sin] and [Cos], for little more than the
// cost of one.
func Sincos[F kernel.Float](x F) (sin, cos F) {
	fpmode.Do(func() { sin, cos = sincos(x) })
	return sin, cos
}

func sincos[F kernel.Float](x F) (sin, cos F) {
	switch a := kernel.Abs(x); {
	case a < huge[F]():
		sin, cos = sincosQuadrant(reduce(x))
		if x == 0 {
			sin = x
		}
		return sin, cos
	case a < inf[F]():
		return sincosQuadrant(reduceHuge(x))
	default:
		return nan[F](), nan[F]()
	}
}

// Tan returns the tangent of x radians, within 2 ulp however large x is.
//
//	Tan(±0) = ±0
//	Tan(±Inf) = NaN
func Tan[F kernel.Float](x F) F { return fpmode.Get(func() F { return tan(x) }) }

func tan[F kernel.Float](x F) F {
	switch a := kernel.Abs(x); {
	case x == 0:
		return x
	case a < huge[F]():
		return tanQuadrant(reduce(x))
	case a < inf[F]():
		return tanQuadrant(reduceHuge(x))
	default:
		return nan[F]()
	}
}

// sincosQuadrant returns the sine and cosine of r + quarters·π/2.
func sincosQuadrant[F kernel.Float](r pair[F], quarters int32) (sin, cos F) {
	s, c := sincosReduced(r)
	sin, cos = s.hi, c.hi
	if quarters&1 != 0 {
		sin, cos = cos, -sin
	}
	if quarters&2 != 0 {
		sin, cos = -sin, -cos
	}
	return sin, cos
}

// tanQuadrant returns the tangent of r + quarters·π/2.
func tanQuadrant[F kernel.Float](r pair[F], quarters int32) F {
	sin, cos := sincosReduced(r)
	if quarters&1 != 0 {
		sin, cos = cos, sin.neg()
	}
	return sin.over(cos)
}

// sincosReduced takes an r that is at most a little over π/4 in magnitude.
func sincosReduced[F kernel.Float](r pair[F]) (sin, cos pair[F]) {
	z := kernel.FMA(r.hi, r.hi, (r.hi+r.hi)*r.lo)
	sin = sum(r.hi, kernel.FMA(r.hi*z, sinPoly(z), r.lo))
	p := cosPoly(z)
	cos.hi = kernel.FMA(z, p, 1)
	cos.lo = kernel.FMA(z, p, 1-cos.hi)
	return sin, cos
}
