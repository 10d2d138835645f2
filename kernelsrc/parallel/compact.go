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
// Scratch: 520 bytes for each 4096 elements.
func Compact[T any](ctx context.Context, s *lockstep.Stream, dst, x *lockstep.Buffer[T], keep *lockstep.Buffer[bool]) (kept int, err error) {
	err = job.RunContext(ctx, "parallel.Compact", s, func(j *job.Job) { kept = compact(j, dst, x, keptMarks(j, dst, x, keep)) })
	return kept, err
}

// CompactInto is [Compact] without the wait. It writes the number to the one element
// of kept. If dst is too short, the stream's next wait returns a fault.
func CompactInto[T any](s *lockstep.Stream, dst *lockstep.Buffer[T], kept *lockstep.Buffer[int], x *lockstep.Buffer[T], keep *lockstep.Buffer[bool]) error {
	return job.Run("parallel.CompactInto", s, func(j *job.Job) { compactInto(j, dst, kept, x, keptMarks(j, dst, x, keep)) })
}

// Unique copies to the start of dst the first key of each of their [Runs], and returns how
// many there are. It is [Compact] in all else.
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

func runStarts[K Number](j *job.Job, dst, keys *lockstep.Buffer[K]) marksBuffers {
	j.Require(!dst.Overlaps(keys), "dst overlaps keys")
	return runMarks(j, keys)
}

// runMarks marks each key that starts a run.
func runMarks[K Number](j *job.Job, keys *lockstep.Buffer[K]) marksBuffers {
	return byWord[K](runMarksAs[uint8, K], runMarksAs[uint16, K], runMarksAs[uint32, K], runMarksAs[uint64, K])(j, keys)
}

func runMarksAs[W word, K Number](j *job.Job, keys *lockstep.Buffer[K]) marksBuffers {
	return newMarks(j, job.As[W](j, keys), launchMarkRuns)
}

func keptMarks[T any](j *job.Job, dst, x *lockstep.Buffer[T], keep *lockstep.Buffer[bool]) marksBuffers {
	j.Require(keep.Len() == x.Len(), "x has %d elements and keep has %d", x.Len(), keep.Len())
	j.Require(!dst.Overlaps(x) && !dst.Overlaps(keep), "dst overlaps x or keep")
	return newMarks(j, keep, launchMarkKept)
}

// newMarks returns the marks that a kernel makes of x, with their starts.
func newMarks[T any](j *job.Job, x *lockstep.Buffer[T],
	launch func(*lockstep.Stream, lockstep.Shape, marksBuffers, *lockstep.Buffer[T], ...lockstep.Definition) error,
) marksBuffers {
	pages := job.Pieces(x.Len(), page) + 1
	m := marksBuffers{job.Uninitialized[uint16](j, pages*groupSize), job.Uninitialized[int](j, pages)}
	if j.OK() && j.Note(launch(j.Stream, groups(pages), m, x)) {
		scan(j, m.starts, m.starts, false, 0)
	}
	return m
}

// total returns a view of how many marks there are.
func (m marksBuffers) total(j *job.Job) *lockstep.Buffer[int] {
	return job.Slice(j, m.starts, m.starts.Len()-1, m.starts.Len())
}

func compact[T any](j *job.Job, dst, x *lockstep.Buffer[T], m marksBuffers) int {
	kept := job.Fetch(j, m.total(j), 0, 1)[0]
	if j.Require(kept <= dst.Len(), "%d elements are kept, and dst has room for %d", kept, dst.Len()) {
		copyMarked(j, dst, x, m)
	}
	return kept
}

func compactInto[T any](j *job.Job, dst *lockstep.Buffer[T], kept *lockstep.Buffer[int], x *lockstep.Buffer[T], m marksBuffers) {
	requireOne(j, "kept", kept)
	j.Require(!kept.Overlaps(dst), "kept overlaps dst")
	if copyMarked(j, dst, x, m); j.OK() {
		j.Note(lockstep.Copy(j.Stream, kept, m.total(j)))
	}
}

func copyMarked[T any](j *job.Job, dst, x *lockstep.Buffer[T], m marksBuffers) {
	if j.OK() {
		byWord[T](compactAs[uint8, T], compactAs[uint16, T], compactAs[uint32, T], compactAs[uint64, T])(j, dst, x, m)
	}
}

func compactAs[W word, T any](j *job.Job, dst, x *lockstep.Buffer[T], m marksBuffers) {
	src := job.As[W](j, x)
	j.Note(launchMoveMarked(j.Stream, groups(m.starts.Len()-1), job.As[W](j, dst), src, src.Len()/max(x.Len(), 1), m))
}
