package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A countedLoop is a small innermost loop whose counter goes up by one while it is below end.
//
// The time of such a loop in scalar code is mostly that of its branches, so it has
// a second version for when it is short and its counter stays in range. That one
// neither polls nor checks the counter.
type countedLoop struct {
	first, end *ir.Value
	checks     []*ir.Value // of the counter, against lengths that the loop does not change
}

// maxCountedValues is the size of the largest countedLoop, and shortRounds the most rounds of its second version.
const maxCountedValues, shortRounds = 64, 256

// countedLoopOf returns nil if loop is no countedLoop.
func countedLoopOf(loop *ir.Value) *countedLoop {
	inside, simple := map[*ir.Value]bool{loop: true}, true
	loop.Body.Walk(func(v *ir.Value) {
		inside[v] = true
		simple = simple && v.Op != ir.Loop && (v.Op != ir.Continue || v == loop.Body.Jump())
	})
	isInvariant := func(v *ir.Value) bool { return !inside[v] && !inside[v.Target] }
	at := slices.IndexFunc(loop.Body, func(v *ir.Value) bool { return !v.Op.IsPure() })
	test := loop.Body[at]
	if !simple || len(inside) > maxCountedValues || test.Op != ir.If || test.Args[0].Op != ir.LtS ||
		len(test.Else) != 1 || test.Else[0].Target == test {
		return nil
	}
	counter, end := test.Args[0].Args[0], test.Args[0].Args[1]
	if counter.Op != ir.Param || counter.Target != loop || !countsUp(counter, analysis.Sums{}) || !isInvariant(end) {
		return nil
	}
	c := &countedLoop{first: loop.Args[slices.Index(loop.Params, counter)], end: end}
	loop.Body[at:].Walk(func(v *ir.Value) {
		if v.Op != ir.Check || v.Args[0].Op != ir.LtU {
			return
		}
		if i, n := v.Args[0].Args[0], v.Args[0].Args[1]; (i == counter || i.Op == ir.SExt && i.Args[0] == counter) && n.Op == ir.Len && isInvariant(n) {
			c.checks = append(c.checks, v)
		}
	})
	return c
}

// scalarLoop generates a loop in scalar code.
func (g *controlGen) scalarLoop(v *ir.Value) {
	c := countedLoopOf(v)
	if c == nil {
		g.loop(v)
		return
	}
	b := g.b
	wide := func(v *ir.Value) *lir.Instr {
		x := g.scalar(g.value(v))
		if x.Type == lir.I32 {
			return b.Convert(ir.SExt, lir.I64, x)
		}
		return x
	}
	// If rounds is small, the counter either starts at or past its end, or is that far below it.
	end := wide(c.end)
	rounds, most := b.Op(ir.Sub, end, wide(c.first)), b.Int(lir.I64, shortRounds)
	suits := b.Op(ir.LeU, rounds, most)
	if len(c.checks) > 0 {
		least := wide(c.checks[0].Args[0].Args[1])
		for _, check := range c.checks[1:] {
			least = g.op(ir.MinU, least, wide(check.Args[0].Args[1]))
		}
		suits = b.Op(ir.And, b.Op(ir.LeU, rounds, g.op(ir.MinU, end, most)), b.Op(ir.LeU, end, least))
	}
	g.branch(g.uniform(ir.Bool, suits), arm{g.heat(), func() {
		g.short = c
		g.loop(v)
		g.short = nil
	}}, arm{g.heat(), func() { g.loop(v) }})
}

// isProved reports whether the version of a loop that is being generated needs no Check v.
func (g *controlGen) isProved(v *ir.Value) bool {
	return g.short != nil && slices.Contains(g.short.checks, v)
}
