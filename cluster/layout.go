package cluster

import (
	"fmt"
	"math"
	"slices"
)

// maxCells keeps all arithmetic on cells and bytes far from overflow.
const maxCells = 1 << 44

// A layout is a [Grid] with three axes.
type layout struct {
	comm              *Comm
	lengths           []int // as the user gave them
	size, halo, parts vector
	periodic          [3]bool
	cuts              [3]cuts
	text              string // all of the above

	ours   box    // this rank's part
	padded vector // its lengths with the halo
	shares cuts   // of the whole array in row-major order, each as long as that rank's part

	haloOut, haloIn []move
}

// newLayout returns nil if it fails the call.
func newLayout(k *call, lengths []int, s gridSettings) *layout {
	l := &layout{comm: k.comm, lengths: lengths, size: vector{1, 1, 1}, parts: vector{1, 1, 1}}
	rank := len(lengths)
	first := len(l.size) - rank
	hasAxis := func(axis int) bool { return k.Require(0 <= axis && axis < rank, "the grid has no axis %d", axis) }
	if len(s.halo) == 1 {
		s.halo = slices.Repeat(s.halo, rank)
	}
	k.Require(len(s.halo) == 0 || len(s.halo) == rank, "Halo has %d widths, for %d axes", len(s.halo), rank)
	k.Require(len(s.ranks) == 0 || len(s.ranks) == rank, "Parts has %d counts, for %d axes", len(s.ranks), rank)
	clear(l.parts[first:])
	copy(l.size[first:], lengths)
	copy(l.halo[first:], s.halo)
	copy(l.parts[first:], s.ranks)

	room := maxCells
	for i, n := range l.size {
		k.Require(0 <= n && n <= room, "the size %v is negative, or has over 2^44 cells", lengths)
		k.Require(0 <= l.halo[i] && l.halo[i] <= max(n, 16), "the halo %v is negative, or too wide for the size %v", s.halo, lengths)
		room /= max(n, 1)
	}
	for _, axis := range s.periodic {
		if hasAxis(axis) {
			l.periodic[first+axis] = true
		}
	}
	for axis, parts := range s.lengths {
		if hasAxis(axis) &&
			k.Require(len(parts) > 0 && addsUpTo(parts, lengths[axis]), "the lengths %v do not make up the %d of axis %d", parts, lengths[axis], axis) &&
			k.Require(l.parts[first+axis] == 0 || l.parts[first+axis] == len(parts), "Parts and Lengths differ for axis %d", axis) {
			l.parts[first+axis], l.cuts[first+axis] = len(parts), cutsOf(parts)
		}
	}
	if !k.OK() || !k.Require(l.chooseParts(k.size), "the axes cannot be cut into %v parts for %d ranks", l.parts[first:], k.size) {
		return nil
	}

	for i := range l.cuts {
		if l.cuts[i] == nil {
			l.cuts[i] = evenCuts(l.size[i], l.parts[i])
		}
	}
	l.text = fmt.Sprintf("%v with the halo %v, periodic %v, cut at %v", lengths, l.halo[first:], l.periodic[first:], l.cuts[first:])
	l.ours = l.partOf(k.rank)
	for i := range l.padded {
		l.padded[i] = l.ours.size[i] + 2*l.halo[i]
	}
	volumes := make([]int, k.size)
	for rank := range volumes {
		volumes[rank] = l.partOf(rank).size.volume()
	}
	l.shares = cutsOf(volumes)
	l.planHalos(k.rank)
	return l
}

// chooseParts replaces the zeros in l.parts so that the largest part, with a halo where it is
// cut, is least. Of equals it cuts the first axes, whose faces lie together in memory. Across the
// last axis each row of a face costs a cache line, however narrow the halo is.
func (l *layout) chooseParts(ranks int) bool {
	narrowest := vector{1, 1, 16}
	wanted, least := l.parts, math.MaxInt
	fits := func(axis, parts int) bool { return wanted[axis] == 0 || wanted[axis] == parts }
	for a := ranks; a > 0; a-- {
		if ranks%a != 0 || !fits(0, a) {
			continue
		}
		for b := ranks / a; b > 0; b-- {
			parts := vector{a, b, ranks / a / b}
			if parts.volume() != ranks || !fits(1, b) || !fits(2, parts[2]) {
				continue
			}
			var largest vector
			for i, p := range parts {
				faces := min(p-1, 2)
				if l.periodic[i] && p == 2 {
					faces = 2
				}
				largest[i] = (l.size[i]+p-1)/p + faces*max(l.halo[i], narrowest[i])
			}
			if largest.volume() < least {
				l.parts, least = parts, largest.volume()
			}
		}
	}
	return least < math.MaxInt
}

// position returns where a rank's part lies among the parts.
func (l *layout) position(rank int) vector {
	return vector{rank / (l.parts[1] * l.parts[2]), rank / l.parts[2] % l.parts[1], rank % l.parts[2]}
}

func (l *layout) partOf(rank int) (b box) {
	for i, p := range l.position(rank) {
		b.origin[i], b.size[i] = l.cuts[i][p], l.cuts[i].length(p)
	}
	return b
}

// inPart returns the window on some cells of this rank's part, in a buffer that has the halo too.
func (l *layout) inPart(b box) window {
	for i := range b.origin {
		b.origin[i] += l.halo[i] - l.ours.origin[i]
	}
	return windowOn(b, l.padded, 0)
}
