package opengl

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"runtime"
	"sync"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/gl"
	"github.com/lockstep-go/lockstep/internal/runtime/bridge"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/transfer"
)

// A Buffer is an OpenGL buffer object that a device uses as an array of T, from each
// [Buffer.Acquire] to the next [Buffer.Release]. OpenGL must leave it alone meanwhile.
type Buffer[T any] struct{ b *buffer }

// An Access says what a device does with a buffer that it acquires. Where the buffer is
// copied, each but ReadWrite saves one of the two copies.
type Access int

// The kinds of access.
const (
	// ReadWrite gives the buffer's contents, and OpenGL gets all changes.
	ReadWrite Access = iota
	// ReadOnly gives a buffer that is refused wherever it could be written.
	ReadOnly
	// WriteDiscard is for work that writes every element. Until then they hold
	// anything, as after [lockstep.AllocUninitialized].
	WriteDiscard
)

// NewBuffer ties the buffer object of a name, in the current context, to a device. The
// object must have storage for a whole number of T. Close the Buffer before that
// storage is replaced or deleted.
func NewBuffer[T any](dev *lockstep.Device, name uint32) (*Buffer[T], error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	t := reflect.TypeFor[T]()
	if _, err := launch.Layout(t); err != nil {
		return nil, err
	}
	o, err := newObject(bufferKind, dev)
	if err != nil {
		return nil, err
	}
	b := &buffer{object: o}
	if b.gl, err = o.context.Buffer(name); err != nil {
		return nil, err
	}
	if size := int(t.Size()); size == 0 || b.gl.Size%size != 0 {
		return nil, errs.Invalid("the %d bytes of buffer object %d are not a whole number of %s", b.gl.Size, name, t)
	}
	if err := b.gl.Check(); err != nil {
		return nil, err
	}
	if err := o.share(func() (gl.Buffer, error) { return b.gl, nil }); err != nil {
		return nil, err
	}
	return &Buffer[T]{b}, nil
}

func (b *Buffer[T]) valid() error {
	if b == nil || b.b == nil {
		return errs.Nil(bufferKind)
	}
	return nil
}

// Len returns the number of elements.
func (b *Buffer[T]) Len() int {
	if b.valid() != nil {
		return 0
	}
	return b.b.gl.Size / int(reflect.TypeFor[T]().Size())
}

// Shared reports whether the device works in OpenGL's own memory. If not, Acquire and
// Release copy through the host.
func (b *Buffer[T]) Shared() bool { return b.Fallback() == nil }

// Fallback says why the buffer is copied. It is nil if it is shared.
func (b *Buffer[T]) Fallback() error {
	if err := b.valid(); err != nil {
		return err
	}
	return b.b.fallback
}

// Acquire returns the buffer object as a buffer that any stream of the device may use
// at once. That work comes after the OpenGL commands so far.
//
// Each call returns a new buffer, which Release closes with its views. A graph that was
// recorded with an earlier one needs [lockstep.Rebind].
func (b *Buffer[T]) Acquire(s *lockstep.Stream, access Access) (*lockstep.Buffer[T], error) {
	if err := b.valid(); err != nil {
		return nil, err
	}
	h, err := bridge.Handle(s, "an OpenGL buffer is acquired")
	if err != nil {
		return nil, err
	}
	var typed *lockstep.Buffer[T]
	err = b.b.doOn(h, func() (err error) {
		if err := b.b.acquire(h, access); err != nil {
			return err
		}
		if typed, err = lockstep.Reinterpret[T](bridge.Bytes(b.b.dev, b.b.view).(*lockstep.Buffer[byte])); err != nil {
			return errs.Join(err, b.b.end(h))
		}
		if access == ReadOnly {
			typed = typed.ReadOnly()
		}
		return nil
	})
	return typed, err
}

// Release gives the buffer object back to OpenGL, whose next commands come after the
// work so far that uses it, on all streams.
//
// Unless the access was ReadOnly, Release waits for s and fails as [lockstep.Read] does,
// so the output of a launch that faulted is never drawn unnoticed. After such an error
// the buffer is released, and its contents are unspecified. On CUDA it does not wait if
// the buffer is shared and no queued launch can fault.
//
// If the call is refused, or ctx ends first, the buffer stays acquired.
func (b *Buffer[T]) Release(ctx context.Context, s *lockstep.Stream) error {
	if err := b.valid(); err != nil {
		return err
	}
	h, err := bridge.Waiting(ctx, s)
	if err != nil {
		return err
	}
	return b.b.doOn(h, func() error { return b.b.release(h) })
}

// Close unties the buffer object from the device, and leaves it to OpenGL. It needs the
// context to be current. Closing the device frees all that a Buffer holds too.
//
// If the buffer is acquired, Close ends that with an error, and its contents are unspecified.
func (b *Buffer[T]) Close() error {
	if b.valid() == nil {
		return b.b.close(b.b.free)
	}
	return nil
}

const bufferKind = "OpenGL buffer"

// A buffer is a [Buffer] without its type.
type buffer struct {
	*object
	gl     gl.Buffer
	view   *memory.View // nil unless it is acquired
	access Access
}

// turns has the memory of each buffer object that is acquired. Through two Buffers at
// once, one would overwrite what the other wrote.
var turns = struct {
	sync.Mutex
	views map[turnKey]*memory.View
}{views: map[turnKey]*memory.View{}}

type turnKey struct {
	context uintptr
	name    uint32
}

func (b *buffer) key() turnKey { return turnKey{b.context.Handles.Context, b.gl.Name} }

// taken reports whether any Buffer has acquired the buffer object. Only the thread of
// its context can change that.
func (b *buffer) taken() bool {
	turns.Lock()
	defer turns.Unlock()
	maps.DeleteFunc(turns.views, func(_ turnKey, v *memory.View) bool { return v.Valid() != nil })
	return turns.views[b.key()] != nil
}

func (b *buffer) acquire(h queue.Handle, access Access) (err error) {
	if access < ReadWrite || access > WriteDiscard {
		return errs.Invalid("%d is no kind of access", access)
	}
	if err := b.unchanged(b.gl.Check); err != nil {
		return err
	}
	if b.taken() {
		return errs.Invalid("buffer object %d is acquired already", b.gl.Name)
	}
	if b.access = access; b.shared != nil {
		b.view, err = b.shared.acquire(h)
	} else {
		b.view, err = b.copyIn(h)
	}
	if err != nil {
		return err
	}
	turns.Lock()
	defer turns.Unlock()
	turns.views[b.key()] = b.view
	return nil
}

// copyIn returns memory from the pool that stands in for the buffer object.
//
// The CPU could compute in a mapping instead. But deleting a buffer object unmaps it,
// and a kernel that was still queued would then crash the process.
func (b *buffer) copyIn(h queue.Handle) (*memory.View, error) {
	v := new(memory.View)
	err := h.Alloc(v, b.gl.Size)
	if err != nil {
		return nil, err
	}
	if v.SetLabel("OpenGL"); b.access == WriteDiscard {
		err = transfer.Claim(h, v)
	} else {
		err = transfer.WriteFunc(h, v, queue.Writes|queue.Initialises, b.gl.Read)
	}
	if err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

func (b *buffer) release(h queue.Handle) error {
	if b.view == nil {
		return errs.Invalid("buffer object %d is not acquired", b.gl.Name)
	}
	err := b.unchanged(b.gl.Check)
	if err == nil {
		err = b.deliver(h)
	}
	for _, curable := range []error{h.Context.Err(), lockstep.ErrArgument, lockstep.ErrClosed, lockstep.ErrOutOfMemory} {
		if curable != nil && errors.Is(err, curable) {
			return err
		}
	}
	return errs.Join(err, b.end(h))
}

// deliver is the part of a release that can be cancelled. It leaves the data where
// OpenGL will find it, or returns what has spoilt it.
func (b *buffer) deliver(h queue.Handle) error {
	switch err := h.AfterUsers(b.view); {
	case err != nil:
		return err
	case b.access == ReadOnly && b.shared == nil:
		return nil
	case b.access == ReadOnly:
		return b.shared.drain(h)
	case b.shared == nil:
		return transfer.ReadFunc(h, b.view, b.gl.Write)
	default:
		return b.shared.verify(h, b.view)
	}
}

// end ends the device's turn.
func (b *buffer) end(h queue.Handle) error {
	v := b.view
	if b.view = nil; b.shared != nil {
		return b.shared.release(h, v)
	}
	v.Revoke(errReleased)
	return nil
}

func (b *buffer) free() (err error) {
	if b.view != nil {
		b.view.Revoke(errReleased)
		err = errs.Invalid("buffer object %d was closed while it was acquired: release it first", b.gl.Name)
	}
	if b.shared != nil {
		err = errs.Join(err, b.shared.unregister(b.view))
	}
	return err
}
