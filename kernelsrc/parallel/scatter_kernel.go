package parallel

import (
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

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
	if failed[0] != 0 {
		requireInside(index[position], n)
	}
	return failed[0] != 0
}

func requireInside[I Integer](i I, n int) {
	if uint(i) >= uint(n) {
		panic("parallel.ScatterAdd: the index at this thread's position is outside dst")
	}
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
//lockstep:kernel name=launchAddToCells types=float32,int32 types=float64,int32 warm=gpu
func addToCells[F Float, I Integer](t kernel.Thread, cells, failed []uint32, index []I, values []F, n int) {
	if i := index[t.X()]; inside(failed, i, n) {
		addTerm(nthCell[F](cells, int(i)), values[t.X()])
	}
}

// copyGap keeps the copies of two cores out of each other's cache lines.
const copyGap = 16

// addToCopies is addToCells for a CPU, whose atomics are slow. Each thread adds a share
// of the values to its own copy of the n sums, which starts at zero.
//
//lockstep:kernel name=launchAddToCopies group=1 types=float32,int32 types=float64,int32 warm=cpu
func addToCopies[F Float, I Integer](t kernel.Thread, copies []expansion[F], cells, failed []uint32, index []I, values []F, n, size int) {
	sums := share(t, copies, n+copyGap)[:n]
	index = share(t, index, size)
	for k, v := range share(t, values, size)[:len(index)] {
		addToCopy(sums, cells, failed, index[k], v)
	}
}

func addToCopy[F Float, I Integer](sums []expansion[F], cells, failed []uint32, index I, v F) {
	i := int(index)
	if uint(i) < uint(len(sums)) && sums[i].tryAdd(v) {
		return
	}
	if inside(failed, i, len(sums)) {
		sums[i].add(nthCell[F](cells, i), v)
	}
}

// settle adds to each element of dst its cell.
//
//lockstep:kernel name=launchSettle types=float32,int32 types=float64,int32 warm=gpu
func settle[F Float, I Integer](t kernel.Thread, dst []F, cells, failed []uint32, index []I) {
	if !refused(failed, index, t.X(), len(dst)) && t.X() < len(dst) {
		cell := nthCell[F](cells, t.X())
		addTerm(cell, dst[t.X()])
		update(&dst[t.X()], round[F](cell))
	}
}

// acceptIndexes is a launch of its own on a CPU, where a thread of a large kernel takes time even to do nothing.
//
//lockstep:kernel name=launchAcceptIndexes types=int32 warm=cpu
func acceptIndexes[I Integer](t kernel.Thread, accepted []bool, failed []uint32, index []I, n int) {
	if !refused(failed, index, t.X(), n) && t.X() == 0 {
		accepted[0] = true
	}
}

// settleCopies adds to each element of dst its cell, and its sum in each of the copies.
//
//lockstep:kernel name=launchSettleCopies types=float32 types=float64 warm=cpu
func settleCopies[F Float](t kernel.Thread, dst []F, copies []expansion[F], cells []uint32, accepted []bool) {
	if !accepted[0] {
		return
	}
	cell, sum := nthCell[F](cells, t.X()), expansion[F]{}
	sum.add(cell, dst[t.X()])
	for i := t.X(); i < len(copies); i += len(dst) + copyGap {
		sum.add(cell, copies[i].hi)
		sum.add(cell, copies[i].lo)
		sum.spilled = sum.spilled || copies[i].spilled
	}
	update(&dst[t.X()], sum.value(cell))
}

// Values that are sorted by index form runs, one for each element of dst. So that no thread walks far, they are also cut
// into stretches, and those that lie within one run are added first. Each leaves an estimate, unless the long stretch
// around it lies within the run too. It then goes to the cell of that run's first long stretch.
const stretch, longStretch = 32, 16 * stretch

// stretchSums has an entry for each column of each stretch, and of each long one.
type stretchSums[F Float] struct {
	estimates []estimate[F]
	cells     []uint32
}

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

// in returns its position in one of so many rows. The bounds change nothing, but let a guard drop the check.
func (c column) in(row, rows int) int { return bounded(row, rows-1)*c.of + c.i }

// addStretch adds up stretch s, if it lies within a run.
func addStretch[F Float, I Integer](sums stretchSums[F], index []I, s int, c column, value func(k int) F) {
	i := index[s*stretch]
	if index[s*stretch+stretch-1] != i {
		return
	}
	at := func(k int) F { return value(s*stretch + k) }
	e, long, longs := estimateAll(stretch, at), s*stretch/longStretch, len(index)/longStretch
	if long >= longs || index[long*longStretch] != i || index[long*longStretch+longStretch-1] != i {
		sums.estimates[c.in(s, len(index)/stretch)] = e
		return
	}
	cell := nthCell[F](sums.cells, c.in(search(0, long, func(long int) bool { return index[long*longStretch] == i }), longs))
	exactly(e, cell, stretch, at).flush(cell)
}

// addStrip adds to dst the runs that start in the strip from first on. Those that also end there mostly fit an
// expansion, and are loaded together.
func addStrip[F Float, I Integer](dst []F, rows int, sums stretchSums[F], index []I, first int, c column, value func(k int) F) {
	n := bounded(len(index)-first, strip)
	position := func(k int) int { return bounded(first+k, len(index)-1) }
	indexAt := func(k int) I { return index[position(k)] }
	var starts uint32 // a bit for each position, and for the one after the strip
	for k := range strip + 1 {
		if indexAt(k) != indexAt(k-1) || first+k == 0 || first+k == len(index) {
			starts |= 1 << k
		}
	}
	lo, hi := bits.TrailingZeros32(starts), bits.Len32(starts)-1
	var left uint32 // the starts of the other runs
	if starts != 0 && hi < n {
		left = 1 << uint32(hi)
	}
	if lo < hi {
		var olds, terms [strip]F
		for k := range strip {
			at := min(max(k, lo), hi-1)
			olds[k], terms[k] = dst[c.in(int(indexAt(at)), rows)], value(position(at))
		}
		var e estimate[F]
		var run uint32
		for k := range strip {
			if starts>>k&1 != 0 {
				e, run = estimate[F]{sum: pair[F]{hi: olds[k]}}, 1<<k
			}
			switch e.add(terms[k]); {
			case starts>>(k+1)&1 == 0 || run == 0:
			case e.doubt != 0:
				left |= run
			case e.sum.hi+e.sum.lo != olds[k]:
				dst[c.in(int(indexAt(k)), rows)] = e.sum.hi + e.sum.lo
			}
		}
	}
	// The columns go through the same starts, so a CPU's vectors stay together.
	for k := hi; left != 0; k-- {
		if left>>uint32(k) != 0 {
			addRun(dst, rows, sums, index, position(k), c, value)
			left &^= 1 << uint32(k)
		}
	}
}

// A remainder is the positions of a span that lie in no whole, aligned unit of some size: its head and its tail.
type remainder struct {
	span       // from the start of the head, and as long as both together
	units span // the whole units between them, by their numbers
	size  int
}

func remainderOf(s span, size int) remainder {
	first := (s.start + size - 1) / size
	whole := max(s.end()/size-first, 0)
	return remainder{span{s.start, bounded(s.n-whole*size, 2*size)}, span{first, whole}, size}
}

func (r remainder) at(k int) int {
	if k += r.start; k >= r.units.start*r.size {
		k += r.units.n * r.size
	}
	return k
}

// addRun adds the run that starts at the given position to its element of dst.
func addRun[F Float, I Integer](dst []F, rows int, sums stretchSums[F], index []I, start int, c column, value func(k int) F) {
	i, end, step := index[start], start+1, 1
	for ; end+step <= len(index) && index[end+step-1] == i; step *= 4 {
		end += step
	}
	end = search(end, min(end+step-1, len(index)), func(k int) bool { return index[k] != i })

	p, whole := &dst[c.in(int(i), rows)], span{start, end - start}
	old, values := *p, remainderOf(whole, stretch)
	e := estimateAll(values.n, func(k int) F { return value(values.at(k)) })
	e.add(old)
	stretches := remainderOf(values.units, longStretch/stretch)
	for k := range stretches.n {
		e = mergeEstimates(e, sums.estimates[c.in(stretches.at(k), len(index)/stretch)])
	}
	outside, cell := remainderOf(whole, longStretch), sums.cells[:0]
	if longs := len(index) / longStretch; outside.units.n > 0 && longs > 0 { // the second test lets a guard drop the check
		cell = nthCell[F](sums.cells, c.in(outside.units.start, longs))
	}
	update(p, settled(e, outside.units.n > 0, cell, outside.n+1, func(k int) F {
		if k == outside.n {
			return old
		}
		return value(outside.at(k))
	}))
}

//lockstep:kernel name=launchAddStretches types=float32,int32 types=float64,int32
func addStretches[F Float, I Integer](t kernel.Thread, sums stretchSums[F], index []I, values []F) {
	addStretch(sums, index, t.X(), column{0, 1}, func(k int) F { return values[k] })
}

// addRuns has a thread for each value, so that any can fault. Only every strip-th group adds, with a strip for each thread.
//
//lockstep:kernel name=launchAddRuns types=float32,int32 types=float64,int32
func addRuns[F Float, I Integer](t kernel.Thread, dst []F, sums stretchSums[F], failed []uint32, unsorted, index []I, values []F) {
	if group := t.X() / groupSize; !refused(failed, unsorted, t.X(), len(dst)) && group%strip == 0 {
		addStrip(dst, len(dst), sums, index, group*groupSize+t.X()%groupSize*strip, column{0, 1}, func(k int) F { return values[k] })
	}
}

// numberSent numbers the rows that are sent, along y, and faults at one whose index is not below n.
//
//lockstep:kernel name=launchNumberSent types=int32,int32
func numberSent[I Integer, V Index](t kernel.Thread, from []V, index []I, n int) {
	from[t.Y()] = V(t.Y())
	requireInside(index[t.Y()], n)
}

// addRowStretches and addRowRuns have a thread for each column too. The rows stay where
// they are, and from has their numbers in sorted order.
//
//lockstep:kernel name=launchAddRowStretches registers=64 types=float32,int32,int32
func addRowStretches[F Float, I Integer, V Index](t kernel.Thread, sums stretchSums[F], failed []uint32, index []I, from []V, values []F) {
	if c := (column{t.X(), t.SizeX()}); failed[0] == 0 {
		addStretch(sums, index, t.Y(), c, func(k int) F { return values[c.in(int(from[k]), len(from))] })
	}
}

//lockstep:kernel name=launchAddRowRuns registers=64 types=float32,int32,int32
func addRowRuns[F Float, I Integer, V Index](t kernel.Thread, dst []F, sums stretchSums[F], failed []uint32, index []I, from []V, values []F, rows, strips int) {
	c := column{t.X(), t.SizeX()}
	for k := 0; k < strips && failed[0] == 0; k++ {
		addStrip(dst, rows, sums, index, (t.Y()*strips+k)*strip, c, func(k int) F { return values[c.in(int(from[k]), len(from))] })
	}
}
