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
	if first := t.X() * wordMarks; first < len(keys) {
		if previous = keys[max(first-1, 0)]; first == 0 {
			previous = ^previous
		}
	}
	mark(t, m, keys, func(k W) (differs bool) {
		differs, previous = k != previous, k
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
	m.each(t, func(to, from int) { move(dst, to, x, from, size) })
}

// each visits the marks of the group's page, with their numbers. It lists them first, so that neighbours write neighbours.
func (m marks) each(t kernel.Thread, visit func(to, from int)) {
	list, mine, start := kernel.Shared[[page]uint16](t), uint32(m.words[t.X()]), m.starts[t.GroupX()]
	next, _, total := kernel.Shared[tree[uint32]](t).scan(t, uint32(bits.OnesCount32(mine)), 0, add)
	for ; mine != 0; mine, next = mine&(mine-1), next+1 {
		list[next%page] = uint16(t.LocalX()*wordMarks + bits.TrailingZeros32(mine))
	}
	t.Barrier()
	for i := t.LocalX(); i < min(int(total), page); i += groupSize {
		visit(start+i, t.GroupX()*page+int(list[i]))
	}
}
