package kmath

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/kernel"
)

// Sinh returns the hyperbolic sine of x, within 2 ulp.
//
//	Sinh(±0) = ±0
//	Sinh(±Inf) = ±Inf
func Sinh[F kernel.Float](x F) F { return fpmode.Get(func() F { return sinh(x) }) }

func sinh[F kernel.Float](x F) F {
	switch a := kernel.Abs(x); {
	case a < 1:
		z := F(x * x)
		return kernel.FMA(x*z, sinhPoly(z), x)
	case a >= 1:
		h := halfExp(a)
		return kernel.Copysign(h-F(0.25/h), x)
	default:
		return nan[F]()
	}
}

// Cosh returns the hyperbolic cosine of x, within 2 ulp.
//
//	Cosh(±0) = 1
//	Cosh(±Inf) = +Inf
func Cosh[F kernel.Float](x F) F { return fpmode.Get(func() F { return cosh(x) }) }

func cosh[F kernel.Float](x F) F {
	if isNaN(x) {
		return nan[F]()
	}
	h := halfExp(kernel.Abs(x))
	return h + F(0.25/h)
}

// Tanh returns the hyperbolic tangent of x, within 2 ulp.
//
//	Tanh(±0) = ±0
//	Tanh(±Inf) = ±1
func Tanh[F kernel.Float](x F) F { return fpmode.Get(func() F { return tanh(x) }) }

func tanh[F kernel.Float](x F) F {
	var r F
	switch a := kernel.Abs(x); {
	case a < 0.625:
		z := F(a * a)
		r = kernel.FMA(a*z, tanhPoly(z), a)
	case a < 20:
		m, n := expSplit(a + a)
		r = 1 - F(2/kernel.FMA(m, pow2[F](n), 1))
	case a >= 20:
		r = 1
	default:
		return nan[F]()
	}
	return kernel.Copysign(r, x)
}

// halfExp returns e^x / 2, which is finite a little longer than e^x.
func halfExp[F kernel.Float](x F) F {
	m, n := expSplit(x)
	return expJoin(m, n-1, x, math.Ln2)
}
