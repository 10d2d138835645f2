package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// An atomicGen generates atomics. It is used through atomic, with startPartials
// before the tasks and applyPartials after them.
type atomicGen struct {
	*addressGen
	partials []partial
}

// atomic generates v, and returns its result, or nil if nothing uses that.
func (g *atomicGen) atomic(v *ir.Value) *value {
	g.restartable = false
	p, x := g.locate(v), g.operand(v, 1)
	var y *value
	if v.Op == ir.AtomicCAS {
		y = g.operand(v, 2)
	}
	switch {
	case g.accesses.used[v.ID] && g.lanes == 1:
		at, x, y := g.operands(p, x, y)(g.b.Int(lir.I64, 0))
		return g.uniform(v.Type, g.update(v.Op, p, at, x, y))
	case g.accesses.used[v.ID]:
		operands := g.operands(p, x, y)
		return g.pack(v.Type, g.collect(p.vectorType(), func(lane *lir.Instr) *lir.Instr {
			at, x, y := operands(lane)
			return g.update(v.Op, p, at, x, y)
		}))
	case g.addToPartial(v, p, x):
	case p.offset.isUniform() && v.Op.IsReduction():
		g.log.note(p, AtomicReduced)
		g.update(v.Op, p, p.base(), g.reduce(v.Op.Combiner(), x), nil)
	default:
		g.updateEach(v.Op, p, x, y)
	}
	return nil
}

// operands returns a function that gives a lane's operands of an atomic. Only AtomicCAS has a y.
func (g *atomicGen) operands(p memRef, x, y *value) func(lane *lir.Instr) (at lir.Address, x, y *lir.Instr) {
	g.log.note(p, AtomicByLane)
	address, first, second := g.addresses(p), g.laneReader(1, x), func(*lir.Instr) *lir.Instr { return nil }
	if y != nil {
		second = g.laneReader(2, y)
	}
	return func(lane *lir.Instr) (lir.Address, *lir.Instr, *lir.Instr) {
		return address(lane), first(lane), second(lane)
	}
}

// updateEach generates an atomic for each active lane.
func (g *atomicGen) updateEach(op ir.Op, p memRef, x, y *value) {
	operands := g.operands(p, x, y)
	g.eachLane(func(lane *lir.Instr) func() {
		at, x, y := operands(lane)
		if op == ir.AtomicAdd && p.object.Space != ir.Buffer && g.machine.Has(lir.Accumulate, x.Type) {
			return func() { g.b.Access(lir.Accumulate, lir.Void, p.mem, at, x) }
		}
		return func() { g.update(op, p, at, x, y) }
	})
}

// identity returns the number that op combines with any other to give that other.
func identity(op ir.Op, t ir.Type) int64 {
	return map[ir.Op]int64{ir.And: -1, ir.MinU: -1, ir.MinS: analysis.Full(t).Hi, ir.MaxS: analysis.Full(t).Lo}[op]
}

// orIdentity returns x, with op's identity in the lanes that are not active.
func (g *atomicGen) orIdentity(op ir.Op, x *value) *value {
	return g.blend(g.activeLanes(), x, g.constant(x.typ, identity(op, x.typ)), analysis.Full(x.typ))
}

// reduce combines the active lanes of x into a scalar.
func (g *atomicGen) reduce(op ir.Op, x *value) *lir.Instr {
	if g.lanes == 1 {
		return g.scalar(x)
	}
	vectors := g.vectors(g.orIdentity(op, x))
	total := vectors[0]
	for _, v := range vectors[1:] {
		total = g.op(op, total, v)
	}
	for words := g.perVector(lir.V32) / 2; words >= x.typ.Bits()/32; words /= 2 {
		total = g.op(op, total, g.pick([]*lir.Instr{total}, func(i int) int { return i ^ words }))
	}
	return g.b.Convert(lir.First, scalarType(x.typ), total)
}

// update generates an atomic on one address, and returns the old value.
func (g *atomicGen) update(op ir.Op, p memRef, at lir.Address, x, y *lir.Instr) *lir.Instr {
	b, t := g.b, x.Type
	combine := func(old *lir.Instr) *lir.Instr {
		switch op {
		case ir.AtomicSwap:
			return x
		case ir.AtomicCAS:
			return b.Select(b.Op(ir.Eq, old, x), y, old)
		default:
			return g.op(op.Combiner(), old, x)
		}
	}
	switch {
	case p.object.Space != ir.Buffer: // no other goroutine sees it
		old := b.Access(ir.Load, t, p.mem, at)
		b.Store(p.mem, at, combine(old))
		return old
	case op == ir.AtomicAdd || !op.IsReduction():
		return b.Access(op, t, p.mem, at, x, y)
	}
	// Most minima and maxima change nothing, and then need not own the cache line.
	b.Loop()
	old := b.Access(ir.Load, t, p.mem, at)
	updated := combine(old)
	found := g.either(b.Op(ir.Eq, updated, old), func() []*lir.Instr { return []*lir.Instr{old} }, func() []*lir.Instr {
		return []*lir.Instr{b.Access(ir.AtomicCAS, t, p.mem, at, old, updated)}
	})
	g.repeatIf(b.Op(ir.Ne, found[0], old))
	return old
}
