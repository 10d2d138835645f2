package lockstep

import (
	"context"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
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
	return &Stream{d, queue.Handle{Queue: q, Context: context.Background()}}, nil
}

// WithContext returns the same stream, for calls that should not block past the
// end of ctx. Such a call returns the context's error, and may have queued part
// of its work. A call that takes a context goes by its own.
func (s *Stream) WithContext(ctx context.Context) *Stream {
	if s == nil {
		return nil
	}
	bound := *s
	bound.handle.Context = ctx
	return &bound
}

// valid checks that a device made s.
func (s *Stream) valid() error {
	switch {
	case s.Device() == nil:
		return errs.Nil("stream")
	case s.handle.Context == nil:
		return errs.Nil("context")
	}
	return nil
}

// with returns the handle for a call that has a context of its own.
func (s *Stream) with(ctx context.Context) (queue.Handle, error) {
	bound := s.WithContext(ctx)
	if err := bound.valid(); err != nil {
		return queue.Handle{}, err
	}
	return bound.handle, nil
}

// Device returns the device that the stream belongs to.
func (s *Stream) Device() *Device {
	if s == nil {
		return nil
	}
	return s.dev
}

// Handle returns the stream's CUstream or cl_command_queue, or zero on the CPU
// or once it is closed. Waits cover the work that others queue on it.
func (s *Stream) Handle() uintptr {
	if s.Device() == nil {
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
	h, err := s.with(ctx)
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
// has returned. On a device's default stream it does nothing.
func (s *Stream) Close() error {
	if s.Device() == nil || s.handle.Queue == s.dev.stream.handle.Queue {
		return nil
	}
	return s.handle.Queue.Close()
}
