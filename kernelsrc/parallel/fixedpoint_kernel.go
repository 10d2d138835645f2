package parallel

import (
	"math"
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

// On a CPU whose subgroups are vectors, those turn the values of a scatter into fixed point. The
// scalar code, which must follow the indexes, is then left with an integer addition or two for each.

// A fixed is a fixed-point number in two limbs. Both have room for the carries of a share.
type fixed struct{ hi, lo int64 }

// A scale has the units of the limbs, and the magnitude that all terms must stay below. Each is a power of two.
type scale struct{ limit, hi, lo float64 }

// scaleFor guesses from a sample which scale suits x. The units, and any sum of len(x) terms, are in the range of an F.
func scaleFor[F Float](t kernel.Thread, x []F) scale {
	const samples, headroom = 4 * lanes, 6
	var greatest F
	for k, step := t.Lane(), max(len(x)/samples, 1); k < samples; k += lanes {
		at := k*step + k%step // not always in the same column of a matrix
		if size := kernel.Abs(term(x, at)); isFinite(size) && size > greatest {
			greatest = size
		}
	}
	greatest = uniform(t, kernel.Reduce(t, greatest, func(a, b F) F { return max(a, b) }))

	_, exponent, _ := format[F]()
	width, reach := min(62-bits.Len(uint(len(x))), 50), 1<<(exponent-1)-2
	top := int(math.Float64bits(float64(greatest))>>52) - 1023 + headroom
	top = min(max(top, 2*width-reach), reach-63+width)
	power := func(e int) float64 { return math.Float64frombits(uint64(e+1023) << 52) }
	return scale{power(top), power(top - width), power(top - 2*width)}
}

// convert returns v in fixed point, and whether that is exact.
func (s scale) convert(v float64) (f fixed, exact bool) {
	rest := v
	take := func(unit float64) int64 {
		bias := 0x1.8p52 * unit // its last place is the unit
		sum := bias + rest
		rest -= sum - bias
		return int64(math.Float64bits(sum) - math.Float64bits(bias))
	}
	f.hi = take(s.hi)
	f.lo = take(s.lo)
	return f, rest == 0 && kernel.Abs(v) < s.limit
}

// eachTerm visits floats whose true sum is f.
func eachTerm[F Float](s scale, f fixed, visit func(F)) {
	eachPart(int(f.hi), F(s.hi), visit)
	eachPart(int(f.lo), F(s.lo), visit)
}

// staging is how many values are converted at a time.
const staging = 256

// A stagingArea has converted values, with their indexes. One that does not fit, or has a bad index, is sent just past the last sum.
type stagingArea struct {
	index  [staging]uint32
	hi, lo [staging]int64
}

// stageValues fills a from the start of index and values, with zeros past their end. It turns indexes into offsets
// in a span of dst, which none may precede. It reports whether all values fit, and whether any has a low limb.
func stageValues[F Float, I Integer](t kernel.Thread, a *stagingArea, s scale, index []I, values []F, in span) (allFit, anyLow bool) {
	misfit, low := false, int64(0)
	stage := func(k int, i I, v F) {
		f, fits := s.convert(float64(v))
		to := uint32(i) - uint32(in.start)
		if !fits || uint(i) >= uint(in.end()) {
			to, misfit = uint32(in.n), true
		}
		a.index[k], a.hi[k], a.lo[k], low = to, f.hi, f.lo, low|f.lo
	}
	if len(values) >= staging {
		index, values := (*[staging]I)(index), (*[staging]F)(values)
		for row := range staging / lanes {
			k := row*lanes + t.Lane()
			stage(k, index[k], values[k])
		}
	} else {
		for k := t.Lane(); k < staging; k += lanes {
			i := I(in.start)
			if k < len(index) {
				i = index[k]
			}
			stage(k, i, term(values, k))
		}
	}
	return kernel.Ballot(t, misfit) == 0, kernel.Ballot(t, low != 0) != 0
}

// addTo takes a few indexes ahead, for the same reason as eachDigit.
func (a *stagingArea) addTo(sums []fixed, withLow bool) {
	const ahead = 8
	for first := 0; first < staging; first += ahead {
		var to [ahead]*fixed
		for k := range to {
			to[k] = &sums[a.index[first+k]]
		}
		for k, sum := range to {
			if sum.hi += a.hi[first+k]; withLow {
				sum.lo += a.lo[first+k]
			}
		}
	}
}

// addInFixedPoint sets sums to those of the values for each element in a span of dst, and returns their scale. sums needs
// room for one more. The leader calls spill with the position of each value that is left out.
func addInFixedPoint[F Float, I Integer](t kernel.Thread, staged *stagingArea, sums []fixed, index []I, values []F, in span, spill func(k int)) (s scale, spilled bool) {
	if sums, s = sums[:in.n+1], scaleFor(t, values); t.Lane() == 0 {
		clear(sums)
	}
	for first := 0; first < len(values); first += staging {
		allFit, anyLow := stageValues(t, staged, s, index[first:], values[first:], in)
		if t.Barrier(); t.Lane() == 0 {
			if isNarrow[F]() && !anyLow {
				staged.addTo(sums, false)
			} else {
				staged.addTo(sums, true)
			}
			for k := 0; !allFit && k < min(staging, len(values)-first); k++ {
				if staged.index[k] == uint32(in.n) {
					spill(first + k)
				}
			}
		}
		spilled = spilled || !allFit
		t.Barrier()
	}
	return s, spilled
}
