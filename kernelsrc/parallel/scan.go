package parallel

import (
	"math/bits"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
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
	return j.Require(!dst.Overlaps(x) || job.SameElement(dst, 0, x, 0), "dst overlaps x, and does not start where it does")
}

// scan is scanTiles on any length.
func scan[T Number](j *job.Job, dst, x *lockstep.Buffer[T], inclusive bool, first T) {
	if byCores(j.Stream) {
		scanByCores(j, dst, x, inclusive, first)
	} else {
		scanByGroups(j, dst, x, inclusive, first)
	}
}

func scanByGroups[T Number](j *job.Job, dst, x *lockstep.Buffer[T], inclusive bool, first T) {
	tiles := job.Pieces(x.Len(), tile)
	starts := x // a single tile does not read them
	if tiles > 1 {
		starts = job.Uninitialized[T](j, x.Len()/tile+1)
		j.Note(launchSumTiles(j.Stream, groups(x.Len()/tile), starts, x))
	}
	// Each group can scan a tile of sums for itself. That doubles its arithmetic to save a launch.
	scanned := tiles > tile
	if scanned {
		scanByGroups(j, starts, starts, false, identity[T]())
	}
	if j.OK() {
		j.Note(launchScanTiles(j.Stream, groups(tiles), dst, x, starts, scanned, inclusive, first))
	}
}

func scanByCores[T Number](j *job.Job, dst, x *lockstep.Buffer[T], inclusive bool, first T) {
	size := x.Len() // a single share needs no sums
	if cores := units(j.Stream); cores > 1 {
		size = job.Pieces(size, sharesPerCore*cores)
	}
	levels := uint32(bits.Len(uint(max(size, leastForCore) - 1)))
	shares := job.Pieces(x.Len(), 1<<levels)
	sums := x
	if shares > 1 {
		sums = job.Uninitialized[T](j, shares-1)
		j.Note(launchSumShares(j.Stream, lockstep.Grid(shares-1), sums, x, levels))
	}
	if j.OK() {
		j.Note(launchScanShares(j.Stream, lockstep.Grid(shares), dst, x, sums, levels, inclusive, first))
	}
}
