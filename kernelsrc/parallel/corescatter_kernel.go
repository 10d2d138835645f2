package parallel

import "github.com/lockstep-go/lockstep/kernel"

// These kernels let a CPU add a few values to a long dst without sorting them.

// maxLinked is the most values that they take. One core links them, in a table that fits its cache.
const maxLinked = 1 << 14

// A link has the position of the next value with the same index, or zero, and the bit isHead if none is earlier.
const isHead = 1 << 31

// linkValues makes a list of the values for each index. tails is a hash table of 2^bits zeros,
// and gets one more than the last position so far in each list.
//
//lockstep:kernel name=launchLinkValues group=1 types=int32 warm=cpu
func linkValues[I Integer](_ kernel.Thread, links, failed []uint32, tails []uint16, index []I, n int, bits uint32) {
	const goldenRatio = 0x9e3779b97f4a7c15
	for k, i := range index {
		inside(failed, i, n)
		slot := int(uint64(i) * goldenRatio >> ((64 - bits) % 64))
		for tails[slot] != 0 && index[tails[slot]-1] != i {
			slot = (slot + 1) & (len(tails) - 1)
		}
		links[k] = isHead
		if tail := tails[slot]; tail != 0 {
			links[k] = 0
			links[tail-1] |= uint32(k)
		}
		tails[slot] = uint16(k + 1)
	}
}

// addLists adds the list that starts at the thread's position, if one does, to its element of dst.
//
//lockstep:kernel name=launchAddLists types=float32,int32 types=float64,int32 warm=cpu
func addLists[F Float, I Integer](t kernel.Thread, dst []F, links, failed []uint32, index []I, values []F) {
	k := t.X()
	if refused(failed, index, k, len(dst)) || links[k] < isHead {
		return
	}
	p := &dst[index[k]]
	total := *p + values[k]
	if links[k] != isHead {
		var words [cell64]uint32
		cell, sum := nthCell[F](words[:], 0), expansion[F]{}
		sum.add(cell, *p)
		for more := true; more; more = k != 0 {
			sum.add(cell, values[k])
			k = int(links[k] &^ isHead)
		}
		total = sum.value(cell)
	}
	update(p, total)
}
