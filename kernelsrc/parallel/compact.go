package parallel

import (
	"context"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/internal/job"
)

// Compact copies to the start of dst, in order and bit for bit, the elements of x
// whose keep is true, and returns how many there are. If dst is too short for
// them it is left as it was. It must not overlap the other two.
//
// Scratch: 8 bytes for each 3840 elements.
func Compact[T any](ctx context.Context, s *lockstep.Stream, dst, x *lockstep.Buffer[T], keep *lockstep.Buffer[bool]) (kept int, err error) {
	err = job.RunContext(ctx, "parallel.Compact", s, func(j *job.Job) {
		j.Require(keep.Len() == x.Len(), "x has %d elements and keep has %d", x.Len(), keep.Len())
		j.Require(!dst.Overlaps(x) && !dst.Overlaps(keep), "dst overlaps x or keep")
		batches := job.Pieces(x.Len(), batch)
		starts := job.Scratch[int](j, batches+1)
		j.Note(launchCountKept(j.Stream, groups(batches), starts, keep))
		scan(j, starts, starts, false, 0)
		kept = job.Fetch(j, starts, batches, batches+1)[0]
		if j.Require(kept <= dst.Len(), "%d elements are kept, and dst has room for %d", kept, dst.Len()) {
			byWord[T](compactAs[uint8, T], compactAs[uint16, T], compactAs[uint32, T], compactAs[uint64, T])(j, dst, x, keep, starts)
		}
	})
	return kept, err
}

func compactAs[W word, T any](j *job.Job, dst, x *lockstep.Buffer[T], keep *lockstep.Buffer[bool], starts *lockstep.Buffer[int]) {
	src := job.As[W](j, x)
	j.Note(launchMoveKept(j.Stream, groups(starts.Len()-1), job.As[W](j, dst), src, src.Len()/max(x.Len(), 1), keep, starts))
}
