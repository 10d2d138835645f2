package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A scope is a stretch of code at whose end lanes can wait. The kernel is one,
// and so is each construct. An If has a second, which ends where Else starts,
// and a Loop has a second, which ends where it repeats.
type scope struct {
	receivers []*ir.Value
	// The edges that reach the end: with a party there that has an active lane,
	// and with one that may have none.
	sure, unsure []edge

	entry  *value // the mask at the start
	start  *lir.Block
	faults int  // gen.faults at the start
	leaks  bool // the lanes at the end may not be those at the start
}

// A party is the lanes that wait at the end of a scope, and what they bring to
// its receivers. It never changes.
type party struct {
	mask   *value
	values []*value
	unsure bool // it may be empty
}

// A state is what is known of a batch at some point, apart from its active lanes.
//
// When those jump, they join the party at the target, and the batch goes on at
// the innermost scope that has one. If no lanes wait on the way, that is the
// target itself, so uniform control flow becomes plain branches with no more ado.
type state struct {
	waiting []*party // by depth, nil where none waits, and not ending in nil
	intact  bool     // all lanes are alive
	clean   bool     // the batch has had no effect yet
}

// An edge is an open block, and the state at its end.
type edge struct {
	block *lir.Block
	state
}

func blocks(edges []edge) []*lir.Block {
	all := make([]*lir.Block, len(edges))
	for i, e := range edges {
		all[i] = e.block
	}
	return all
}

func (s state) at(depth int) *party {
	if depth < len(s.waiting) {
		return s.waiting[depth]
	}
	return nil
}

// with returns s with another party at a depth, or none.
func (s state) with(depth int, p *party) state {
	waiting := make([]*party, max(len(s.waiting), depth+1))
	copy(waiting, s.waiting)
	waiting[depth] = p
	for len(waiting) > 0 && waiting[len(waiting)-1] == nil {
		waiting = waiting[:len(waiting)-1]
	}
	s.waiting = waiting
	return s
}

func (g *gen) heat() lir.Heat { return g.b.Here().Heat }

func (g *gen) open(receivers []*ir.Value) *scope {
	s := &scope{receivers: receivers, entry: g.mask, start: g.b.Here(), faults: g.faults}
	g.scopes = append(g.scopes, s)
	return s
}

// target returns the depth of the scope that a jump goes to.
func (g *gen) target(jump *ir.Value) int {
	switch {
	case jump.Target == nil:
		return 0
	case jump.Op == ir.Continue:
		return g.depths[jump.Target.ID] + 1
	default:
		return g.depths[jump.Target.ID]
	}
}

// handOver returns what the party at a jump's target has once the active lanes
// have joined it. Among holds in those, and in no lane that waits there already.
func (g *gen) handOver(jump *ir.Value, among *value) (values []*value) {
	for i, a := range jump.Args {
		r := g.ranges.Of(jump.Receivers()[i])
		x := g.value(a).within(r)
		if old := g.at(g.target(jump)); old != nil {
			x = g.blend(among, x, old.values[i], r)
		}
		values = append(values, x)
	}
	return values
}

// jump sends the active lanes, of which there may be none if unsure, to v's target.
func (g *gen) jump(v *ir.Value, values []*value, unsure bool) {
	depth := g.target(v)
	if depth > 0 { // lanes that return need not be counted
		p := &party{g.mask, values, unsure}
		if old := g.at(depth); old != nil {
			p.mask, p.unsure = g.logic(ir.Or, old.mask, p.mask), unsure && old.unsure
		}
		g.state = g.with(depth, p)
	}
	for d := depth + 1; d < len(g.waiting); d++ {
		g.scopes[d].leaks = true
	}
	g.yield()
}

// yield gives the block away to the innermost scope at which lanes wait.
func (g *gen) yield() {
	depth := max(len(g.waiting)-1, 0)
	if s, e := g.scopes[depth], (edge{g.b.Here(), g.state}); depth > 0 && g.at(depth).unsure {
		s.unsure = append(s.unsure, e)
	} else {
		s.sure = append(s.sure, e)
	}
}

// yieldUnless yields in state s if a scalar is zero, and otherwise goes on.
// Whichever way is less likely is laid aside.
func (g *gen) yieldUnless(cond *lir.Instr, likely bool, s state) {
	heat, other, now := g.heat(), max(g.heat(), lir.Aside), g.state
	if !likely {
		heat, other = other, heat
	}
	yes, no := g.b.Fork(cond)
	g.b.Start(no, other)
	g.state = s
	g.yield()
	g.b.Start(yes, heat)
	g.state = now
}

// close ends the innermost scope, and returns the party that arrives there,
// now active, or nil if none can. Only if lax may the party be empty.
func (g *gen) close(lax bool) *party {
	depth := len(g.scopes) - 1
	s := g.scopes[depth]
	if len(s.unsure) > 0 && !lax && (s.leaks || s.faults != g.faults) {
		hottest := slices.MinFunc(s.unsure, func(x, y edge) int { return int(x.block.Heat) - int(y.block.Heat) })
		g.merge(s.unsure, max(s.start.Heat, hottest.block.Heat))
		g.yieldUnless(g.anyActive(g.at(depth).mask), true, g.with(depth, nil))
		s.sure, s.unsure = append(s.sure, edge{g.b.Here(), g.state}), nil
	}
	edges := slices.Concat(s.sure, s.unsure)
	if len(edges) > 0 {
		g.merge(edges, s.start.Heat)
	}
	g.scopes = g.scopes[:depth]
	if len(edges) == 0 {
		return nil
	}
	p := *g.at(depth)
	if p.unsure = p.unsure && lax; !s.leaks {
		p.mask = s.entry
	}
	g.mask, g.state = p.mask, g.with(depth, nil)
	return &p
}

// construct generates v, and reports whether any lane can come out of it.
func (g *gen) construct(v *ir.Value) bool {
	g.depths[v.ID] = len(g.scopes)
	g.open(v.Results)
	switch v.Op {
	case ir.Block:
		g.region(v.Body)
	case ir.Loop:
		g.loop(v)
	default:
		g.conditional(v, v.Args[0])
	}
	p := g.close(false)
	if p == nil {
		return false
	}
	for i, r := range v.Results {
		g.values[r.ID] = p.values[i]
	}
	return true
}

// armHeat keeps an arm of an If out of the straight path if it only jumps away.
func (g *gen) armHeat(v *ir.Value, r ir.Region) lir.Heat {
	if len(r) == 1 && r[0].Target != v && r[0].Op != ir.Continue {
		return max(g.heat(), lir.Aside)
	}
	return g.heat()
}

// conditional generates an If, with cond in place of its condition.
func (g *gen) conditional(v, cond *ir.Value) {
	then := arm{g.armHeat(v, v.Body), func() { g.region(v.Body) }}
	otherwise := arm{g.armHeat(v, v.Else), func() { g.region(v.Else) }}
	c := g.settle(g.expect(v, cond))
	if c.isUniform() {
		g.branch(c, then, otherwise)
		return
	}
	// In i < n && x < y, the uniform half is cheaper as a branch of its own.
	// That repeats an arm, so it must be a mere jump.
	if cond.Op == ir.And && len(v.Else) == 1 || cond.Op == ir.Or && len(v.Body) == 1 {
		for i, half := range cond.Args {
			if !g.value(half).isUniform() {
				continue
			}
			rest := arm{g.heat(), func() { g.conditional(v, cond.Args[1-i]) }}
			if cond.Op == ir.And {
				g.branch(g.value(half), rest, otherwise)
			} else {
				g.branch(g.value(half), then, rest)
			}
			return
		}
	}
	g.diverge(v, c)
}

// expect returns the value of a condition in an If. If that only skips the threads
// past the end of a buffer, it assumes that the batch has none.
func (g *gen) expect(v, cond *ir.Value) *value {
	c := g.value(cond)
	if c.form != deferred || cond != v.Args[0] {
		return c
	}
	switch op := cond.Op; {
	case (op == ir.LtS || op == ir.LtU) && cond.Args[1].Op == ir.Len:
		if len(v.Else) == 1 && (v.Body.Jump().Target == v || v.Else[0].Target != v) && c.all.Early() && g.assume(c.all) {
			return g.yes
		}
	case (op == ir.LeS || op == ir.LeU) && cond.Args[0].Op == ir.Len:
		if len(v.Body) == 1 && c.none.Early() && g.assume(c.none) {
			return g.no
		}
	}
	return c
}

// An arm is one way out of a branch.
type arm struct {
	heat     lir.Heat
	generate func()
}

// branch generates a choice by a uniform condition.
func (g *gen) branch(cond *value, then, otherwise arm) {
	switch {
	case cond.is(1):
		then.generate()
	case cond.is(0):
		otherwise.generate()
	default:
		mask, before := g.mask, g.state
		yes, no := g.b.Fork(g.scalar(cond))
		if otherwise.heat > then.heat { // what a jump takes away then dies early
			yes, no, then, otherwise = no, yes, otherwise, then
		}
		g.b.Start(yes, then.heat)
		then.generate()
		g.b.Start(no, otherwise.heat)
		g.mask, g.state = mask, before
		otherwise.generate()
	}
}

// The most values that an arm may compute, and hand over, and still be generated without a test.
const maxLight, maxHanded = 4, 2

// isLight reports whether an arm of an If can do no harm in any lane, and costs less
// than a test to skip it, which the processor would often get wrong.
func isLight(v *ir.Value, r ir.Region) bool {
	isHeavy := func(v *ir.Value) bool {
		return !v.Op.IsArithmetic() || v.Op.IsDivision() || v.Op == ir.FDiv || v.Op == ir.Sqrt ||
			v.Op.IsConversion() && v.Op != ir.SExt8 && v.Op != ir.SExt16 && v.Op != ir.Bitcast || v.Type == ir.I64 || v.Args[0].Type == ir.I64
	}
	jump := r.Jump()
	return len(r) <= maxLight+1 && !slices.ContainsFunc(r[:len(r)-1], isHeavy) &&
		(jump.Target == v || jump.Op != ir.Unreachable && len(jump.Args) <= maxHanded)
}

// isBare reports whether an arm of an If only hands over its results.
func isBare(v *ir.Value, r ir.Region) bool { return len(r) == 1 && r[0].Target == v }

// diverge generates an If whose lanes may go both ways.
func (g *gen) diverge(v *ir.Value, cond *value) {
	then, otherwise := v.Body, v.Else
	if g.armHeat(v, otherwise) > g.armHeat(v, then) || isBare(v, then) {
		then, otherwise, cond = otherwise, then, g.not(cond)
	}
	all, depth, light := g.mask, len(g.scopes), isLight(v, then)
	g.open(nil).leaks = true
	var handed []*value
	if light { // the lanes that stay will hand over something else later
		speculating := g.speculating
		g.speculating = false // what is known in the arm may hold in no lane
		g.region(then[:len(then)-1])
		handed, g.speculating = g.handOver(then.Jump(), all), speculating
	}
	cond = g.force(cond)
	g.mask = g.logic(ir.And, all, cond)
	if !light {
		g.yieldUnless(g.anyActive(g.mask), g.armHeat(v, then) == g.heat(), g.with(depth, &party{mask: all}))
	}
	g.state = g.with(depth, &party{mask: g.logic(ir.And, all, g.not(cond)), unsure: true})
	if light {
		g.jump(then.Jump(), handed, true)
	} else {
		g.region(then)
	}
	if p := g.close(isBare(v, otherwise) && !g.scopes[depth-1].leaks); p != nil && p.unsure {
		g.jump(otherwise[0], g.handOver(otherwise[0], g.mask), true)
	} else if p != nil {
		g.region(otherwise)
	}
}
