package parallel

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
)

// This is the exact scan for a CPU whose subgroups are vectors. It splits each term into a high and a
// low float64, which add up without rounding in any order, and so can be scanned across the lanes.

// A window must fit the bounds of newSplitter.
const _ uint = 1<<12 - 2 - panes*pane32

// A splitter is a bias that rounds terms to a common last place.
type splitter float64

func (bias splitter) split(v float64) (hi, lo float64) {
	hi = float64(bias) + v - float64(bias)
	return hi, v - hi
}

// newSplitter returns a splitter for x and the two floats of before, and whether their parts add up exactly. They do unless
// the sum of their magnitudes is near overflow, or over 2^38 times the least that is not zero. For float32 that is 2^67.
func newSplitter[F Float](t kernel.Thread, x []F, before pair[float64]) (bias splitter, exact bool) {
	sizes, least := F(0), F(math.Inf(1))
	for first := 0; first < len(x); first += lanes {
		size := kernel.Abs(elementsOf(x).vector(t, span{0, len(x)}, first, 0))
		if sizes += size; size != 0 && size < least {
			least = size
		}
	}
	// A low part is at most total * 5 * 2^-53, so 2^12 of them stay within 2^53 of any place above
	// total * 2^-91. The last place of the least term is one. fine rounds to another, and so tests the floats of before.
	fraction, _, _ := format[F]()
	total := float64(uniform(t, kernel.Reduce(t, sizes, add))) + kernel.Abs(before.hi) + kernel.Abs(before.lo)
	bias, fine := splitter(4*total), splitter(0x1p-37*total)
	fits := func(v float64) bool {
		_, lo := bias.split(v)
		_, lost := fine.split(lo)
		return lost == 0
	}
	room := float64(uint64(1)<<(52-fraction)) * 0x1p38
	return bias, kernel.Ballot(t, isFinite(8*total) && total <= float64(least)*room && fits(before.hi) && fits(before.lo)) == 1<<lanes-1
}

// scanLanes returns the sum of v in the lanes before the thread's, after carry, which it moves past all of them.
func scanLanes(t kernel.Thread, v float64, carry *float64) float64 {
	const laneBits = 5
	mine := v
	for level := range laneBits {
		if lower := kernel.Shuffle(t, v, t.Lane()>>level<<level-1); t.Lane()>>level&1 != 0 {
			v += lower
		}
	}
	sum := *carry + (v - mine)
	*carry += kernel.Shuffle(t, v, lanes-1)
	return sum
}

// roundSum returns hi+lo, rounded once to an F.
func roundSum[F Float](hi, lo float64) F {
	sum, err := twoSum(hi, lo)
	if isNarrow[F]() && err != 0 { // round to odd, which a second rounding cannot tell from the true sum
		b := math.Float64bits(sum)
		sum = math.Float64frombits((b - (b^math.Float64bits(err))>>63) | 1)
	}
	return F(sum)
}

// widened returns an estimate in float64s of a sum that has the given estimate and rows.
func widened[F Float](e estimate[F], row func(d int) int) estimate[float64] {
	wide := estimate[float64]{pair[float64]{float64(e.sum.hi), float64(e.sum.lo)}, float64(e.doubt)}
	if isNarrow[F]() && e.doubt > 0 {
		wide = estimate[float64]{}
		for d, unit := 0, float64(math.SmallestNonzeroFloat32); d < cell32-1; d, unit = d+1, unit*0x1p32 {
			eachPart(row(d), unit, wide.add)
		}
	}
	return wide
}

// scanWindowsByVectors scans the windows whose terms a splitter can take, and marks them as done.
//
//lockstep:kernel name=launchScanWindowsByVectors group=lanes warm=cpu types=float32
func scanWindowsByVectors[F Float](t kernel.Thread, dst, x []F, done []bool, starts []estimate[F], digits []int, s segments) {
	w, count := t.GroupX(), s.len()
	lo, hi := w*window[F](), (w+1)*window[F]()
	i, before := s.owner(lo, 0, count), estimate[float64]{}
	if i < count && s.at(i).start < lo {
		before = widened(starts[w], gathered[F](digits, s.at(i).start, w, len(starts)))
	}
	bias, exact := newSplitter(t, x[min(lo, len(x)):min(hi, len(x))], before.sum)
	exact = exact && before.doubt == 0
	setByLeader(t, &done[w], exact)
	t.Barrier() // dst may be x, whose terms the lanes share out anew
	for ; exact && i < count && s.at(i).start < hi; i++ {
		start := max(s.at(i).start, lo)
		scanSplit(t, dst, x, span{start, bounded(s.at(i).end()-start, hi-start)}, bias, before.sum)
		before.sum = pair[float64]{}
	}
}

// scanSplit scans a part of x into the same part of dst, after a sum of before.
func scanSplit[F Float](t kernel.Thread, dst, x []F, in span, bias splitter, before pair[float64]) {
	const perLane = 4 // neighbours, so that few sums cross lanes
	high, low := bias.split(before.hi)
	moreHigh, moreLow := bias.split(before.lo)
	high, low = high+moreHigh, low+moreLow
	// scan takes n terms in each lane.
	scan := func(n int, at func(i int) F, set func(i int, sum F)) {
		var his, los [perLane]float64
		anyLow := false
		for k := range n {
			his[k], los[k] = bias.split(float64(at(n*t.Lane() + k)))
			if anyLow = anyLow || los[k] != 0; k > 0 {
				his[k], los[k] = his[k-1]+his[k], los[k-1]+los[k]
			}
		}
		hi := scanLanes(t, his[n-1], &high)
		if isNarrow[F]() && kernel.Ballot(t, anyLow || low != 0) == 0 { // most float32s have no low part
			for k := range n {
				set(n*t.Lane()+k, F(hi+his[k]))
			}
			return
		}
		lo := scanLanes(t, los[n-1], &low)
		for k := range n {
			set(n*t.Lane()+k, roundSum[F](hi+his[k], lo+los[k]))
		}
	}
	dst, x = part(dst, in), part(x, in)
	first := 0
	for ; first <= in.n-perLane*lanes; first += perLane * lanes {
		from, to := (*[perLane * lanes]F)(x[first:]), (*[perLane * lanes]F)(dst[first:])
		scan(perLane, func(i int) F { return from[i] }, func(i int, sum F) { to[i] = sum })
	}
	for ; first < in.n; first += lanes {
		scan(1, func(i int) F { return term(x, first+i) }, func(i int, sum F) { setTerm(dst, first+i, sum) })
	}
}
