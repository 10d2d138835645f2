package parallel

import (
	"context"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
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
	err = job.RunContext(ctx, "parallel.Sum", s, func(j *job.Job) {
		dst := job.Uninitialized[T](j, 1)
		sum(j, dst, x, nil)
		total = job.Fetch(j, dst, 0, 1)[0]
	})
	return total, err
}

// SumInto is [Sum] without the wait. It writes the one element of dst.
func SumInto[T Number](s *lockstep.Stream, dst, x *lockstep.Buffer[T]) error {
	return job.Run("parallel.SumInto", s, func(j *job.Job) { sum(j, dst, x, nil) })
}

// Dot returns the [Sum] of the products x[i]*y[i], each of them rounded.
func Dot[T Number](ctx context.Context, s *lockstep.Stream, x, y *lockstep.Buffer[T]) (total T, err error) {
	err = job.RunContext(ctx, "parallel.Dot", s, func(j *job.Job) {
		dst := job.Uninitialized[T](j, 1)
		dot(j, dst, x, y)
		total = job.Fetch(j, dst, 0, 1)[0]
	})
	return total, err
}

// DotInto is [Dot] without the wait. It writes the one element of dst.
func DotInto[T Number](s *lockstep.Stream, dst, x, y *lockstep.Buffer[T]) error {
	return job.Run("parallel.DotInto", s, func(j *job.Job) { dot(j, dst, x, y) })
}

func dot[T Number](j *job.Job, dst, x, y *lockstep.Buffer[T]) {
	if requireFactors(j, x, y) {
		sum(j, dst, x, y)
	}
}

func requireFactors[T Number](j *job.Job, x, y *lockstep.Buffer[T]) bool {
	j.Require(y != nil, "y is nil")
	return j.Require(x.Len() == y.Len(), "x has %d elements and y has %d", x.Len(), y.Len())
}

// sum adds up x, or its products with y if that is not nil.
func sum[T Number](j *job.Job, dst, x, y *lockstep.Buffer[T]) {
	if !requireOne(j, "dst", dst) {
		return
	}
	for x.Len() > block && j.OK() {
		sums := job.Uninitialized[T](j, job.Pieces(x.Len(), block))
		sumRound(j, sums, x, y)
		x, y = sums, nil
	}
	if sumRound(j, dst, x, y); x.Len() == 0 && j.OK() {
		j.Note(lockstep.Fill(j.Stream, dst, 0))
	}
}

// sumRound adds up each block.
func sumRound[T Number](j *job.Job, sums, x, y *lockstep.Buffer[T]) {
	threads, sum, dot := groupSize, launchSumBlocks[T], launchDotBlocks[T]
	if byCores(j.Stream) {
		threads, sum, dot = side, launchSumBlocksByCores[T], launchDotBlocksByCores[T]
	}
	switch grid := lockstep.Grid(job.Pieces(x.Len(), block) * threads); {
	case !j.OK():
	case y == nil:
		j.Note(sum(j.Stream, grid, sums, x))
	default:
		j.Note(dot(j.Stream, grid, sums, x, y))
	}
}
