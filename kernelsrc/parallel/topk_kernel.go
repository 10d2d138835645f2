package parallel

import (
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

// Each piece of a segment passes its k least keys on to the next level, with equal ones in their
// order. That pays while k is at most maxSelected.
const maxSelected = block / 4

// pad fills a place for which a segment has no element.
func (r ranked[W]) pad(i int, o order) { r.set(i, unkey(o, ^W(0)), -1) }

// A selector finds the least keys of a piece by radix selection.
type selector struct {
	t      kernel.Thread
	counts *[radix]uint32
	sums   *tree[uint32]
	chosen *struct{ digit, before, after uint32 }
}

// threshold finds the leading digits of the nth least key of x: as few as tell the keys that are
// taken from the rest. It returns them, the number of bits below them, and how many of the keys
// that begin with them are taken.
func threshold[W word](s selector, x []W, n uint32, o order) (digits W, shift, ties uint32) {
	t, me := s.t, s.t.LocalX()
	for shift = width[W](); shift > 0 && n > 0; {
		shift -= digitBits
		visitPiece(t, x, strip, 0, func(i int, bits W) {
			if k := uint64(key(o, bits) >> (shift % width[W]())); W(k>>digitBits) == digits && i < len(x) {
				kernel.AtomicAdd(&s.counts[k%radix], 1)
			}
		})
		t.Barrier()
		before, after, _ := s.sums.scan(t, s.counts[me], 0, add)
		if s.counts[me] = 0; before < n && n <= after {
			s.chosen.digit, s.chosen.before, s.chosen.after = uint32(me), before, after
		}
		t.Barrier()
		enough := n == s.chosen.after
		if digits, n = W(uint64(digits)<<digitBits)|W(s.chosen.digit), n-s.chosen.before; enough {
			break
		}
	}
	return digits, shift, n
}

// selectInPieces has a group pass on the least keys of each piece, in the order that they have there.
//
//lockstep:kernel name=launchSelectInPieces group=groupSize warm=gpu types=uint32
func selectInPieces[W word](t kernel.Thread, dst, partials, x ranked[W], s segments, l level, o order) {
	finder := selector{t, kernel.Shared[[radix]uint32](t), kernel.Shared[tree[uint32]](t), kernel.Shared[struct{ digit, before, after uint32 }](t)}
	below, tied := kernel.Shared[[block / 32]uint32](t), kernel.Shared[[block / 32]uint32](t) // a bit for each element
	me := t.LocalX()
	s.eachPiece(t.GroupX(), t.GroupY(), l, func(p piece) {
		values, n := part(x.values, p.span), min(p.n, l.keep)
		digits, shift, ties := threshold(finder, values, uint32(n), o)
		visitPiece(t, values, strip, 0, func(i int, bits W) {
			if k, word := key(o, bits)>>(shift%width[W]()), uint32(i)/32%groupSize; k < digits && i < len(values) {
				kernel.AtomicOr(&below[word], 1<<(uint32(i)%32))
			} else if k == digits && i < len(values) {
				kernel.AtomicOr(&tied[word], 1<<(uint32(i)%32))
			}
		})
		t.Barrier()

		sure, maybe := below[me], tied[me]
		below[me], tied[me] = 0, 0
		before, _, _ := finder.sums.scan(t, uint32(bits.OnesCount32(sure)|bits.OnesCount32(maybe)<<16), 0, add)
		out, at := results(dst, partials, p, l.keep)
		next := at + int(before%(1<<16)+min(before>>16, ties))
		for earlier := before >> 16; maybe != 0 && earlier < ties; earlier++ {
			sure, maybe = sure|maybe&-maybe, maybe&(maybe-1)
		}
		for ; sure != 0; sure, next = sure&(sure-1), next+1 {
			i := me*32 + bits.TrailingZeros32(sure)
			out.set(next, values[i], x.position(p.start+i, p.k*block+i))
		}
		for i := n + me; p.alone() && i < l.keep; i += groupSize {
			out.pad(at+i, o)
		}
		t.Barrier()
	})
}

// selectAlone is for a CPU. It has a share of the segments along x, and equal parts of each along y.
// It keeps a part's k least keys so far in a heap whose root is the greatest, and writes them sorted.
//
//lockstep:kernel name=launchSelectAlone group=1 warm=cpu types=uint32
func selectAlone[W word](t kernel.Thread, dst, x ranked[W], s segments, k int, o order) {
	room := kernel.Shared[[maxSelected]candidate[W, int]](t)
	eachOfShare(t, s.len(), func(segment int) {
		in := s.at(segment)
		first, at := in.n*t.Y()/t.SizeY(), (segment*t.SizeY()+t.Y())*k
		values := part(x.values, in)[first : in.n*(t.Y()+1)/t.SizeY()]
		heap := room[:min(len(values), k)]
		for i := len(heap) - 1; i >= 0; i-- {
			siftDown(heap, i, candidate[W, int]{key(o, values[i]), i})
		}
		for i := len(heap); i < len(values); i++ {
			if i = nextBelow(values, i, room[0].key, o); i < len(values) {
				siftDown(heap, 0, candidate[W, int]{key(o, values[i]), i})
			}
		}
		for n := len(heap) - 1; n >= 0; n-- {
			i := heap[0].index
			dst.set(at+n, values[i], x.position(in.start+first+i, first+i))
			siftDown(heap[:max(n, 1)], 0, heap[n])
		}
		for i := len(heap); i < k; i++ {
			dst.pad(at+i, o)
		}
	})
}

// nextBelow returns the first index from i on whose key is below the limit, or else len(x).
func nextBelow[W word](x []W, i int, limit W, o order) int {
	for i < len(x) && key(o, x[i]) >= limit {
		i++
	}
	return i
}

// siftDown puts e in the subheap whose root, at i, is vacant.
func siftDown[W word](heap []candidate[W, int], i int, e candidate[W, int]) {
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child].precedes(heap[child+1]) {
			child++
		}
		if heap[child].precedes(e) {
			break
		}
		heap[i] = heap[child]
	}
	heap[i] = e
}

// takeFirst copies the first k elements of each sorted segment.
//
//lockstep:kernel name=launchTakeFirst types=uint32
func takeFirst[W word](t kernel.Thread, dst, sorted ranked[W], s segments, k int, o order) {
	if i, rank := t.X()/k, t.X()%k; i < s.len() {
		if in := s.at(i); rank < in.n {
			dst.set(t.X(), sorted.values[in.start+rank], sorted.positions.at(in.start+rank))
		} else {
			dst.pad(t.X(), o)
		}
	}
}
