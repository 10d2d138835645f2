package cluster

import (
	"context"
	"reflect"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// Sum returns, on all ranks, what [parallel.Sum] gives for the whole array of which x is a share.
func Sum[T parallel.Number](ctx context.Context, c *Comm, s *lockstep.Stream, x *lockstep.Buffer[T]) (total T, err error) {
	err = c.collective(ctx, s, "Sum", of[T](), func(k *call) {
		k.Require(x != nil, "x is nil")
		total = treeSum(k, x, nil)
	})
	return total, err
}

// Dot is like [Sum], for [parallel.Dot]. A rank's two shares must be equally long.
func Dot[T parallel.Number](ctx context.Context, c *Comm, s *lockstep.Stream, x, y *lockstep.Buffer[T]) (total T, err error) {
	err = c.collective(ctx, s, "Dot", of[T](), func(k *call) {
		k.Require(x != nil && y != nil, "x or y is nil")
		k.Require(x.Len() == y.Len(), "x has %d elements and y has %d", x.Len(), y.Len())
		total = treeSum(k, x, y)
	})
	return total, err
}

// block is how many terms [parallel.Sum] adds up at a time, before it sums those sums.
const block = 8192

// treeSum adds up x, or its products with y if that is not nil.
func treeSum[T parallel.Number](k *call, x, y *lockstep.Buffer[T]) (total T) {
	shares := k.gatherCuts(x.Len())
	if shares.total() == 0 {
		return 0
	}
	x, shares = sumBlocks(k, x, y, shares)
	for shares.total() > 1 {
		x, shares = sumBlocks(k, x, nil, shares)
	}
	if x.Len() > 0 {
		total = job.Fetch(k.Job, x, 0, 1)[0]
	}
	return gatherValues(k, total)[shares.owner(0)]
}

// sumBlocks returns a share of the sums of all blocks. A block belongs to the rank that has
// its first term, so a rank sends less than one block, and has to complete only its last.
func sumBlocks[T parallel.Number](k *call, x, y *lockstep.Buffer[T], shares cuts) (*lockstep.Buffer[T], cuts) {
	blocks := make(cuts, len(shares))
	for i, cut := range shares {
		blocks[i] = job.Pieces(cut, block)
	}
	lo, hi := shares.share(k.rank)
	start := min(blocks[k.rank]*block, hi) // of the blocks that this rank has whole
	end := max(hi/block*block, start)
	ours := func(x *lockstep.Buffer[T], from, to int) *lockstep.Buffer[T] {
		return job.Slice(k.Job, x, from-lo, to-lo)
	}

	// lastBlock gives away the terms ahead of start, and returns the block from end on, or nil.
	lastBlock := func(x *lockstep.Buffer[T]) (last *lockstep.Buffer[T]) {
		var out, in []message
		if lo < start {
			out = append(out, messageOf(k, shares.owner(lo/block*block), ours(x, lo, start)))
		}
		if end < hi {
			limit := min(end+block, shares.total())
			last = job.Uninitialized[T](k.Job, limit-end)
			copyBuffer(k, job.Slice(k.Job, last, 0, hi-end), ours(x, end, hi))
			for peer := k.rank + 1; shares[peer] < limit; peer++ {
				if shares.length(peer) > 0 {
					in = append(in, messageOf(k, peer, job.Slice(k.Job, last, shares[peer]-end, min(shares[peer+1], limit)-end)))
				}
			}
		}
		k.exchange(out, in, fewChunk)
		return last
	}

	whole := (end - start) / block
	sums := job.Uninitialized[T](k.Job, blocks.length(k.rank))
	wholeSums, lastSum, rows := job.Slice(k.Job, sums, 0, whole), job.Slice(k.Job, sums, whole, sums.Len()), parallel.Rows(whole, block, block)
	if lastX := lastBlock(x); y == nil {
		k.Note(parallel.SumEach(k.Stream, wholeSums, ours(x, start, end), rows))
		if lastX != nil {
			k.Note(parallel.SumInto(k.Stream, lastSum, lastX))
		}
	} else {
		lastY := lastBlock(y)
		k.Note(parallel.DotEach(k.Stream, wholeSums, ours(x, start, end), ours(y, start, end), rows))
		if lastX != nil {
			k.Note(parallel.DotInto(k.Stream, lastSum, lastX, lastY))
		}
	}
	return sums, blocks
}

// ExactSum is like [Sum], for [parallel.ExactSum]. Its result does not depend on the order of
// the elements either.
func ExactSum[F parallel.Float](ctx context.Context, c *Comm, s *lockstep.Stream, x *lockstep.Buffer[F]) (total F, err error) {
	err = c.collective(ctx, s, "ExactSum", of[F](), func(k *call) {
		if reflect.TypeFor[F]().Kind() == reflect.Float32 {
			total = F(exactSum[parallel.Accumulator32](k, job.As[float32](k.Job, x)))
		} else {
			total = F(exactSum[parallel.Accumulator64](k, job.As[float64](k.Job, x)))
		}
	})
	return total, err
}

// An accumulator is a pointer to an A that sums F.
type accumulator[A, F any] interface {
	*A
	AddBuffer(context.Context, *lockstep.Stream, *lockstep.Buffer[F]) error
	Merge(*A)
	Value() F
}

func exactSum[A, F any, P accumulator[A, F]](k *call, x *lockstep.Buffer[F]) F {
	var ours, whole A
	k.Note(P(&ours).AddBuffer(k.ctx, k.Stream, x))
	for _, theirs := range gatherValues(k, ours) {
		P(&whole).Merge(&theirs)
	}
	return P(&whole).Value()
}

// Min is like [Sum], for [parallel.Min]. The whole array must not be empty.
func Min[T parallel.Number](ctx context.Context, c *Comm, s *lockstep.Stream, x *lockstep.Buffer[T]) (T, error) {
	return extreme(ctx, c, s, "Min", x, parallel.Min[T])
}

// Max is like [Min], for [parallel.Max].
func Max[T parallel.Number](ctx context.Context, c *Comm, s *lockstep.Stream, x *lockstep.Buffer[T]) (T, error) {
	return extreme(ctx, c, s, "Max", x, parallel.Max[T])
}

func extreme[T parallel.Number](ctx context.Context, c *Comm, s *lockstep.Stream, name string, x *lockstep.Buffer[T],
	reduce func(context.Context, *lockstep.Stream, *lockstep.Buffer[T]) (T, error),
) (result T, err error) {
	type candidate struct {
		value  T
		exists bool
	}
	err = c.collective(ctx, s, name, of[T](), func(k *call) {
		of := func(x *lockstep.Buffer[T]) T {
			v, err := reduce(ctx, k.Stream, x)
			k.Note(err)
			return v
		}
		var ours candidate
		if k.Require(x != nil, "x is nil") && k.sync() && x.Len() > 0 {
			ours = candidate{of(x), true}
		}
		var values []T
		for _, theirs := range gatherValues(k, ours) {
			if theirs.exists {
				values = append(values, theirs.value)
			}
		}
		if k.Require(len(values) > 0, "x is empty on all ranks") {
			result = of(upload(k, values))
		}
	})
	return result, err
}

// upload returns a copy of data that lasts until the call ends.
func upload[T any](k *call, data []T) *lockstep.Buffer[T] {
	b := job.Uninitialized[T](k.Job, len(data))
	if k.OK() {
		k.Note(lockstep.Write(k.Stream, b, data))
	}
	return b
}
