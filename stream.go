package lockstep

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/graph"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
)

// A Stream is a queue of work that runs in order, while the caller goes on.
// Work on different streams is ordered only by [Stream.Wait], but all of it comes
// after the [Alloc] or [Upload] of the buffers that it uses.
//
// A call that queues work blocks only to build a kernel, to free memory that has
// run out, or if about a thousand operations or 32 MiB of writes are already
// waiting. [Stream.WithContext] bounds that.
type Stream struct {
	dev    *Device
	handle queue.Handle
	origin graph.Origin
	scope  *memory.Scope // nil outside any

	recording *graph.Graph  // that its calls go to, if any
	recorded  *atomic.Int32 // how many recordings of the stream are under way; shared by all its copies
}

// Stream returns the device's default stream, which lives as long as it does.
func (d *Device) Stream() *Stream {
	if d == nil {
		return nil
	}
	return d.stream
}

// NewStream returns a stream whose work can overlap that of the others.
func (d *Device) NewStream() (*Stream, error) {
	if err := d.valid(); err != nil {
		return nil, err
	}
	return d.streamOn(d.queues.NewQueue())
}

// AdoptStream returns a Stream that queues its work on the caller's CUstream or
// in-order cl_command_queue, which must outlive it. Closing it leaves that alive.
func (d *Device) AdoptStream(handle uintptr) (*Stream, error) {
	if err := d.valid(); err != nil {
		return nil, err
	}
	return d.streamOn(d.queues.AdoptQueue(handle))
}

func (d *Device) streamOn(q *queue.Queue, err error) (*Stream, error) {
	if err != nil {
		return nil, err
	}
	return &Stream{dev: d, handle: queue.Handle{Queue: q, Context: context.Background()}, recorded: new(atomic.Int32)}, nil
}

// WithContext returns the same stream, for calls that should not block past the
// end of ctx. Such a call returns the context's error, and may have queued part
// of its work. A call that takes a context goes by its own.
func (s *Stream) WithContext(ctx context.Context) *Stream {
	return s.derive(func(s *Stream) { s.handle.Context = ctx })
}

// WithLabel returns the same stream, for calls that go by a name in a [Profile] and
// in [Graph.Set].
func (s *Stream) WithLabel(label string) *Stream {
	return s.derive(func(s *Stream) { s.origin.Label = label })
}

// Within returns the same stream, for the calls that a library function makes. A
// [Profile] shows the function's name beside them. [Graph.Set] knows them by that
// name, and changes only the given parameters: those that the function passes to
// its kernels unchanged, and computes nothing else from. Of nested functions the
// outermost counts.
func (s *Stream) Within(function string, params ...string) *Stream {
	return s.derive(func(s *Stream) {
		if s.origin.Function == "" {
			s.origin.Function, s.origin.Params = function, slices.Clone(params)
		}
	})
}

// Scope returns the same stream, and a function that closes all buffers that have
// been made with it so far, in scopes within it too. Make a result that should
// outlive them with s.
func (s *Stream) Scope() (scoped *Stream, free func()) {
	if s == nil {
		return nil, func() {}
	}
	scope := memory.NewScope(s.scope)
	return s.derive(func(s *Stream) { s.scope = scope }), scope.Free
}

// derive returns a changed copy of s, or nil for nil.
func (s *Stream) derive(change func(*Stream)) *Stream {
	if s == nil {
		return nil
	}
	derived := *s
	change(&derived)
	derived.handle.Caller = derived.origin.Caller()
	return &derived
}

// valid checks that a device made s, and that it can take work.
func (s *Stream) valid() error {
	switch {
	case s.Device() == nil:
		return errs.Nil("stream")
	case s.handle.Context == nil:
		return errs.Nil("context")
	case s.recording == nil && s.recorded.Load() > 0:
		return errs.Invalid("the stream is being recorded: use the one that Capture passes to its function")
	}
	return nil
}

// live is valid for a call that no graph can hold.
func (s *Stream) live(what string) error {
	if err := s.valid(); err != nil || s.recording == nil {
		return err
	}
	return s.recording.Refuse(what)
}

// waiting returns the handle for a wait, which has a context of its own.
func (s *Stream) waiting(ctx context.Context) (queue.Handle, error) {
	if s == nil {
		return queue.Handle{}, errs.Nil("stream")
	}
	bound := *s
	bound.handle.Context = ctx
	return bound.handle, bound.live("a wait")
}

// do queues or records a call on a valid stream.
func (s *Stream) do(c graph.Call, buffers ...*memory.View) error {
	if s.recording != nil {
		return s.recording.Add(s.handle, s.origin, c, buffers...)
	}
	return c.Queue(s.handle, buffers)
}

// Device returns the device that the stream belongs to.
func (s *Stream) Device() *Device {
	if s == nil {
		return nil
	}
	return s.dev
}

// Handle returns the stream's CUstream or cl_command_queue, or zero on the CPU
// or once it is closed. Waits cover the work that others queue on it. No graph can
// hold such work, so asking inside a recording fails that.
func (s *Stream) Handle() uintptr {
	if s.Device() == nil || s.recording != nil && s.recording.Refuse("a driver's stream is used") != nil {
		return 0
	}
	return s.handle.Queue.Expose()
}

// Sync waits until the work queued so far has finished and its output is
// written. If a kernel has faulted since the last wait, it returns the first
// such [*FaultError], and if a launch was dropped, [ErrAborted].
//
// Cancelling ctx ends the wait, not the work: see [Stream.Abort].
func (s *Stream) Sync(ctx context.Context) error {
	h, err := s.waiting(ctx)
	if err != nil {
		return err
	}
	return h.Sync()
}

// Abort stops the kernel that is running, even an endless one, and drops the
// launches that are queued. Only the CPU can do this; other devices return
// [ErrUnsupported].
//
// If it drops any, the waits that are under way and the next one return
// [ErrAborted]. So do the events recorded until then, and reading what those
// launches would have written. The stream stays usable.
func (s *Stream) Abort() error {
	if s.Device() == nil {
		return errs.Nil("stream")
	}
	return s.handle.Queue.Abort()
}

// Close waits for the queued work and frees the stream. If a wait for that work
// was cancelled, it first tries [Stream.Abort]. It returns a fault that no wait
// has returned, and likewise any error that has spoilt a host buffer or a wrapped
// slice. On a device's default stream it does nothing.
func (s *Stream) Close() error {
	if s != nil && s.recording != nil {
		return s.recording.Refuse("the stream is closed")
	}
	if s.Device() == nil || s.handle.Queue == s.dev.stream.handle.Queue {
		return nil
	}
	return s.handle.Queue.Close()
}
