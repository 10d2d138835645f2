package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A partial is a partial result of an atomic on a buffer, if that has the same addresses in
// every task or the buffer is small. Its operands are combined in the frame, and
// applied once when all the tasks have run. Cores then do not fight for the same
// cache lines all the time.
type partial struct {
	op ir.Op
	memRef
	storage    lir.Address
	privatized bool // it has an element for each of the buffer's, and not for each lane
}

// maxPrivatized is the size of the largest buffer that is privatised.
const maxPrivatized = 16 << 10

// startPartials generates what precedes the tasks: it clears the copies of privatised buffers.
func (g *atomicGen) startPartials() {
	for _, v := range g.accesses.privatized {
		t := partial{v.Op, memRef{object: v.Obj, mem: v.Mem, start: g.bufferStart(v.Obj)}, g.b.Reserve(maxPrivatized), true}
		g.partials = append(g.partials, t)
		g.eachElement(t, func(offset *lir.Instr) {
			g.b.Store(t.mem, lir.Address{Base: t.storage.Base, Index: offset, Disp: t.storage.Disp}, g.scalar(g.identityOf(t)))
		})
	}
}

func (g *atomicGen) privateCopy(o *ir.Object) *partial {
	if i := slices.IndexFunc(g.partials, func(t partial) bool { return t.privatized && t.object == o }); i >= 0 {
		return &g.partials[i]
	}
	return nil
}

// addToPartial generates v, which has no result, by way of a partial if it can have one, and reports whether it did.
func (g *atomicGen) addToPartial(v *ir.Value, p memRef, x *value) bool {
	switch op, privatized := v.Op.Combiner(), g.privateCopy(p.object); {
	case !slices.Contains(g.accesses.trailingAtomics, v):
		return false
	case p.offset.form == linear && isFixed(p.offset.root) && isFixed(p.start.Base):
		g.log.note(p, AtomicPartial)
		t := partial{v.Op, p, g.b.Reserve(g.lanes * p.mem.Size()), false}
		g.partials = append(g.partials, t)
		g.atEntry(func() { g.storeVectors(t.storage, g.vectors(g.identityOf(t))) })
		g.storeVectors(t.storage, g.zip(op, g.loadVectors(t.storage, p.vectorType()), g.vectors(g.orIdentity(op, x))))
		return true
	case privatized == nil || p.offset.isUniform() && g.lanes > 1:
		return false
	default:
		g.log.note(p, AtomicPrivatized)
		own := p
		own.object, own.start = &ir.Object{Space: ir.Shared, Size: maxPrivatized}, privatized.storage
		own.offset = p.offset.within(analysis.Range{Hi: maxPrivatized - 1})
		g.fork(g.b.OpInt(ir.LeU, g.bytesIn(p.object), maxPrivatized), g.heat(),
			func() { g.updateEach(v.Op, own, x, nil) }, func() { g.updateEach(v.Op, p, x, nil) })
		return true
	}
}

// eachElement generates body for the offset of each element of a privatised buffer, unless that is too large.
func (g *atomicGen) eachElement(t partial, body func(offset *lir.Instr)) {
	b, size := g.b, g.bytesIn(t.object)
	g.unless(b.Op(ir.LeU, b.Int(lir.I64, maxPrivatized), b.OpInt(ir.Add, size, -1)), func() { // too large, or empty
		b.Loop()
		offset := b.Carry(lir.I64, b.Int(lir.I64, 0))
		body(offset)
		offset = b.OpInt(ir.Add, offset, int64(t.mem.Size()))
		g.repeatIf(b.Op(ir.LtS, offset, size), offset)
	})
}

// accumulated returns what a partial that is not privatised holds for each lane.
func (g *atomicGen) accumulated(t partial) *value {
	vectors := g.loadVectors(t.storage, t.vectorType())
	if g.lanes == 1 {
		return g.repeated(t.mem.Type(), vectors[0])
	}
	return g.pack(t.mem.Type(), vectors)
}

// identityOf returns what t starts as.
func (g *atomicGen) identityOf(t partial) *value {
	return g.constant(t.mem.Type(), identity(t.op.Combiner(), t.mem.Type()))
}

// applyPartials generates what follows the tasks: the atomics that apply each partial to its buffer.
func (g *atomicGen) applyPartials() {
	b := g.b
	g.speculating, g.facts = false, facts{allAlive: true}
	for _, t := range g.partials {
		typ := t.mem.Type()
		apply := func(at lir.Address, x *lir.Instr) {
			g.unless(b.Op(ir.Eq, x, g.scalar(g.identityOf(t))), func() { g.update(t.op, t.memRef, at, x, nil) })
		}
		switch g.mask = g.yes; {
		case t.privatized:
			g.eachElement(t, func(offset *lir.Instr) {
				x := b.Access(ir.Load, scalarType(typ), t.mem, lir.Address{Base: t.storage.Base, Index: offset, Disp: t.storage.Disp})
				apply(lir.Address{Base: t.start.Base, Index: offset}, x)
			})
		case t.offset.isUniform():
			apply(t.base(), g.reduce(t.op.Combiner(), g.accumulated(t)))
		default:
			x := g.accumulated(t)
			g.mask = g.compare(ir.Ne, x, g.identityOf(t)) // a lane that was never active has no address
			g.unless(b.OpInt(ir.Eq, g.active(g.mask), 0), func() { g.updateEach(t.op, t.memRef, x, nil) })
		}
	}
	if len(g.partials) > 0 && g.k.UsesGroups {
		g.barrier(0)
	}
}
