package memory

import (
	"runtime"
	"weak"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
)

// A Hold keeps an allocation after its buffer is closed, for work that is yet to
// be queued. That work uses borrowed views.
type Hold struct{ owner *owner }

// Hold returns a hold on the memory of v, unless that is gone.
func (v *View) Hold() (Hold, error) {
	a := v.owner.allocation
	a.pool.mu.Lock()
	defer a.pool.mu.Unlock()
	if a.ownerless && a.holds == 0 {
		return Hold{}, errs.Closed("buffer")
	}
	a.holds++
	return Hold{v.owner}, nil
}

// Borrow returns a view of the same bytes that is good for as long as the memory is.
func (v *View) Borrow() *View {
	return &View{owner: v.owner, offset: v.offset, size: v.size, readOnly: v.readOnly, borrowed: true}
}

// Release ends the hold.
func (h Hold) Release() {
	a := h.owner.allocation
	a.pool.mu.Lock()
	a.holds--
	unused := a.ownerless && a.holds == 0
	a.pool.mu.Unlock()
	if unused {
		a.end()
	}
}

// BufferClosed reports whether the buffer that the hold was taken on has been closed.
func (h Hold) BufferClosed() bool { return h.owner.closed.Load() }

// Block returns a borrowed view of all the held memory, with its rounding.
func (h Hold) Block() *View { return &View{owner: h.owner, size: h.owner.capacity, borrowed: true} }

// Reuse makes v the new owner of the held memory, if that has none and suits the size.
func (h Hold) Reuse(v *View, size int) bool {
	a := h.owner.allocation
	a.pool.mu.Lock()
	defer a.pool.mu.Unlock()
	if !a.ownerless || size > a.capacity || size <= a.capacity/2 && a.capacity > capacityFor(size) {
		return false
	}
	a.ownerless = false
	v.owner, v.size, v.first = &owner{allocation: a}, size, true
	return true
}

// A holder is an object of the user's that has holds.
type holder struct {
	forgotten func() bool
	release   func()
}

// ReleaseWhenForgotten calls release, perhaps more than once, once nothing refers to user. A pool
// that is short of memory does so itself, without waiting for the collector's cleanups.
func ReleaseWhenForgotten[T any](h *Heap, user *T, release func()) {
	p := weak.Make(user)
	k := &holder{func() bool { return p.Value() == nil }, release}
	h.holders.Add(k)
	runtime.AddCleanup(user, h.dismiss, k)
}

func (h *Heap) dismiss(k *holder) {
	k.release()
	h.holders.Remove(k)
}

// collectHolders runs the garbage collector, releases the holders that are forgotten,
// and reports whether there were any.
func (h *Heap) collectHolders() (found bool) {
	holders := h.holders.List()
	runtime.GC()
	for _, k := range holders {
		if k.forgotten() {
			h.dismiss(k)
			found = true
		}
	}
	return found
}
