package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

const (
	cacheLine = 64
	// ahead is how many bytes on a prefetch reaches: about what a core moves while it waits for memory.
	ahead = 2048
)

// prefetch asks for the memory that an access will reach some batches later,
// if it streams through a buffer. The processor's own guesses stop at each
// page, and come too late for stores and for vectors that straddle cache lines.
//
// Accesses in loops are left alone: they mostly walk some other way, or reuse what is cached.
func (g *gen) prefetch(op lir.Op, p place) {
	o := p.offset
	streams := p.object.Space == ir.Buffer && o.isSloped() && o.step(0) < o.step(g.Lanes-1) && o.span() < ahead
	if !streams || g.k.UsesGroups || g.Turned || g.Task[0] != g.Lanes || g.nest.depth > 0 || !g.speculating || !g.machine.Has(op, lir.V32) {
		return
	}
	for n := int64(0); n <= o.span(); n += cacheLine {
		at := p.base().Plus(ahead + n)
		line := at
		if line.Disp = (at.Disp + cacheLine/2) / cacheLine; !g.prefetched[line] {
			g.prefetched[line] = true
			g.b.Access(op, lir.Void, ir.MemU8, at)
		}
	}
}
