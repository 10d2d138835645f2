package kmath

import "github.com/lockstep-go/lockstep/kernel"

// A pair is the unrounded sum of a float and a much smaller one. It carries
// nearly twice the precision of F.
type pair[F kernel.Float] struct{ hi, lo F }

// sum returns a+b exactly. Either |a| ≥ |b|, or a is a multiple of b's last
// place, as zero is.
func sum[F kernel.Float](a, b F) pair[F] {
	s := a + b
	return pair[F]{s, b - (s - a)}
}

// product returns a·b exactly, unless that overflows or underflows.
func product[F kernel.Float](a, b F) pair[F] {
	p := F(a * b)
	return pair[F]{p, kernel.FMA(a, b, -p)}
}

func (p pair[F]) neg() pair[F] { return pair[F]{-p.hi, -p.lo} }

// add asks of p.hi and q.hi what sum does.
func (p pair[F]) add(q pair[F]) pair[F] {
	s := sum(p.hi, q.hi)
	return pair[F]{s.hi, s.lo + (p.lo + q.lo)}
}

func (p pair[F]) times(x F) pair[F] {
	r := product(p.hi, x)
	return pair[F]{r.hi, kernel.FMA(p.lo, x, r.lo)}
}

func (p pair[F]) mul(q pair[F]) pair[F] {
	r := p.times(q.hi)
	return pair[F]{r.hi, kernel.FMA(p.hi, q.lo, r.lo)}
}

// over returns p/q, rounded to a float.
func (p pair[F]) over(q pair[F]) F {
	inverse := F(1 / q.hi)
	r := F(p.hi * inverse)
	rest := kernel.FMA(-r, q.hi, p.hi) + kernel.FMA(-r, q.lo, p.lo)
	return kernel.FMA(rest, inverse, r)
}
