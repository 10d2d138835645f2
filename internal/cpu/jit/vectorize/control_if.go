package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// armHeat keeps an arm of an If out of the straight path if it only jumps away.
func (g *controlGen) armHeat(v *ir.Value, r ir.Region) lir.Heat {
	if len(r) == 1 && r[0].Target != v && r[0].Op != ir.Continue {
		return max(g.heat(), lir.Warm)
	}
	return g.heat()
}

// conditional generates an If, with cond in place of its condition.
func (g *controlGen) conditional(v, cond *ir.Value) {
	then := arm{g.armHeat(v, v.Body), func() { g.region(v.Body) }}
	otherwise := arm{g.armHeat(v, v.Else), func() { g.region(v.Else) }}
	c := g.assumeUniform(g.expect(v, cond))
	if c.isUniform() && !g.shortCircuits(v, cond) {
		g.branch(c, then, otherwise)
		return
	}
	// In i < n && x < y, the uniform half is cheaper as a branch of its own.
	if canSplit(v, cond, 1) || g.shortCircuits(v, cond) {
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

// canSplit reports whether the halves of a condition in an If may have a branch each.
// That repeats an arm, which must be straight and have at most so many values.
func canSplit(v, cond *ir.Value, most int) bool {
	isShort := func(r ir.Region) bool {
		return len(r) <= most && !slices.ContainsFunc(r, func(v *ir.Value) bool { return v.Construct != nil })
	}
	return cond.Op == ir.And && isShort(v.Else) || cond.Op == ir.Or && isShort(v.Body)
}

// shortCircuits reports whether scalar code should split a condition, as Go's compiler would.
// The processor then learns of a wrong guess sooner.
func (g *controlGen) shortCircuits(v, cond *ir.Value) bool {
	const maxRepeated = 8
	return g.lanes == 1 && canSplit(v, cond, maxRepeated) && cond.Args[0].Op.IsComparison() && cond.Args[1].Op.IsComparison()
}

// expect returns the value of a condition in an If. If that only skips the threads
// past the end of a buffer, it assumes that the batch has none.
func (g *controlGen) expect(v, cond *ir.Value) *value {
	c := g.value(cond)
	if c.form != lazy || cond != v.Args[0] {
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
func (g *controlGen) branch(cond *value, then, otherwise arm) {
	switch {
	case cond.is(1):
		then.generate()
	case cond.is(0):
		otherwise.generate()
	default:
		mask, before := g.mask, g.state()
		yes, no := g.b.Fork(g.scalar(cond))
		if otherwise.heat > then.heat { // what a jump takes away then dies early
			yes, no, then, otherwise = no, yes, otherwise, then
		}
		g.b.Start(yes, then.heat)
		then.generate()
		g.b.Start(no, otherwise.heat)
		g.mask = mask
		g.restore(before)
		otherwise.generate()
	}
}

// The most values that an arm may compute, and pass on, and still be generated without a test.
const maxPredicatedValues, maxPredicatedArgs = 4, 2

// canPredicate reports whether an arm of an If can do no harm in any lane, and costs less
// than a test to skip it, which the processor would often get wrong.
func canPredicate(v *ir.Value, r ir.Region) bool {
	isHeavy := func(v *ir.Value) bool {
		return !v.Op.IsArithmetic() || v.Op.IsDivision() || v.Op == ir.FDiv || v.Op == ir.Sqrt ||
			v.Op.IsConversion() && v.Op != ir.SExt8 && v.Op != ir.SExt16 && v.Op != ir.Bitcast || v.Type == ir.I64 || v.Args[0].Type == ir.I64
	}
	jump := r.Jump()
	return len(r) <= maxPredicatedValues+1 && !slices.ContainsFunc(r[:len(r)-1], isHeavy) &&
		(jump.Target == v || jump.Op != ir.Unreachable && len(jump.Args) <= maxPredicatedArgs)
}

// isEmptyArm reports whether an arm of an If only passes on its results.
func isEmptyArm(v *ir.Value, r ir.Region) bool { return len(r) == 1 && r[0].Target == v }

// diverge generates an If whose lanes may go both ways.
func (g *controlGen) diverge(v *ir.Value, cond *value) {
	then, otherwise := v.Body, v.Else
	if g.armHeat(v, otherwise) > g.armHeat(v, then) || isEmptyArm(v, then) {
		then, otherwise, cond = otherwise, then, g.not(cond)
	}
	all, depth, predicated := g.mask, len(g.scopes), canPredicate(v, then)
	g.open(nil).escapes = true
	var args []*value
	if predicated { // the other lanes get their results from the other arm
		speculating := g.speculating
		g.speculating = false // what is known in the arm may hold in no lane
		g.region(then[:len(then)-1])
		args, g.speculating = g.jumpArgs(then.Jump(), all), speculating
	}
	cond = g.materialize(cond)
	g.mask = g.logic(ir.And, all, cond)
	if !predicated {
		g.resumeWaitersUnless(g.anyActive(g.mask), g.armHeat(v, then) == g.heat(), g.state().with(depth, &waiters{mask: all}))
	}
	g.setWaiters(depth, &waiters{mask: g.logic(ir.And, all, g.not(cond)), maybeEmpty: true})
	if predicated {
		g.jump(then.Jump(), args, true)
	} else {
		g.region(then)
	}
	if p := g.close(isEmptyArm(v, otherwise) && !g.scopes[depth-1].escapes); p != nil && p.maybeEmpty {
		g.jump(otherwise[0], g.jumpArgs(otherwise[0], g.mask), true)
	} else if p != nil {
		g.region(otherwise)
	}
}
