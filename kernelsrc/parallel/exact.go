package parallel

import (
	"context"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// ExactSum returns the true sum of x, rounded as [Accumulator32.Value] does.
//
// Scratch: 16 accumulators.
func ExactSum[F Float](ctx context.Context, s *lockstep.Stream, x *lockstep.Buffer[F]) (F, error) {
	_, _, size := format[F]()
	cell := make([]uint32, size)
	err := addBuffer(ctx, "parallel.ExactSum", s, cell, x)
	return round[F](cell), err
}

// ExactSumInto is [ExactSum] without the wait. It writes the one element of dst.
func ExactSumInto[F Float](s *lockstep.Stream, dst, x *lockstep.Buffer[F]) error {
	return job.Run("parallel.ExactSumInto", s, func(j *job.Job) {
		if cells := partialSums(j, x); requireOne(j, "dst", dst) {
			j.Note(launchRoundCells(j.Stream, groups(1), dst, cells))
		}
	})
}

// partialSums returns up to partialCells cells, which together hold the sum of x.
func partialSums[F Float](j *job.Job, x *lockstep.Buffer[F]) *lockstep.Buffer[uint32] {
	_, _, words := format[F]()
	if byCores(j.Stream) {
		size, cell := slab*max(job.Pieces(x.Len(), slab*sharesPerCore*units(j.Stream)), 2), job.Scratch[uint32](j, words)
		j.Note(launchAccumulateSlabs(j.Stream, lockstep.Grid(job.Pieces(x.Len(), size)*slabColumns), cell, x, size))
		return cell
	}
	shares, size := divide(j.Stream, x.Len())
	cells := job.Scratch[uint32](j, partialCells*words)
	j.Note(launchAccumulate(j.Stream, groups(shares), cells, x, size))
	return cells
}

// cellsAndFlags returns n empty cells, and so many words that are zero.
func cellsAndFlags[F Float](j *job.Job, n, words int) (cells, flags *lockstep.Buffer[uint32]) {
	_, _, size := format[F]()
	both := job.Scratch[uint32](j, n*size+words)
	return job.Slice(j, both, 0, n*size), job.Slice(j, both, n*size, n*size+words)
}

// AddBuffer adds all of x, as [ExactSum] does. On an error it adds nothing.
func (a *Accumulator32) AddBuffer(ctx context.Context, s *lockstep.Stream, x *lockstep.Buffer[float32]) error {
	return addBuffer(ctx, "parallel.Accumulator32.AddBuffer", s, a.cell(), x)
}

// AddBuffer adds all of x, as [ExactSum] does. On an error it adds nothing.
func (a *Accumulator64) AddBuffer(ctx context.Context, s *lockstep.Stream, x *lockstep.Buffer[float64]) error {
	return addBuffer(ctx, "parallel.Accumulator64.AddBuffer", s, a.cell(), x)
}

// cell returns the words of a, or nil if a is nil.
func (a *Accumulator32) cell() []uint32 {
	if a == nil {
		return nil
	}
	return a.Words[:]
}

func (a *Accumulator64) cell() []uint32 {
	if a == nil {
		return nil
	}
	return a.Words[:]
}

func addBuffer[F Float](ctx context.Context, name string, s *lockstep.Stream, cell []uint32, x *lockstep.Buffer[F]) error {
	return job.RunContext(ctx, name, s, func(j *job.Job) {
		if !j.Require(cell != nil, "the accumulator is nil") {
			return
		}
		cells := partialSums(j, x)
		for partial := job.Fetch(j, cells, 0, cells.Len()); len(partial) > 0 && j.OK(); partial = partial[len(cell):] {
			addCell(cell, partial[:len(cell)])
		}
	})
}
