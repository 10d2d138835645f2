package parallel

import (
	"math/bits"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/internal/job"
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
		if dense {
			scatterToCells(j, dst, keyed[I, F]{index, values})
		} else {
			scatterBySorting(j, dst, keyed[I, F]{index, values})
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

func scatterBySorting[F Float, I Integer](j *job.Job, dst *lockstep.Buffer[F], sent keyed[I, F]) {
	s, segments := j.Stream, sent.len()/segment
	cells, failed := scatterScratch[F](j, segments)
	shares, size := divide(s, sent.len())
	j.Note(launchCheckIndexes(s, groups(shares), failed, sent.keys, dst.Len(), size))
	sorted := sent.spare(j)
	sortInto(j, sorted, sent, bits.Len(uint(max(dst.Len()-1, 1))))
	if j.OK() && j.Note(launchAddSegments(s, lockstep.Grid(segments), cells, sorted.keys, sorted.values)) {
		j.Note(launchAddRuns(s, lockstep.Grid(sent.len()), dst, cells, failed, sent.keys, sorted.keys, sorted.values))
	}
}
