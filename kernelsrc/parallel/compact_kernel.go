package parallel

import (
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

// countKept counts what is kept of each batch.
//
//lockstep:kernel name=launchCountKept group=groupSize
func countKept(t kernel.Thread, counts []int, keep []bool) {
	var mine int32
	visitBatch(t, share(t, keep, batch), func(_ int, kept bool) {
		if kept {
			mine++
		}
	})
	reduceInto(t, counts, int(mine), add)
}

// moveKept copies the kept elements, each of size words.
//
//lockstep:kernel name=launchMoveKept group=groupSize types=uint32 types=uint64
func moveKept[W word](t kernel.Thread, dst, x []W, size int, keep []bool, starts []int) {
	if starts[len(starts)-1]*size > len(dst) {
		panic("parallel: more elements are kept than dst has room for")
	}
	eachKept(t, keep, starts, func(to, from int) { move(dst, to, x, from, size) })
}

// eachKept visits what is kept of the group's batch, given the exclusive scan of the
// counts. It lists the elements first, so that neighbours write neighbours.
func eachKept(t kernel.Thread, keep []bool, starts []int, visit func(to, from int)) {
	list := kernel.Shared[[batch]int32](t)
	visitBatch(t, share(t, keep, batch), func(i int, kept bool) {
		if kept {
			list[i] = 1
		}
	})
	t.Barrier()
	var marks uint32
	for k := range rows {
		marks |= uint32(list[t.LocalX()*rows+k]) << k
	}
	next, _, total := kernel.Shared[tree[int32]](t).scan(t, int32(bits.OnesCount32(marks)), 0, add)
	for ; marks != 0; marks &= marks - 1 {
		list[next] = int32(t.LocalX()*rows + bits.TrailingZeros32(marks))
		next++
	}
	t.Barrier()
	start := starts[t.GroupX()]
	for i := t.LocalX(); i < int(total); i += groupSize {
		visit(start+i, t.GroupX()*batch+int(list[i]))
	}
}
