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

// take copies element i of a piece of x.
func (r ranked[W]) take(at int, x ranked[W], p piece, i int) {
	r.set(at, x.values[p.start+i], x.position(p.start+i, p.k*block+i))
}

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
		visitAll(t, x, func(_ int, bits W) {
			if k := uint64(key(o, bits) >> (shift % width[W]())); W(k>>digitBits) == digits {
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
		visitAll(t, values, func(i int, bits W) {
			if k, word := key(o, bits)>>(shift%width[W]()), uint32(i)/32%groupSize; k < digits {
				kernel.AtomicOr(&below[word], 1<<(uint32(i)%32))
			} else if k == digits {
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
			out.take(next, x, p, me*32+bits.TrailingZeros32(sure))
		}
		for i := n + me; p.alone() && i < l.keep; i += groupSize {
			out.pad(at+i, o)
		}
		t.Barrier()
	})
}

// selectAlone is selectInPieces for a CPU, with a share of the tasks for each core. It keeps the least
// keys so far in a heap whose root is the greatest, and passes them on sorted.
//
//lockstep:kernel name=launchSelectAlone group=1 warm=cpu types=uint32
func selectAlone[W word](t kernel.Thread, dst, partials, x ranked[W], s segments, l level, o order, tasks int) {
	room := kernel.Shared[[maxSelected]candidate[W]](t)
	eachOfShare(t, tasks, func(task int) {
		s.eachPiece(task, t.Y(), l, func(p piece) {
			values := part(x.values, p.span)
			heap := room[:min(len(values), l.keep)]
			for i := len(heap) - 1; i >= 0; i-- {
				siftDown(heap, i, candidate[W]{key(o, values[i]), int32(i)})
			}
			for i, worst := len(heap), room[0].key; i < len(values); i++ {
				if k := key(o, values[i]); k < worst {
					siftDown(heap, 0, candidate[W]{k, int32(i)})
					worst = room[0].key
				}
			}
			out, at := results(dst, partials, p, l.keep)
			for n := len(heap) - 1; n >= 0; n-- {
				out.take(at+n, x, p, int(heap[0].index))
				siftDown(heap[:max(n, 1)], 0, heap[n])
			}
			for i := len(heap); p.alone() && i < l.keep; i++ {
				out.pad(at+i, o)
			}
		})
	})
}

// siftDown puts c in the subheap whose root, at i, is vacant.
func siftDown[W word](heap []candidate[W], i int, c candidate[W]) {
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child].precedes(heap[child+1]) {
			child++
		}
		if heap[child].precedes(c) {
			break
		}
		heap[i] = heap[child]
	}
	heap[i] = c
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
