package opt

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// promote is loop-invariant code motion for what cannot be speculated: loads, checks
// and divisions. An element that every iteration updates, as in "y[i] += ...", stays
// in a register until the loop ends, which is scalar promotion.
//
// Only code that the first iteration is sure to reach moves. If it follows the loop's
// test, a copy of that test stands ahead of it.
func promote(k *ir.Kernel, ctx *passes.Context) *ir.Kernel {
	p := promoter{k: k, guard: ctx.Guard, motions: map[*ir.Value]*motion{}, cells: map[*ir.Value]*cell{}, moved: map[*ir.Value]bool{}}
	k.Body.Walk(func(v *ir.Value) {
		if v.Op == ir.Loop {
			p.examine(v)
		}
	})
	if len(p.motions) == 0 {
		return k
	}
	if k = passes.Simplify(k, p.rewrite); len(p.cells) > 0 {
		k = passes.Mem2Reg(k)
	}
	return k
}

type promoter struct {
	k      *ir.Kernel
	guard  *guard.Builder
	prover *guard.Prover // made when first needed

	motions map[*ir.Value]*motion // by loop
	cells   map[*ir.Value]*cell   // by each of their accesses

	moved map[*ir.Value]bool // the values that the copy has put ahead of their loop
	open  []*motion          // of the loops that the copy is in
}

// A motion is what moves out of one loop.
type motion struct {
	loop *ir.Value
	// head is the body up to and including its test, if something moves from behind that.
	head   ir.Region
	values []*ir.Value
	cells  []*cell
}

// A cell is an element that a loop keeps in a variable.
type cell struct {
	first    *ir.Value // the load that comes before its other accesses
	variable *ir.Object
	// raw is set if only arithmetic reads it, so that its NaNs can wait for the last store
	// to be made canonical.
	raw bool
}

// certain returns the values that each iteration reaches if it passes the loop's
// test and does not fault, and the index of that test, or -1.
func certain(loop *ir.Value) (values ir.Region, test int) {
	test = slices.IndexFunc(loop.Body, func(v *ir.Value) bool { return v.Op.HasEffect() && v.Op != ir.Check || v.Construct != nil })
	if test >= 0 {
		if v := loop.Body[test]; v.Op != ir.If || len(v.Body)+len(v.Else) > 2 || len(v.Results) > 0 ||
			v.Contains(func(jump *ir.Value) bool { return jump.Op == ir.Continue }) {
			test = -1
		}
	}
	var scan func(r ir.Region)
	scan = func(r ir.Region) {
		for _, v := range r {
			leaves := v.Contains(func(jump *ir.Value) bool { return jump.Leaves(v) })
			switch {
			case v.Op == ir.Block:
				scan(v.Body) // a thread may skip its end, but not its start
				return
			case leaves && (test < 0 || v != loop.Body[test]):
				return
			}
			values = append(values, v)
		}
	}
	scan(loop.Body)
	return values, test
}

// examine finds what can move out of a loop.
func (p *promoter) examine(loop *ir.Value) {
	m, effects, moves := &motion{loop: loop}, analysis.EffectsOf(p.k, loop.Body), map[*ir.Value]bool{}
	values, test := certain(loop)
	stops := func(v *ir.Value) bool { return v.Op.MayFault() || v.Op.IsCollective() || v.Op == ir.Loop }
	// So far, nothing that stays in the loop can stop a thread, or has written.
	unstopped, unwritten, worthwhile := true, true, false
	for i, v := range values {
		switch {
		case v.Construct != nil || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return !a.Precedes(loop) && !moves[a] }):
		case v.Op.IsPure():
			moves[v] = v.Op.IsSpeculable() || unstopped
		case v.Op == ir.Check:
			moves[v] = unstopped && unwritten
		case v.Op != ir.Load || p.cells[v] != nil:
		case effects.Preserves(v.Obj):
			moves[v] = unstopped || p.inside(v)
		case test >= 0 && i > test && isCell(v, effects, values) && (unstopped || p.inside(v)):
			m.head, m.cells, worthwhile = loop.Body[:test+1], append(m.cells, p.newCell(v, effects, loop)), true
		}
		if !moves[v] {
			writes := func(v *ir.Value) bool { return v.Op.Writes() }
			unstopped, unwritten = unstopped && !stops(v) && !v.Contains(stops), unwritten && !writes(v) && !v.Contains(writes)
			continue
		}
		m.values, worthwhile = append(m.values, v), worthwhile || !v.Op.IsSpeculable()
		if test >= 0 && i > test && !v.Op.IsSpeculable() {
			m.head = loop.Body[:test+1]
		}
	}
	if worthwhile {
		p.motions[loop] = m
	}
}

// inside asks the guard to prove that a load is in bounds, and reports whether it will. A load
// needs that to move ahead of a check, because range analysis may have used that check to
// drop the load's own.
func (p *promoter) inside(load *ir.Value) bool {
	if p.prover == nil {
		p.prover = p.guard.Prover(p.k)
	}
	return p.prover.ProveInside(load)
}

// isCell reports whether a loop touches nothing that may overlap a load's element, but for
// loading and storing that. A store must be certain, so that the last one is no new write.
func isCell(load *ir.Value, effects *analysis.Effects, certain ir.Region) bool {
	accesses := effects.Accesses(load.Obj)
	return !effects.Collective && load.Obj.Space != ir.Private && load.Mem.Size() >= 4 && accesses[0] == load &&
		!slices.ContainsFunc(accesses, func(v *ir.Value) bool {
			return v.Op.IsAtomic() || v.Obj != load.Obj || v.Mem != load.Mem || v.Args[0] != load.Args[0]
		}) &&
		slices.ContainsFunc(certain, func(v *ir.Value) bool { return v.Op == ir.Store && v.Obj == load.Obj })
}

func (p *promoter) newCell(load *ir.Value, effects *analysis.Effects, loop *ir.Value) *cell {
	e := &cell{first: load, raw: true}
	for _, v := range effects.Accesses(load.Obj) {
		p.cells[v], e.raw = e, e.raw && (v.Op == ir.Load || v.Args[1].Op == ir.Canonicalize)
	}
	arithmetic := []ir.Op{ir.FAdd, ir.FSub, ir.FMul, ir.FDiv, ir.FMA}
	e.raw = e.raw && !loop.Contains(func(v *ir.Value) bool {
		return !slices.Contains(arithmetic, v.Op) && slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return p.cells[a] == e })
	})
	return e
}

func (p *promoter) rewrite(c *ir.Copier, v *ir.Value) bool {
	switch e := p.cells[v]; {
	case p.moved[v]:
	case p.motions[v] != nil:
		p.move(c, p.motions[v])
	case e != nil && v.Op == ir.Load:
		c.Set(v, e.get(c))
	case e != nil && e.raw:
		e.set(c, c.Get(v.Args[1].Args[0]))
	case e != nil:
		e.set(c, c.Get(v.Args[1]))
	default:
		for _, m := range p.open {
			if v.Leaves(m.loop) {
				m.writeBack(c)
			}
		}
		return false
	}
	return true
}

func (p *promoter) move(c *ir.Copier, m *motion) {
	loop := m.loop
	c.SetAll(loop.Results, c.Block(func(self *ir.Value) {
		c.Set(loop, self)
		c.SetAll(loop.Params, c.GetAll(loop.Args))
		c.Region(m.head)
		for _, v := range m.values {
			if !slices.Contains(m.head, v) {
				c.Region(ir.Region{v})
			}
			p.moved[v] = true
		}
		if !c.Reachable() {
			return
		}
		for _, e := range m.cells {
			c.Pos = e.first.Pos
			c.Copy(e.first)
			e.variable = c.AddObject(&ir.Object{Space: ir.Private, Size: e.first.Mem.Size()})
			e.set(c, c.Get(e.first))
		}
		c.Pos, p.open = loop.Pos, append(p.open, m)
		c.Copy(loop)
		if p.open = p.open[:len(p.open)-1]; c.Reachable() {
			m.writeBack(c)
			c.Break(self, c.GetAll(loop.Results)...)
		}
	}))
}

func (m *motion) writeBack(c *ir.Copier) {
	for _, e := range m.cells {
		x := e.get(c)
		if e.raw {
			x = c.Op(ir.Canonicalize, x)
		}
		c.Emit(ir.Value{Op: ir.Store, Mem: e.first.Mem, Obj: e.first.Obj, Args: []*ir.Value{c.Get(e.first.Args[0]), x}})
	}
}

func (e *cell) get(c *ir.Copier) *ir.Value {
	return c.Emit(ir.Value{Op: ir.Load, Type: e.first.Type, Mem: e.first.Mem, Obj: e.variable, Args: []*ir.Value{c.Zero(ir.I64)}})
}

func (e *cell) set(c *ir.Copier, x *ir.Value) {
	c.Emit(ir.Value{Op: ir.Store, Mem: e.first.Mem, Obj: e.variable, Args: []*ir.Value{c.Zero(ir.I64), x}})
}
