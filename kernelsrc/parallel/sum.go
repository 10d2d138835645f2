package parallel

import (
	"context"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/internal/job"
)

// Sum returns the sum of x, or 0 if it is empty. Integers wrap.
//
// The order: x is cut into blocks of 8192 elements, each 32 rows of 256. A block
// is added down each column and then across the 256 results, both pairwise:
// neighbours first, then pairs of pairs, with a value that has no partner passed
// on. If there are several blocks, their sums are then summed by this same rule.
// The error so grows with the logarithm of the length.
//
// Scratch: one element in 8191.
func Sum[T Number](ctx context.Context, s *lockstep.Stream, x *lockstep.Buffer[T]) (total T, err error) {
	err = job.Run("parallel.Sum", s, func(j *job.Job) {
		dst := job.Scratch[T](j, 1)
		sum(j, dst, x, nil)
		total = job.Fetch(ctx, j, dst, 0, 1)[0]
	})
	return total, err
}

// SumInto is [Sum] without the wait. It writes the one element of dst.
func SumInto[T Number](s *lockstep.Stream, dst, x *lockstep.Buffer[T]) error {
	return job.Run("parallel.SumInto", s, func(j *job.Job) { sum(j, dst, x, nil) })
}

// Dot returns the [Sum] of the products x[i]*y[i], each of them rounded.
func Dot[T Number](ctx context.Context, s *lockstep.Stream, x, y *lockstep.Buffer[T]) (total T, err error) {
	err = job.Run("parallel.Dot", s, func(j *job.Job) {
		dst := job.Scratch[T](j, 1)
		dot(j, dst, x, y)
		total = job.Fetch(ctx, j, dst, 0, 1)[0]
	})
	return total, err
}

// DotInto is [Dot] without the wait. It writes the one element of dst.
func DotInto[T Number](s *lockstep.Stream, dst, x, y *lockstep.Buffer[T]) error {
	return job.Run("parallel.DotInto", s, func(j *job.Job) { dot(j, dst, x, y) })
}

func dot[T Number](j *job.Job, dst, x, y *lockstep.Buffer[T]) {
	if j.Require(y != nil, "y is nil") && j.Require(x.Len() == y.Len(), "x has %d elements and y has %d", x.Len(), y.Len()) {
		sum(j, dst, x, y)
	}
}

// sum adds up x, or its products with y if that is not nil.
func sum[T Number](j *job.Job, dst, x, y *lockstep.Buffer[T]) {
	if !j.Require(dst.Len() == 1, "dst has %d elements, and must have one", dst.Len()) {
		return
	}
	blocks, sums := job.Pieces(x.Len(), block), dst
	if blocks > 1 {
		sums = job.Scratch[T](j, blocks)
	}
	if y == nil {
		j.Note(launchSumBlocks(j.Stream, lockstep.Grid(blocks*columns), sums, x))
	} else {
		j.Note(launchDotBlocks(j.Stream, lockstep.Grid(blocks*columns), sums, x, y))
	}
	switch {
	case blocks > 1:
		sum(j, dst, sums, nil)
	case blocks == 0 && j.OK():
		j.Note(lockstep.Fill(j.Stream, dst, 0))
	}
}
