package parallel

import (
	"math/bits"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// SumEach sets dst[i] to the [Sum] of segment i of x. dst must not overlap x.
func SumEach[T Number](s *lockstep.Stream, dst, x *lockstep.Buffer[T], by Segments) error {
	return job.Run("parallel.SumEach", s, func(j *job.Job) { sumEach(j, dst, x, nil, cutForReduction(j, by, dst, x)) })
}

// DotEach sets dst[i] to the [Dot] of segment i of x and of y, which are equally long. dst must
// overlap neither.
func DotEach[T Number](s *lockstep.Stream, dst, x, y *lockstep.Buffer[T], by Segments) error {
	return job.Run("parallel.DotEach", s, func(j *job.Job) {
		requireFactors(j, x, y)
		j.Require(!dst.Overlaps(y), "dst overlaps y")
		sumEach(j, dst, x, y, cutForReduction(j, by, dst, x))
	})
}

// sumEach adds up the segments of x, or of its products with y if that is not nil.
func sumEach[T Number](j *job.Job, dst, x, y *lockstep.Buffer[T], l layout) {
	switch {
	case l.columns:
		sumColumns(j, dst, x, y, l.length, l.stride)
	case !l.ragged() && !l.hasGaps() && l.length > 0 && l.length%block == 0:
		sumWholeBlocks(j, dst, x, y, l.length/block)
	default:
		sumByLength(j, dst, x, y, l)
	}
}

// sumByLength is sumEach with some kernels for the short segments, and others for the pieces of long ones.
func sumByLength[T Number](j *job.Job, dst, x, y *lockstep.Buffer[T], l layout) {
	s, segments, stages := j.Stream, l.segmentsBuffers, l.pieceStages(j)
	switch {
	case len(stages) > 0 && l.ragged() && !byCores(s):
		partials, tasks := job.Uninitialized[T](j, stages[0].partials), stages[0].tasks[0]
		if grid := lockstep.Grid(tasks*groupSize + l.clusters(s, strip)); y == nil {
			j.Note(launchSumRagged(s, grid, dst, partials, x, segments, tasks))
		} else {
			j.Note(launchDotRagged(s, grid, dst, partials, x, y, segments, tasks))
		}
		x, y, stages = partials, nil, stages[1:]
	case y == nil:
		if launch, grid, ok := forShort(j, l, lanes/2, launchSumAlone[T], launchSumByVectors[T], launchSumByClusters[T]); ok {
			j.Note(launch(s, grid, dst, x, segments))
		}
	default:
		if launch, grid, ok := forShort(j, l, lanes/2, launchDotAlone[T], launchDotByVectors[T], launchDotByClusters[T]); ok {
			j.Note(launch(s, grid, dst, x, y, segments))
		}
	}
	for _, st := range stages {
		partials, threads, sum, dot := job.Uninitialized[T](j, st.partials), groupSize, launchSumPieces[T], launchDotPieces[T]
		if shufflesVectors(s) || !byCores(s) && l.ragged() && st.depth > 0 { // where most groups find nothing to do
			threads, sum, dot = lanes, launchSumPiecesByVectors[T], launchDotPiecesByVectors[T]
		}
		if y == nil {
			j.Note(sum(s, st.groupsOf(threads), dst, partials, x, segments, st.level))
		} else {
			j.Note(dot(s, st.groupsOf(threads), dst, partials, x, y, segments, st.level))
		}
		x, y = partials, nil
	}
}

// sumWholeBlocks is sumEach for rows that follow one another and have so many whole blocks, which
// are then those of the buffer.
func sumWholeBlocks[T Number](j *job.Job, dst, x, y *lockstep.Buffer[T], blocks int) {
	n := dst.Len() * blocks * block
	if x = job.Slice(j, x, 0, n); y != nil {
		y = job.Slice(j, y, 0, n)
	}
	if blocks == 1 {
		sumRound(j, dst, x, y)
		return
	}
	sums := job.Uninitialized[T](j, dst.Len()*blocks)
	sumRound(j, sums, x, y)
	sumEach(j, dst, sums, nil, rowLayout(j, sums.Len(), dst.Len(), blocks, blocks))
}

// sumColumns is sumEach for columns, of which there are as many as dst has elements.
func sumColumns[T Number](j *job.Job, dst, x, y *lockstep.Buffer[T], rows, stride int) {
	if !j.OK() {
		return
	}
	s, cols, blocks := j.Stream, dst.Len(), job.Pieces(rows, block)
	rowLevels := bits.Len(uint(job.Pieces(min(rows, block), columns) - 1))
	n, left := blocks*min(rows, columns)<<rowLevels, 1
	if blocks > columns { // their sums are not simply added pairwise
		left = blocks
	}
	for n > left && j.OK() {
		m := downColumns(s, rows, cols, stride)
		m.size = min(m.size, n/left)
		parts, sums := job.Pieces(n, m.size), dst
		if parts > 1 {
			sums = job.Uninitialized[T](j, parts*cols)
		}
		if grid := lockstep.Grid(cols, parts); y == nil {
			j.Note(launchSumDown(s, grid, sums, x, m, uint32(rowLevels)))
		} else {
			j.Note(launchDotDown(s, grid, sums, x, y, m, uint32(rowLevels)))
		}
		x, y, n, rows, stride, rowLevels = sums, nil, parts, parts, cols, 0
	}
	if left > 1 {
		sumColumns(j, dst, x, nil, left, cols)
	}
}

// ExactSumEach sets dst[i] to the [ExactSum] of segment i of x. dst must not overlap x.
func ExactSumEach[F Float](s *lockstep.Stream, dst, x *lockstep.Buffer[F], by Segments) error {
	return job.Run("parallel.ExactSumEach", s, func(j *job.Job) {
		l := cutForReduction(j, by, dst, x)
		if l.columns {
			exactColumns(j, dst, x, l.length, l.stride)
			return
		}
		if launch, grid, ok := forShort(j, l, lanes, launchExactAlone[F], launchExactByVectors[F], launchExactByClusters[F]); ok {
			j.Note(launch(j.Stream, grid, dst, x, l.segmentsBuffers))
		}
		if stages := l.pieceStages(j); len(stages) > 0 {
			_, _, words := format[F]()
			cells, threads, launch := job.Scratch[uint32](j, stages[0].partials/2*words), groupSize, launchExactPieces[F]
			if byCores(j.Stream) {
				threads, launch = slabColumns, launchExactPiecesByCores[F]
			}
			if j.Note(launch(j.Stream, stages[0].groupsOf(threads), dst, cells, x, l.segmentsBuffers, false)) && len(stages) > 1 {
				j.Note(launch(j.Stream, stages[1].groupsOf(threads), dst, cells, x, l.segmentsBuffers, true))
			}
		}
	})
}

func exactColumns[F Float](j *job.Job, dst, x *lockstep.Buffer[F], rows, stride int) {
	s, cols, cells, spilled := j.Stream, dst.Len(), none[uint32](j), none[uint32](j)
	for j.OK() {
		parts, launch := planExactDown[F](s, rows, cols, stride)
		if parts == 1 {
			j.Note(launch(dst, cells, spilled, x))
			return
		}
		if cells.Len() == 0 {
			cells, spilled = cellsAndFlags[F](j, cols, cols)
		}
		partials := job.Uninitialized[F](j, 2*parts*cols)
		j.Note(launch(partials, cells, spilled, x))
		x, rows, stride = partials, 2*parts, cols
	}
}

// planExactDown returns a launch that adds down a matrix's columns, and how many sums it leaves of each.
func planExactDown[F Float](s *lockstep.Stream, rows, cols, stride int) (
	parts int, launch func(dst *lockstep.Buffer[F], cells, spilled *lockstep.Buffer[uint32], x *lockstep.Buffer[F]) error,
) {
	m := downColumns(s, rows, cols, stride)
	if parts = job.Pieces(rows, m.size); byCores(s) || cols < side || parts == 1 {
		return parts, func(dst *lockstep.Buffer[F], cells, spilled *lockstep.Buffer[uint32], x *lockstep.Buffer[F]) error {
			return launchExactDown(s, acrossColumns(s, cols, parts), dst, cells, spilled, x, m)
		}
	}
	across := job.Pieces(cols, lanes)
	width := job.Pieces(cols, across)
	parts = job.Pieces(rows, min(m.size*side, block))                // an estimate holds a block
	m.size = job.Pieces(rows, parts*(groupSize/width)*strip) * strip // terms past a whole strip are loaded one by one
	return parts, func(dst *lockstep.Buffer[F], cells, spilled *lockstep.Buffer[uint32], x *lockstep.Buffer[F]) error {
		return launchExactDownByGroups(s, lockstep.Grid(across*groupSize, parts), dst, cells, spilled, x, m, cols, width)
	}
}
