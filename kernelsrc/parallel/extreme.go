package parallel

import (
	"context"
	"math"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/kernelsrc/internal/job"
)

// Min returns the least element of x, which must not be empty. As in Go's min,
// a NaN wins and -0 is less than +0.
//
// Scratch, here and in the three functions below: at most 16 bytes for 3840 elements.
func Min[T Number](ctx context.Context, s *lockstep.Stream, x *lockstep.Buffer[T]) (T, error) {
	_, v, err := extreme(ctx, "parallel.Min", s, x, false)
	return v, err
}

// Max is like [Min], for the greatest element.
func Max[T Number](ctx context.Context, s *lockstep.Stream, x *lockstep.Buffer[T]) (T, error) {
	_, v, err := extreme(ctx, "parallel.Max", s, x, true)
	return v, err
}

// ArgMin returns the first index of the element that [Min] returns.
func ArgMin[T Number](ctx context.Context, s *lockstep.Stream, x *lockstep.Buffer[T]) (int, error) {
	i, _, err := extreme(ctx, "parallel.ArgMin", s, x, false)
	return i, err
}

// ArgMax returns the first index of the element that [Max] returns.
func ArgMax[T Number](ctx context.Context, s *lockstep.Stream, x *lockstep.Buffer[T]) (int, error) {
	i, _, err := extreme(ctx, "parallel.ArgMax", s, x, true)
	return i, err
}

// MinInto is [Min] without the wait. It writes the one element of dst.
func MinInto[T Number](s *lockstep.Stream, dst, x *lockstep.Buffer[T]) error {
	return job.Run("parallel.MinInto", s, func(j *job.Job) { extremeInto(j, dst, none[int](j), x, false) })
}

// MaxInto is [Max] without the wait. It writes the one element of dst.
func MaxInto[T Number](s *lockstep.Stream, dst, x *lockstep.Buffer[T]) error {
	return job.Run("parallel.MaxInto", s, func(j *job.Job) { extremeInto(j, dst, none[int](j), x, true) })
}

// ArgMinInto is [ArgMin] without the wait. It writes the one element of dst.
func ArgMinInto[I Index, T Number](s *lockstep.Stream, dst *lockstep.Buffer[I], x *lockstep.Buffer[T]) error {
	return job.Run("parallel.ArgMinInto", s, func(j *job.Job) { extremeInto(j, none[T](j), dst, x, false) })
}

// ArgMaxInto is [ArgMax] without the wait. It writes the one element of dst.
func ArgMaxInto[I Index, T Number](s *lockstep.Stream, dst *lockstep.Buffer[I], x *lockstep.Buffer[T]) error {
	return job.Run("parallel.ArgMaxInto", s, func(j *job.Job) { extremeInto(j, none[T](j), dst, x, true) })
}

func extremeInto[I Index, T Number](j *job.Job, value *lockstep.Buffer[T], index *lockstep.Buffer[I], x *lockstep.Buffer[T], greatest bool) {
	o := orderOf[T]()
	if greatest {
		o.flip = ^o.flip
	}
	n := value.Len() + index.Len()
	if j.Require(n == 1, "dst has %d elements, and must have one", n) && j.Require(x.Len() > 0, "x is empty") && requireIndexes[I](j, x.Len()) {
		byWord[T](pickAs[uint8, T], pickAs[uint16, T], pickAs[uint32, T], pickAs[uint64, T])(j, value, asIndexes(j, index), x, o)
	}
}

func pickAs[W word, T Number](j *job.Job, value *lockstep.Buffer[T], index indexesBuffers, x *lockstep.Buffer[T], o order) {
	shares, size := divide(j.Stream, x.Len())
	least := job.Uninitialized[candidate](j, shares)
	if leastAs[W](j, least, x, size, o); j.OK() {
		j.Note(launchPickLeast(j.Stream, groups(1), job.As[W](j, value), index, least, o))
	}
}

func extreme[T Number](ctx context.Context, name string, s *lockstep.Stream, x *lockstep.Buffer[T], greatest bool) (index int, v T, err error) {
	o := orderOf[T]()
	if greatest {
		o.flip = ^o.flip
	}
	err = job.RunContext(ctx, name, s, func(j *job.Job) {
		shares, size := divide(j.Stream, x.Len())
		least := job.Uninitialized[candidate](j, shares)
		byWord[T](leastAs[uint8, T], leastAs[uint16, T], leastAs[uint32, T], leastAs[uint64, T])(j, least, x, size, o)
		if !j.Require(x.Len() > 0, "x is empty") {
			return
		}
		best := candidate{math.MaxUint64, x.Len()}
		for _, c := range job.Fetch(j, least, 0, least.Len()) {
			best = lesser(best, c)
		}
		index, v = best.index, job.Fetch(j, x, best.index, best.index+1)[0]
	})
	if fpmode.Get(func() bool { return math.IsNaN(float64(v)) }) { // a signalling NaN could trap
		v = T(math.Float32frombits(nan32))
	}
	return index, v, err
}

func leastAs[W word, T Number](j *job.Job, least *lockstep.Buffer[candidate], x *lockstep.Buffer[T], size int, o order) {
	j.Note(launchLeastInShares(j.Stream, groups(least.Len()), least, job.As[W](j, x), size, o))
}
