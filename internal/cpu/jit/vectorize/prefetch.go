package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

const (
	cacheLine = 64
	// ahead is how many bytes on a prefetch reaches: about what a core moves while it waits for memory.
	ahead = 2048
	// farthest bounds it where tasks take so much each: any more would leave the cache before its use.
	farthest = 64 << 10
)

// prefetch asks for the memory that an access will reach some batches later,
// if it streams through a buffer. The processor's own guesses stop at each
// page, and come too late for stores and for vectors that straddle cache lines.
//
// Accesses in loops are left alone: they mostly walk some other way, or reuse what is cached.
func (g *gen) prefetch(op lir.Op, v *ir.Value, p place) {
	o := p.offset
	streams := p.object.Space == ir.Buffer && o.isSloped() && o.step(0) < o.step(g.Lanes-1) && o.span() < ahead
	if !streams || g.nest.depth > 0 || !g.speculating || !g.machine.Has(op, lir.V32) {
		return
	}
	distance := g.distance(v, o)
	if distance <= 0 || distance > farthest {
		return
	}
	for n := int64(0); n <= o.span(); n += cacheLine {
		at := p.base().Plus(distance + n)
		line := at
		if line.Disp = (at.Disp + cacheLine/2) / cacheLine; !g.prefetched[line] {
			g.prefetched[line] = true
			g.b.Access(op, lir.Void, ir.MemU8, at)
		}
	}
}

// distance returns how far ahead of an access at offset o a later task will make it, or zero if that is unknown.
func (g *gen) distance(v *ir.Value, o *value) int64 {
	switch {
	case g.k.UsesGroups:
	case g.Turned || g.Task[0] != g.Lanes:
		return 0
	case g.Batches() > 1: // a whole stack goes by before the next task
		return o.span() + o.step(1) - o.step(0)
	default:
		return ahead
	}
	var pace int64 // from one group to the next
	for _, term := range g.sums.Of(v.Args[0]).Terms {
		switch x := term.X; {
		case term.Y != nil || x.Imm != 0:
		case x.Op == ir.Group:
			pace += term.Times
		case x.Op == ir.Global:
			pace += term.Times * int64(g.Task[0])
		}
	}
	if pace <= 0 {
		return 0
	}
	return (ahead + pace - 1) / pace * pace
}
