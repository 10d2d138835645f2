package memory

import "github.com/lockstep-go/lockstep/backend"

// Start returns where v begins among all the memory of its device, as far as that is known.
func (v *View) Start() backend.Extent {
	return backend.Extent{Space: v.owner.start.Space, Offset: v.owner.start.Offset + uintptr(v.offset)}
}

// Overlaps reports whether v and w, which may be nil, are known to share a byte.
func (v *View) Overlaps(w *View) bool {
	if v == nil || w == nil || v.size == 0 || w.size == 0 {
		return false
	}
	if a, b := v.owner.allocation, w.owner.allocation; a != b && !a.foreign && !b.foreign {
		return false
	}
	x, y := v.Start(), w.Start()
	return x.Space == y.Space && x.Offset < y.Offset+uintptr(w.size) && y.Offset < x.Offset+uintptr(v.size)
}

// MayOverlap is like Overlaps, but says yes when in doubt.
func (v *View) MayOverlap(w *View) bool {
	a, b := v.owner.allocation, w.owner.allocation
	return v.Overlaps(w) || a != b && (a.foreign || b.foreign) && !(a.located && b.located)
}

// A Root stands for a buffer and all its views.
type Root struct{ owner *owner }

// Root returns what v shares with the other views of its buffer.
func (v *View) Root() Root { return Root{v.owner} }
