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
// Scratch: 8 bytes for each element.
func Compact[T any](ctx context.Context, s *lockstep.Stream, dst, x *lockstep.Buffer[T], keep *lockstep.Buffer[bool]) (kept int, err error) {
	err = job.Run("parallel.Compact", s, func(j *job.Job) {
		n := x.Len()
		j.Require(keep.Len() == n, "x has %d elements and keep has %d", n, keep.Len())
		j.Require(!dst.Overlaps(x) && !dst.Overlaps(keep), "dst overlaps x or keep")
		to := job.Scratch[int](j, n+1)
		j.Note(launchCountKept(s, lockstep.Grid(n), to, keep))
		scan(j, to, to, 0, 0)
		kept = job.Fetch(ctx, j, to, n, n+1)[0]
		if j.Require(kept <= dst.Len(), "%d elements are kept, and dst has room for %d", kept, dst.Len()) {
			moveAll(j, dst, x, to, keep)
		}
	})
	return kept, err
}

// moveAll is the kernel move, for elements of any type.
func moveAll[T any](j *job.Job, dst, src *lockstep.Buffer[T], to *lockstep.Buffer[int], keep *lockstep.Buffer[bool]) {
	byWord[T](moveAs[uint8, T], moveAs[uint16, T], moveAs[uint32, T], moveAs[uint64, T])(j, dst, src, to, keep)
}

func moveAs[W word, T any](j *job.Job, dst, src *lockstep.Buffer[T], to *lockstep.Buffer[int], keep *lockstep.Buffer[bool]) {
	words := job.As[W](j, src)
	j.Note(launchMove(j.Stream, lockstep.Grid(src.Len()), job.As[W](j, dst), words, words.Len()/max(src.Len(), 1), to, keep))
}
