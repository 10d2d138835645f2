package parallel

import (
	"context"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// Compact copies to the start of dst, in order and bit for bit, the elements of x
// whose keep is true, and returns how many there are. If dst is too short for
// them it is left as it was. It must not overlap the other two.
//
// Scratch: 8 bytes for each 3840 elements.
func Compact[T any](ctx context.Context, s *lockstep.Stream, dst, x *lockstep.Buffer[T], keep *lockstep.Buffer[bool]) (kept int, err error) {
	err = job.RunContext(ctx, "parallel.Compact", s, func(j *job.Job) { kept = compact(j, dst, x, keep) })
	return kept, err
}

// CompactInto is [Compact] without the wait. It writes the number to the one element
// of kept. If dst is too short, the stream's next wait returns a fault.
func CompactInto[T any](s *lockstep.Stream, dst *lockstep.Buffer[T], kept *lockstep.Buffer[int], x *lockstep.Buffer[T], keep *lockstep.Buffer[bool]) error {
	return job.Run("parallel.CompactInto", s, func(j *job.Job) { compactInto(j, dst, kept, x, keep) })
}

// Unique copies to the start of dst the first key of each of their [Runs], and returns how
// many there are. It is [Compact] in all else.
//
// Scratch: a byte for each key, and that of Compact.
func Unique[K Number](ctx context.Context, s *lockstep.Stream, dst, keys *lockstep.Buffer[K]) (runs int, err error) {
	err = job.RunContext(ctx, "parallel.Unique", s, func(j *job.Job) { runs = compact(j, dst, keys, runStarts(j, dst, keys)) })
	return runs, err
}

// UniqueInto is [Unique] without the wait, as [CompactInto] is.
func UniqueInto[K Number](s *lockstep.Stream, dst *lockstep.Buffer[K], runs *lockstep.Buffer[int], keys *lockstep.Buffer[K]) error {
	return job.Run("parallel.UniqueInto", s, func(j *job.Job) {
		requireOne(j, "runs", runs)
		compactInto(j, dst, runs, keys, runStarts(j, dst, keys))
	})
}

func runStarts[K Number](j *job.Job, dst, keys *lockstep.Buffer[K]) *lockstep.Buffer[bool] {
	j.Require(!dst.Overlaps(keys), "dst overlaps keys")
	return job.Slice(j, runMarks(j, keys), 0, keys.Len())
}

func compact[T any](j *job.Job, dst, x *lockstep.Buffer[T], keep *lockstep.Buffer[bool]) int {
	requireCompactable(j, dst, x, keep)
	starts, total := countMarks(j, keep)
	kept := job.Fetch(j, total, 0, 1)[0]
	if j.Require(kept <= dst.Len(), "%d elements are kept, and dst has room for %d", kept, dst.Len()) {
		moveMarked(j, dst, x, keep, starts)
	}
	return kept
}

func compactInto[T any](j *job.Job, dst *lockstep.Buffer[T], kept *lockstep.Buffer[int], x *lockstep.Buffer[T], keep *lockstep.Buffer[bool]) {
	requireCompactable(j, dst, x, keep)
	requireOne(j, "kept", kept)
	j.Require(!kept.Overlaps(dst), "kept overlaps dst")
	starts, total := countMarks(j, keep)
	if moveMarked(j, dst, x, keep, starts); j.OK() {
		j.Note(lockstep.Copy(j.Stream, kept, total))
	}
}

func requireCompactable[T any](j *job.Job, dst, x *lockstep.Buffer[T], keep *lockstep.Buffer[bool]) {
	j.Require(keep.Len() == x.Len(), "x has %d elements and keep has %d", x.Len(), keep.Len())
	j.Require(!dst.Overlaps(x) && !dst.Overlaps(keep), "dst overlaps x or keep")
}

// countMarks returns how many marks precede each batch and the end. total is the last of those.
func countMarks(j *job.Job, marks *lockstep.Buffer[bool]) (starts, total *lockstep.Buffer[int]) {
	batches := job.Pieces(marks.Len(), batch)
	starts = job.Scratch[int](j, batches+1)
	j.Note(launchCountKept(j.Stream, groups(batches), starts, marks))
	scan(j, starts, starts, false, 0)
	return starts, job.Slice(j, starts, batches, batches+1)
}

func moveMarked[T any](j *job.Job, dst, x *lockstep.Buffer[T], keep *lockstep.Buffer[bool], starts *lockstep.Buffer[int]) {
	if j.OK() {
		byWord[T](compactAs[uint8, T], compactAs[uint16, T], compactAs[uint32, T], compactAs[uint64, T])(j, dst, x, keep, starts)
	}
}

func compactAs[W word, T any](j *job.Job, dst, x *lockstep.Buffer[T], keep *lockstep.Buffer[bool], starts *lockstep.Buffer[int]) {
	src := job.As[W](j, x)
	j.Note(launchMoveKept(j.Stream, groups(starts.Len()-1), job.As[W](j, dst), src, src.Len()/max(x.Len(), 1), keep, starts))
}
