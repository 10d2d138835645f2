package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A loopGuess is what a loop assumes of the state at the start of each round.
//
// It starts from the best case, in which only the parameters change, and they
// keep their reprs. If the end of the body proves it wrong, the guess is
// widened and the body generated again. Guesses only ever widen, and outlive the
// attempts of outer loops, so the attempts of nested loops add up and do not multiply.
type loopGuess struct {
	receivers [][]*ir.Value // of the scopes around the loop
	carried   map[variable]repr
	facts
	failures int
}

// maxWidenings is the number of failures after which only counters stay scalar. A
// chain of parameters, each the next one's old value, would take one for each link.
const maxWidenings = 6

// A nest describes the loops around some code, and those in it so far.
type nest struct {
	depth, height int
	stale         bool // the code was generated under a guess that has not held
}

// maxRetriedHeight is how many levels of loops in a loop make it too costly to
// generate again for its own sake. It then waits for the outermost one's next attempt.
const maxRetriedHeight = 3

func (g *controlGen) loop(v *ir.Value) {
	depth := len(g.scopes)
	first := &waiters{mask: g.mask}
	for i, a := range v.Args {
		first.values = append(first.values, g.value(a).within(g.ranges.Of(v.Params[i])))
	}
	entry := g.state().with(depth, first)
	p := g.guessFor(v, first)
	before := make([]scope, depth)
	for d, s := range g.scopes {
		before[d] = *s
	}
	outer := g.nest
	for {
		g.nest = nest{depth: outer.depth + 1}
		if !g.attempt(v, p, entry) {
			g.nest.stale = true
			p.failures++
		}
		if !g.nest.stale || g.nest.height >= maxRetriedHeight && outer.depth > 0 {
			break
		}
		g.b.DropLoop()
		for d, s := range g.scopes {
			*s = before[d]
		}
	}
	g.nest = nest{outer.depth, max(outer.height, g.nest.height+1), outer.stale || g.nest.stale}
	g.b.EndLoop()
}

// guessFor returns the guess for a loop in the scopes that are open. A guess names variables
// by their depth, and an If around the loop has one more scope when its lanes diverge.
func (g *controlGen) guessFor(loop *ir.Value, first *waiters) *loopGuess {
	receivers := make([][]*ir.Value, len(g.scopes))
	for d, s := range g.scopes {
		receivers[d] = s.receivers
	}
	for _, p := range g.guesses[loop] {
		if slices.EqualFunc(p.receivers, receivers, slices.Equal) {
			return p
		}
	}
	p := &loopGuess{receivers: receivers, carried: map[variable]repr{}, facts: facts{allAlive: true, restartable: true}}
	for i, x := range first.values {
		p.carried[variable{len(g.scopes), i}] = reprOf(x)
	}
	g.guesses[loop] = append(g.guesses[loop], p)
	return p
}

// attempt generates a loop under a guess, and reports whether the guess held.
func (g *controlGen) attempt(v *ir.Value, p *loopGuess, entry state) bool {
	depth := len(g.scopes)
	round := g.open(v.Params)
	var variables []variable
	for d := range g.scopes {
		variables = append(variables, g.variables(d)...)
	}
	start := g.enterLoop(p, entry, variables)
	active := start.at(depth)
	for i, param := range v.Params {
		g.values[param.ID] = active.values[i]
	}
	round.entry, round.start = active.mask, g.b.Here()
	g.mask = active.mask
	g.restore(start.with(depth, nil))
	g.region(v.Body)

	again := g.close(false)
	if again == nil {
		return true
	}
	end := g.state().with(depth, again)
	if g.widenGuess(p, variables, start, end) {
		return false
	}
	if g.short != nil {
		g.b.Here().Loop.MaxRounds = shortRounds
	} else {
		g.b.Emit(lir.Instr{Op: lir.Poll})
	}
	var next []*lir.Instr
	for _, c := range variables {
		if s, ok := p.carried[c]; ok {
			next = append(next, g.parts(g.get(end, c), s)...)
		}
	}
	g.b.Repeat(next...)
	return true
}

// enterLoop opens a loop, and returns the state at the start of each round.
func (g *controlGen) enterLoop(p *loopGuess, entry state, variables []variable) state {
	firsts := map[variable][]*lir.Instr{}
	for _, c := range variables {
		if s, ok := p.carried[c]; ok {
			x := g.get(entry, c)
			if x != nil {
				p.carried[c] = s.join(reprOf(x))
			}
			firsts[c] = g.parts(x, p.carried[c])
		}
	}
	g.b.Loop()
	start := state{slices.Clone(entry.waiting), facts{p.allAlive && entry.allAlive, p.restartable && entry.restartable}}
	for _, c := range variables {
		s, ok := p.carried[c]
		if !ok {
			continue
		}
		receivers := g.scopes[c.depth].receivers
		if old := entry.at(c.depth); old == nil && start.at(c.depth) == nil {
			start.waiting[c.depth] = &waiters{g.no, make([]*value, len(receivers)), true}
		} else if start.at(c.depth) == old {
			start.waiting[c.depth] = &waiters{old.mask, slices.Clone(old.values), old.maybeEmpty}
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

// widenGuess makes a guess allow for the state at the end of a round, and
// reports whether it had to change.
func (g *controlGen) widenGuess(p *loopGuess, variables []variable, start, end state) bool {
	changed := start.allAlive && !end.allAlive || g.speculating && start.restartable && !end.restartable
	p.allAlive, p.restartable = p.allAlive && end.allAlive, p.restartable && end.restartable
	for _, c := range variables {
		before, after := g.get(start, c), g.get(end, c)
		old, carried := p.carried[c]
		if after == nil || before == after {
			continue
		}
		if !carried { // a mask, or results that lanes add to round by round
			p.carried[c], changed = repr{typ: after.typ, narrow: reprOf(after).narrow}, true
			continue
		}
		s := old.join(reprOf(after))
		if p.failures > maxWidenings && s.single && (after.form != linear || after.root != before.root) {
			s.single = false
		}
		changed = changed || s.single != old.single || !s.single && s.narrow != old.narrow
		p.carried[c] = s
	}
	return changed
}
