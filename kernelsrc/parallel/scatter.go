package parallel

import (
	"math"
	"math/bits"
	"reflect"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// maxCopied is the most elements of which a core's cache holds a copy.
const maxCopied = 1 << 17

// ScatterAdd adds values[i] to dst[index[i]], for all i. Each element becomes the
// true sum of its old value and all that it is sent, rounded once, so neither
// order nor schedule matters. An element that is a NaN or is sent nothing keeps its
// bits. If an index lies outside dst, dst is left as it was and the stream's next
// wait returns a fault whose thread is that i.
//
// Scratch: at most 64 bytes for each value and 16 KiB more, however long dst is.
func ScatterAdd[F Float, I Integer](s *lockstep.Stream, dst *lockstep.Buffer[F], index *lockstep.Buffer[I], values *lockstep.Buffer[F]) error {
	return job.Run("parallel.ScatterAdd", s, func(j *job.Job) {
		j.Require(dst.Device() != nil, "dst is nil")
		if !j.Require(index.Len() == values.Len(), "there are %d indexes and %d values", index.Len(), values.Len()) {
			return
		}
		// A cell for each element is the fastest way, within these limits.
		const (
			wordsPerValue = 8       // of cells
			maxContended  = 1 << 17 // values, whose atomics may all meet in one cell
		)
		_, _, words := format[F]()
		dense := dst.Len()*words <= wordsPerValue*values.Len()
		if byCores(j.Stream) {
			dense = dense && dst.Len() <= maxCopied
		} else {
			dense = dense && values.Len() <= maxContended
		}
		switch sent := (keyed[I, F]{index, values}); {
		case dense && byCores(j.Stream):
			scatterToCopies(j, dst, sent)
		case dense:
			scatterToCells(j, dst, sent)
		case byCores(j.Stream) && sent.len() <= maxLinked && !dst.Overlaps(index) && !dst.Overlaps(values):
			scatterByLists(j, dst, sent)
		case shufflesVectors(j.Stream) && sent.len() > maxLinked && dst.Len() <= min(sent.len(), radix*maxCopied):
			scatterByBuckets(j, dst, sent)
		default:
			scatterBySorting(j, dst, sent)
		}
	})
}

func scatterToCells[F Float, I Integer](j *job.Job, dst *lockstep.Buffer[F], sent keyed[I, F]) {
	s, n, each := j.Stream, dst.Len(), lockstep.Grid(sent.len())
	cells, failed := cellsAndFlags[F](j, n, 1)
	if j.Note(launchAddToCells(s, each, cells, failed, sent.keys, sent.values, n)) {
		j.Note(launchSettle(s, each, dst, cells, failed, sent.keys)) // dst is no longer than the values
	}
}

func scatterToCopies[F Float, I Integer](j *job.Job, dst *lockstep.Buffer[F], sent keyed[I, F]) {
	s, n := j.Stream, dst.Len()
	cells, failed := cellsAndFlags[F](j, n, 1)
	size := max(job.Pieces(sent.len(), units(s)), 2*n, leastForCore)
	shares := job.Pieces(sent.len(), size)
	copies := job.Scratch[expansion[F]](j, shares*(n+copyGap))
	if shufflesVectors(s) && min(size, sent.len()) >= max(4*n, staging) { // enough values to pay for a second copy
		fixedCopies := job.Uninitialized[fixed](j, copies.Len())
		j.Note(launchAddToFixedCopies(s, lockstep.Grid(shares*lanes), copies, fixedCopies, cells, failed, sent.keys, sent.values, n, size))
	} else {
		j.Note(launchAddToCopies(s, lockstep.Grid(shares), copies, cells, failed, sent.keys, sent.values, n, size))
	}
	if accepted := accept(j, failed, sent.keys, n); j.OK() {
		j.Note(launchSettleCopies(s, lockstep.Grid(n), dst, copies, cells, accepted))
	}
}

// accept returns a flag that is true unless failed is set, in which case the thread at the first bad index faults.
// That fault spoils the flag, and so whatever a launch that reads it may write.
func accept[I Integer](j *job.Job, failed *lockstep.Buffer[uint32], index *lockstep.Buffer[I], n int) *lockstep.Buffer[bool] {
	accepted := job.Scratch[bool](j, 1)
	if j.OK() {
		j.Note(launchAcceptIndexes(j.Stream, lockstep.Grid(index.Len()), accepted, failed, index, n))
	}
	return accepted
}

func scatterByLists[F Float, I Integer](j *job.Job, dst *lockstep.Buffer[F], sent keyed[I, F]) {
	const slotsPerValue = 8 // at least, so that few meet
	bits := indexBits(slotsPerValue * sent.len())
	failed, tails, links := job.Scratch[uint32](j, 1), job.Scratch[uint16](j, 1<<bits), job.Uninitialized[uint32](j, sent.len())
	if j.Note(launchLinkValues(j.Stream, lockstep.Grid(1), links, failed, tails, sent.keys, dst.Len(), uint32(bits))) {
		j.Note(launchAddLists(j.Stream, lockstep.Grid(sent.len()), dst, links, failed, sent.keys, sent.values))
	}
}

// scatterByBuckets sorts by the indexes' leading digit alone, which leaves a copy of each bucket small enough for a cache.
func scatterByBuckets[F Float, I Integer](j *job.Job, dst *lockstep.Buffer[F], sent keyed[I, F]) {
	const (
		leastShift    = 10 // for buckets that repay the search for them
		bytesPerValue = 30 // of the groups' copies and cells
	)
	_, _, words := format[F]()
	elementBytes := int(reflect.TypeFor[fixed]().Size()+reflect.TypeFor[estimate[F]]().Size()) + 1 + 4*words // in a bucketSums
	s, failed := j.Stream, job.Scratch[uint32](j, 1)
	shares, size := divide(s, sent.len())
	j.Note(launchCheckIndexes(s, groups(shares), failed, sent.keys, dst.Len(), size))
	shift, sorted := min(max(indexBits(dst.Len())-digitBits, leastShift), reflect.TypeFor[I]().Bits()-digitBits), sent.spare(j)
	sortInto(j, sorted, sent, Ascending, bitRange{shift, shift + digitBits})
	n := 1 << shift
	count := min(units(s), bytesPerValue*sent.len()/((n+copyGap)*elementBytes))
	room := count * (n + copyGap)
	sums := bucketSumsBuffers[F]{
		job.Uninitialized[fixed](j, room), job.Scratch[estimate[F]](j, room), job.Uninitialized[bool](j, room), job.Uninitialized[uint32](j, room*words),
	}
	if accepted := accept(j, failed, sent.keys, dst.Len()); j.OK() {
		j.Note(launchAddBuckets(s, lockstep.Grid(count*lanes), dst, sums, accepted, sorted.keys, sorted.values, n))
	}
}

func scatterBySorting[F Float, I Integer](j *job.Job, dst *lockstep.Buffer[F], sent keyed[I, F]) {
	s := j.Stream
	sums, failed := newStretchSums[F](j, sent.len(), 1)
	shares, size := divide(s, sent.len())
	j.Note(launchCheckIndexes(s, groups(shares), failed, sent.keys, dst.Len(), size))
	sorted := sent.spare(j)
	sortInto(j, sorted, sent, Ascending, bitRange{0, indexBits(dst.Len())})
	if j.OK() && j.Note(launchAddStretches(s, lockstep.Grid(sent.len()/stretch), sums, sorted.keys, sorted.values)) {
		j.Note(launchAddRuns(s, lockstep.Grid(sent.len()), dst, sums, failed, sent.keys, sorted.keys, sorted.values))
	}
}

// newStretchSums returns room for n rows, and a zeroed word for a failed check.
func newStretchSums[F Float](j *job.Job, n, cols int) (sums stretchSumsBuffers[F], failed *lockstep.Buffer[uint32]) {
	sums.estimates = job.Uninitialized[estimate[F]](j, n/stretch*cols)
	sums.cells, failed = cellsAndFlags[F](j, n/longStretch*cols, 1)
	return sums, failed
}

// indexBits returns how many bits tell apart the indexes below n.
func indexBits(n int) int { return bits.Len(uint(max(n-1, 1))) }

// ScatterAddRows is [ScatterAdd] for rows of cols elements: it adds row i of values to row index[i]
// of dst, which must not overlap the other two. The fault for a bad index has i as its thread's y.
//
// Scratch: at most 40 bytes for each row, 2 for each value and 16 KiB more, however long dst is.
func ScatterAddRows[F Float, I Integer](s *lockstep.Stream, dst *lockstep.Buffer[F], index *lockstep.Buffer[I], values *lockstep.Buffer[F], cols int) error {
	return job.Run("parallel.ScatterAddRows", s, func(j *job.Job) {
		n := index.Len()
		if !j.Require(cols > 0, "cols is %d", cols) {
			return
		}
		j.Require(dst.Device() != nil, "dst is nil")
		j.Require(dst.Len()%cols == 0, "dst has %d elements, which are no whole rows of %d", dst.Len(), cols)
		j.Require(values.Len()%cols == 0 && values.Len()/cols == n, "there are %d indexes and %d values, in rows of %d", n, values.Len(), cols)
		switch {
		case !j.Require(!dst.Overlaps(index) && !dst.Overlaps(values), "dst overlaps index or values"):
		case n <= math.MaxInt32:
			scatterRows[int32](j, dst, index, values, cols)
		default:
			scatterRows[int](j, dst, index, values, cols)
		}
	})
}

// scatterRows sorts the rows' numbers, each a V, by index.
func scatterRows[V Index, F Float, I Integer](j *job.Job, dst *lockstep.Buffer[F], index *lockstep.Buffer[I], values *lockstep.Buffer[F], cols int) {
	s, n, rows := j.Stream, index.Len(), dst.Len()/cols
	sums, failed := newStretchSums[F](j, n, cols)
	shares, size := divide(s, n)
	j.Note(launchCheckIndexes(s, groups(shares), failed, index, rows, size))
	sent := keyed[I, V]{index, job.Uninitialized[V](j, n)}
	j.Note(launchNumberSent(s, lockstep.Grid(1, n), sent.values, index, rows))
	sorted := sent.spare(j)
	sortInto(j, sorted, sent, Ascending, bitRange{0, indexBits(rows)})
	if j.OK() && j.Note(launchAddRowStretches(s, acrossColumns(s, cols, n/stretch), sums, failed, sorted.keys, sorted.values, values)) {
		// Where runs are long, most strips start none. A thread then takes several.
		const maxStrips = 8
		strips := min(max(n/(rows+1)/strip, 1), maxStrips)
		grid := lockstep.Grid(cols, job.Pieces(n, strips*strip))
		if !byCores(s) && cols >= lanes { // small groups, since one long run keeps its whole group in place
			grid = grid.Group(lanes, 2)
		}
		j.Note(launchAddRowRuns(s, grid, dst, sums, failed, sorted.keys, sorted.values, values, rows, strips))
	}
}
