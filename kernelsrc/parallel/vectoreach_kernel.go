package parallel

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
)

// These kernels reduce segments on a CPU whose subgroups are vectors. A group is one subgroup, and reads its
// segments from end to end. With a thread for each segment, a core would follow as many streams as it has lanes.

// A short segment must fit the four rows of fourRows, and the bounds of sumInFloats.
const _ uint = 1<<10 - short

// eachShort has the group visit the short segments of its share.
func (s segments) eachShort(t kernel.Thread, visit func(i int, in span)) {
	eachOfShare(t, s.len(), func(i int) {
		if in := s.at(i); in.n <= short {
			visit(i, span{in.start, bounded(in.n, short)})
		}
	})
}

// setByLeader stores the first lane's v. The caller's bounds check on p stands outside the branch, so no lane can
// fault alone, which would put all later code under a mask.
func setByLeader[T any](t kernel.Thread, p *T, v T) {
	if t.Lane() == 0 {
		*p = v
	}
}

// uniform returns a v that all lanes have, as a value that takes one register however many vectors they fill.
func uniform[T any](t kernel.Thread, v T) T { return kernel.Shuffle(t, v, 0) }

// vector returns the lane's term of those from first on in a piece, or pad past its end. It reads
// on into what follows, since a choice between lanes is cheaper than a load under a mask.
func (v terms[T]) vector(t kernel.Thread, in span, first int, pad T) (term T) {
	if at := in.start + first; at <= v.len()-lanes {
		term = v.in(span{at, lanes}).at(t.Lane())
	} else {
		term = v.padded(at + t.Lane())
	}
	if int32(t.Lane()) >= int32(in.n-first) {
		term = pad
	}
	return term
}

// fourRows adds down the lanes' columns of a piece, from its term first on.
func (v terms[T]) fourRows(t kernel.Thread, in span, first int) T {
	row := func(r int) T { return v.vector(t, in, first+r*columns, identity[T]()) }
	sum := row(0)
	if in.n > first+columns {
		sum += row(1)
	}
	if in.n > first+2*columns {
		sum += row(2) + row(3)
	}
	return sum
}

// sumAcross gives the first lane the sum of a block of n terms. down adds down the lanes' columns, from the given one on.
func sumAcross[T Number](t kernel.Thread, n int, down func(first int) T) T {
	mine := identity[T]()
	for k := 0; k*lanes < min(n, columns); k++ {
		if sum := kernel.Reduce(t, down(k*lanes), add); int32(t.Lane()) == int32(k) {
			mine = sum
		}
	}
	_, sum := reduceCluster(cluster{t: t, width: columns / lanes}, mine, add)
	return orZero(sum, n)
}

func addByVectors[T Number](t kernel.Thread, dst []T, x terms[T], s segments) {
	s.eachShort(t, func(i int, in span) {
		setByLeader(t, &dst[i], sumAcross(t, in.n, func(first int) T { return x.fourRows(t, in, first) }))
	})
}

func addPiecesByVectors[T Number](t kernel.Thread, dst, partials []T, x terms[T], s segments, l level) {
	const fourRowTerms, vectorsPerRow = 4 * columns, columns / lanes
	s.eachPiece(t.GroupX(), t.GroupY(), l, func(p piece) {
		// Taking four rows at a time, and not whole columns, keeps the loads in an order that a prefetcher follows.
		var sums [block / fourRowTerms][vectorsPerRow]T
		for i := range len(sums) * vectorsPerRow {
			rows, k, sum := i/vectorsPerRow, i%vectorsPerRow, identity[T]()
			if first := rows*fourRowTerms + k*lanes; first < p.n {
				sum = x.fourRows(t, p.span, first)
			}
			sums[rows][k] = sum
		}
		sum := sumAcross(t, p.n, func(first int) T {
			return sumStrip(func(rows int) T { return sums[rows][first/lanes%vectorsPerRow] })
		})
		if p.alone() {
			setByLeader(t, &dst[p.segment], sum)
		} else {
			setByLeader(t, &partials[p.slot(1)], sum)
		}
	})
}

//lockstep:kernel name=launchSumByVectors group=lanes warm=cpu types=float32
func sumByVectors[T Number](t kernel.Thread, dst, x []T, s segments) {
	addByVectors(t, dst, elementsOf(x), s)
}

//lockstep:kernel name=launchSumPiecesByVectors group=lanes types=float32
func sumPiecesByVectors[T Number](t kernel.Thread, dst, partials, x []T, s segments, l level) {
	addPiecesByVectors(t, dst, partials, elementsOf(x), s, l)
}

//lockstep:kernel name=launchDotByVectors group=lanes warm=cpu types=float32
func dotByVectors[T Number](t kernel.Thread, dst, x, y []T, s segments) {
	addByVectors(t, dst, productsOf(x, y), s)
}

//lockstep:kernel name=launchDotPiecesByVectors group=lanes warm=cpu types=float32
func dotPiecesByVectors[T Number](t kernel.Thread, dst, partials, x, y []T, s segments, l level) {
	addPiecesByVectors(t, dst, partials, productsOf(x, y), s, l)
}

//lockstep:kernel name=launchLeastByVectors group=lanes warm=cpu types=uint32
func leastByVectors[W word](t kernel.Thread, dst ranked[W], x []W, s segments, o order) {
	s.eachShort(t, func(i int, in span) {
		best := lastPlace[W](t.Lane())
		for first := 0; first < in.n; first += lanes {
			best.consider(o, first+t.Lane(), elementsOf(x).vector(t, in, first, loser[W](o)))
		}
		if best = kernel.Reduce(t, best, lesser); t.Lane() == 0 {
			dst.setExtreme(i, o, best.key, int(best.index), in.n)
		}
	})
}

// sumInFloats returns the rounded sum of the terms that it gets from each. exact is false, and the sum useless, if they are
// not finite or near overflow, or if their magnitudes add up to over 2^40 times the least that is not zero. For float32 that is 2^28.
//
// All terms are multiples of the least one's last place. A sum of such multiples is exact, in any order,
// while it stays within 2^53 of them.
func sumInFloats[F Float](t kernel.Thread, each func(visit func(F))) (sum F, exact bool) {
	total, least, wide := F(0), F(math.Inf(1)), 0.0
	each(func(v F) {
		size := kernel.Abs(v)
		if total += size; size != 0 && size < least {
			least = size
		}
		wide += float64(v)
	})
	total = kernel.Reduce(t, total, add)
	if isNarrow[F]() {
		return F(kernel.Reduce(t, wide, add)), kernel.Ballot(t, total*0x1p-28 < least) == 1<<lanes-1
	}
	// A bias splits each term into a multiple of about total * 2^-51, and a rest of at most total * 5 * 2^-53. The
	// multiples add up exactly, and so do 2^10 rests, since together they are below the least term.
	bias, hi, lo := 4*total, F(0), F(0)
	each(func(v F) {
		rounded := bias + v - bias
		hi, lo = hi+rounded, lo+(v-rounded)
	})
	return kernel.Reduce(t, hi, add) + kernel.Reduce(t, lo, add), kernel.Ballot(t, isFinite(2*bias) && total*0x1p-40 < least) == 1<<lanes-1
}

//lockstep:kernel name=launchExactByVectors group=lanes warm=cpu types=float32
func exactByVectors[F Float](t kernel.Thread, dst, x []F, s segments) {
	s.eachShort(t, func(i int, in span) {
		each := func(visit func(F)) {
			for first := 0; first < in.n; first += lanes {
				visit(elementsOf(x).vector(t, in, first, 0))
			}
		}
		sum, exact := sumInFloats(t, each)
		if !exact {
			var e estimate[F]
			each(e.add)
			if e = kernel.Reduce(t, e, mergeEstimates); t.Lane() == 0 {
				sum = settled(e, false, nil, in.n, func(k int) F { return term(x, in.start+k) })
			}
		}
		setByLeader(t, &dst[i], sum)
	})
}
