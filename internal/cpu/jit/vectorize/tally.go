package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A tally stands for an atomic on a buffer whose addresses are the same in every
// task, as when each group adds its counts to the total. The operands are
// combined in the frame, and applied once when all the tasks have run. Cores then
// do not fight for the same cache lines all the time.
type tally struct {
	op ir.Op
	place
	kept lir.Address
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
			case !v.Op.IsAtomic() || v.Op >= ir.AtomicSwap || repeats:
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

// addToTally combines x into a new tally for v, if it can have one.
func (g *gen) addToTally(v *ir.Value, p place, x *value) bool {
	if !slices.Contains(g.lastAtomics, v) || p.offset.form != linear || !isFixed(p.offset.root) || !isFixed(p.start.Base) {
		return false
	}
	t, op := tally{v.Op, p, g.b.Reserve(g.Lanes * p.mem.Size())}, v.Op.Combiner()
	g.tallies = append(g.tallies, t)
	g.fill(t.kept, g.zip(op, g.contents(t.kept, p.vectorType()), g.vectors(g.orIdentity(op, x))))
	return true
}

// applyTallies generates the end of the function, and then the start of each tally.
func (g *gen) applyTallies() {
	g.speculating, g.state = false, state{intact: true}
	for _, t := range g.tallies {
		op, typ := t.op.Combiner(), t.mem.Type()
		x, nothing := g.pack(typ, g.contents(t.kept, t.vectorType())), g.constant(typ, identity(op, typ))
		if g.mask = g.yes; t.offset.isUniform() {
			total := g.reduce(op, x)
			g.unless(g.b.Op(ir.Eq, total, g.scalar(nothing)), func() { g.update(t.op, t.place, t.base(), total, nil) })
			continue
		}
		g.mask = g.compare(ir.Ne, x, nothing) // a lane that was never active has no address
		g.unless(g.b.OpInt(ir.Eq, g.active(g.mask), 0), func() { g.updateEach(t.op, t.place, x, nil) })
	}
	if len(g.tallies) > 0 && g.k.UsesGroups {
		g.wait(0)
	}
	g.b.Return()
	g.b.Resume(g.b.Blocks[0])
	for _, t := range g.tallies {
		g.fill(t.kept, g.vectors(g.constant(t.mem.Type(), identity(t.op.Combiner(), t.mem.Type()))))
	}
}
