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
	s, segments := j.Stream, l.segmentsBuffers
	switch {
	case l.columns:
		sumColumns(j, dst, x, y, l.length, l.stride)
		return
	case !l.ragged() && !l.hasGaps() && l.length > 0 && l.length%block == 0:
		sumWholeBlocks(j, dst, x, y, l.length/block)
		return
	case y == nil:
		l.takeShort(j,
			func(grid lockstep.Shape) error { return launchSumAlone(s, grid, dst, x, segments) },
			func(grid lockstep.Shape) error { return launchSumByClusters(s, grid, dst, x, segments) })
	default:
		l.takeShort(j,
			func(grid lockstep.Shape) error { return launchDotAlone(s, grid, dst, x, y, segments) },
			func(grid lockstep.Shape) error { return launchDotByClusters(s, grid, dst, x, y, segments) })
	}
	for _, st := range l.pieceStages(j) {
		partials := job.Uninitialized[T](j, st.partials)
		if y == nil {
			j.Note(launchSumPieces(s, st.groups(), dst, partials, x, segments, st.level))
		} else {
			j.Note(launchDotPieces(s, st.groups(), dst, partials, x, y, segments, st.level))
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

// A CPU's prefetcher follows about streamedRows rows at once, if they have at least streamedColumns.
const streamedRows, streamedColumns = 16, 512

// sumColumns is sumEach for columns, of which there are as many as dst has elements.
func sumColumns[T Number](j *job.Job, dst, x, y *lockstep.Buffer[T], rows, stride int) {
	if !j.OK() {
		return
	}
	cols, blocks := dst.Len(), job.Pieces(rows, block)
	m := downColumns(j.Stream, rows, cols, stride)
	if byCores(j.Stream) && cols >= streamedColumns && rows > 4*streamedRows {
		m.size = streamedRows
	}
	rowLevels := bits.Len(uint(job.Pieces(min(rows, block), columns) - 1))
	parts := job.Pieces(min(rows, columns)<<rowLevels, m.size)

	blockSums := dst
	if blocks > 1 {
		blockSums = job.Uninitialized[T](j, blocks*cols)
	}
	partSums := blockSums
	if parts > 1 {
		partSums = job.Uninitialized[T](j, parts*blocks*cols)
	}
	if grid := lockstep.Grid(cols, parts, blocks); y == nil {
		j.Note(launchSumDown(j.Stream, grid, partSums, x, m, uint32(rowLevels)))
	} else {
		j.Note(launchDotDown(j.Stream, grid, partSums, x, y, m, uint32(rowLevels)))
	}
	if parts > 1 {
		sumColumns(j, blockSums, partSums, nil, parts, blocks*cols)
	}
	if blocks > 1 {
		sumColumns(j, dst, blockSums, nil, blocks, cols)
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
		l.takeShort(j,
			func(grid lockstep.Shape) error { return launchExactAlone(j.Stream, grid, dst, x, l.segmentsBuffers) },
			func(grid lockstep.Shape) error {
				return launchExactByClusters(j.Stream, grid, dst, x, l.segmentsBuffers)
			})
		if stages := l.pieceStages(j); len(stages) > 0 {
			_, _, words := format[F]()
			grid, cells := stages[0].groups(), job.Scratch[uint32](j, stages[0].partials/2*words)
			if j.Note(launchExactPieces(j.Stream, grid, dst, cells, x, l.segmentsBuffers, false)) && len(stages) > 1 {
				j.Note(launchExactPieces(j.Stream, stages[1].groups(), dst, cells, x, l.segmentsBuffers, true))
			}
		}
	})
}

func exactColumns[F Float](j *job.Job, dst, x *lockstep.Buffer[F], rows, stride int) {
	_, _, words := format[F]()
	cols, cells := dst.Len(), none[uint32](j)
	for j.OK() {
		m := downColumns(j.Stream, rows, cols, stride)
		parts := job.Pieces(rows, m.size)
		if parts == 1 {
			j.Note(launchExactDown(j.Stream, lockstep.Grid(cols, 1), dst, cells, x, m))
			return
		}
		if cells.Len() == 0 {
			cells = job.Scratch[uint32](j, cols*words)
		}
		partials := job.Uninitialized[F](j, 2*parts*cols)
		j.Note(launchExactDown(j.Stream, acrossColumns(j.Stream, cols, parts), partials, cells, x, m))
		x, rows, stride = partials, 2*parts, cols
	}
}
