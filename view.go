package lockstep

import (
	"runtime"
	"sync/atomic"
	"weak"

	"github.com/lockstep-go/lockstep/backend"
)

// A tenant is what all views of an allocation share. The pool does not refer to
// it, so it is collected when the last view is forgotten.
type tenant struct {
	*allocation
	cleanup runtime.Cleanup
}

// A view is a range of bytes of an allocation: a buffer without its type.
type view struct {
	*tenant
	offset, size int
	readOnly     bool
	owner        bool // closing it releases the allocation
	closed       atomic.Bool
}

// own makes v the first view of a.
func (v *view) own(a *allocation) {
	v.tenant, v.size, v.owner = &tenant{allocation: a}, a.size, true
}

// releaseWhenForgotten leaves it to the garbage collector to close v.
func (v *view) releaseWhenForgotten() {
	v.cleanup = runtime.AddCleanup(v.tenant, (*allocation).release, v.allocation)
	v.pool.mu.Lock()
	defer v.pool.mu.Unlock()
	v.allocation.tenant = weak.Make(v.tenant)
}

// derive makes v a view of size bytes at an offset into parent.
func (v *view) derive(parent *view, offset, size int) {
	v.tenant, v.offset, v.size, v.readOnly = parent.tenant, parent.offset+offset, size, parent.readOnly
	v.closed.Store(parent.closed.Load())
}

// part returns a view of size bytes at an offset into v.
func (v *view) part(offset, size int) *view {
	p := new(view)
	p.derive(v, offset, size)
	return p
}

// slice makes v a view of the elements lo to hi-1 of parent.
func (v *view) slice(parent *view, lo, hi, elemSize int) error {
	if err := parent.valid(); err != nil {
		return err
	}
	if n := parent.size / elemSize; lo < 0 || hi < lo || hi > n {
		return invalid("slice [%d:%d] of a buffer of length %d", lo, hi, n)
	}
	v.derive(parent, lo*elemSize, (hi-lo)*elemSize)
	return nil
}

func (v *view) close() {
	if v != nil && !v.closed.Swap(true) && v.owner {
		v.cleanup.Stop()
		v.release()
	}
}

// valid checks that v exists and is open.
func (v *view) valid() error {
	switch {
	case v == nil:
		return invalid("the buffer is nil")
	case v.closed.Load() || !v.usage.open():
		return closed("buffer")
	}
	return nil
}

// An access says what an operation does to a buffer.
type access bool

const (
	reading access = false
	writing access = true
)

// use records that the operation which s is queueing needs v, if it may have
// it. s.mu is held.
func (v *view) use(s *Stream, how access) error {
	switch {
	case v == nil:
		return invalid("the buffer is nil")
	case v.pool.dev != s.dev:
		return s.dev.stranger("buffer", v.pool.dev)
	case how == writing && v.readOnly:
		return invalid("the buffer is read-only, and would be written")
	case v.closed.Load() || !v.usage.note(s):
		return closed("buffer")
	}
	runtime.KeepAlive(v)
	return nil
}

// overlaps reports whether v and w share a byte.
func (v *view) overlaps(w *view) bool {
	if v == nil || w == nil || v.size == 0 || w.size == 0 {
		return false
	}
	if v.allocation != w.allocation && (v.bytes == nil || w.bytes == nil) {
		return false
	}
	// Two allocations that the host can address may wrap the same slice.
	a, b := address(v.bytes)+uintptr(v.offset), address(w.bytes)+uintptr(w.offset)
	return a < b+uintptr(w.size) && b < a+uintptr(v.size)
}

func (v *view) region(pitch int) backend.Region {
	return backend.Region{Buffer: v.buffer, Offset: v.offset, Pitch: pitch}
}

// host returns the view's memory, where the host can address it.
func (v *view) host() []byte { return v.bytes[v.offset:][:v.size] }
