package parallel

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/internal/job"
)

// InclusiveScan sets dst[i] to the sum of x[0] to x[i]. The two are equally long,
// and either the same buffer or apart. Integers wrap.
//
// The order: the first n elements are cut into pieces by the binary digits of n,
// so 13 are cut into 8, 4 and 1. Each piece is added pairwise, neighbours first,
// and the pieces are then added from left to right.
//
// Scratch: one element in 1023.
func InclusiveScan[T Number](s *lockstep.Stream, dst, x *lockstep.Buffer[T]) error {
	return checkedScan("parallel.InclusiveScan", s, dst, x, true)
}

// ExclusiveScan sets dst[0] to 0, and dst[i] to what [InclusiveScan] gives for i-1.
func ExclusiveScan[T Number](s *lockstep.Stream, dst, x *lockstep.Buffer[T]) error {
	return checkedScan("parallel.ExclusiveScan", s, dst, x, false)
}

func checkedScan[T Number](name string, s *lockstep.Stream, dst, x *lockstep.Buffer[T], inclusive bool) error {
	return job.Run(name, s, func(j *job.Job) {
		if requireScannable(j, dst, x) {
			scan(j, dst, x, inclusive, 0)
		}
	})
}

func requireScannable[T Number](j *job.Job, dst, x *lockstep.Buffer[T]) bool {
	j.Require(dst.Len() == x.Len(), "dst has %d elements and x has %d", dst.Len(), x.Len())
	return j.Require(dst == x || !dst.Overlaps(x), "dst overlaps x; to work in place, pass one buffer as both")
}

// scan is scanTiles on any length.
func scan[T Number](j *job.Job, dst, x *lockstep.Buffer[T], inclusive bool, first T) {
	tiles := job.Pieces(x.Len(), tile)
	starts := x // a single tile does not read them
	if tiles > 1 {
		starts = job.Uninitialized[T](j, x.Len()/tile+1)
		j.Note(launchSumTiles(j.Stream, groups(x.Len()/tile), starts, x))
	}
	// Each group can scan the tiles' sums for itself. That doubles its arithmetic to save a
	// launch, which on a CPU soon stops paying.
	const fewOnCPU = 2
	scanned := tiles > tile || tiles > fewOnCPU && byCores(j.Stream)
	if scanned {
		scan(j, starts, starts, false, identity[T]())
	}
	if j.OK() {
		j.Note(launchScanTiles(j.Stream, groups(tiles), dst, x, starts, scanned, inclusive, first))
	}
}
