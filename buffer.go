package lockstep

import (
	"cmp"
	"errors"
	"reflect"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/hostmem"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/graph"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
)

// A Buffer is an array of T in a device's memory: what a kernel's []T parameter
// takes. T is a number, a bool, or an array or struct of such.
//
// [Buffer.Slice], [Buffer.ReadOnly] and [Reinterpret] return views, which share
// the memory of the buffer that they come from.
type Buffer[T any] struct {
	dev *Device
	v   memory.View
}

// AnyBuffer is a *[Buffer] of any element type.
type AnyBuffer interface {
	Len() int
	Device() *Device
	Close() error

	view() *memory.View
	elem() reflect.Type
}

// view returns nil if b is no buffer.
func (b *Buffer[T]) view() *memory.View {
	if b == nil || !b.v.Exists() {
		return nil
	}
	return &b.v
}

func (*Buffer[T]) elem() reflect.Type { return reflect.TypeFor[T]() }

// Alloc returns a buffer of n zeros. It comes from the device's pool, and s does
// the zeroing. Any stream may use it at once.
func Alloc[T any](s *Stream, n int) (*Buffer[T], error) {
	return newBuffer[T](s, n, func(v *memory.View) error { return s.do(graph.Zero, v) })
}

// AllocUninitialized is [Alloc] without the time that zeroing takes, for a buffer
// whose elements are all written before they are read. Until then they hold
// anything, the data of closed buffers included. cpu:check fills them with 0xa5
// bytes, so that a result which depends on them differs there.
func AllocUninitialized[T any](s *Stream, n int) (*Buffer[T], error) {
	return newBuffer[T](s, n, func(v *memory.View) error { return s.do(graph.Claim, v) })
}

// newBuffer returns a buffer from the pool that init has given its contents.
func newBuffer[T any](s *Stream, n int, init func(*memory.View) error) (*Buffer[T], error) {
	size, err := bytesFor[T](n)
	if err = cmp.Or(err, s.valid()); err != nil {
		return nil, err
	}
	for retried := false; ; retried = true {
		b := &Buffer[T]{dev: s.dev}
		if err := s.alloc(&b.v, size); err != nil {
			return nil, err
		}
		if err = init(&b.v); err == nil {
			b.v.CloseWhenForgotten()
			s.scope.Add(&b.v)
			return b, nil
		}
		b.v.Close()
		// Some drivers find the memory only at a buffer's first use.
		if !errors.Is(err, ErrOutOfMemory) || s.dev.queues.Heap.Reclaim(s.handle.Context) != nil || retried {
			return nil, err
		}
	}
}

func (s *Stream) alloc(v *memory.View, size int) error {
	if s.recording != nil {
		return s.recording.Alloc(s.handle, v, size)
	}
	return s.handle.Alloc(v, size)
}

// Wrap returns a buffer that is data itself, with no copy. The caller must not
// touch data while queued work uses it. Only the CPU can do this; other devices
// return [ErrUnsupported].
func Wrap[T any](d *Device, data []T) (*Buffer[T], error) {
	return foreign[T](d, len(data), func(int) (backend.Buffer, error) {
		host, ok := d.queues.Driver.(backend.HostDevice)
		if !ok {
			return nil, errs.Unsupported("%s cannot compute in a Go slice: upload it", d.Info().ID)
		}
		return host.Wrap(hostmem.Bytes(data)), nil
	})
}

// Adopt returns a buffer for n elements of the caller's device memory, given as
// a CUdeviceptr or cl_mem of the device's context. That memory must outlive the
// work that uses the buffer, and closing the buffer leaves it alive.
func Adopt[T any](d *Device, handle uintptr, n int) (*Buffer[T], error) {
	return foreign[T](d, n, func(size int) (backend.Buffer, error) {
		if t := reflect.TypeFor[T](); handle == 0 || handle%uintptr(t.Align()) != 0 {
			return nil, errs.Invalid("%#x is no place for a %s", handle, t)
		}
		return d.queues.Driver.AdoptBuffer(handle, size)
	})
}

func foreign[T any](d *Device, n int, open func(size int) (backend.Buffer, error)) (*Buffer[T], error) {
	size, err := bytesFor[T](n)
	if err = cmp.Or(err, d.valid()); err != nil {
		return nil, err
	}
	b := &Buffer[T]{dev: d}
	if err := d.queues.Heap.Adopt(&b.v, size, func() (backend.Buffer, error) { return open(size) }); err != nil {
		return nil, err
	}
	b.v.CloseWhenForgotten()
	return b, nil
}

// Len returns the number of elements.
func (b *Buffer[T]) Len() int {
	if b.view() == nil {
		return 0
	}
	return b.v.Size() / sizeOf[T]()
}

// Device returns the device that the buffer belongs to.
func (b *Buffer[T]) Device() *Device {
	if b.view() == nil {
		return nil
	}
	return b.dev
}

// Slice returns a view of the elements lo to hi-1.
func (b *Buffer[T]) Slice(lo, hi int) (*Buffer[T], error) {
	part := &Buffer[T]{dev: b.Device()}
	if err := part.v.Slice(b.view(), lo, hi, sizeOf[T]()); err != nil {
		return nil, err
	}
	return part, nil
}

// ReadOnly returns a view that is refused wherever it could be written.
func (b *Buffer[T]) ReadOnly() *Buffer[T] {
	if b.view() == nil {
		return nil
	}
	whole := &Buffer[T]{dev: b.dev}
	whole.v.Derive(&b.v, 0, b.v.Size())
	whole.v.Protect()
	return whole
}

// Reinterpret returns a view of the bytes of b as elements of type U. They must
// make a whole number of them, and start at U's alignment.
func Reinterpret[U, T any](b *Buffer[T]) (*Buffer[U], error) {
	v := b.view()
	if err := v.Valid(); err != nil {
		return nil, err
	}
	size, err := bytesFor[U](1)
	if err != nil {
		return nil, err
	}
	t := reflect.TypeFor[U]()
	if v.Size()%size != 0 {
		return nil, errs.Invalid("%d bytes are not a whole number of %s", v.Size(), t)
	}
	if v.Size() > 0 && !v.Aligned(t.Align()) {
		return nil, errs.Invalid("a view at byte %d is not aligned to the %d bytes that %s needs", v.Offset(), t.Align(), t)
	}
	other := &Buffer[U]{dev: b.dev}
	other.v.Derive(v, 0, v.Size())
	return other, nil
}

// Overlaps reports whether the two buffers share any memory.
func (b *Buffer[T]) Overlaps(other AnyBuffer) bool {
	return other != nil && b.view().Overlaps(other.view())
}

// SetLabel names the buffer's memory in [Device.Memory].
func (b *Buffer[T]) SetLabel(label string) {
	if v := b.view(); v != nil {
		v.SetLabel(label)
	}
}

// Handle returns the CUdeviceptr, cl_mem or host address of the buffer's
// memory, and the distance in bytes from there to its first element. They are
// zero if it is empty or closed, and valid while it is open and reachable.
func (b *Buffer[T]) Handle() (handle uintptr, offset int) {
	v := b.view()
	if v.Valid() != nil || v.Size() == 0 {
		return 0, 0
	}
	return v.Expose(), v.Offset()
}

// Close gives the memory back to the pool, which closes its views too. Work that
// is already queued is not affected. Closing a view closes only that view.
//
// Memory that is never closed goes back when the garbage collector finds that
// no buffer or view refers to it.
func (b *Buffer[T]) Close() error {
	b.view().Close()
	return nil
}
