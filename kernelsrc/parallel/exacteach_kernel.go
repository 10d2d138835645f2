package parallel

import "github.com/lockstep-go/lockstep/kernel"

// These kernels first make an estimate. Only where that does not settle a sum do they add
// again with a cell.

// addAll returns an expansion that, with what it adds to the cell, holds n terms.
func addAll[F Float](cell []uint32, n int, at func(i int) F) (sum expansion[F]) {
	for i := range n {
		sum.add(cell, at(i))
	}
	return sum
}

// exactly is addAll, given an estimate of the terms. That mostly has their sum already, and
// it is the faster to make, since no branch keeps a GPU from loading several terms at once.
func exactly[F Float](e estimate[F], cell []uint32, n int, at func(i int) F) expansion[F] {
	if e.doubt == 0 {
		return expansion[F]{pair: e.sum}
	}
	return addAll(cell, n, at)
}

// settled returns the sum of n terms, given their estimate, and of the cell rest if anything has spilled there.
func settled[F Float](e estimate[F], spilled bool, rest []uint32, n int, at func(i int) F) F {
	v, sure := e.value()
	if spilled {
		v, sure = e.valueWith(rest)
	}
	if sure {
		return v
	}
	var words [cell64]uint32
	cell := nthCell[F](words[:], 0)
	if spilled {
		copy(cell, rest)
	}
	addAll(cell, n, at).flush(cell)
	return round[F](cell)
}

//lockstep:kernel name=launchExactAlone warm=cpu types=float32
func exactAlone[F Float](t kernel.Thread, dst, x []F, s segments) {
	s.ifShort(t, func(i int, in span) {
		x := part(x, in)
		at := func(k int) F { return x[k] }
		dst[i] = settled(estimateAll(len(x), at), false, nil, len(x), at)
	})
}

//lockstep:kernel name=launchExactByClusters group=clusterGroup warm=gpu types=float32
func exactByClusters[F Float](t kernel.Thread, dst, x []F, s segments) {
	s.byClusters(t, strip, func(c cluster, i int, in span) {
		x, sum := part(x, in), estimate[F]{}
		eachOfLane(c, x, 0, func(_ int, v F) { sum.add(v) })
		if _, sum = reduceCluster(c, sum, mergeEstimates); c.leads {
			dst[i] = settled(sum, false, nil, len(x), func(k int) F { return x[k] })
		}
	})
}

// An adder has the group add up x, which is at most a block. Thread 0 gets an expansion that holds the sum, along with a shared cell.
type adder[F Float] func(cell []uint32, x []F) expansion[F]

// groupAdder returns the adder for a GPU.
func groupAdder[F Float](t kernel.Thread) adder[F] {
	sums := kernel.Shared[[groupSize]expansion[F]](t)
	return func(cell []uint32, x []F) expansion[F] { return addPiece(t, cell, sums, x) }
}

// subgroupAdder returns a GPU's adder for small groups, whose threads load so many terms at a time. Each subgroup adds its own sum to the cell.
func subgroupAdder[F Float](t kernel.Thread, rows int) adder[F] {
	return func(cell []uint32, x []F) expansion[F] {
		var e estimate[F]
		visitPiece(t, x, rows, 0, func(_ int, v F) { e.add(v) })
		all := kernel.Reduce(t, e, mergeEstimates)
		if all.doubt == 0 {
			e = all
		}
		if all.doubt != 0 || t.Lane() == 0 {
			exactlyOfPiece(t, e, cell, x).flush(cell)
		}
		return expansion[F]{spilled: true}
	}
}

// exactlyOfPiece is exactly for the terms that visitPiece has given the thread.
func exactlyOfPiece[F Float](t kernel.Thread, e estimate[F], cell []uint32, x []F) expansion[F] {
	me, threads := t.LocalX(), t.GroupSize()
	return exactly(e, cell, (len(x)-me+threads-1)/threads, func(i int) F { return x[i*threads+me] })
}

func coreAdder[F Float](t kernel.Thread) adder[F] {
	return func(cell []uint32, x []F) expansion[F] {
		addSlabs(t, cell, x)
		return expansion[F]{spilled: true}
	}
}

// addPiecesExactly adds up each piece. Those of a longer segment go to its cell, which a
// last launch rounds. There is a cell for each block of x.
func addPiecesExactly[F Float](t kernel.Thread, dst []F, cells []uint32, x []F, s segments, last bool, add adder[F]) {
	ours, me := nthCell[F](kernel.Shared[[cell64]uint32](t)[:], 0), t.LocalX()
	s.eachPiece(t.GroupX(), t.GroupY(), level{}, func(p piece) {
		sum, passedOn := expansion[F]{spilled: true}, !p.alone() && !last
		switch {
		case !last:
			sum = add(ours, part(x, p.span))
		case p.alone() || p.k > 0:
			return
		default:
			addWords(t, ours, nthCell[F](cells, p.whole.start/block))
			t.Barrier()
		}
		if me == 0 && passedOn {
			sum.flush(ours)
		} else if me == 0 {
			dst[p.segment] = sum.value(ours)
		}
		if t.Barrier(); passedOn {
			addWords(t, nthCell[F](cells, p.whole.start/block), ours)
		}
		for i := me; i < len(ours); i += t.GroupSize() {
			ours[i] = 0
		}
		t.Barrier()
	})
}

//lockstep:kernel name=launchExactPieces group=groupSize warm=gpu types=float32
func exactPieces[F Float](t kernel.Thread, dst []F, cells []uint32, x []F, s segments, last bool) {
	addPiecesExactly(t, dst, cells, x, s, last, groupAdder[F](t))
}

//lockstep:kernel name=launchExactPiecesByCores group=slabColumns warm=cpu types=float32
func exactPiecesByCores[F Float](t kernel.Thread, dst []F, cells []uint32, x []F, s segments, last bool) {
	addPiecesExactly(t, dst, cells, x, s, last, coreAdder[F](t))
}

func addPiece[F Float](t kernel.Thread, cell []uint32, sums *[groupSize]expansion[F], x []F) expansion[F] {
	const fanIn = 4
	me, e := t.LocalX(), estimate[F]{}
	visitPiece(t, x, side, 0, func(_ int, v F) { e.add(v) })
	sum := exactlyOfPiece(t, e, cell, x)
	sums[me] = sum
	for n := uint32(groupSize / fanIn); n > 0; n /= fanIn {
		if t.Barrier(); uint32(me) < n {
			other := func(k int) *expansion[F] { return &sums[(uint32(k)*n+uint32(me))%groupSize] }
			at := func(i int) F {
				if i < fanIn {
					return other(i).hi
				}
				return other(i - fanIn).lo
			}
			sum = exactly(estimateAll(2*fanIn, at), cell, 2*fanIn, at)
			for k := range fanIn {
				sum.spilled = sum.spilled || other(k).spilled
			}
			sums[me] = sum
		}
	}
	return sum
}
