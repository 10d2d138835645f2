package parallel

import "github.com/lockstep-go/lockstep/kernel"

// inside reports whether i is below n, and sets failed if not.
func inside[I Integer](failed []uint32, i I, n int) bool {
	if uint(i) >= uint(n) {
		kernel.AtomicOr(&failed[0], 1)
		return false
	}
	return true
}

//lockstep:kernel name=launchCheckIndexes group=groupSize types=int32
func checkIndexes[I Integer](t kernel.Thread, failed []uint32, index []I, n, size int) {
	var greatest uint
	visitAll(t, share(t, index, size), func(_ int, i I) { greatest = max(greatest, uint(i)) })
	inside(failed, greatest, n)
}

// refused reports whether an earlier launch has set failed. The thread at a bad index then
// faults. That launch could not, since what a faulting launch writes is unspecified.
func refused[I Integer](failed []uint32, index []I, position, n int) bool {
	if failed[0] != 0 && uint(index[position]) >= uint(n) {
		panic("parallel.ScatterAdd: the index at this thread's position is outside dst")
	}
	return failed[0] != 0
}

// update stores an element's new sum. It leaves a -0 that is still zero and a NaN as they
// are, so it does not matter whether the elements that are sent nothing come here.
func update[F Float](p *F, sum F) {
	if old := *p; old == old && old != sum { //nolint:gocritic // false for a NaN
		*p = sum
	}
}

// addToCells adds each value to the cell of its index.
//
//lockstep:kernel name=launchAddToCells types=float32,int32 types=float64,int32
func addToCells[F Float, I Integer](t kernel.Thread, cells, failed []uint32, index []I, values []F, n int) {
	if i := index[t.X()]; inside(failed, i, n) {
		addTerm(nthCell[F](cells, int(i)), values[t.X()])
	}
}

// copyGap keeps the copies of two cores out of each other's cache lines.
const copyGap = 16

// addToCopies is addToCells for a CPU, whose atomics are slow. Each thread adds a share
// of the values to its own copy of the n sums.
//
//lockstep:kernel name=launchAddToCopies group=1 types=float32,int32 types=float64,int32
func addToCopies[F Float, I Integer](t kernel.Thread, copies []expansion[F], cells, failed []uint32, index []I, values []F, n, size int) {
	sums := share(t, copies, n+copyGap)[:n]
	clear(sums)
	index = share(t, index, size)
	for k, v := range share(t, values, size)[:len(index)] {
		i := int(index[k])
		if uint(i) < uint(len(sums)) && sums[i].tryAdd(v) {
			continue
		}
		if inside(failed, i, n) {
			sums[i].add(nthCell[F](cells, i), v)
		}
	}
}

// settle adds to each element of dst its cell, and its sum in each of the copies, if any.
//
//lockstep:kernel name=launchSettle types=float32,int32 types=float64,int32
func settle[F Float, I Integer](t kernel.Thread, dst []F, copies []expansion[F], cells, failed []uint32, index []I) {
	if refused(failed, index, t.X(), len(dst)) || t.X() >= len(dst) {
		return
	}
	cell, sum := nthCell[F](cells, t.X()), expansion[F]{spilled: len(copies) == 0}
	sum.add(cell, dst[t.X()])
	for i := t.X(); i < len(copies); i += len(dst) + copyGap {
		sum.add(cell, copies[i].hi)
		sum.add(cell, copies[i].lo)
		sum.spilled = sum.spilled || copies[i].spilled
	}
	update(&dst[t.X()], sum.value(cell))
}

// Values that are sorted by index form runs, one for each element of dst. So that no
// thread walks far, they are also cut into stretches, and those that lie within one
// run are added first.
const stretch = 64

// search returns the first number from lo that passes the test, or else hi. All
// numbers after one that passes must pass.
func search[I int | int32](lo, hi I, test func(I) bool) I {
	for lo < hi {
		if middle := (lo + hi) >> 1; test(middle) {
			hi = middle
		} else {
			lo = middle + 1
		}
	}
	return lo
}

// A column is one element of the rows that are added, or for single values the only one.
type column struct{ i, of int }

func (c column) in(row int) int { return row*c.of + c.i }

// addStretch adds stretch s, if it lies within a run, to the cell of that run's first.
func addStretch[F Float, I Integer](cells []uint32, index []I, s int, c column, value func(k int) F) {
	i := index[s*stretch]
	if index[s*stretch+stretch-1] != i {
		return
	}
	cell := nthCell[F](cells, c.in(search(0, s, func(s int) bool { return index[s*stretch] == i })))
	at := func(k int) F { return value(s*stretch + k) }
	exactly(estimateAll(stretch, at), cell, stretch, at).flush(cell)
}

// addRun adds the run that starts at the given position, if one does, to its element of dst.
func addRun[F Float, I Integer](dst []F, cells []uint32, index []I, start int, c column, value func(k int) F) {
	i := index[start]
	if start > 0 && index[start-1] == i {
		return
	}

	p, end := &dst[c.in(int(i))], start
	if start+stretch <= len(index) && index[start+stretch-1] == i {
		end = search(start+stretch, len(index), func(k int) bool { return index[k] != i })
	} else {
		// Most runs are short and fit an expansion, which saves clearing a cell.
		old, sum, exact := *p, expansion[F]{}, true
		for k, other := range index[start:][:min(stretch, len(index)-start)] {
			if other != i {
				break
			}
			exact, end = sum.absorb(value(start+k)) == 0 && exact, start+k+1
		}
		if sum.absorb(old) == 0 && exact {
			update(p, sum.hi+sum.lo)
			return
		}
	}

	// The run's whole stretches are in the cell of the first. That leaves n values around them.
	var words [cell64]uint32
	cell, first := nthCell[F](words[:], 0), (start+stretch-1)/stretch
	added := max(end/stretch-first, 0) * stretch
	if added > 0 && first < len(index)/stretch { // the second test lets a guard drop the check
		copy(cell, nthCell[F](cells, c.in(first)))
	}
	n, at := end-start-added, func(k int) F {
		if k += start; k >= first*stretch {
			k += added
		}
		return value(k)
	}
	sum := exactly(estimateAll(n, at), cell, n, at)
	sum.add(cell, *p)
	sum.spilled = sum.spilled || added > 0
	update(p, sum.value(cell))
}

//lockstep:kernel name=launchAddStretches types=float32,int32 types=float64,int32
func addStretches[F Float, I Integer](t kernel.Thread, cells []uint32, index []I, values []F) {
	addStretch(cells, index, t.X(), column{0, 1}, func(k int) F { return values[k] })
}

//lockstep:kernel name=launchAddRuns types=float32,int32 types=float64,int32
func addRuns[F Float, I Integer](t kernel.Thread, dst []F, cells, failed []uint32, unsorted, index []I, values []F) {
	if !refused(failed, unsorted, t.X(), len(dst)) {
		addRun(dst, cells, index, t.X(), column{0, 1}, func(k int) F { return values[k] })
	}
}

// addRowStretches and addRowRuns have a thread for each column too. The rows stay where
// they are, and from has their numbers in sorted order.
//
//lockstep:kernel name=launchAddRowStretches types=float32,int32
func addRowStretches[F Float, I Integer](t kernel.Thread, cells []uint32, index []I, from []uint64, values []F) {
	c := column{t.X(), t.SizeX()}
	addStretch(cells, index, t.Y(), c, func(k int) F { return values[c.in(int(from[k]))] })
}

// Most threads of addRowRuns only wait for a few loads, so its rare long runs must not cost it occupancy.
//
//lockstep:kernel name=launchAddRowRuns registers=32 types=float32,int32
func addRowRuns[F Float, I Integer](t kernel.Thread, dst []F, cells, failed []uint32, unsorted, index []I, from []uint64, values []F, dstRows int) {
	if c := (column{t.X(), t.SizeX()}); !refused(failed, unsorted, t.Y(), dstRows) {
		addRun(dst, cells, index, t.Y(), c, func(k int) F { return values[c.in(int(from[k]))] })
	}
}
