package lockstep

import (
	"cmp"

	"github.com/lockstep-go/lockstep/internal/runtime/graph"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
)

// A HostBuffer is pinned host memory, which a device reads and writes at full
// speed while the caller goes on. Pinning is slow, so keep one for many transfers.
type HostBuffer[T any] struct {
	dev *Device
	v   memory.View
}

func (h *HostBuffer[T]) view() *memory.View {
	if h == nil || !h.v.Exists() {
		return nil
	}
	return &h.v
}

// AllocHost returns a host buffer of n zeros, for transfers to and from d.
func AllocHost[T any](d *Device, n int) (*HostBuffer[T], error) {
	size, err := bytesFor[T](n)
	if err = cmp.Or(err, d.valid()); err != nil {
		return nil, err
	}
	h := &HostBuffer[T]{dev: d}
	if err := d.queues.Heap.Host(&h.v, size); err != nil {
		return nil, err
	}
	h.v.CloseWhenForgotten()
	return h, nil
}

// Data returns the buffer's elements, or nil once it is closed. The slice must not
// be used while a transfer that is queued uses it. It is ordinary Go memory, and
// keeps its contents after the buffer or the device is closed.
func (h *HostBuffer[T]) Data() []T {
	if h.view().Valid() != nil {
		return nil
	}
	return elements[T](h.v.Bytes())
}

// Err returns the error of a launch that faulted or was dropped, if a [ReadAsync]
// that a wait has covered brought its output here. That wait returns the error too;
// Err is for a stream on which other goroutines wait as well.
func (h *HostBuffer[T]) Err() error {
	if err := h.view().Valid(); err != nil {
		return err
	}
	return h.dev.queues.Poison(&h.v)
}

// Slice returns a view of the elements lo to hi-1.
func (h *HostBuffer[T]) Slice(lo, hi int) (*HostBuffer[T], error) {
	part := new(HostBuffer[T])
	if err := part.v.Slice(h.view(), lo, hi, sizeOf[T]()); err != nil {
		return nil, err
	}
	part.dev = h.dev
	return part, nil
}

// Close unpins the memory once no queued work needs it, and closes its views too.
// Closing a view closes only that view. The garbage collector closes a host buffer
// that is forgotten.
func (h *HostBuffer[T]) Close() error {
	h.view().Close()
	return nil
}

// WriteAsync queues a copy of src to dst, which must be as long.
func WriteAsync[T any](s *Stream, dst *Buffer[T], src *HostBuffer[T]) error {
	if err := checkCopy[T](s, dst.view(), src.view()); err != nil {
		return err
	}
	return s.do(graph.WriteAsync, &dst.v, &src.v)
}

// ReadAsync queues a copy of src to dst, which must be as long. The data is there
// once a wait has covered it, and that wait returns any error that [Read] would.
func ReadAsync[T any](s *Stream, dst *HostBuffer[T], src *Buffer[T]) error {
	if err := checkCopy[T](s, dst.view(), src.view()); err != nil {
		return err
	}
	return s.do(graph.ReadAsync, &dst.v, &src.v)
}
