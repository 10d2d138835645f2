package parallel

import (
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

// marks has a bit for each element of a buffer. A thread takes a word of them, and a group a page.
type marks struct {
	words  []uint16
	starts []int // how many are set in each page, and after a scan before it. The last page is empty
}

const wordMarks, page = 16, 16 * groupSize

func (m marks) total() int { return m.starts[len(m.starts)-1] }

// mark sets the marks of the elements of x that pass the test, which a thread makes in order.
func mark[T any](t kernel.Thread, m marks, x []T, test func(T) bool) {
	var mine uint32
	eachOfFew(x, t.X()*wordMarks, wordMarks, func(k int, p *T) {
		if test(*p) {
			mine |= 1 << k
		}
	})
	m.words[t.X()] = uint16(mine)
	kernel.Shared[tree[int32]](t).reduce(t, int32(bits.OnesCount32(mine)), add, func(n int32) { m.starts[t.GroupX()] = int(n) })
}

//lockstep:kernel name=launchMarkKept group=groupSize
func markKept(t kernel.Thread, m marks, keep []bool) {
	mark(t, m, keep, func(kept bool) bool { return kept })
}

// markRuns marks the first key, and those that differ from the one before.
//
//lockstep:kernel name=launchMarkRuns group=groupSize types=uint32
func markRuns[W word](t kernel.Thread, m marks, keys []W) {
	var previous W
	first, opens := t.X()*wordMarks, t.X() == 0
	if !opens && first < len(keys) {
		previous = keys[max(first-1, 0)] // and not used until the others are loaded too
	}
	mark(t, m, keys, func(k W) (differs bool) {
		differs, previous, opens = k != previous || opens, k, false
		return differs
	})
}

// moveMarked copies the marked elements, each of size words.
//
//lockstep:kernel name=launchMoveMarked group=groupSize types=uint32 types=uint64
func moveMarked[W word](t kernel.Thread, dst, x []W, size int, m marks) {
	if m.total()*size > len(dst) {
		panic("parallel: more elements are kept than dst has room for")
	}
	first, mine := m.starts[t.GroupX()], uint32(m.words[t.X()])
	before, _, total := kernel.Shared[tree[uint32]](t).scan(t, uint32(bits.OnesCount32(mine)), 0, add)
	list := listMarks(t, mine, before, total)
	for i := t.LocalX(); i < len(list); i += groupSize {
		move(dst, first+i, x, t.GroupX()*page+int(list[i]), size)
	}
}

// listMarks returns where the marks are in the group's page, so that neighbours can write neighbours. Each
// thread gives an equal part of the page, and how many marks there are before that and in all.
func listMarks[W uint32 | uint64](t kernel.Thread, mine W, before, total uint32) []uint16 {
	list := kernel.Shared[[page]uint16](t)
	for next := before; mine != 0; mine, next = mine&(mine-1), next+1 {
		list[next%page] = uint16(t.LocalX()*(page/t.GroupSize()) + lowestBit(mine))
	}
	t.Barrier()
	return list[:min(total, page)]
}

func lowestBit[W uint32 | uint64](w W) int {
	if width[W]() == 32 {
		return bits.TrailingZeros32(uint32(w))
	}
	return bits.TrailingZeros64(uint64(w))
}
