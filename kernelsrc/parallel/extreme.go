package parallel

import (
	"context"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// Min returns the least element of x, which must not be empty. As in Go's min,
// a NaN wins and -0 is less than +0.
//
// Scratch, here and in the three functions below: at most a byte for 240 elements.
func Min[T Number](ctx context.Context, s *lockstep.Stream, x *lockstep.Buffer[T]) (T, error) {
	return extreme(ctx, "parallel.Min", s, x, Ascending)
}

// Max is like [Min], for the greatest element.
func Max[T Number](ctx context.Context, s *lockstep.Stream, x *lockstep.Buffer[T]) (T, error) {
	return extreme(ctx, "parallel.Max", s, x, Descending)
}

// ArgMin returns the first index of the element that [Min] returns.
func ArgMin[T Number](ctx context.Context, s *lockstep.Stream, x *lockstep.Buffer[T]) (int, error) {
	return extremeIndex(ctx, "parallel.ArgMin", s, x, Ascending)
}

// ArgMax returns the first index of the element that [Max] returns.
func ArgMax[T Number](ctx context.Context, s *lockstep.Stream, x *lockstep.Buffer[T]) (int, error) {
	return extremeIndex(ctx, "parallel.ArgMax", s, x, Descending)
}

// MinInto is [Min] without the wait. It writes the one element of dst.
func MinInto[T Number](s *lockstep.Stream, dst, x *lockstep.Buffer[T]) error {
	return job.Run("parallel.MinInto", s, func(j *job.Job) { first(j, dst, none[int](j), x, Ascending) })
}

// MaxInto is [Max] without the wait. It writes the one element of dst.
func MaxInto[T Number](s *lockstep.Stream, dst, x *lockstep.Buffer[T]) error {
	return job.Run("parallel.MaxInto", s, func(j *job.Job) { first(j, dst, none[int](j), x, Descending) })
}

// ArgMinInto is [ArgMin] without the wait. It writes the one element of dst.
func ArgMinInto[I Index, T Number](s *lockstep.Stream, dst *lockstep.Buffer[I], x *lockstep.Buffer[T]) error {
	return job.Run("parallel.ArgMinInto", s, func(j *job.Job) { first(j, none[T](j), dst, x, Ascending) })
}

// ArgMaxInto is [ArgMax] without the wait. It writes the one element of dst.
func ArgMaxInto[I Index, T Number](s *lockstep.Stream, dst *lockstep.Buffer[I], x *lockstep.Buffer[T]) error {
	return job.Run("parallel.ArgMaxInto", s, func(j *job.Job) { first(j, none[T](j), dst, x, Descending) })
}

// MinEach sets dst[i] to the [Min] of segment i of x. An empty segment gives the
// greatest T, which for floats is +Inf. dst must not overlap x.
func MinEach[T Number](s *lockstep.Stream, dst, x *lockstep.Buffer[T], by Segments) error {
	return job.Run("parallel.MinEach", s, func(j *job.Job) { firstOfEach(j, dst, none[int](j), x, cutForReduction(j, by, dst, x), Ascending) })
}

// MaxEach is like [MinEach]. An empty segment gives the least T, or -Inf.
func MaxEach[T Number](s *lockstep.Stream, dst, x *lockstep.Buffer[T], by Segments) error {
	return job.Run("parallel.MaxEach", s, func(j *job.Job) { firstOfEach(j, dst, none[int](j), x, cutForReduction(j, by, dst, x), Descending) })
}

// ArgMinEach sets dst[i] to the [ArgMin] of segment i of x, counted from the segment's
// start. An empty segment gives -1, which wraps if I is unsigned. dst must not overlap x.
func ArgMinEach[I Index, T Number](s *lockstep.Stream, dst *lockstep.Buffer[I], x *lockstep.Buffer[T], by Segments) error {
	return job.Run("parallel.ArgMinEach", s, func(j *job.Job) { firstOfEach(j, none[T](j), dst, x, cutForReduction(j, by, dst, x), Ascending) })
}

// ArgMaxEach is like [ArgMinEach].
func ArgMaxEach[I Index, T Number](s *lockstep.Stream, dst *lockstep.Buffer[I], x *lockstep.Buffer[T], by Segments) error {
	return job.Run("parallel.ArgMaxEach", s, func(j *job.Job) { firstOfEach(j, none[T](j), dst, x, cutForReduction(j, by, dst, x), Descending) })
}

func extreme[T Number](ctx context.Context, name string, s *lockstep.Stream, x *lockstep.Buffer[T], o Order) (v T, err error) {
	err = job.RunContext(ctx, name, s, func(j *job.Job) {
		dst := job.Uninitialized[T](j, 1)
		first(j, dst, none[int](j), x, o)
		v = job.Fetch(j, dst, 0, 1)[0]
	})
	return v, err
}

func extremeIndex[T Number](ctx context.Context, name string, s *lockstep.Stream, x *lockstep.Buffer[T], o Order) (i int, err error) {
	err = job.RunContext(ctx, name, s, func(j *job.Job) {
		dst := job.Uninitialized[int](j, 1)
		first(j, none[T](j), dst, x, o)
		i = job.Fetch(j, dst, 0, 1)[0]
	})
	return i, err
}

// first is firstOfEach for a whole buffer.
func first[I Index, T Number](j *job.Job, value *lockstep.Buffer[T], index *lockstep.Buffer[I], x *lockstep.Buffer[T], o Order) {
	n := value.Len() + index.Len()
	j.Require(n == 1, "dst has %d elements, and must have one", n)
	j.Require(x != nil, "x is nil")
	j.Require(x.Len() > 0, "x is empty")
	firstOfEach(j, value, index, x, cut(j, wholeBuffer(x.Len()), x, 1), o)
}

// firstOfEach finds each segment's first NaN, or else its first element in the order. One of values and index is empty.
func firstOfEach[I Index, T Number](j *job.Job, values *lockstep.Buffer[T], index *lockstep.Buffer[I], x *lockstep.Buffer[T], l layout, o Order) {
	if requireIndexes[I](j, l.length) {
		byWord[T](leastAs[uint8, T], leastAs[uint16, T], leastAs[uint32, T], leastAs[uint64, T])(j, values, asIndexes(j, index), x, l, directed[T](o))
	}
}

func leastAs[W word, T Number](j *job.Job, values *lockstep.Buffer[T], index indexesBuffers, src *lockstep.Buffer[T], l layout, o order) {
	s, dst, x := j.Stream, rankedBuffers[W]{job.As[W](j, values), index}, unranked[W](j, src)
	if l.columns {
		leastInColumns(j, dst, x, l, o)
		return
	}
	if j.OK() && l.rowsFillGPU(s) {
		j.Note(launchLeastInRows(s, groups(l.count), dst, x.values, l.length, l.stride, o))
		return
	}
	if launch, grid, ok := forShort(j, l, 2*lanes, launchLeastAlone[W], launchLeastByVectors[W], launchLeastByClusters[W]); ok {
		j.Note(launch(s, grid, dst, x.values, l.segmentsBuffers, o))
	}
	for _, st := range l.pieceStages(j) {
		partials := rankedScratch[W](j, st.partials)
		if byCores(s) {
			j.Note(launchLeastInPiecesByCores(s, st.groupsOf(side), dst, partials, x, l.segmentsBuffers, st.level, o))
		} else {
			j.Note(launchLeastInPieces(s, st.groups(), dst, partials, x, l.segmentsBuffers, st.level, o))
		}
		x = partials
	}
}

func leastInColumns[W word](j *job.Job, dst, x rankedBuffers[W], l layout, o order) {
	for rows, stride := l.length, l.stride; rows > 1 && j.OK(); stride = l.count {
		m, out := downColumns(j.Stream, rows, l.count, stride), dst
		if rows = job.Pieces(rows, m.size); rows > 1 {
			out = rankedScratch[W](j, rows*l.count)
		}
		j.Note(launchLeastDown(j.Stream, lockstep.Grid(l.count, rows), out, x, m, o))
		x = out
	}
}

// unranked returns x as the input of a first level.
func unranked[W word, T Number](j *job.Job, x *lockstep.Buffer[T]) rankedBuffers[W] {
	return rankedBuffers[W]{job.As[W](j, x), asIndexes(j, none[int](j))}
}

func rankedScratch[W word](j *job.Job, n int) rankedBuffers[W] {
	return rankedBuffers[W]{job.Uninitialized[W](j, n), asIndexes(j, job.Uninitialized[int](j, n))}
}
