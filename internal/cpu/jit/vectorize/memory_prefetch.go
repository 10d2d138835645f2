package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

const (
	cacheLine = 64
	// prefetchDistance is how many bytes on a prefetch reaches: about what a core moves while it waits for memory.
	prefetchDistance = 2048
	// maxPrefetchDistance bounds it where tasks take so much each: any more would leave the cache before its use.
	maxPrefetchDistance = 64 << 10
)

// prefetch asks for the memory that an access will reach some batches later,
// if it streams through a buffer. The hardware prefetcher stops at each
// page, and comes too late for stores and for vectors that straddle cache lines.
//
// It is not for accesses in loops, which mostly walk some other way, or reuse what is cached.
func (g *memoryGen) prefetch(op lir.Op, v *ir.Value, p memRef) {
	o := p.offset
	streams := p.object.Space == ir.Buffer && o.hasSteps() && o.step(0) < o.step(g.lanes-1) && o.maxStep() < prefetchDistance
	if !streams || !g.speculating || !g.machine.Has(op, lir.V32) {
		return
	}
	distance := g.accesses.prefetchOffset(v, o.maxStep()+o.step(1)-o.step(0))
	if distance <= 0 || distance > maxPrefetchDistance {
		return
	}
	for n := int64(0); n <= o.maxStep(); n += cacheLine {
		at := p.base().Plus(distance + n)
		line := at
		if line.Disp = (at.Disp + cacheLine/2) / cacheLine; !g.prefetched[line] {
			g.prefetched[line] = true
			g.b.Access(op, lir.Void, ir.MemU8, at)
		}
	}
}
