package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A tally stands for an atomic on a buffer, if that has the same addresses in
// every task or the buffer is small. Its operands are combined in the frame, and
// applied once when all the tasks have run. Cores then do not fight for the same
// cache lines all the time.
type tally struct {
	op ir.Op
	place
	kept  lir.Address
	whole bool // it has an element for each of the buffer's, and not for each lane
}

// lastAtomics returns the atomics that may be put off: nothing that the thread
// does afterwards can tell, and no other thread can wait for them.
func lastAtomics(k *ir.Kernel, used []bool) (last []*ir.Value) {
	watched := false
	var walk func(r ir.Region, repeats bool)
	walk = func(r ir.Region, repeats bool) {
		for _, v := range r {
			switch {
			case v.Construct != nil:
				walk(v.Body, repeats || v.Op == ir.Loop)
				walk(v.Else, repeats)
			case v.Op != ir.Barrier && (!v.Op.IsAccess() || v.Obj.Space != ir.Buffer):
			case !v.Op.IsReduction() || repeats:
				last, watched = nil, watched || used[v.ID] && v.Op.IsAtomic()
			case used[v.ID]:
				watched = true
			case len(last) > 0 && (last[0].Op != v.Op || last[0].Mem != v.Mem): // the two do not commute
				last = []*ir.Value{v}
			default:
				last = append(last, v)
			}
		}
	}
	if walk(k.Body, false); watched {
		return nil
	}
	return last[max(len(last)-maxTallies, 0):]
}

// maxTallies bounds the room that they take in a frame.
const maxTallies = 8

// isFixed reports whether in is the same in all tasks.
func isFixed(in *lir.Instr) bool { return in.Block == nil || in.Block.Loop == nil }

// maxWhole is the size of the largest buffer that gets a tally for each element.
const maxWhole = 16 << 10

// startTallies generates what precedes the tasks: a whole tally for each buffer
// that is updated at places which positions and arguments alone do not give.
// In a group, each batch would need its own.
func (g *gen) startTallies() {
	if len(g.lastAtomics) == 0 || g.k.UsesGroups {
		return
	}
	uniformity := analysis.Uniform(g.k)
	isComputed := func(term analysis.Term) bool { return term.X.Op != ir.Global && uniformity.Varying(term.X) }
	for _, v := range g.lastAtomics {
		if g.wholeTally(v.Obj) != nil || !slices.ContainsFunc(g.sums.Of(v.Args[0]).Terms, isComputed) {
			continue
		}
		t := tally{v.Op, place{object: v.Obj, mem: v.Mem, start: g.bufferStart(v.Obj)}, g.b.Reserve(maxWhole), true}
		g.tallies = append(g.tallies, t)
		g.eachElement(t, func(offset *lir.Instr) {
			g.b.Store(t.mem, lir.Address{Base: t.kept.Base, Index: offset, Disp: t.kept.Disp}, g.scalar(g.nothing(t)))
		})
	}
}

func (g *gen) wholeTally(o *ir.Object) *tally {
	if i := slices.IndexFunc(g.tallies, func(t tally) bool { return t.whole && t.object == o }); i >= 0 {
		return &g.tallies[i]
	}
	return nil
}

// addToTally generates v, which has no result, by way of a tally if it can have one.
func (g *gen) addToTally(v *ir.Value, p place, x *value) bool {
	switch op, whole := v.Op.Combiner(), g.wholeTally(p.object); {
	case !slices.Contains(g.lastAtomics, v):
		return false
	case p.offset.form == linear && isFixed(p.offset.root) && isFixed(p.start.Base):
		t := tally{v.Op, p, g.b.Reserve(g.Lanes * p.mem.Size()), false}
		g.tallies = append(g.tallies, t)
		g.atEntry(func() { g.fill(t.kept, g.vectors(g.nothing(t))) })
		g.fill(t.kept, g.zip(op, g.contents(t.kept, p.vectorType()), g.vectors(g.orIdentity(op, x))))
		return true
	case whole == nil || p.offset.isUniform():
		return false
	default:
		own := place{&ir.Object{Space: ir.Shared, Size: maxWhole}, p.mem, whole.kept, p.offset.within(analysis.Range{Hi: maxWhole - 1})}
		g.fork(g.b.OpInt(ir.LeU, g.bytesIn(p.object), maxWhole), g.heat(),
			func() { g.updateEach(v.Op, own, x, nil) }, func() { g.updateEach(v.Op, p, x, nil) })
		return true
	}
}

// eachElement generates body for the offset of each element of a whole tally, if it is in use.
func (g *gen) eachElement(t tally, body func(offset *lir.Instr)) {
	b, size := g.b, g.bytesIn(t.object)
	g.unless(b.Op(ir.LeU, b.Int(lir.I64, maxWhole), b.OpInt(ir.Add, size, -1)), func() { // too large, or empty
		b.Loop()
		offset := b.Carry(lir.I64, b.Int(lir.I64, 0))
		body(offset)
		offset = b.OpInt(ir.Add, offset, int64(t.mem.Size()))
		g.repeatIf(b.Op(ir.LtS, offset, size), offset)
	})
}

// nothing returns what t holds where nothing has been added.
func (g *gen) nothing(t tally) *value {
	return g.constant(t.mem.Type(), identity(t.op.Combiner(), t.mem.Type()))
}

// applyTallies generates what follows the tasks.
func (g *gen) applyTallies() {
	b := g.b
	g.speculating, g.state = false, state{intact: true}
	for _, t := range g.tallies {
		typ := t.mem.Type()
		apply := func(at lir.Address, x *lir.Instr) {
			g.unless(b.Op(ir.Eq, x, g.scalar(g.nothing(t))), func() { g.update(t.op, t.place, at, x, nil) })
		}
		switch g.mask = g.yes; {
		case t.whole:
			g.eachElement(t, func(offset *lir.Instr) {
				x := b.Access(ir.Load, scalarType(typ), t.mem, lir.Address{Base: t.kept.Base, Index: offset, Disp: t.kept.Disp})
				apply(lir.Address{Base: t.start.Base, Index: offset}, x)
			})
		case t.offset.isUniform():
			apply(t.base(), g.reduce(t.op.Combiner(), g.pack(typ, g.contents(t.kept, t.vectorType()))))
		default:
			x := g.pack(typ, g.contents(t.kept, t.vectorType()))
			g.mask = g.compare(ir.Ne, x, g.nothing(t)) // a lane that was never active has no address
			g.unless(b.OpInt(ir.Eq, g.active(g.mask), 0), func() { g.updateEach(t.op, t.place, x, nil) })
		}
	}
	if len(g.tallies) > 0 && g.k.UsesGroups {
		g.wait(0)
	}
}
