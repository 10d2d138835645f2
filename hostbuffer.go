package lockstep

// A HostBuffer is pinned host memory, which a device reads and writes at full
// speed while the caller goes on. The garbage collector cannot tell whether its
// data is still in use, so it lives until it or its device is closed.
type HostBuffer[T any] struct {
	v view
}

func (h *HostBuffer[T]) view() *view {
	if h == nil || h.v.tenant == nil {
		return nil
	}
	return &h.v
}

// AllocHost returns a host buffer of n zeros, for transfers to and from d.
func AllocHost[T any](d *Device, n int) (*HostBuffer[T], error) {
	size, err := bytesFor[T](n)
	if err != nil {
		return nil, err
	}
	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.leave()
	h := new(HostBuffer[T])
	if err := d.pinned.allocate(&h.v, size, nil); err != nil {
		return nil, err
	}
	clear(h.v.host())
	return h, nil
}

// Data returns the buffer's elements, or nil once it is closed. The slice must
// not be used after that, or while a transfer that is queued uses it.
func (h *HostBuffer[T]) Data() []T {
	if h.view().valid() != nil {
		return nil
	}
	return elements[T](h.v.host())
}

// Slice returns a view of the elements lo to hi-1.
func (h *HostBuffer[T]) Slice(lo, hi int) (*HostBuffer[T], error) {
	part := new(HostBuffer[T])
	if err := part.v.slice(h.view(), lo, hi, sizeOf[T]()); err != nil {
		return nil, err
	}
	return part, nil
}

// Close frees the memory as [Buffer.Close] does.
func (h *HostBuffer[T]) Close() error {
	h.view().close()
	return nil
}

// WriteAsync queues a copy of src to dst, which must be as long.
func WriteAsync[T any](s *Stream, dst *Buffer[T], src *HostBuffer[T]) error {
	return s.between(dst.view(), src.view(), sizeOf[T](), func(dst, src *view) error {
		return s.driver.Write(dst.buffer, dst.offset, src.host())
	})
}

// ReadAsync queues a copy of src to dst, which must be as long. The data is
// there once a wait has covered it.
func ReadAsync[T any](s *Stream, dst *HostBuffer[T], src *Buffer[T]) error {
	return s.between(dst.view(), src.view(), sizeOf[T](), func(dst, src *view) error {
		return s.driver.Read(dst.host(), src.buffer, src.offset)
	})
}

// between has op queue a copy between two views of the same size.
func (s *Stream) between(dst, src *view, elemSize int, op func(dst, src *view) error) error {
	if err := s.beginCopy(dst, src); err != nil {
		return err
	}
	defer s.mu.Unlock()
	if err := sameLength(dst.size, src.size, elemSize); err != nil || dst.size == 0 {
		return err
	}
	return op(dst, src)
}
