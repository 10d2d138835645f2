package parallel

import (
	"math/bits"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// ScatterAdd adds values[i] to dst[index[i]], for all i. Each element becomes the
// true sum of its old value and all that it is sent, rounded once, so neither
// order nor schedule matters. An element that is a NaN or is sent nothing keeps its
// bits. If an index lies outside dst, dst is left as it was and the stream's next
// wait returns a fault whose thread is that i.
//
// Scratch: at most 64 bytes for each value and 16 KiB more, however long dst is.
func ScatterAdd[F Float, I Integer](s *lockstep.Stream, dst *lockstep.Buffer[F], index *lockstep.Buffer[I], values *lockstep.Buffer[F]) error {
	return job.Run("parallel.ScatterAdd", s, func(j *job.Job) {
		if !j.Require(index.Len() == values.Len(), "there are %d indexes and %d values", index.Len(), values.Len()) {
			return
		}
		// A cell for each element is the fastest way, within these limits.
		const (
			wordsPerValue = 8       // of cells
			maxCopied     = 1 << 17 // elements, of which a core's cache holds a copy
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
		case dense:
			scatterToCells(j, dst, sent)
		case byCores(j.Stream) && sent.len() <= maxLinked && !dst.Overlaps(index) && !dst.Overlaps(values):
			scatterByLists(j, dst, sent)
		default:
			scatterBySorting(j, dst, sent)
		}
	})
}

// scatterScratch returns n empty cells, and the word that a bad index sets.
func scatterScratch[F Float](j *job.Job, n int) (cells, failed *lockstep.Buffer[uint32]) {
	_, _, words := format[F]()
	both := job.Scratch[uint32](j, n*words+1)
	return job.Slice(j, both, 0, n*words), job.Slice(j, both, n*words, n*words+1)
}

func scatterToCells[F Float, I Integer](j *job.Job, dst *lockstep.Buffer[F], sent keyed[I, F]) {
	s, n, each := j.Stream, dst.Len(), lockstep.Grid(sent.len())
	cells, failed := scatterScratch[F](j, n)
	var copies *lockstep.Buffer[expansion[F]]
	if byCores(s) {
		size := max(job.Pieces(sent.len(), units(s)), 2*n, leastForCore)
		shares := job.Pieces(sent.len(), size)
		copies = job.Uninitialized[expansion[F]](j, shares*(n+copyGap))
		j.Note(launchAddToCopies(s, lockstep.Grid(shares), copies, cells, failed, sent.keys, sent.values, n, size))
	} else {
		copies = job.Uninitialized[expansion[F]](j, 0)
		j.Note(launchAddToCells(s, each, cells, failed, sent.keys, sent.values, n))
	}
	if j.OK() {
		j.Note(launchSettle(s, each, dst, copies, cells, failed, sent.keys)) // dst is no longer than the values
	}
}

func scatterByLists[F Float, I Integer](j *job.Job, dst *lockstep.Buffer[F], sent keyed[I, F]) {
	const slotsPerValue = 8 // at least, so that few meet
	bits := indexBits(slotsPerValue * sent.len())
	failed, tails, links := job.Scratch[uint32](j, 1), job.Scratch[uint16](j, 1<<bits), job.Uninitialized[uint32](j, sent.len())
	if j.Note(launchLinkValues(j.Stream, lockstep.Grid(1), links, failed, tails, sent.keys, dst.Len(), uint32(bits))) {
		j.Note(launchAddLists(j.Stream, lockstep.Grid(sent.len()), dst, links, failed, sent.keys, sent.values))
	}
}

func scatterBySorting[F Float, I Integer](j *job.Job, dst *lockstep.Buffer[F], sent keyed[I, F]) {
	s, stretches := j.Stream, sent.len()/stretch
	cells, failed := scatterScratch[F](j, stretches)
	shares, size := divide(s, sent.len())
	j.Note(launchCheckIndexes(s, groups(shares), failed, sent.keys, dst.Len(), size))
	sorted := sent.spare(j)
	sortInto(j, sorted, sent, Ascending, indexBits(dst.Len()))
	if j.OK() && j.Note(launchAddStretches(s, lockstep.Grid(stretches), cells, sorted.keys, sorted.values)) {
		j.Note(launchAddRuns(s, lockstep.Grid(sent.len()), dst, cells, failed, sent.keys, sorted.keys, sorted.values))
	}
}

// indexBits returns how many bits tell apart the indexes below n.
func indexBits(n int) int { return bits.Len(uint(max(n-1, 1))) }

// ScatterAddRows is [ScatterAdd] for rows of cols elements: it adds row i of values to row index[i]
// of dst, which must not overlap the other two. The fault for a bad index has i as its thread's y.
//
// Scratch: at most 40 bytes for each row, 5 for each value and 16 KiB more, however long dst is.
func ScatterAddRows[F Float, I Integer](s *lockstep.Stream, dst *lockstep.Buffer[F], index *lockstep.Buffer[I], values *lockstep.Buffer[F], cols int) error {
	return job.Run("parallel.ScatterAddRows", s, func(j *job.Job) {
		n := index.Len()
		if !j.Require(cols > 0, "cols is %d", cols) {
			return
		}
		j.Require(dst.Len()%cols == 0, "dst has %d elements, which are no whole rows of %d", dst.Len(), cols)
		j.Require(values.Len()%cols == 0 && values.Len()/cols == n, "there are %d indexes and %d values, in rows of %d", n, values.Len(), cols)
		if !j.Require(!dst.Overlaps(index) && !dst.Overlaps(values), "dst overlaps index or values") {
			return
		}
		cells, failed := scatterScratch[F](j, n/stretch*cols)
		shares, size := divide(j.Stream, n)
		j.Note(launchCheckIndexes(j.Stream, groups(shares), failed, index, dst.Len()/cols, size))
		sent := keyed[I, uint64]{index, job.Uninitialized[uint64](j, n)}
		j.Note(launchNumber(j.Stream, lockstep.Grid(n), sent.values))
		sorted := sent.spare(j)
		sortInto(j, sorted, sent, Ascending, indexBits(dst.Len()/cols))
		if j.OK() && j.Note(launchAddRowStretches(j.Stream, acrossColumns(j.Stream, cols, n/stretch), cells, sorted.keys, sorted.values, values)) {
			j.Note(launchAddRowRuns(j.Stream, acrossColumns(j.Stream, cols, n), dst, cells, failed, index, sorted.keys, sorted.values, values, dst.Len()/cols))
		}
	})
}
