package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// bits returns a scalar with a bit for each lane in which a Bool holds.
func (g *valueGen) bits(v *value) *lir.Instr {
	b, bits := g.b, g.b.Int(lir.I64, 0)
	switch {
	case v.isConstant():
		for lane := range g.lanes {
			bits = b.OpInt(ir.Or, bits, (v.bias+v.step(lane))<<lane)
		}
	case v.isUniform():
		bits = b.Select(v.root, g.allLanes(), bits)
	default:
		for i, mask := range g.vectors(v) {
			part := b.Convert(ir.ZExt, lir.I64, b.Convert(lir.Bits, lir.I32, mask))
			bits = b.Op(ir.Or, bits, b.OpInt(ir.Shl, part, int64(i*g.perVector(lir.M32))))
		}
	}
	return bits
}

// active is bits, without the lanes that are not alive.
func (g *valueGen) active(mask *value) *lir.Instr {
	if g.allAlive {
		return g.bits(mask)
	}
	alive := g.loadHeader(frame.Alive)
	if mask.is(1) {
		return alive
	}
	return g.b.Op(ir.And, g.bits(mask), alive)
}

// anyActive returns a scalar that says whether a Bool holds in a lane that is alive.
func (g *valueGen) anyActive(mask *value) *lir.Instr {
	if !g.allAlive {
		return g.b.OpInt(ir.Ne, g.active(mask), 0)
	}
	return g.anyLane(mask)
}

// anyLane is anyActive for all lanes, alive or not, and takes fewer instructions.
func (g *valueGen) anyLane(mask *value) *lir.Instr {
	if mask.form == linear {
		return g.b.OpInt(ir.Ne, g.bits(mask), 0)
	}
	masks, op, none := g.vectors(mask), ir.Or, int64(0)
	if !slices.ContainsFunc(masks, func(m *lir.Instr) bool { return m.Op != ir.Not }) {
		masks, op, none = apply(masks, func(m *lir.Instr) *lir.Instr { return m.Args[0] }), ir.And, 1<<g.perVector(lir.M32)-1
	}
	all := masks[0]
	for _, m := range masks[1:] {
		all = g.b.Op(op, all, m)
	}
	return g.b.OpInt(ir.Ne, g.b.Convert(lir.Bits, lir.I32, all), none)
}

// allActive returns a scalar that says whether a Bool holds in every active lane.
func (g *valueGen) allActive(cond *value) *lir.Instr {
	return g.scalar(g.not(g.uniform(ir.Bool, g.anyActive(g.logic(ir.And, g.mask, g.not(cond))))))
}

// allOn reports whether all lanes are known to be active.
func (g *valueGen) allOn() bool { return g.allAlive && g.mask.is(1) }

// activeLanes returns the Bool that holds in the active lanes.
func (g *valueGen) activeLanes() *value {
	if g.allAlive {
		return g.mask
	}
	bits, own := g.active(g.mask), g.table(lir.V32, func(lane int) int64 { return 1 << (lane % 32) })
	return g.pack(ir.Bool, g.each(lir.M32, func(i int) *lir.Instr {
		word := g.b.Convert(ir.Narrow, lir.I32, g.b.OpInt(ir.ShrU, bits, int64(i*g.perVector(lir.M32)&^31)))
		return g.op(ir.Eq, g.op(ir.And, g.splat(word), own[i]), own[i])
	}))
}

// activeMasks returns the active lanes, as masks for vectors of type t.
func (g *valueGen) activeMasks(t lir.Type) []*lir.Instr {
	return g.masksFor(t, g.vectors(g.activeLanes()))
}

// barrier lets the other batches of the group catch up, at a barrier with the
// given flags or at the end.
func (g *valueGen) barrier(flags int64) {
	if g.mayFault {
		g.storeHeader(frame.Waits, g.b.Int(lir.I32, flags))
	}
	g.b.Emit(lir.Instr{Op: lir.Switch})
}
