package parallel

import "github.com/lockstep-go/lockstep/kernel"

// exactDown adds down the columns of a matrix, with a thread for each column and part. If there are several
// parts, each leaves two rows of dst. Any rest of its sum goes to the column's cell, and sets its word of spilled.
//
//lockstep:kernel name=launchExactDown registers=48 types=float32
func exactDown[F Float](t kernel.Thread, dst []F, cells, spilled []uint32, x []F, m matrix) {
	c, first := t.X(), t.Y()*m.size
	n, at := min(m.size, m.rows-first), down(x, m, first, c)
	if e := estimateAll(n, at); t.SizeY() == 1 {
		dst[c] = settleColumn(e, cells, spilled, x, m, c)
	} else {
		leavePart(dst, column{c, t.SizeX()}, t.Y(), spill(exactly(e, nthCell[F](cells, c), n, at), spilled, c))
	}
}

// down returns the terms of column c from a row on. The min changes nothing, but lets a guard drop the check where the last part is short.
func down[F Float](x []F, m matrix, first, c int) func(i int) F {
	return func(i int) F { return x[min(first+i, m.rows-1)*m.stride+c] }
}

// settleColumn returns the sum of column c and what has spilled of it, given the column's estimate.
func settleColumn[F Float](e estimate[F], cells, spilled []uint32, x []F, m matrix, c int) F {
	cell := cells
	if len(cells) > 0 {
		cell = nthCell[F](cells, c)
	}
	return settled(e, len(spilled) > 0 && spilled[c] != 0, cell, m.rows, down(x, m, 0, c))
}

// spill notes for column c whether part of a sum is in its cell, and returns the rest.
func spill[F Float](sum expansion[F], spilled []uint32, c int) pair[F] {
	if sum.spilled {
		kernel.AtomicOr(&spilled[c], 1)
	}
	return sum.pair
}

func leavePart[F Float](dst []F, c column, part int, sum pair[F]) {
	dst[2*part*c.of+c.i], dst[(2*part+1)*c.of+c.i] = sum.hi, sum.lo
}

// exactDownByGroups is exactDown for a GPU, where launches cost more. A group takes width columns, at least side, and as
// many parts of them as it has threads for. It adds up those parts too, and so leaves two rows of dst for them all.
//
//lockstep:kernel name=launchExactDownByGroups group=groupSize registers=40 warm=gpu types=float32
func exactDownByGroups[F Float](t kernel.Thread, dst []F, cells, spilled []uint32, x []F, m matrix, cols, width int) {
	width = min(max(width, side), lanes) // which changes nothing, but lets a guard drop the checks
	sums, me, parts, alone := kernel.Shared[[groupSize]estimate[F]](t), t.LocalX(), groupSize/width, t.GroupsY() == 1
	c, first := t.GroupX()*width+me%width, (t.GroupY()*parts+me/width)*m.size
	busy := c < cols && me < parts*width
	if c = min(c, cols-1); !busy {
		first = m.rows
	}
	n, at := bounded(m.rows-first, m.size), down(x, m, first, c)
	e := estimateAll(n, at)
	if !alone {
		e = estimate[F]{sum: spill(exactly(e, nthCell[F](cells, c), n, at), spilled, c)}
	}
	sums[me] = e
	if t.Barrier(); me >= width || !busy {
		return
	}
	sumOf := func(part int) estimate[F] { return sums[(part*width+me)%groupSize] }
	for k := 1; k < parts; k++ {
		e = mergeEstimates(e, sumOf(k))
	}
	if alone {
		dst[c] = settleColumn(e, cells, spilled, x, m, c)
		return
	}
	leavePart(dst, column{c, cols}, t.GroupY(), spill(exactly(e, nthCell[F](cells, c), 2*parts, func(k int) F {
		if k < parts {
			return sumOf(k).sum.hi
		}
		return sumOf(k - parts).sum.lo
	}), spilled, c))
}
