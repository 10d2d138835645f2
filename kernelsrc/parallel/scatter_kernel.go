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
func refused[I Integer](t kernel.Thread, failed []uint32, index []I, n int) bool {
	if failed[0] != 0 && uint(index[t.X()]) >= uint(n) {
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
	if refused(t, failed, index, len(dst)) || t.X() >= len(dst) {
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
// thread walks far, they are also cut into segments, and those that lie within one
// run are added first.
const segment = 64

// inOneRun reports whether segment s exists, and all of it has the index i.
func inOneRun[I Integer](index []I, s int, i I) bool {
	return s < len(index)/segment && index[s*segment] == i && index[s*segment+segment-1] == i
}

// search returns the first number from lo that passes the test, or else hi. All
// numbers after one that passes must pass.
func search(lo, hi int, test func(int) bool) int {
	for lo < hi {
		if middle := (lo + hi) >> 1; test(middle) {
			hi = middle
		} else {
			lo = middle + 1
		}
	}
	return lo
}

// addSegments adds each segment that lies within a run to the cell of that run's first.
//
//lockstep:kernel name=launchAddSegments types=float32,int32 types=float64,int32
func addSegments[F Float, I Integer](t kernel.Thread, cells []uint32, index []I, values []F) {
	i := index[t.X()*segment]
	if !inOneRun(index, t.X(), i) {
		return
	}
	cell := nthCell[F](cells, search(0, t.X(), func(s int) bool { return index[s*segment] == i }))
	var sum expansion[F]
	for _, v := range values[t.X()*segment:][:segment] {
		sum.add(cell, v)
	}
	sum.flush(cell)
}

// addRuns has the first thread of each run add it to its element of dst.
//
//lockstep:kernel name=launchAddRuns types=float32,int32 types=float64,int32
func addRuns[F Float, I Integer](t kernel.Thread, dst []F, cells, failed []uint32, unsorted, index []I, values []F) {
	start, i := t.X(), index[t.X()]
	if refused(t, failed, unsorted, len(dst)) || start > 0 && index[start-1] == i {
		return
	}

	// Most runs are short and fit an expansion, which saves clearing a cell.
	old, sum, exact := dst[i], expansion[F]{}, true
	near := index[start:][:min(segment, len(index)-start)]
	for k, v := range values[start:][:len(near)] {
		if near[k] != i {
			break
		}
		exact = sum.absorb(v) == 0 && exact && k < segment-1
	}
	if sum.absorb(old) == 0 && exact {
		update(&dst[i], sum.hi+sum.lo)
		return
	}

	var words [cell64]uint32
	cell := nthCell[F](words[:], 0)
	sum = expansion[F]{}
	sum.add(cell, old)
	for k := start; k < len(index) && index[k] == i; {
		if s := k / segment; k%segment == 0 && inOneRun(index, s, i) {
			addCell(cell, nthCell[F](cells, s))
			sum.spilled = true
			k = segment * search(s, len(index)/segment, func(s int) bool { return !inOneRun(index, s, i) })
		} else {
			sum.add(cell, values[k])
			k++
		}
	}
	update(&dst[i], sum.value(cell))
}
