package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

const (
	cacheLine = 64
	// prefetchDistance is how many bytes on a prefetch reaches: about what a core moves while it waits for memory.
	prefetchDistance = 2048
	// tilePrefetch is prefetchDistance for each row of a group that has several. Such rows
	// often fall into one set of the cache, which holds few of them.
	tilePrefetch = 128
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
	if p.object.Space != ir.Buffer || !g.speculating || !g.machine.Has(op, lir.V32) {
		return
	}
	if o.hasSteps() {
		g.prefetchRow(op, v, p.base(), o.steps)
	} else if steps := g.steps(p); steps != nil && g.k.UsesGroups {
		n := g.perVector(p.vectorType())
		for i := range g.lanes / n {
			g.prefetchRow(op, v, g.row(p, i), steps[i*n:][:n])
		}
	}
}

// prefetchRow is prefetch for the lanes that lie some steps from an address.
func (g *memoryGen) prefetchRow(op lir.Op, v *ir.Value, row lir.Address, steps []int64) {
	first, last := slices.Min(steps), slices.Max(steps)
	if steps[0] >= steps[len(steps)-1] || last-first >= prefetchDistance {
		return
	}
	distance := g.accesses.prefetchOffset(v, last-first+steps[1]-steps[0])
	if distance <= 0 || distance > maxPrefetchDistance {
		return
	}
	for n := first; n <= last; n += cacheLine {
		at := row.Plus(distance + n)
		line := at
		if line.Disp = (at.Disp + cacheLine/2) / cacheLine; !g.prefetched[line] {
			g.prefetched[line] = true
			g.b.Access(op, lir.Void, ir.MemU8, at)
		}
	}
}

// prefetchNextRound asks for what a load will reach in the next round of a loop, if it
// moves as far as it just has. Behind a barrier, the processor cannot run that far ahead by itself.
func (g *memoryGen) prefetchNextRound(p memRef) {
	b, o := g.b, p.offset
	if p.object.Space != ir.Buffer || !g.speculating || !g.machine.Has(lir.Prefetch, lir.V32) ||
		!o.hasSteps() || o.maxStep() > int64(g.lanes*p.mem.Size()) || isFixed(o.root) {
		return
	}
	at, last := p.base(), b.Reserve(8)
	at.Index = b.Op(ir.Sub, b.Op(ir.Add, o.root, o.root), b.Access(ir.Load, lir.I64, ir.MemI64, last))
	b.Store(ir.MemI64, last, o.root)
	for n := int64(0); n <= o.maxStep(); n += cacheLine {
		b.Access(lir.Prefetch, lir.Void, ir.MemU8, at.Plus(n))
	}
}
