package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A controlGen turns the kernel's structured control flow into masks and branches.
// It alone knows which lanes wait where. It is used through body, construct,
// exit and check, and calls region for the code inside a construct.
type controlGen struct {
	*valueGen
	region func(ir.Region)
	// locate, in scalar code, tells Go which thread has faulted. It returns the value for frame.Failed.
	locate func() *lir.Instr

	scopes  []*scope                   // the open ones, outermost first
	depths  []int                      // by a construct's ID: that of its scope
	waiting []*waiters                 // as in a [state]
	faults  int                        // how many checks can fault, so far
	guesses map[*ir.Value][]*loopGuess // by loop
	nest    nest
	short   *countedLoop // whose second version this is, or nil
}

// body generates a version of the kernel, and returns the blocks in which it ends.
func (g *controlGen) body() []*lir.Block {
	g.guesses, g.waiting = map[*ir.Value][]*loopGuess{}, nil
	end, start := g.open(nil), g.b.Here()
	g.region(g.k.Body)
	g.scopes = nil
	if len(end.nonEmpty) == 0 { // an endless kernel: what follows still needs a block
		return []*lir.Block{g.b.Unreachable(start)}
	}
	return blocks(end.nonEmpty)
}

// exit generates the jump that ends a region.
func (g *controlGen) exit(jump *ir.Value) { g.jump(jump, g.jumpArgs(jump, g.mask), false) }

// inLoop reports whether the code being generated is in one of the kernel's loops.
func (g *controlGen) inLoop() bool { return g.nest.depth > 0 }

func (g *controlGen) state() state { return state{g.waiting, g.facts} }

func (g *controlGen) restore(s state) { g.waiting, g.facts = s.waiting, s.facts }

func (g *controlGen) setWaiters(depth int, p *waiters) { g.restore(g.state().with(depth, p)) }

// A scope is a stretch of code at whose end lanes can wait. The kernel is one,
// and so is each construct. An If has a second, which ends where Else starts,
// and a Loop has a second, which ends where it repeats.
type scope struct {
	receivers []*ir.Value // the results or parameters that jumps here set
	// The edges that reach the end: those on which some lane is known to wait
	// there, and those on which there may be none.
	nonEmpty, maybeEmpty []edge

	entry   *value // the mask at the start
	start   *lir.Block
	faults  int  // controlGen.faults at the start
	escapes bool // the lanes at the end may not be those at the start
}

// waiters are the lanes that wait at the end of a scope, and the values that they
// pass to its receivers. They never change.
type waiters struct {
	mask       *value
	values     []*value
	maybeEmpty bool // the mask may hold in no lane
}

// A state is what is known of a batch at some point, apart from its active lanes.
//
// When those jump, they join the waiters at the target, and the batch goes on at
// the innermost scope where lanes wait. If none wait on the way, that is the
// target itself, so uniform control flow becomes plain branches.
type state struct {
	waiting []*waiters // by depth, nil where none waits, and not ending in nil
	facts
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

func (s state) at(depth int) *waiters {
	if depth < len(s.waiting) {
		return s.waiting[depth]
	}
	return nil
}

// with returns s with other waiters at a depth, or none.
func (s state) with(depth int, p *waiters) state {
	waiting := make([]*waiters, max(len(s.waiting), depth+1))
	copy(waiting, s.waiting)
	waiting[depth] = p
	for len(waiting) > 0 && waiting[len(waiting)-1] == nil {
		waiting = waiting[:len(waiting)-1]
	}
	s.waiting = waiting
	return s
}

func (g *controlGen) open(receivers []*ir.Value) *scope {
	s := &scope{receivers: receivers, entry: g.mask, start: g.b.Here(), faults: g.faults}
	g.scopes = append(g.scopes, s)
	return s
}

// target returns the depth of the scope that a jump goes to.
func (g *controlGen) target(jump *ir.Value) int {
	switch {
	case jump.Target == nil:
		return 0
	case jump.Op == ir.Continue:
		return g.depths[jump.Target.ID] + 1
	default:
		return g.depths[jump.Target.ID]
	}
}

// jumpArgs returns the values of the waiters at a jump's target once the active lanes
// have joined them. The mask among holds in those lanes, and in none that waits there already.
func (g *controlGen) jumpArgs(jump *ir.Value, among *value) (values []*value) {
	for i, a := range jump.Args {
		r := g.ranges.Of(jump.Receivers()[i])
		x := g.value(a).within(r)
		if old := g.state().at(g.target(jump)); old != nil {
			x = g.blend(among, x, old.values[i], r)
		}
		values = append(values, x)
	}
	return values
}

// jump sends the active lanes to v's target. If maybeEmpty, there may be none.
func (g *controlGen) jump(v *ir.Value, values []*value, maybeEmpty bool) {
	depth := g.target(v)
	if depth > 0 { // lanes that return need not be counted
		p := &waiters{g.mask, values, maybeEmpty}
		if old := g.state().at(depth); old != nil {
			p.mask, p.maybeEmpty = g.logic(ir.Or, old.mask, p.mask), maybeEmpty && old.maybeEmpty
		}
		g.setWaiters(depth, p)
	}
	for d := depth + 1; d < len(g.waiting); d++ {
		g.scopes[d].escapes = true
	}
	g.resumeWaiters()
}

// resumeWaiters makes the current block an edge to the end of the innermost scope at which lanes wait.
func (g *controlGen) resumeWaiters() {
	depth := max(len(g.waiting)-1, 0)
	if s, e := g.scopes[depth], (edge{g.b.Here(), g.state()}); depth > 0 && g.state().at(depth).maybeEmpty {
		s.maybeEmpty = append(s.maybeEmpty, e)
	} else {
		s.nonEmpty = append(s.nonEmpty, e)
	}
}

// resumeWaitersUnless is resumeWaiters in state s if a scalar is zero, and otherwise
// goes on. The less likely way is laid out off the straight path.
func (g *controlGen) resumeWaitersUnless(cond *lir.Instr, likely bool, s state) {
	heat, other, now := g.heat(), max(g.heat(), lir.Warm), g.state()
	if !likely {
		heat, other = other, heat
	}
	yes, no := g.b.Fork(cond)
	g.b.Start(no, other)
	g.restore(s)
	g.resumeWaiters()
	g.b.Start(yes, heat)
	g.restore(now)
}

// close ends the innermost scope, and returns the lanes that waited there and are
// now active, or nil if none can arrive. Unless allowEmpty, at least one has.
func (g *controlGen) close(allowEmpty bool) *waiters {
	depth := len(g.scopes) - 1
	s := g.scopes[depth]
	if len(s.maybeEmpty) > 0 && !allowEmpty && (s.escapes || s.faults != g.faults) {
		hottest := slices.MinFunc(s.maybeEmpty, func(x, y edge) int { return int(x.block.Heat) - int(y.block.Heat) })
		g.merge(s.maybeEmpty, max(s.start.Heat, hottest.block.Heat))
		g.resumeWaitersUnless(g.anyActive(g.state().at(depth).mask), true, g.state().with(depth, nil))
		s.nonEmpty, s.maybeEmpty = append(s.nonEmpty, edge{g.b.Here(), g.state()}), nil
	}
	edges := slices.Concat(s.nonEmpty, s.maybeEmpty)
	if len(edges) > 0 {
		g.merge(edges, s.start.Heat)
	}
	g.scopes = g.scopes[:depth]
	if len(edges) == 0 {
		return nil
	}
	p := *g.state().at(depth)
	if p.maybeEmpty = p.maybeEmpty && allowEmpty; !s.escapes {
		p.mask = s.entry
	}
	g.mask = p.mask
	g.setWaiters(depth, nil)
	return &p
}

// construct generates v, and reports whether any lane can come out of it.
func (g *controlGen) construct(v *ir.Value) bool {
	g.depths[v.ID] = len(g.scopes)
	g.open(v.Results)
	switch v.Op {
	case ir.Block:
		g.region(v.Body)
	case ir.Loop:
		if g.lanes == 1 {
			g.scalarLoop(v)
		} else {
			g.loop(v)
		}
	case ir.If:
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
