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

// A group of sortRuns has room for so many keys.
const (
	runSlots = 8
	runRoom  = runSlots * groupSize
)

// nextRun returns where the first run from position p on starts, and the segment that p is in or ahead of.
func (s segments) nextRun(p, count int) (start, i int) {
	i = s.owner(p, 0, count)
	in := s.at(min(i, count-1))
	return in.start + min((max(p-in.start, 0)+short-1)&-short, in.n), i
}

// sortRuns has each group sort the runs that start in its share of the keys, which must fit its room.
// As in mergeSort, a thread keeps its keys throughout, and tracks their places.
//
//lockstep:kernel name=launchSortRuns group=groupSize warm=gpu types=uint32,uint32
func sortRuns[W, V word](t kernel.Thread, x, spare pairs[W, V], s segments, share int, how segmentSort) {
	shared, longest := kernel.Shared[[runRoom]W](t), kernel.Shared[uint32](t)
	at := func(place uint32) *W { return &shared[(place^place>>5)%runRoom] } // spread over the banks
	count := s.len()
	if count == 0 {
		return
	}
	lo, firstSegment := s.nextRun(t.GroupX()*share, count)
	hi, lastSegment := s.nextRun((t.GroupX()+1)*share, count)

	type slot struct {
		key            W
		base, n, place uint32 // its run in shared memory, and its place in that
	}
	var slots [runSlots]slot
	var toSpare, most uint32
	var positions [runSlots]V
	each := func(visit func(k, i int, s *slot)) {
		for k := range runSlots {
			if i := lo + k*groupSize + t.LocalX(); i < hi {
				visit(k, i, &slots[k])
			}
		}
	}
	each(func(_, i int, mine *slot) { mine.key = key(how.order, x.keys[i]) })
	each(func(k, i int, mine *slot) {
		in := s.at(s.owner(i, firstSegment, lastSegment))
		start := in.start + (i-in.start)&-short
		mine.base, mine.n, mine.place = uint32(start-lo), uint32(min(in.end()-start, short)), uint32(i-start)
		if most, positions[k] = max(most, mine.n), V(i-in.start); inSpare(in.n, short) {
			toSpare |= 1 << k
		}
	})
	kernel.AtomicMax(longest, most)
	t.Barrier()

	for length := uint32(1); length < *longest; length *= 2 {
		each(func(_, _ int, mine *slot) { *at(mine.base + mine.place) = mine.key })
		t.Barrier()
		each(func(_, _ int, mine *slot) {
			other := mine.place&-length ^ length
			passed, end := other, min(other+length, mine.n)
			for step := length; step > 0; step /= 2 {
				if k := *at(mine.base + passed + step - 1); passed+step <= end && (k < mine.key || k == mine.key && other < mine.place) {
					passed += step
				}
			}
			mine.place = mine.place&^length + passed - other
		})
		t.Barrier()
	}

	target := func(k int) pairs[W, V] {
		if toSpare>>k&1 != 0 {
			return spare
		}
		return x
	}
	each(func(k, _ int, mine *slot) { target(k).keys[lo+int(mine.base+mine.place)] = unkey(how.order, mine.key) })
	for w := range how.size {
		words := positions
		if !how.numbered {
			each(func(k, i int, _ *slot) { words[k] = x.values[i*how.size+w] })
		}
		t.Barrier()
		each(func(k, _ int, mine *slot) { target(k).values[(lo+int(mine.base+mine.place))*how.size+w] = words[k] })
	}
}

// mergeRuns merges sorted runs of the given length in pairs. To its place in its own run, each key adds
// how many of the other run's precede it. Every 32nd finds that first, which leaves the rest a short search.
//
//lockstep:kernel name=launchMergeRuns group=groupSize warm=gpu types=uint32,uint32
func mergeRuns[W, V word](t kernel.Thread, x, spare pairs[W, V], s segments, length int, how segmentSort) {
	const apart = block / groupSize
	bounds, me := kernel.Shared[[groupSize]int](t), t.LocalX()
	s.eachPiece(t.GroupX(), t.GroupY(), level{}, func(p piece) {
		if p.whole.n <= length {
			return
		}
		dst, src := spare, x
		if inSpare(p.whole.n, length) {
			dst, src = x, spare
		}
		keys, first := part(src.keys, p.whole), p.k*block
		otherRun := func(i int) (start, end int) {
			start = i&-length ^ length
			return start, max(min(start+length, len(keys)), start)
		}
		passed := func(i, lo, hi int) int {
			mine := key(how.order, keys[i])
			return search(lo, hi, func(at int) bool { k := key(how.order, keys[at]); return k > mine || k == mine && at > i })
		}
		if i := first + me*apart; i < len(keys) {
			lo, hi := otherRun(i)
			bounds[me] = passed(i, lo, hi)
		}
		t.Barrier()
		for k := me; k < p.n; k += groupSize {
			i, next := first+k, k/apart+1
			other, hi := otherRun(i)
			if next*apart < p.n && (first+next*apart)&(length-1) != 0 {
				hi = bounds[next%groupSize]
			}
			to := p.whole.start + i&^length + passed(i, bounds[(next-1)%groupSize], hi) - other
			dst.keys[to] = keys[i]
			move(dst.values, to, src.values, p.whole.start+i, how.size)
		}
		t.Barrier()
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
			moves = int(width[W]() / digitBits)
			for pass := range moves {
				radixPassAlone(dst, src, next, how.size, radixPass{order: how.order, shift: uint32(pass * digitBits)})
				src, dst = dst, src
			}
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

func radixPassAlone[W, V word](dst, src pairs[W, V], next *[radix]int, size int, p radixPass) {
	clear(next[:])
	eachDigit(src.keys, p, func(_ int, _ W, d uint32) { next[d]++ })
	sum := 0
	for d, n := range next {
		next[d], sum = sum, sum+n
	}
	placeInOrder(dst, src, size, next, p)
}

// number sets each value to its position.
//
//lockstep:kernel name=launchNumber types=uint32
func number[V word](t kernel.Thread, values []V) { values[t.X()] = V(t.X()) }
