package parallel

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/job"
)

// Count adds to counts[v] the number of elements of x that equal v. It passes
// over values that have no bin. A new buffer is zero, and so gets the plain
// counts. No scratch memory is used.
func Count[C Counter, T Integer](s *lockstep.Stream, counts *lockstep.Buffer[C], x *lockstep.Buffer[T]) error {
	return job.Run("parallel.Count", s, func(j *job.Job) {
		if j.Require(!counts.Overlaps(x), "counts overlaps x") {
			shares, size := divide(j.Stream, x.Len())
			j.Note(launchCountValues(j.Stream, groups(shares), asBins(j, counts), x, size))
		}
	})
}

// Histogram is [Count] for n bins of equal width from lo to hi, both included. It
// passes over other values, and NaN.
//
// The bin of v is the integer part of (v-lo) * (n/(hi-lo)), each operation
// rounded to F, and at most n-1. If hi-lo would overflow, v, lo and hi are first
// multiplied by 2^-100, and if the quotient would, by 2^100.
func Histogram[C Counter, F Float](s *lockstep.Stream, counts *lockstep.Buffer[C], x *lockstep.Buffer[F], lo, hi F) error {
	return job.Run("parallel.Histogram", s, func(j *job.Job) {
		var unit, scale F
		fpmode.Do(func() {
			unit, scale = binScale(counts.Len(), lo, hi)
			j.Require(scale > 0 && isFinite(scale), "cannot lay %d bins from %v to %v", counts.Len(), lo, hi)
		})
		if j.Require(!counts.Overlaps(x), "counts overlaps x") {
			shares, size := divide(j.Stream, x.Len())
			j.Note(launchCountRanges(j.Stream, groups(shares), asBins(j, counts), x, size, lo, hi, unit, scale))
		}
	})
}

func asBins[C Counter](j *job.Job, counts *lockstep.Buffer[C]) binsBuffers {
	return binsBuffers{job.As[uint32](j, counts), counts.Len()}
}

// binScale returns a power of two that keeps the bins' arithmetic within the range
// of F, and n over the width of the range once that is multiplied by it.
func binScale[F Float](n int, lo, hi F) (unit, scale F) {
	switch width := hi - lo; {
	case !isFinite(width):
		unit = 0x1p-100
	case !isFinite(F(n) / width):
		unit = 0x1p100
	default:
		unit = 1
	}
	return unit, F(n) / (F(hi*unit) - F(lo*unit))
}
