package fft

import (
	"math"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// radices returns those of the stages of a transform, in order, or false if its
// length has too large a prime factor. With the butterflies, this fixes the results.
func radices(n int) (all []int, ok bool) {
	for ; n%4 == 0; n /= 4 {
		all = append(all, 4)
	}
	if n%2 == 0 {
		all, n = slices.Insert(all, 0, 2), n/2
	}
	for r := 3; r <= maxRadix; r += 2 {
		for ; n%r == 0; n /= r {
			all = append(all, r)
		}
	}
	return all, n == 1
}

func product(factors []int) int {
	n := 1
	for _, f := range factors {
		n *= f
	}
	return n
}

// A pass is some consecutive stages of a transform, which one launch does.
type pass struct {
	radices []int
	// The products of the radices before these, of these, and of those after.
	before, length, after int
	inner                 int // the stride of the axis
}

func (p pass) srcStep() int { return p.before * p.after * p.inner }
func (p pass) dstStep() int { return p.before * p.inner }

// layout returns that for buffers of the given length.
func (p pass) layout(elements int) layout {
	return layout{uint32(p.length), uint32(elements / p.length), uint32(p.srcStep()), uint32(p.dstStep()), uint32(p.inner)}
}

// cut divides stages into the passes with the least total cost.
func cut(radices []int, inner int, cost func(pass) float64) []pass {
	// These are about the first i stages.
	best, least := make([][]pass, len(radices)+1), make([]float64, len(radices)+1)
	for i := 1; i <= len(radices); i++ {
		least[i] = math.Inf(1)
		for from := range i {
			p := pass{radices[from:i], product(radices[:from]), product(radices[from:i]), product(radices[i:]), inner}
			if total := least[from] + cost(p); total < least[i] {
				best[i], least[i] = append(slices.Clone(best[from]), p), total
			}
		}
	}
	return best[len(radices)]
}

// eachTwiddle calls put with twiddles 1 to length-1 of each frequency k from lo to hi-1.
// A stage that follows radices of this pass with the product span multiplies input q of
// its butterfly at frequency f within the pass by twiddle q·span + f.
func eachTwiddle[F Float](p pass, c *circle, lo, hi int, put func(k, i int, w number[F])) {
	span := 1
	for _, r := range p.radices {
		unit := c.n / (p.before * span * r)
		for q := 1; q < r; q++ {
			for f := range span {
				for k := lo; k < hi; k++ {
					put(k, q*span+f, root[F](c, q*(k+f*p.before)*unit))
				}
			}
		}
		span *= r
	}
}

// twiddleTable returns a table of n twiddles, which put fills, followed by the powers of each odd radix's root.
func twiddleTable[F Float](b *builder, p pass, c *circle, n int, put func(table []number[F], k, i int, w number[F])) []number[F] {
	const together = 64 // frequencies, whose twiddles share cache lines in any layout
	table := newTable[F](b, rootIndex(n, slices.Max(p.radices)+2, 1, 0))
	if table == nil {
		return nil
	}
	for k := 0; k < p.before && b.running(); k += together {
		eachTwiddle(p, c, k, min(k+together, p.before), func(k, i int, w number[F]) { put(table, k, i, w) })
	}
	for _, r := range p.radices {
		for q := 1; r%2 == 1 && 2*q < r; q++ {
			for e := range r {
				table[rootIndex(n, r, q, e)] = root[F](c, q*e%r*(c.n/r))
			}
		}
	}
	return table
}

// numbers is a buffer of complex numbers.
type numbers[F Float] = lockstep.Buffer[number[F]]

// An operation queues a transform along one axis, or a pass of one, for whole buffers.
type operation[F Float] func(j *job.Job, dst, src *numbers[F], d direction[F])

// bySize does one operation on buffers of fewer than n numbers, and another on the rest.
func bySize[F Float](n int, small, large operation[F]) operation[F] {
	return func(j *job.Job, dst, src *numbers[F], d direction[F]) {
		if dst.Len() < n {
			small(j, dst, src, d)
		} else {
			large(j, dst, src, d)
		}
	}
}

// A schedule is the passes of a transform.
type schedule[F Float] []operation[F]

// run takes a dst that is either src or apart from it.
func (s schedule[F]) run(j *job.Job, dst, src *numbers[F], d direction[F]) {
	alternate(j, len(s), dst, dst.Overlaps(src), func(i int, next *numbers[F]) {
		if i == len(s)-1 {
			s[i](j, next, src, d)
		} else {
			s[i](j, next, src, direction[F]{d.sign, 1})
		}
		src = next
	})
}

// alternate gives each of n passes its destination: scratch and dst in turn, and dst for the last.
// Only the last can work in place, so the first does not get dst if that is its source.
func alternate[F Float](j *job.Job, n int, dst *numbers[F], inPlace bool, pass func(i int, dst *numbers[F])) {
	j.Scope(func() {
		var scratch *numbers[F]
		for i, toDst := 0, n%2 == 0 && !inPlace; i < n && j.OK(); i, toDst = i+1, !toDst {
			if toDst || i == n-1 {
				pass(i, dst)
				continue
			}
			if scratch == nil {
				scratch = job.Uninitialized[number[F]](j, dst.Len())
			}
			pass(i, scratch)
		}
	})
}
