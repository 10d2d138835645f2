// Package job strings together the launches of one library call, with their
// scratch memory and their first error.
//
// Of this module, it imports only the root package.
package job

import (
	"context"
	"fmt"

	"github.com/lockstep-go/lockstep"
)

// A Job is one call of a library function.
type Job struct {
	Stream  *lockstep.Stream
	ctx     context.Context // nil in a call that only queues work
	err     error
	scratch []lockstep.AnyBuffer
	empty   *lockstep.Buffer[byte] // see Empty
}

// Run calls body, gives its scratch memory back to the pool, and returns its
// first error under the function's name.
func Run(name string, s *lockstep.Stream, body func(*Job)) error {
	return (&Job{Stream: s}).run(name, body)
}

// RunContext is [Run] for a call that waits. The job's stream gives up on building
// kernels and on waiting for room when ctx ends.
func RunContext(ctx context.Context, name string, s *lockstep.Stream, body func(*Job)) error {
	j := &Job{ctx: ctx}
	if j.Require(ctx != nil, "the context is nil") {
		j.Stream = s.WithContext(ctx)
	}
	return j.run(name, body)
}

func (j *Job) run(name string, body func(*Job)) error {
	j.Stream = j.Stream.Within(name)
	j.Scope(func() { body(j) })
	if j.err != nil {
		return fmt.Errorf("%s: %w", name, j.err)
	}
	return nil
}

// Scope calls step, and gives the scratch memory that it took back to the pool.
func (j *Job) Scope(step func()) {
	outer := len(j.scratch)
	step()
	for _, b := range j.scratch[outer:] {
		j.Note(b.Close()) // queued work keeps it alive
	}
	j.scratch, j.empty = j.scratch[:outer], nil
}

// OK reports whether all has gone well so far.
func (j *Job) OK() bool { return j.err == nil }

// Note records err, unless the job has failed already, and returns [Job.OK].
func (j *Job) Note(err error) bool {
	if j.err == nil {
		j.err = err
	}
	return j.err == nil
}

// Require notes a [lockstep.ErrArgument] unless cond holds, and returns [Job.OK].
func (j *Job) Require(cond bool, format string, args ...any) bool {
	if !cond {
		j.Note(fmt.Errorf("%w: %s", lockstep.ErrArgument, fmt.Sprintf(format, args...)))
	}
	return j.OK()
}

// RequireStream is [Job.Require] for a stream that has a device.
func (j *Job) RequireStream() bool { return j.Require(j.Stream.Device() != nil, "the stream is nil") }

// Scratch returns n zeros that last until the job or its scope ends. Like the
// functions below it does nothing in a job that has failed, and returns nil, which
// every launch refuses.
func Scratch[T any](j *Job, n int) *lockstep.Buffer[T] { return scratch(j, lockstep.Alloc[T], n) }

// Uninitialized is [Scratch] for elements that are all written before they are read.
func Uninitialized[T any](j *Job, n int) *lockstep.Buffer[T] {
	return scratch(j, lockstep.AllocUninitialized[T], n)
}

func scratch[T any](j *Job, alloc func(*lockstep.Stream, int) (*lockstep.Buffer[T], error), n int) (b *lockstep.Buffer[T]) {
	if j.OK() {
		var err error
		if b, err = alloc(j.Stream, n); j.Note(err) {
			j.scratch = append(j.scratch, b)
		}
	}
	return b
}

// Empty is [Scratch] with no elements, for a parameter that a launch does not use. All are
// views of one buffer, since a view costs far less than an allocation.
func Empty[T any](j *Job) *lockstep.Buffer[T] {
	if j.empty == nil {
		j.empty = Uninitialized[byte](j, 0)
	}
	return As[T](j, j.empty)
}

// As returns a view of b as elements of type U.
func As[U, T any](j *Job, b *lockstep.Buffer[T]) (view *lockstep.Buffer[U]) {
	if j.OK() {
		var err error
		view, err = lockstep.Reinterpret[U](b)
		j.Note(err)
	}
	return view
}

// Slice returns a view of elements lo to hi-1 of b.
func Slice[T any](j *Job, b *lockstep.Buffer[T], lo, hi int) (view *lockstep.Buffer[T]) {
	if j.OK() {
		var err error
		view, err = b.Slice(lo, hi)
		j.Note(err)
	}
	return view
}

// SameElement reports whether a[i] and b[k] both exist and are the same memory, through whatever views.
func SameElement[T any](a *lockstep.Buffer[T], i int, b *lockstep.Buffer[T], k int) bool {
	x, _ := a.Slice(i, i+1) // or nil, which overlaps nothing
	y, _ := b.Slice(k, k+1)
	return x.Overlaps(y)
}

// Fetch waits for the stream of a job from [RunContext], and returns elements lo to
// hi-1 of b, or zeros on failure.
func Fetch[T any](j *Job, b *lockstep.Buffer[T], lo, hi int) []T {
	out := make([]T, hi-lo)
	if part := Slice(j, b, lo, hi); j.OK() {
		j.Note(lockstep.Read(j.ctx, j.Stream, out, part))
	}
	return out
}

// Pieces returns how many pieces of the given size cover n.
func Pieces(n, size int) int { return (n + size - 1) / size }
