package parallel

import (
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

// On a GPU, segments are cut into runs of up to short keys. Those are sorted in shared memory,
// and then merged in pairs, back and forth between the keys and a spare copy. A segment's runs
// start out in the copy that lets them end in the keys.

// pairs is keys with their values.
type pairs[W, V word] struct {
	keys   []W
	values []V
}

// A segmentSort is what the kernels need to know.
type segmentSort struct {
	order    order
	size     int  // words in a value
	numbered bool // the values are not read: each is its key's position in its segment
}

// inSpare reports whether the sorted runs of the given length, in a segment of n keys, are in the spare copy.
func inSpare(n, length int) bool { return bits.Len(uint((n-1)/length))%2 != 0 }

// nextRun returns where the first run from position p on starts, and the segment that p is in or ahead of.
func (s segments) nextRun(p, count int) (start, i int) {
	i = s.owner(p, 0, count)
	in := s.at(min(i, count-1))
	return in.start + min((max(p-in.start, 0)+short-1)&-short, in.n), i
}

// sortRuns has each group sort the runs that start in its share of the keys, which must fit its room.
//
//lockstep:kernel name=launchSortRuns group=groupSize registers=48 warm=gpu types=uint32,uint32
func sortRuns[W, V word](t kernel.Thread, x, spare pairs[W, V], s segments, share int, how segmentSort) {
	type bounds struct{ lo, hi int16 }
	m, runs := newMerger[W](t), kernel.Shared[[runRoom]bounds](t) // the run at each place
	count := s.len()
	if count == 0 {
		return
	}
	lo, firstSegment := s.nextRun(t.GroupX()*share, count)
	hi, lastSegment := s.nextRun((t.GroupX()+1)*share, count)
	if lo >= hi {
		return
	}
	n := int32(hi - lo)
	m.load(x.keys[lo:hi], how.order, hi-lo, func(place int) int { return place })
	var toSpare uint32
	m.each(n, func(k uint32, place int32) {
		i := lo + int(place)
		in := s.at(s.owner(i, firstSegment, lastSegment))
		start := in.start + (i-in.start)&-short
		runs[m.swizzle(place)] = bounds{int16(start - lo), int16(min(start+short, in.end()) - lo)}
		if inSpare(in.n, short) {
			toSpare |= 1 << k
		}
		if how.numbered {
			x.values[i] = V(i - in.start)
		}
	})
	t.Barrier()
	m.sort(n, func(place int32) (lo, hi int32) {
		run := runs[m.swizzle(place)]
		return int32(run.lo), int32(run.hi)
	})
	storeMerged(m, n, x, lo, how.size, how.order, func(k uint32) pairs[W, V] {
		if toSpare>>k&1 != 0 {
			return spare
		}
		return x
	})
}

// mergeRuns merges sorted runs of the given length in pairs. A group makes its piece of the result in
// parts that fill a merger. Each lies within one pair, and takes some neighbouring keys from both its runs.
//
//lockstep:kernel name=launchMergeRuns group=groupSize registers=64 warm=gpu types=uint32,uint32
func mergeRuns[W, V word](t kernel.Thread, x, spare pairs[W, V], s segments, length int, how segmentSort) {
	const parts = block / runRoom
	m, me := newMerger[W](t), t.LocalX()
	cuts := kernel.Shared[[parts][2]int](t) // where each part starts and ends in the first run
	s.eachPiece(t.GroupX(), t.GroupY(), level{}, func(p piece) {
		if p.whole.n <= length {
			return
		}
		dst, src := spare, x
		if inSpare(p.whole.n, length) {
			dst, src = x, spare
		}
		keys := part(src.keys, p.whole)
		keyAt := func(i int) W { return key(how.order, keys[i]) }
		pairAt := func(i int) (lo, middle, hi int) {
			lo = i & -(2 * length)
			return lo, min(lo+length, len(keys)), min(lo+2*length, len(keys))
		}
		if first := p.k*block + me/2*runRoom; me < 2*parts && first < len(keys) {
			lo, middle, hi := pairAt(first)
			cuts[me/2][me%2] = mergePath(keyAt, min(first+me%2*runRoom, hi), lo, middle, hi)
		}
		t.Barrier()

		for done := 0; done < p.n; done += runRoom {
			first, n, cut := p.k*block+done, min(p.n-done, runRoom), cuts[done/runRoom%parts]
			_, middle, _ := pairAt(first)
			lefts := cut[1] - cut[0]
			source := func(place int) int {
				if place < lefts {
					return cut[0] + place
				}
				return first + middle - cut[1] + place
			}
			m.load(keys, how.order, n, source)
			t.Barrier()
			m.merge(0, int32(lefts), int32(n))
			for place := me; place < n; place += groupSize {
				v, to := m.get(int32(place)), p.start+done+place
				dst.keys[to] = unkey(how.order, v.key)
				move(dst.values, to, src.values, p.whole.start+source(int(v.origin)), how.size)
			}
			t.Barrier()
		}
	})
}

// sortAlone is for a CPU. A core sorts each segment of its share: by radix, or if that would mostly
// be counting empty digits, by comparing all its keys with each other.
//
//lockstep:kernel name=launchSortAlone group=1 warm=cpu types=uint32,uint32
func sortAlone[W, V word](t kernel.Thread, x, spare pairs[W, V], s segments, how segmentSort) {
	next, few := kernel.Shared[[radix]int](t), kernel.Shared[[64]W](t)
	eachOfShare(t, s.len(), func(i int) {
		in := s.at(i)
		within := func(x pairs[W, V]) pairs[W, V] {
			return pairs[W, V]{part(x.keys, in), part(x.values, span{in.start * how.size, in.n * how.size})}
		}
		src, dst, moves := within(x), within(spare), 1
		for k := 0; how.numbered && k < in.n; k++ {
			src.values[k] = V(k)
		}
		if in.n <= int(width[W]()) {
			sortByRank(dst, src, few[:in.n], how)
		} else {
			moves = sortByRadix(dst, src, next, how)
		}
		if moves%2 != 0 {
			copy(within(x).keys, within(spare).keys)
			copy(within(x).values, within(spare).values)
		}
	})
}

func sortByRank[W, V word](dst, src pairs[W, V], keys []W, how segmentSort) {
	for i := range keys {
		keys[i] = key(how.order, src.keys[i])
	}
	for i, mine := range keys {
		to := i
		for _, k := range keys[:i] {
			if k > mine {
				to--
			}
		}
		for _, k := range keys[i+1:] {
			if k < mine {
				to++
			}
		}
		dst.keys[to] = src.keys[i]
		move(dst.values, to, src.values, i, how.size)
	}
}

// sortByRadix sorts src, and returns how often that has moved it between the two. The leading digits mostly tell
// long keys apart, so it tries those alone first, and leaves their ties to an insertion sort.
func sortByRadix[W, V word](dst, src pairs[W, V], next *[radix]int, how segmentSort) (moves int) {
	const spareBits = 14 // beyond those that number the keys; a float64 spends 12 on its sign and exponent
	least, greatest := ^W(0), W(0)
	for _, k := range src.keys {
		least, greatest = min(least, key(how.order, k)), max(greatest, key(how.order, k))
	}
	top, ofDigits := bits.Len64(uint64(least^greatest)), how.order
	// Keys that lie close around a power of two, as small integers of both signs do, differ in
	// many leading bits. Their lower digits order them too, if the first bit of those is inverted.
	if near := (bits.Len64(uint64(greatest-least)) + digitBits) / digitBits * digitBits; near < top {
		top, ofDigits.flip = near, ofDigits.flip^1<<uint32(near-1)
	}
	low := top - (bits.Len(uint(len(src.keys)-1))+spareBits+digitBits-1)/digitBits*digitBits
	if low <= digitBits {
		low = 0
	}
	for ; ; low = 0 {
		for shift := low; shift < top; shift += digitBits {
			radixPassAlone(dst, src, next, how.size, radixPass{order: ofDigits, shift: uint32(shift)})
			src, dst, moves = dst, src, moves+1
		}
		if low == 0 || tryInsertionSort(src, how) {
			return moves
		}
	}
}

// tryInsertionSort sorts x and reports so, unless that takes more swaps than there are keys. Equal keys keep their order either way.
func tryInsertionSort[W, V word](x pairs[W, V], how segmentSort) bool {
	swaps := 0
	for i := 1; i < len(x.keys) && swaps <= len(x.keys); i++ {
		for k := i; k > 0 && key(how.order, x.keys[k-1]) > key(how.order, x.keys[k]); k, swaps = k-1, swaps+1 {
			x.keys[k-1], x.keys[k] = x.keys[k], x.keys[k-1]
			for w := k * how.size; w < (k+1)*how.size; w++ {
				x.values[w-how.size], x.values[w] = x.values[w], x.values[w-how.size]
			}
		}
	}
	return swaps <= len(x.keys)
}

func radixPassAlone[W, V word](dst, src pairs[W, V], next *[radix]int, size int, p radixPass) {
	clear(next[:])
	eachDigit(src.keys, p, func(_ int, _ W, d uint32) { next[d]++ })
	sum := 0
	for d, n := range next {
		next[d], sum = sum, sum+n
	}
	placeInOrder(dst, src, size, next, p)
}

// number sets each value to its position in its row.
//
//lockstep:kernel name=launchNumber types=uint32
func number[V word](t kernel.Thread, values []V) { values[t.Y()*t.SizeX()+t.X()] = V(t.X()) }
