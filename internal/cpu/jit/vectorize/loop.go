package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A plan is what a loop assumes of the state at the start of each round.
//
// It starts from the best case, in which only the parameters change, and they
// keep their shapes. If the end of the body proves it wrong, the plan is
// widened and the body generated again. Plans only ever widen, and outlive the
// attempts of outer loops, so the attempts of nested loops add up and do not multiply.
type plan struct {
	carried       map[cell]shape
	intact, clean bool
	failures      int
}

// patience is the number of failures after which only counters stay scalar. A
// chain of parameters, each the next one's old value, would take one for each link.
const patience = 6

func (g *gen) loop(v *ir.Value) {
	depth := len(g.scopes)
	first := &party{mask: g.mask}
	for i, a := range v.Args {
		first.values = append(first.values, g.value(a).within(g.ranges.Of(v.Params[i])))
	}
	entry := g.with(depth, first)
	p := g.plans[v]
	if p == nil {
		p = &plan{carried: map[cell]shape{}, intact: true, clean: true}
		for i, x := range first.values {
			p.carried[cell{depth, i}] = shapeOf(x)
		}
		g.plans[v] = p
	}
	before := make([]scope, depth)
	for d, s := range g.scopes {
		before[d] = *s
	}
	for !g.attempt(v, p, entry) {
		p.failures++
		g.b.DropLoop()
		for d, s := range g.scopes {
			*s = before[d]
		}
	}
	g.b.EndLoop()
}

// attempt generates a loop by a plan, and reports whether the plan held.
func (g *gen) attempt(v *ir.Value, p *plan, entry state) bool {
	depth := len(g.scopes)
	round := g.open(v.Params)
	var cells []cell
	for d := range g.scopes {
		cells = append(cells, g.cells(d)...)
	}
	start := g.enterLoop(p, entry, cells)
	active := start.at(depth)
	for i, param := range v.Params {
		g.values[param.ID] = active.values[i]
	}
	round.entry, round.start = active.mask, g.b.Here()
	g.mask, g.state = active.mask, start.with(depth, nil)
	g.region(v.Body)

	again := g.close(false)
	if again == nil {
		return true
	}
	end := g.with(depth, again)
	if g.widenPlan(p, cells, start, end) {
		return false
	}
	g.b.Emit(lir.Instr{Op: lir.Poll})
	var next []*lir.Instr
	for _, c := range cells {
		if s, ok := p.carried[c]; ok {
			next = append(next, g.parts(g.get(end, c), s)...)
		}
	}
	g.b.Repeat(next...)
	return true
}

// enterLoop opens a loop, and returns the state at the start of each round.
func (g *gen) enterLoop(p *plan, entry state, cells []cell) state {
	firsts := map[cell][]*lir.Instr{}
	for _, c := range cells {
		if s, ok := p.carried[c]; ok {
			x := g.get(entry, c)
			if x != nil {
				p.carried[c] = s.join(shapeOf(x))
			}
			firsts[c] = g.parts(x, p.carried[c])
		}
	}
	g.b.Loop()
	start := state{slices.Clone(entry.waiting), p.intact && entry.intact, p.clean && entry.clean}
	for _, c := range cells {
		s, ok := p.carried[c]
		if !ok {
			continue
		}
		receivers := g.scopes[c.depth].receivers
		if old := entry.at(c.depth); old == nil && start.at(c.depth) == nil {
			start.waiting[c.depth] = &party{g.no, make([]*value, len(receivers)), true}
		} else if start.at(c.depth) == old {
			start.waiting[c.depth] = &party{old.mask, slices.Clone(old.values), old.unsure}
		}
		t, _ := g.registers(s)
		x := g.assemble(s, apply(firsts[c], func(first *lir.Instr) *lir.Instr { return g.b.Carry(t, first) }))
		if c.index >= 0 {
			x = x.within(g.ranges.Of(receivers[c.index]))
		}
		start.waiting[c.depth].set(c, x)
	}
	return start
}

// widenPlan makes a plan allow for the state at the end of a round, and
// reports whether it had to change.
func (g *gen) widenPlan(p *plan, cells []cell, start, end state) bool {
	changed := start.intact && !end.intact || g.speculating && start.clean && !end.clean
	p.intact, p.clean = p.intact && end.intact, p.clean && end.clean
	for _, c := range cells {
		before, after := g.get(start, c), g.get(end, c)
		old, carried := p.carried[c]
		if after == nil || before == after {
			continue
		}
		if !carried { // a mask, or results that lanes add to round by round
			p.carried[c], changed = shape{typ: after.typ, narrow: shapeOf(after).narrow}, true
			continue
		}
		s := old.join(shapeOf(after))
		if p.failures > patience && s.single && (after.form != linear || after.root != before.root) {
			s.single = false
		}
		changed = changed || s.single != old.single || !s.single && s.narrow != old.narrow
		p.carried[c] = s
	}
	return changed
}
