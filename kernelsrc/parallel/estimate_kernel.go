package parallel

import "github.com/lockstep-go/lockstep/kernel"

// An estimate is a pair that, in place of an expansion's cell, keeps a bound on what it has lost. That
// takes no branch, and nearly always still tells how the true sum rounds.
type estimate[F Float] struct {
	sum   pair[F]
	doubt F // the sum of the losses' sizes, or a NaN
}

func (e *estimate[F]) add(x F) { e.doubt += kernel.Abs(e.sum.absorb(x)) }

func mergeEstimates[F Float](a, b estimate[F]) estimate[F] {
	hi, rest := twoSum(a.sum.hi, b.sum.hi)
	lo, lost := twoSum(a.sum.lo, b.sum.lo)
	lo, alsoLost := twoSum(lo, rest)
	return estimate[F]{pair[F]{hi, lo}, a.doubt + b.doubt + kernel.Abs(lost) + kernel.Abs(alsoLost)}
}

// estimateAll loads a strip of terms before it uses any.
func estimateAll[F Float](n int, at func(i int) F) (e estimate[F]) {
	for first := 0; first <= n-strip; first += strip {
		var loaded [strip]F
		for k := range strip {
			loaded[k] = at(first + k)
		}
		for _, v := range loaded {
			e.add(v)
		}
	}
	for k := range n & (strip - 1) {
		e.add(at(n&^(strip-1) + k))
	}
	return e
}

// value returns the rounded sum of up to a block of terms, and whether the true sum surely rounds to it.
func (e estimate[F]) value() (v F, sure bool) {
	// The true sum is within reach of v: the factors make up for the roundings in doubt and here.
	// Rounding is monotonic, so if both ends of that interval round to v, all of it does.
	v, rest := twoSum(e.sum.hi, e.sum.lo)
	reach := (kernel.Abs(rest) + 2*e.doubt) * (1 + 0x1p-21)
	return v, e.doubt == 0 || v-reach == v && v+reach == v
}

// valueWith is value for the sum of e and a cell. It rounds the lower end of the interval, and then the upper.
// With no doubt one rounding is enough. A doubt of NaN also ends the loop after one, and is not sure.
func (e estimate[F]) valueWith(rest []uint32) (v F, sure bool) {
	var words [cell64]uint32
	cell := nthCell[F](words[:], 0)
	copy(cell, rest)
	e.sum.flush(cell)
	for step := -2 * e.doubt; ; step = 4 * e.doubt {
		lower := v
		addTerm(cell, step)
		if v = round[F](cell); !(step < 0) {
			return v, step == 0 || v == lower
		}
	}
}
