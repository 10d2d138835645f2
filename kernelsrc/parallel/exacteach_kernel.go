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
		return e.sum
	}
	return addAll(cell, n, at)
}

// settled returns the sum of n terms, given their estimate, and of the cell rest if anything has spilled there.
func settled[F Float](e estimate[F], spilled bool, rest []uint32, n int, at func(i int) F) F {
	if v, sure := e.value(); sure && !spilled {
		return v
	}
	var words [cell64]uint32
	cell := nthCell[F](words[:], 0)
	if spilled {
		copy(cell, rest)
	}
	exactly(e, cell, n, at).flush(cell)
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

//lockstep:kernel name=launchExactByClusters group=groupSize warm=gpu types=float32
func exactByClusters[F Float](t kernel.Thread, dst, x []F, s segments) {
	s.byClusters(t, strip, func(c cluster, i int, in span) {
		x, sum := part(x, in), estimate[F]{}
		eachOfLane(c, x, 0, func(_ int, v F) { sum.add(v) })
		if _, sum = reduceCluster(c, sum, mergeEstimates); c.leads {
			dst[i] = settled(sum, false, nil, len(x), func(k int) F { return x[k] })
		}
	})
}

// exactPieces adds up each piece. Those of a longer segment go to its cell, which a
// last launch rounds. There is a cell for each block of x.
//
//lockstep:kernel name=launchExactPieces group=groupSize warm=gpu types=float32
func exactPieces[F Float](t kernel.Thread, dst []F, cells []uint32, x []F, s segments, last bool) {
	ours, sums := nthCell[F](kernel.Shared[[cell64]uint32](t)[:], 0), kernel.Shared[[2 * groupSize]F](t)
	me := t.LocalX()
	s.eachPiece(t.GroupX(), t.GroupY(), level{}, func(p piece) {
		switch {
		case !last:
			depositPiece(t, ours, sums, part(x, p.span))
		case p.alone() || p.k > 0:
			return
		default:
			addWord(ours, nthCell[F](cells, p.whole.start/block), me)
		}
		if t.Barrier(); !p.alone() && !last {
			addWord(nthCell[F](cells, p.whole.start/block), ours, me)
		} else if me == 0 {
			dst[p.segment] = round[F](ours)
		}
		if t.Barrier(); me < len(ours) {
			ours[me] = 0
		}
		t.Barrier()
	})
}

// depositPiece has the group add x to a shared cell. A few threads gather the others'
// expansions, so that few atomics meet.
func depositPiece[F Float](t kernel.Thread, cell []uint32, sums *[2 * groupSize]F, x []F) {
	me := t.LocalX()
	sum, exact := tryExpansion(t, x)
	if !exact {
		sum = addAll(cell, (len(x)-me+groupSize-1)/groupSize, func(i int) F { return x[i*groupSize+me] })
	}
	sums[me], sums[groupSize+me] = sum.hi, sum.lo
	if t.Barrier(); me < side {
		addAll(cell, len(sums)/side, func(i int) F { return sums[i*side+me] }).flush(cell)
	}
}

// exactPiecesByCores is exactPieces for a CPU.
//
//lockstep:kernel name=launchExactPiecesByCores group=slabColumns warm=cpu types=float32
func exactPiecesByCores[F Float](t kernel.Thread, dst []F, cells []uint32, x []F, s segments, last bool) {
	ours, me := nthCell[F](kernel.Shared[[cell64]uint32](t)[:], 0), t.LocalX()
	s.eachPiece(t.GroupX(), t.GroupY(), level{}, func(p piece) {
		switch {
		case !last:
			addSlabs(t, ours, part(x, p.span))
		case p.alone() || p.k > 0:
			return
		default:
			addWords(t, ours, nthCell[F](cells, p.whole.start/block))
		}
		if t.Barrier(); !p.alone() && !last {
			addWords(t, nthCell[F](cells, p.whole.start/block), ours)
		} else if me == 0 {
			dst[p.segment] = round[F](ours)
		}
		if t.Barrier(); me == 0 {
			clear(ours)
		}
		t.Barrier()
	})
}

// exactDown adds down the columns of a matrix, with a thread for each column and part. If there are several
// parts, each leaves two rows of dst. Any rest of its sum goes to the column's cell, and sets its word of spilled.
//
//lockstep:kernel name=launchExactDown registers=48 types=float32
func exactDown[F Float](t kernel.Thread, dst []F, cells, spilled []uint32, x []F, m matrix) {
	first, cell := t.Y()*m.size, cells
	if len(cells) > 0 {
		cell = nthCell[F](cells, t.X())
	}
	n := min(m.size, m.rows-first)
	// The min changes nothing, but lets a guard drop the check where the last part is short.
	at := func(i int) F { return x[min(first+i, m.rows-1)*m.stride+t.X()] }
	e := estimateAll(n, at)
	if t.SizeY() == 1 {
		dst[t.X()] = settled(e, len(spilled) > 0 && spilled[t.X()] != 0, cell, n, at)
		return
	}
	sum := exactly(e, cell, n, at)
	if sum.spilled {
		kernel.AtomicOr(&spilled[t.X()], 1)
	}
	dst[2*t.Y()*t.SizeX()+t.X()], dst[(2*t.Y()+1)*t.SizeX()+t.X()] = sum.hi, sum.lo
}
