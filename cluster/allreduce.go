package cluster

import (
	"context"
	"reflect"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// AllReduce sets each element of dst, on all ranks, to the sum of that column of all ranks' rows.
// For floats that is the true sum, rounded once as by [parallel.ExactSum]. Integers wrap.
//
// A row is as long as dst, and a rank may have any number of them, or none. So the result is the
// same however some rows are dealt out, such as the gradients of the parts of a batch. The buffers
// may overlap. All rows travel, so with more than a dozen on a rank [AllMerge] sends less.
func AllReduce[T parallel.Number](ctx context.Context, c *Comm, s *lockstep.Stream, dst, rows *lockstep.Buffer[T]) error {
	return c.collective(ctx, s, "AllReduce", ofSome[T](dst.Len()), func(k *call) {
		reduceColumns(k, dst, rows, func(sums, terms *lockstep.Buffer[T], height int) error {
			switch columns := parallel.Columns(height, sums.Len(), sums.Len()); reflect.TypeFor[T]().Kind() {
			case reflect.Float32:
				return parallel.ExactSumEach(k.Stream, job.As[float32](k.Job, sums), job.As[float32](k.Job, terms), columns)
			case reflect.Float64:
				return parallel.ExactSumEach(k.Stream, job.As[float64](k.Job, sums), job.As[float64](k.Job, terms), columns)
			default:
				return parallel.SumEach(k.Stream, sums, terms, columns)
			}
		})
	})
}

// AllMerge adds to each accumulator in sums the same one of every other rank.
func AllMerge[A parallel.Accumulator32 | parallel.Accumulator64](ctx context.Context, c *Comm, s *lockstep.Stream, sums *lockstep.Buffer[A]) error {
	return c.collective(ctx, s, "AllMerge", ofSome[A](sums.Len()), func(k *call) {
		reduceColumns(k, sums, sums, func(sums, terms *lockstep.Buffer[A], _ int) error {
			var empty A
			k.Note(lockstep.Fill(k.Stream, sums, empty))
			grid := lockstep.Grid(sums.Len(), k.size)
			if reflect.TypeFor[A]() == reflect.TypeFor[parallel.Accumulator32]() {
				return launchMerge32(k.Stream, grid, job.As[parallel.Accumulator32](k.Job, sums), job.As[parallel.Accumulator32](k.Job, terms))
			}
			return launchMerge64(k.Stream, grid, job.As[parallel.Accumulator64](k.Job, sums), job.As[parallel.Accumulator64](k.Job, terms))
		})
	})
}

// leastColumns keeps a short row from being cut into a message for each rank.
const leastColumns = 4096

// reduceColumns gives each rank some columns of all rows, which it adds up, and then shares out
// the sums. That moves as many bytes as a ring of rounded additions would.
func reduceColumns[T any](k *call, dst, rows *lockstep.Buffer[T], add func(sums, terms *lockstep.Buffer[T], height int) error) {
	width := dst.Len()
	ours := rows.Len() / max(width, 1)
	k.Require(dst != nil && rows != nil, "a buffer is nil")
	k.Require(ours*width == rows.Len(), "rows has %d elements, which is no multiple of the %d of dst", rows.Len(), width)
	heights := k.gatherCuts(ours)
	if width == 0 {
		return
	}
	columns := evenCuts(width, min(k.size, job.Pieces(width, leastColumns)))
	for len(columns) <= k.size {
		columns = append(columns, width)
	}

	var out, in []message
	strip := columns.length(k.rank)
	terms := job.Uninitialized[T](k.Job, heights.total()*strip)
	for i := range k.size {
		peer := (k.rank + i) % k.size
		theirs := job.Slice(k.Job, terms, heights[peer]*strip, heights[peer+1]*strip)
		if peer != k.rank && theirs.Len() > 0 {
			in = append(in, messageOf(k, peer, theirs))
		}
		lo, hi := columns.share(peer)
		if lo == hi || ours == 0 {
			continue
		}
		part := job.Slice(k.Job, rows, lo, (ours-1)*width+hi)
		switch {
		case peer == k.rank:
			k.Note(lockstep.Copy2D(k.Stream, theirs, hi-lo, part, width, hi-lo, ours))
			continue
		case ours > 1:
			packed := job.Uninitialized[T](k.Job, ours*(hi-lo))
			k.Note(lockstep.Copy2D(k.Stream, packed, hi-lo, part, width, hi-lo, ours))
			part = packed
		}
		out = append(out, messageOf(k, peer, part))
	}
	k.exchange(out, in, k.manyChunk())

	sums := part(k, dst, columns, k.rank)
	if k.OK() && strip > 0 {
		k.Note(add(sums, terms, heights.total()))
	}
	spread(k, dst, columns)
}
