package lockstep

import (
	"errors"
	"reflect"

	"github.com/lockstep-go/lockstep/backend"
)

// A Buffer is an array of T in a device's memory: what a kernel's []T parameter
// takes. T is a number, a bool, or an array or struct of such.
//
// [Buffer.Slice], [Buffer.ReadOnly] and [Reinterpret] return views, which share
// the memory of the buffer that they come from.
type Buffer[T any] struct {
	v view
}

// AnyBuffer is a *[Buffer] of any element type.
type AnyBuffer interface {
	Len() int
	Device() *Device
	Close() error

	view() *view
	elem() reflect.Type
}

// view returns nil if b is no buffer.
func (b *Buffer[T]) view() *view {
	if b == nil || b.v.tenant == nil {
		return nil
	}
	return &b.v
}

func (*Buffer[T]) elem() reflect.Type { return reflect.TypeFor[T]() }

// Alloc returns a buffer of n zeros. It comes from the device's pool, and is
// ready in the order of s: another stream must wait for s before using it.
func Alloc[T any](s *Stream, n int) (*Buffer[T], error) {
	return newBuffer[T](s, n, func(v *view) error {
		if v.fresh && s.dev.inHost {
			return s.check(v, writing)
		}
		return s.fill(v, zeroWord)
	})
}

// newBuffer returns a buffer from the pool that init has given its contents.
func newBuffer[T any](s *Stream, n int, init func(*view) error) (*Buffer[T], error) {
	size, err := bytesFor[T](n)
	if err != nil {
		return nil, err
	}
	for retried := false; ; retried = true {
		b := new(Buffer[T])
		if err := s.allocate(&b.v, size); err != nil {
			return nil, err
		}
		if err = init(&b.v); err == nil {
			b.v.releaseWhenForgotten()
			return b, nil
		}
		b.v.close()
		// Some drivers find the memory only at a buffer's first use.
		if !errors.Is(err, ErrOutOfMemory) || s.dev.reclaim() != nil || retried {
			return nil, err
		}
	}
}

// allocate makes v own size bytes of device memory, with any contents.
func (s *Stream) allocate(v *view, size int) error {
	if s.Device() == nil {
		return invalid("the stream is nil")
	}
	return s.dev.memory.allocate(v, size, s)
}

func (p *pool) allocate(v *view, size int, s *Stream) error {
	if err := p.dev.enter(); err != nil {
		return err
	}
	defer p.dev.leave()
	if size == 0 {
		v.own(&allocation{pool: p})
		return nil
	}
	a, err := p.take(size, s)
	if err == nil {
		v.own(a)
	}
	return err
}

// Wrap returns a buffer that is data itself, with no copy. The caller must not
// touch data while queued work uses it. Only the CPU can do this; other devices
// return [ErrUnsupported].
func Wrap[T any](d *Device, data []T) (*Buffer[T], error) {
	return foreign[T](d, len(data), func(int) (backend.Buffer, error) {
		host, ok := d.driver.(backend.HostDevice)
		if !ok {
			return nil, unsupported("%s cannot compute in a Go slice: upload it", d.info.ID)
		}
		return host.Wrap(asBytes(data)), nil
	})
}

// Adopt returns a buffer for n elements of the caller's device memory, given as
// a CUdeviceptr or cl_mem of the device's context. That memory must outlive the
// work that uses the buffer, and closing the buffer leaves it alive.
func Adopt[T any](d *Device, handle uintptr, n int) (*Buffer[T], error) {
	return foreign[T](d, n, func(size int) (backend.Buffer, error) {
		if t := reflect.TypeFor[T](); handle == 0 || handle%uintptr(t.Align()) != 0 {
			return nil, invalid("%#x is no place for a %s", handle, t)
		}
		return d.driver.AdoptBuffer(handle, size)
	})
}

func foreign[T any](d *Device, n int, get func(size int) (backend.Buffer, error)) (*Buffer[T], error) {
	size, err := bytesFor[T](n)
	if err != nil {
		return nil, err
	}
	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.leave()
	b := new(Buffer[T])
	if size == 0 {
		b.v.own(&allocation{pool: d.memory})
		return b, nil
	}
	mem, err := get(size)
	if err != nil {
		return nil, err
	}
	b.v.own(d.memory.adopt(mem, size))
	b.v.releaseWhenForgotten()
	return b, nil
}

// Len returns the number of elements.
func (b *Buffer[T]) Len() int {
	if b.view() == nil {
		return 0
	}
	return b.v.size / sizeOf[T]()
}

// Device returns the device that the buffer belongs to.
func (b *Buffer[T]) Device() *Device {
	if b.view() == nil {
		return nil
	}
	return b.v.pool.dev
}

// Slice returns a view of the elements lo to hi-1.
func (b *Buffer[T]) Slice(lo, hi int) (*Buffer[T], error) {
	part := new(Buffer[T])
	if err := part.v.slice(b.view(), lo, hi, sizeOf[T]()); err != nil {
		return nil, err
	}
	return part, nil
}

// ReadOnly returns a view that is refused wherever it could be written.
func (b *Buffer[T]) ReadOnly() *Buffer[T] {
	if b.view() == nil {
		return nil
	}
	whole := new(Buffer[T])
	whole.v.derive(&b.v, 0, b.v.size)
	whole.v.readOnly = true
	return whole
}

// Reinterpret returns a view of the bytes of b as elements of type U. They must
// make a whole number of them, and start at U's alignment.
func Reinterpret[U, T any](b *Buffer[T]) (*Buffer[U], error) {
	v := b.view()
	if err := v.valid(); err != nil {
		return nil, err
	}
	size, err := bytesFor[U](1)
	if err != nil {
		return nil, err
	}
	t := reflect.TypeFor[U]()
	if v.size%size != 0 {
		return nil, invalid("%d bytes are not a whole number of %s", v.size, t)
	}
	if v.size > 0 && (v.handle+uintptr(v.offset))%uintptr(t.Align()) != 0 {
		return nil, invalid("a view at byte %d is not aligned to the %d bytes that %s needs", v.offset, t.Align(), t)
	}
	other := new(Buffer[U])
	other.v.derive(v, 0, v.size)
	return other, nil
}

// Overlaps reports whether the two buffers share any memory.
func (b *Buffer[T]) Overlaps(other AnyBuffer) bool {
	return other != nil && b.view().overlaps(other.view())
}

// SetLabel names the buffer's memory in [Device.Memory].
func (b *Buffer[T]) SetLabel(label string) {
	if v := b.view(); v != nil {
		v.pool.mu.Lock()
		defer v.pool.mu.Unlock()
		v.label = label
	}
}

// Handle returns the CUdeviceptr, cl_mem or host address of the buffer's
// memory, and the distance in bytes from there to its first element. They are
// zero if it is empty or closed, and valid while it is open and reachable.
func (b *Buffer[T]) Handle() (handle uintptr, offset int) {
	v := b.view()
	if v.valid() != nil || v.size == 0 {
		return 0, 0
	}
	v.exposed.Store(true)
	return v.handle, v.offset
}

// Close gives the memory back to the pool, which closes its views too. Work that
// is already queued is not affected. Closing a view closes only that view.
//
// Memory that is never closed goes back when the garbage collector finds that
// no buffer or view refers to it.
func (b *Buffer[T]) Close() error {
	b.view().close()
	return nil
}
