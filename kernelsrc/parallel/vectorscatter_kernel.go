package parallel

import "github.com/lockstep-go/lockstep/kernel"

// These kernels scatter in fixed point, on a CPU whose subgroups are vectors.

// addToFixedCopies is addToCopies with a group for each share. The copies in floats start at zero.
//
//lockstep:kernel name=launchAddToFixedCopies group=lanes types=float32,int32 types=float64,int32 warm=cpu
func addToFixedCopies[F Float, I Integer](t kernel.Thread, copies []expansion[F], fixedCopies []fixed, cells, failed []uint32, index []I, values []F, n, size int) {
	sums, fixedSums := share(t, copies, n+copyGap)[:n], share(t, fixedCopies, n+copyGap)
	index, values = share(t, index, size), share(t, values, size)
	s, _ := addInFixedPoint(t, kernel.Shared[stagingArea](t), fixedSums, index, values, span{0, n}, func(k int) {
		addToCopy(sums, cells, failed, index[k], values[k])
	})
	for i := t.Lane(); i < n; i += lanes {
		sum := expansion[F]{pair: sums[i].pair}
		eachTerm(s, fixedSums[i], func(v F) { sum.add(nthCell[F](cells, i), v) })
		if sums[i].pair = sum.pair; sum.spilled {
			sums[i].spilled = true
		}
	}
}

// bucketSums has a copy of one bucket's sums for each group.
type bucketSums[F Float] struct {
	fixed     []fixed
	estimates []estimate[F] // of the values that do not fit; zero between buckets
	inDoubt   []bool        // the elements that must be added again
	cells     []uint32      // for those
}

// addBuckets adds values that are sorted by bucket, which is n elements of dst. The groups take the buckets in turn.
//
//lockstep:kernel name=launchAddBuckets group=lanes types=float32,int32 types=float64,int32 warm=cpu
func addBuckets[F Float, I Integer](t kernel.Thread, dst []F, all bucketSums[F], accepted []bool, index []I, values []F, n int) {
	_, _, words := format[F]()
	room, staged := n+copyGap, kernel.Shared[stagingArea](t)
	ours := bucketSums[F]{share(t, all.fixed, room), share(t, all.estimates, room), share(t, all.inDoubt, room), share(t, all.cells, room*words)}
	position := func(i int) int { return search(0, len(index), func(k int) bool { return int(index[k]) >= i }) }
	for first := t.GroupX() * n; accepted[0] && first <= int(index[len(index)-1]); first += t.GroupsX() * n {
		if lo, hi := position(first), position(first+n); lo < hi {
			addBucket(t, staged, dst[first:min(first+n, len(dst))], first, ours, index[lo:hi], values[lo:hi])
		}
	}
}

// addBucket adds to the part of dst that starts at index first.
func addBucket[F Float, I Integer](t kernel.Thread, staged *stagingArea, dst []F, first int, sums bucketSums[F], index []I, values []F) {
	const mostEstimated = 1 << 22 // terms; with more, the roundings of a float32 doubt could use up its margin
	s, spilled := addInFixedPoint(t, staged, sums.fixed, index, values, span{first, len(dst)}, func(k int) {
		sums.estimates[int(index[k])-first].add(values[k])
	})
	anyDoubt := false
	for i := t.Lane(); i < len(dst); i += lanes {
		var e estimate[F]
		if spilled {
			e, sums.estimates[i] = sums.estimates[i], e
		}
		e.add(dst[i])
		eachTerm(s, sums.fixed[i], e.add)
		v, sure := e.value()
		if sure = sure && (e.doubt == 0 || len(values) <= mostEstimated); sure {
			update(&dst[i], v)
		}
		sums.inDoubt[i], anyDoubt = !sure, anyDoubt || !sure
	}
	anyDoubt = kernel.Ballot(t, anyDoubt) != 0
	if t.Barrier(); anyDoubt && t.Lane() == 0 {
		addInDoubt(dst, first, sums, index, values)
	}
	t.Barrier()
}

// addInDoubt is addBucket for the elements that are in doubt, with a cell for each.
func addInDoubt[F Float, I Integer](dst []F, first int, sums bucketSums[F], index []I, values []F) {
	for i, old := range dst {
		if sums.inDoubt[i] {
			clear(nthCell[F](sums.cells, i))
			addTerm(nthCell[F](sums.cells, i), old)
		}
	}
	for k, v := range values {
		if i := int(index[k]) - first; sums.inDoubt[i] {
			addTerm(nthCell[F](sums.cells, i), v)
		}
	}
	for i := range dst {
		if sums.inDoubt[i] {
			update(&dst[i], round[F](nthCell[F](sums.cells, i)))
		}
	}
}
