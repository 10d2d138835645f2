package kmath

import (
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/kernel"
)

// Asin returns the arcsine of x in radians, within 2 ulp.
//
//	Asin(±0) = ±0
//	Asin(x) = NaN for |x| > 1
func Asin[F kernel.Float](x F) F { return fpmode.Get(func() F { return asin(x) }) }

func asin[F kernel.Float](x F) F {
	if a := kernel.Abs(x); a <= 1 {
		return kernel.Copysign(arcsine(a).radians(), x)
	}
	return nan[F]()
}

// Acos returns the arccosine of x in radians, within 2 ulp.
//
//	Acos(x) = NaN for |x| > 1
func Acos[F kernel.Float](x F) F { return fpmode.Get(func() F { return acos(x) }) }

func acos[F kernel.Float](x F) F {
	if a := kernel.Abs(x); a <= 1 {
		r := arcsine(a).from(1)
		if x < 0 {
			r = r.from(2)
		}
		return r.radians()
	}
	return nan[F]()
}

// Atan returns the arctangent of x in radians, within 2 ulp.
//
//	Atan(±0) = ±0
//	Atan(±1) = ±π/4
//	Atan(±Inf) = ±π/2
func Atan[F kernel.Float](x F) F { return fpmode.Get(func() F { return atan(x) }) }

func atan[F kernel.Float](x F) F {
	if isNaN(x) {
		return nan[F]()
	}
	return kernel.Copysign(arctangent(kernel.Abs(x), 1).radians(), x)
}

// Atan2 returns the angle of the point (x, y) in radians, from -π to π, within
// 2 ulp. It has the sign of y.
//
//	Atan2(±0, x ≥ +0) = ±0
//	Atan2(±0, x ≤ -0) = ±π
//	Atan2(±Inf, +Inf) = ±π/4
//	Atan2(±Inf, -Inf) = ±3π/4
func Atan2[F kernel.Float](y, x F) F { return fpmode.Get(func() F { return atan2(y, x) }) }

func atan2[F kernel.Float](y, x F) F {
	rise, run := kernel.Abs(y), kernel.Abs(x)
	if isNaN(rise + run) {
		return nan[F]()
	}
	if rise == 0 {
		run = 1
	}
	r := arctangent(rise, run)
	if kernel.Copysign(1, x) < 0 {
		r = r.from(2)
	}
	return kernel.Copysign(r.radians(), y)
}

// An angle is quarters·π/2 + head + tail, with quarters 0, 1 or 2. Reflecting
// it is exact, so a result is rounded only at the end.
type angle[F kernel.Float] struct{ quarters, head, tail F }

// from returns quarters·π/2 - a.
func (a angle[F]) from(quarters F) angle[F] {
	return angle[F]{quarters - a.quarters, -a.head, -a.tail}
}

func (a angle[F]) radians() F {
	s := sum(F(a.quarters*halfPi[F]().hi), a.head)
	return s.hi + (s.lo + kernel.FMA(a.quarters, halfPi[F]().lo, a.tail))
}

// arcsine takes an x from 0 to 1.
func arcsine[F kernel.Float](x F) angle[F] {
	r, z := angle[F]{head: x}, F(x*x)
	if x > 0.5 {
		// asin(x) = π/2 - 2·asin(√z) for z = (1-x)/2.
		z = kernel.FMA(x, -0.5, 0.5)
		r = angle[F]{quarters: 1, head: F(-2 * kernel.Sqrt(z))}
	}
	r.tail = F(r.head * z * asinPoly(z))
	return r
}

// arctangent returns atan(rise/run). Neither is negative, and they are not both
// zero.
func arctangent[F kernel.Float](rise, run F) angle[F] {
	if rise == run {
		return angle[F]{head: F(halfPi[F]().hi / 2), tail: F(halfPi[F]().lo / 2)}
	}
	var r angle[F]
	if rise > run {
		r.quarters, rise, run = 1, -run, rise
	}
	r.head = F(rise / run)
	z := F(r.head * r.head)
	r.tail = F(r.head * z * atanPoly(z))
	return r
}
