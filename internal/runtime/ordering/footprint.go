package ordering

import (
	"cmp"
	"slices"
)

// A Footprint is the bytes that a command uses, counted from the first of them.
type Footprint struct {
	size int    // from the first byte to past the last
	gaps [4]gap // the shortest first; those that it lacks are zero
}

// A gap says that of each period of bytes only the first ones are used.
type gap struct{ period, used int }

// An Axis repeats some bytes. Its stride counts bytes.
type Axis struct{ Len, Stride int }

// Strided returns the footprint of width bytes, repeated along up to four axes. It is exact for
// any slice of a dense array, with its axes in any order. Where the repeats along one axis
// fall into the gaps of another, it counts those gaps as used.
func Strided(width int, axes ...Axis) Footprint {
	f, n := Footprint{size: width}, 0
	for _, a := range slices.SortedFunc(slices.Values(axes), func(a, b Axis) int { return cmp.Compare(a.Stride, b.Stride) }) {
		switch {
		case a.Len == 0:
			return Footprint{}
		case a.Len == 1:
		case n > 0 && a.Stride%f.gaps[n-1].period == 0 && a.Stride < f.size+f.gaps[n-1].period: // more of the same periods
		case a.Stride >= f.size && (n > 0 || a.Stride > f.size):
			f.gaps[n] = gap{a.Stride, f.size}
			n++
		default:
			f.gaps, n = [4]gap{}, 0
		}
		f.size += (a.Len - 1) * a.Stride
	}
	return f
}

func (f *Footprint) dense() bool { return f.gaps[0] == gap{} }

// next returns the first used byte from one on, or at least the size if there is none.
func (f *Footprint) next(at int) int {
	within := at
	for _, g := range slices.Backward(f.gaps[:]) {
		if g.period == 0 {
			continue
		}
		if within %= g.period; within >= g.used {
			return at + g.period - within
		}
	}
	return at
}

// meets reports whether two uses share a byte. Each in turn skips to its next.
func (u *Use) meets(v *Use) bool {
	for at, end := max(u.Offset, v.Offset), min(u.end(), v.end()); at < end; {
		ours := u.Offset + u.next(at-u.Offset)
		if at = v.Offset + v.next(ours-v.Offset); at == ours {
			return at < end
		}
	}
	return false
}
