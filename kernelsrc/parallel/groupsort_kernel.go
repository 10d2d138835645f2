package parallel

import "github.com/lockstep-go/lockstep/kernel"

// A sortBuffer holds a batch of items in shared memory, padded to a power of two.
type sortBuffer [1 << sortLevels]uint32

const sortLevels = 12

func (p *sortBuffer) at(i uint32) *uint32 { return &p[i%uint32(len(p))] }

// sort orders the items stably by the digit at the given bit, a nibble at a time.
//
// Each thread takes a run of as many items as a batch has rows. With 15, its
// counts of the 16 nibbles fit one uint64, and no two runs of a subgroup start in
// the same bank.
func (p *sortBuffer) sort(t kernel.Thread, bit uint32) {
	// The counts are ordered by nibble and then thread, which is the order of the
	// sorted items. Nibble n+8 has the upper half of the words of nibble n. A last
	// row of padding keeps the threads that scan them in different banks.
	const words, perThread = 8, 8 + 1
	counts, sums, me := kernel.Shared[[perThread * groupSize]uint32](t), kernel.Shared[tree[uint32]](t), t.LocalX()
	for end := bit + digitBits; bit < end; bit += 4 {
		nibbleOf := func(item uint32) uint32 { return item >> (bit % 32) % 16 }
		var seen uint64
		for k := range rows {
			seen += 1 << (4 * nibbleOf(p[me*rows+k]))
		}
		for w := range words {
			counts[w*groupSize+me] = uint32(seen)>>(4*w)%16 | uint32(seen>>32)>>(4*w)%16<<16
		}
		counts[words*groupSize+me] = 0
		t.Barrier()

		var before [perThread]uint32
		var sum uint32
		for k := range perThread {
			before[k], sum = sum, sum+counts[me*perThread+k]
		}
		start, _, total := sums.scan(t, sum, 0, add)
		start += total << 16 // the upper nibbles follow all the lower ones
		for k := range perThread {
			counts[me*perThread+k] = start + before[k]
		}
		t.Barrier()

		// Counting again is cheaper than the registers that would hold the first count.
		var items, places [rows]uint32
		seen = 0
		for k := range rows {
			items[k] = p[me*rows+k]
			n := nibbleOf(items[k])
			places[k] = counts[int(n%words)*groupSize+me]>>(n/words*16) + uint32(seen>>(4*n))%16
			seen += 1 << (4 * n)
		}
		t.Barrier()
		for k := range rows {
			*p.at(places[k]) = items[k]
		}
		t.Barrier()
	}
}

// below returns how many of the sorted items have a digit less than d.
func (p *sortBuffer) below(d, bit uint32) (n uint32) {
	for level := range sortLevels {
		if more := n + 1<<(sortLevels-1)>>level; *p.at(more - 1)>>bit%radix < d {
			n = more
		}
	}
	return n
}
