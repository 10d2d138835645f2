package parallel

import (
	"math"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/internal/job"
)

// Count adds to counts[v] the number of elements of x that equal v. It passes
// over values that have no bin. A new buffer is zero, and so gets the plain
// counts. No scratch memory is used.
func Count[C Counter, T Integer](s *lockstep.Stream, counts *lockstep.Buffer[C], x *lockstep.Buffer[T]) error {
	return job.Run("parallel.Count", s, func(j *job.Job) {
		if j.Require(!counts.Overlaps(x), "counts overlaps x") {
			shares, size := divide(s, x.Len())
			j.Note(launchCountValues(s, groups(shares), counts, x, size))
		}
	})
}

// Histogram is [Count] for n bins of equal width from lo to hi, both included. It
// passes over other values, and NaN.
//
// The bin of v is the integer part of (v-lo) * (n/(hi-lo)), each operation
// rounded to F, and at most n-1.
func Histogram[C Counter, F Float](s *lockstep.Stream, counts *lockstep.Buffer[C], x *lockstep.Buffer[F], lo, hi F) error {
	return job.Run("parallel.Histogram", s, func(j *job.Job) {
		scale := F(counts.Len()) / (hi - lo)
		j.Require(scale > 0 && !math.IsInf(float64(scale), 0), "cannot lay %d bins from %v to %v", counts.Len(), lo, hi)
		if j.Require(!counts.Overlaps(x), "counts overlaps x") {
			shares, size := divide(s, x.Len())
			j.Note(launchCountRanges(s, groups(shares), counts, x, size, lo, hi, scale))
		}
	})
}
