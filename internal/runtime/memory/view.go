package memory

import (
	"runtime"
	"sync/atomic"
	"weak"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
)

// An owner is what all views of an allocation share. The pool does not refer to
// it, so it is collected when the last view is forgotten.
type owner struct {
	*allocation
	cleanup runtime.Cleanup
	closed  atomic.Bool // a [Hold] may still keep the allocation
	revoked atomic.Pointer[error]
}

// A View is a range of bytes of an allocation: a buffer without its type. The
// zero value is no view, until a [Heap] or [View.Derive] sets it up.
type View struct {
	owner        *owner
	offset, size int
	readOnly     bool
	first        bool // closing it releases the allocation
	borrowed     bool // it is good for as long as the allocation, even if its owner is closed
	closed       atomic.Bool
}

// Exists reports whether v has been set up.
func (v *View) Exists() bool { return v != nil && v.owner != nil }

// CloseWhenForgotten leaves it to the garbage collector to close the first view v.
func (v *View) CloseWhenForgotten() {
	a := v.owner.allocation
	v.owner.cleanup = runtime.AddCleanup(v.owner, (*allocation).release, a)
	a.pool.mu.Lock()
	defer a.pool.mu.Unlock()
	a.owner = weak.Make(v.owner)
}

// Derive makes v a view of size bytes at an offset into parent.
func (v *View) Derive(parent *View, offset, size int) {
	v.owner, v.offset, v.size, v.readOnly = parent.owner, parent.offset+offset, size, parent.readOnly
	v.borrowed = parent.borrowed
	v.closed.Store(parent.closed.Load())
}

// Part returns a view of size bytes at an offset into v.
func (v *View) Part(offset, size int) *View {
	p := new(View)
	p.Derive(v, offset, size)
	return p
}

// Slice makes v a view of the elements lo to hi-1 of parent.
func (v *View) Slice(parent *View, lo, hi, elemSize int) error {
	if err := parent.Valid(); err != nil {
		return err
	}
	if n := parent.size / elemSize; lo < 0 || hi < lo || hi > n {
		return errs.Invalid("slice [%d:%d] of a buffer of length %d", lo, hi, n)
	}
	v.Derive(parent, lo*elemSize, (hi-lo)*elemSize)
	return nil
}

// Protect makes the new view v read-only.
func (v *View) Protect() { v.readOnly = true }

// ReadOnly reports whether v is refused where it would be written.
func (v *View) ReadOnly() bool { return v.readOnly }

// Close closes v, which may be nil, and the allocation if v is its first view.
func (v *View) Close() {
	if v != nil && !v.closed.Swap(true) && v.first {
		v.owner.closed.Store(true)
		v.owner.cleanup.Stop()
		v.owner.release()
	}
}

// Valid checks that v exists and is open.
func (v *View) Valid() error {
	switch {
	case !v.Exists():
		return errs.Nil("buffer")
	case v.isClosed():
		return v.owner.closedError()
	}
	return nil
}

func (v *View) isClosed() bool {
	return v.closed.Load() || v.owner.usage.Closed() || v.owner.closed.Load() && !v.borrowed
}

// UsableBy checks that work on the device of h may read v, and perhaps write it.
func (v *View) UsableBy(h *Heap, writes bool) error {
	switch {
	case !v.Exists():
		return errs.Nil("buffer")
	case v.owner.pool.heap != h:
		return errs.OtherDevice("buffer", v.owner.pool.heap.id, h.id)
	case writes && v.readOnly:
		return errs.Invalid("the buffer is read-only, and would be written")
	case v.isClosed():
		return v.owner.closedError()
	}
	return nil
}

// UseAt records that the work being queued at p needs v, if that is still open.
func (v *View) UseAt(p timeline.Point) error {
	open := v.owner.usage.Note(p)
	runtime.KeepAlive(v)
	if !open {
		return errs.Closed("buffer")
	}
	return nil
}

// Offset returns the distance in bytes from the start of the allocation.
func (v *View) Offset() int { return v.offset }

// Size returns the number of bytes.
func (v *View) Size() int { return v.size }

// Buffer returns the driver's buffer, which is nil for an empty allocation or host memory.
func (v *View) Buffer() backend.Buffer { return v.owner.buffer }

// Bytes returns the view's memory, where the host can address it.
func (v *View) Bytes() []byte { return v.owner.bytes[v.offset:][:v.size:v.size] }

// Contents returns the state of the whole allocation's data.
func (v *View) Contents() *Contents { return &v.owner.Contents }

// Fresh reports whether the memory has just come from the driver.
func (v *View) Fresh() bool { return v.owner.fresh }

// Volatile reports whether code outside the runtime can write the memory.
func (v *View) Volatile() bool { return v.owner.foreign || v.owner.exposed.Load() }

// Expose returns the driver's handle, for foreign code to use on any stream.
func (v *View) Expose() uintptr {
	v.owner.exposed.Store(true)
	return v.owner.handle
}

// SetLabel names the allocation in [Heap.Usage].
func (v *View) SetLabel(label string) {
	v.owner.pool.mu.Lock()
	defer v.owner.pool.mu.Unlock()
	v.owner.label = label
}

// Aligned reports whether v starts at a multiple of n, which divides 16. Where the
// address of the user's memory is unknown, only the offset counts.
func (v *View) Aligned(n int) bool { return (v.owner.start.Offset+uintptr(v.offset))%uintptr(n) == 0 }

// SurelyAligned is like Aligned, but says no when in doubt.
func (v *View) SurelyAligned(n int) bool {
	return v.Aligned(n) && (!v.owner.foreign || v.owner.pool.heap.addresses)
}
