package parallel

import "github.com/lockstep-go/lockstep/kernel"

// ranked is elements with their positions in their segments. As a result it may lack
// either. As an input it lacks the positions where it is the segments themselves.
type ranked[W word] struct {
	values    []W
	positions indexes
}

func (r ranked[W]) set(i int, bits W, position int) {
	if r.positions.set(i, position); len(r.values) > 0 {
		r.values[i] = bits
	}
}

// position returns that of element i, which is element own of its segment.
func (r ranked[W]) position(i, own int) int {
	if r.positions.len() > 0 {
		return r.positions.at(i)
	}
	return own
}

// A candidate is an element's key and index. Within a piece, the index fits an int32.
type candidate[W word, I int | int32] struct {
	key   W
	index I
}

func (a candidate[W, I]) precedes(b candidate[W, I]) bool {
	return a.key < b.key || a.key == b.key && a.index < b.index
}

func lesser[W word](a, b candidate[W, int32]) candidate[W, int32] {
	if b.precedes(a) {
		return b
	}
	return a
}

// lastPlace returns what a search that starts at index i has found so far.
func lastPlace[W word](i int) candidate[W, int32] { return candidate[W, int32]{^W(0), int32(i)} }

// loser returns the number that loses to all others.
func loser[W word](o order) W { return unkey(o, ^W(o.nans)) }

func isNaN[W word](o order, bits W) bool { return bits&^W(o.sign) > W(o.infinity) }

// consider keeps the first least key. The keys are rotated, so that the NaNs of both ends come first, where they all get one.
func (a *candidate[W, I]) consider(o order, i int, bits W) {
	if k := max(key(o, bits)+W(o.nans), W(max(2*o.nans, 1)-1)); k < a.key {
		*a = candidate[W, I]{k, I(i)}
	}
}

// setExtreme stores the winner of n elements. If there are none, that is the loser, at position -1.
func (r ranked[W]) setExtreme(i int, o order, k W, position, n int) {
	bits := unkey(o, k-W(o.nans))
	if isNaN(o, bits) {
		bits = W(o.infinity | o.infinity>>1) // the one NaN
	}
	if n == 0 {
		position = -1
	}
	r.set(i, bits, position)
}

//lockstep:kernel name=launchLeastAlone warm=cpu types=uint32
func leastAlone[W word](t kernel.Thread, dst ranked[W], x []W, s segments, o order) {
	s.ifShort(t, func(i int, in span) {
		best := lastPlace[W](0)
		for k, bits := range part(x, in) {
			best.consider(o, k, bits)
		}
		dst.setExtreme(i, o, best.key, int(best.index), in.n)
	})
}

//lockstep:kernel name=launchLeastByClusters group=clusterGroup warm=gpu types=uint32
func leastByClusters[W word](t kernel.Thread, dst ranked[W], x []W, s segments, o order) {
	s.byClusters(t, strip, func(c cluster, i int, in span) {
		x, best := part(x, in), lastPlace[W](c.lane)
		eachOfLane(c, x, loser[W](o), func(i int, bits W) { best.consider(o, i, bits) })
		if _, best = reduceCluster(c, best, lesser); c.leads {
			dst.setExtreme(i, o, best.key, int(best.index), in.n)
		}
	})
}

//lockstep:kernel name=launchLeastInPieces group=groupSize registers=64 warm=gpu types=uint32 types=uint64
func leastInPieces[W word](t kernel.Thread, dst, partials, x ranked[W], s segments, l level, o order) {
	r := kernel.Shared[tree[candidate[W, int32]]](t)
	s.eachPiece(t.GroupX(), t.GroupY(), l, func(p piece) {
		best := lastPlace[W](t.LocalX())
		visitPiece(t, part(x.values, p.span), side, loser[W](o), func(i int, bits W) { best.consider(o, i, bits) })
		r.reduce(t, best, lesser, func(best candidate[W, int32]) { setWinner(dst, partials, x, p, o, best) })
	})
}

// leastInRows has a group take each row, which is shorter than 2^31.
//
//lockstep:kernel name=launchLeastInRows group=groupSize registers=64 warm=gpu types=uint32
func leastInRows[W word](t kernel.Thread, dst ranked[W], x []W, length, stride int, o order) {
	best := lastPlace[W](t.LocalX())
	visitAll(t, part(x, span{t.GroupX() * stride, length}), func(i int, bits W) { best.consider(o, i, bits) })
	kernel.Shared[tree[candidate[W, int32]]](t).reduce(t, best, lesser, func(best candidate[W, int32]) {
		dst.setExtreme(t.GroupX(), o, best.key, int(best.index), length)
	})
}

// leastInPiecesByCores is leastInPieces for a CPU, whose vectors a small group fills.
//
//lockstep:kernel name=launchLeastInPiecesByCores group=side warm=cpu types=uint32 types=uint64
func leastInPiecesByCores[W word](t kernel.Thread, dst, partials, x ranked[W], s segments, l level, o order) {
	all, me := kernel.Shared[[side]candidate[W, int32]](t), t.LocalX()
	s.eachPiece(t.GroupX(), t.GroupY(), l, func(p piece) {
		values, best, i := part(x.values, p.span), lastPlace[W](me), 0
		for ; i <= len(values)-side; i += side {
			best.consider(o, i+me, (*[side]W)(values[i:])[me])
		}
		if i+me < len(values) {
			best.consider(o, i+me, values[i+me])
		}
		all[me] = best
		if t.Barrier(); me == 0 {
			for k := 1; k < side; k++ {
				best = lesser(best, all[k])
			}
			setWinner(dst, partials, x, p, o, best)
		}
		t.Barrier()
	})
}

func setWinner[W word](dst, partials, x ranked[W], p piece, o order, best candidate[W, int32]) {
	out, at := results(dst, partials, p, 1)
	out.setExtreme(at, o, best.key, x.position(p.start+int(best.index), p.k*block+int(best.index)), p.n)
}

// results returns where a piece's results go.
func results[W word](dst, partials ranked[W], p piece, keep int) (out ranked[W], at int) {
	if p.alone() {
		return dst, p.segment * keep
	}
	return partials, p.slot(keep)
}

// leastDown searches down the columns of a matrix, with a thread for each column and part.
//
//lockstep:kernel name=launchLeastDown types=uint32
func leastDown[W word](t kernel.Thread, dst, x ranked[W], m matrix, o order) {
	first, best := t.Y()*m.size, lastPlace[W](0)
	for i := range min(m.size, m.rows-first) {
		best.consider(o, i, x.values[(first+i)*m.stride+t.X()])
	}
	row := first + int(best.index)
	dst.setExtreme(t.Y()*t.SizeX()+t.X(), o, best.key, x.position(row*m.stride+t.X(), row), m.rows)
}
