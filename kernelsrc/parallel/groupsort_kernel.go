package parallel

import "github.com/lockstep-go/lockstep/kernel"

const (
	sortLevels = 12         // of a binary search over a batch
	padding    = ^uint32(0) // follows the items, and stays behind them

	// A thread's counts of the 16 nibbles take 8 words, where nibble n+8 has the upper
	// half of that of nibble n. A word of padding keeps threads in different banks.
	countWords, paddedWords = 8, 8 + 1
)

// A sorter sorts a batch of items in shared memory.
type sorter struct {
	t      kernel.Thread
	items  *[1 << sortLevels]uint32         // a power of two, so that a mask takes the place of a check
	counts *[paddedWords * groupSize]uint32 // by nibble and then thread, the order of the sorted items
	sums   *tree[uint32]
}

func newSorter(t kernel.Thread) sorter {
	return sorter{t, kernel.Shared[[1 << sortLevels]uint32](t), kernel.Shared[[paddedWords * groupSize]uint32](t), kernel.Shared[tree[uint32]](t)}
}

func (s sorter) at(i uint32) *uint32 { return &s.items[i%uint32(len(s.items))] }

// sort orders the first n items stably by the digit at the given bit, a nibble at a time.
//
// Each thread takes a run of as many items as a batch has rows. With 15, its
// counts of the 16 nibbles fit one uint64, and no two runs of a subgroup start in
// the same bank.
func (s sorter) sort(n int, bit uint32) {
	t, me := s.t, s.t.LocalX()
	for i := n + me; i < batch; i += groupSize {
		*s.at(uint32(i)) = padding
	}
	t.Barrier()
	for end := bit + digitBits; bit < end; bit += 4 {
		nibbleOf := func(item uint32) uint32 { return item >> (bit % 32) % 16 }
		var seen uint64
		var ranks [2]uint32 // of each item among the thread's with its nibble, in 4 bits
		for k := range rows {
			field := 4 * nibbleOf(s.items[me*rows+k])
			ranks[k/8] += uint32(seen>>field) % 16 << (k % 8 * 4)
			seen += 1 << field
		}
		for w := range countWords {
			s.counts[w*groupSize+me] = uint32(seen)>>(4*w)%16 | uint32(seen>>32)>>(4*w)%16<<16
		}
		s.counts[countWords*groupSize+me] = 0
		t.Barrier()
		s.scanCounts()
		var items, places [rows]uint32
		for k := range rows {
			items[k] = s.items[me*rows+k]
		}
		t.Barrier()
		for k, item := range items {
			nibble := nibbleOf(item)
			first := s.counts[nibble%countWords*groupSize+uint32(me)] >> (nibble & countWords * 2)
			places[k] = first + ranks[k/8]>>(k%8*4)%16
		}
		for k, item := range items {
			*s.at(places[k]) = item
		}
		t.Barrier()
	}
}

// scanCounts turns each count into the place of the first item that it counts.
func (s sorter) scanCounts() {
	mine := (*[paddedWords]uint32)(s.counts[s.t.LocalX()*paddedWords:])
	var before [paddedWords]uint32
	var sum uint32
	for k := range paddedWords {
		before[k], sum = sum, sum+mine[k]
	}
	start, _, total := s.sums.scan(s.t, sum, 0, add)
	start += total << 16 // the upper nibbles follow all the lower ones
	for k := range paddedWords {
		mine[k] = start + before[k]
	}
}

// below returns how many of the sorted items have a digit less than d. Its steps are
// not powers of two, which would have a subgroup's threads meet in one bank.
func (s sorter) below(d, bit uint32) (n uint32) {
	choices := uint32(batch + 1)
	for range sortLevels {
		half := choices / 2
		if choices -= half; *s.at(n + half - 1)&((radix-1)<<bit) < d<<bit {
			n += half
		}
	}
	return n
}

// permute visits each sorted item with the element of x whose index is in its low bits. So that
// no load from x is scattered, the elements pass through the items, which are then restored.
func permute[W word](s sorter, x []W, visit func(i int, item uint32, v W)) {
	t, me := s.t, s.t.LocalX()
	var items [rows]uint32
	for k := range rows {
		items[k] = s.items[k*groupSize+me]
	}
	pass := func(shift uint32) (moved [rows]uint32) {
		visitBatch(t, x, func(i int, v W) { *s.at(uint32(i)) = uint32(v >> shift) })
		t.Barrier()
		for k := range rows {
			moved[k] = *s.at(items[k])
		}
		t.Barrier()
		return moved
	}
	low, high := pass(0), [rows]uint32{}
	if _, long := any(W(0)).(uint64); long {
		high = pass(32)
	}
	for k, item := range items {
		if s.items[k*groupSize+me] = item; item != padding {
			visit(k*groupSize+me, item, W(uint64(high[k])<<32|uint64(low[k])))
		}
	}
}
