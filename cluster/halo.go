package cluster

import "slices"

// A run is a stretch of cells along one axis that one part has in its halo or as its own, and
// that one part owns.
type run struct {
	holder, owner int // positions along the axis
	held, owned   int // where it starts in each, counted from the start of the halo
	length        int
	inner         bool // it is the holder's own cells
}

// runs cuts what each part holds along an axis into runs. A halo can reach over several
// parts, and around a periodic axis more than once.
func (l *layout) runs(axis int) (all []run) {
	cuts, halo, size := l.cuts[axis], l.halo[axis], l.size[axis]
	for holder := range l.parts[axis] {
		lo, hi := cuts.share(holder)
		start, end := lo-halo, hi+halo
		if !l.periodic[axis] {
			start, end = max(start, 0), min(end, size)
		}
		for at := start; at < end && lo < hi; {
			cell := (at%size + size) % size
			owner := cuts.owner(cell)
			r := run{holder, owner, at - lo + halo, cell - cuts[owner] + halo, min(end-at, cuts[owner+1]-cell), at == lo}
			all, at = append(all, r), at+r.length
		}
	}
	return all
}

// planHalos lists the boxes that a rank sends and receives, which have a run on each axis. Both
// ends go through the runs in the same order.
func (l *layout) planHalos(rank int) {
	var held, owned [3][]run
	for axis, here := range l.position(rank) {
		all := l.runs(axis)
		held[axis] = slices.DeleteFunc(slices.Clone(all), func(r run) bool { return r.holder != here })
		owned[axis] = slices.DeleteFunc(all, func(r run) bool { return r.owner != here })
	}
	l.haloIn = l.moves(held, func(r run) (int, int) { return r.owner, r.held })
	l.haloOut = l.moves(owned, func(r run) (int, int) { return r.holder, r.owned })
}

// moves returns a move for each choice of runs but the part itself. The function gives a run's
// other end, and where it starts at this one.
func (l *layout) moves(runs [3][]run, ends func(run) (peer, start int)) (all []move) {
	for _, z := range runs[0] {
		for _, y := range runs[1] {
			for _, x := range runs[2] {
				if z.inner && y.inner && x.inner {
					continue
				}
				var peer vector
				var b box
				for i, r := range [3]run{z, y, x} {
					peer[i], b.origin[i] = ends(r)
					b.size[i] = r.length
				}
				all = append(all, move{peer.dot(l.parts.strides()), windowOn(b, l.padded, 0)})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b move) int { return a.peer - b.peer })
	return all
}
