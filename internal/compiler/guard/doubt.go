package guard

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// doubtful reports whether a check is likely to owe its truth to a condition that intervals
// cannot follow, as that of x[i-1] does under "if inner[i]" or "if i%w > 0". Its
// precondition would then reject launches that are harmless.
//
// The signs of that are an index with an offset, and a test of data, or of some
// function of the position that is no part of the index.
func (p *Prover) doubtful(cond *ir.Value, s *scope) bool {
	if !cond.Op.IsIntComparison() {
		return false
	}
	index := p.sums.Of(cond.Args[0])
	if index.Const == 0 && !slices.ContainsFunc(index.Terms, func(t analysis.Term) bool { return t.Y == nil && p.IsUniform(t.X) }) {
		return false
	}
	foreign := func(t analysis.Term) bool {
		return t.Y == nil && t.X.Op != ir.Global && madeOf(t.X, maxOriginDepth, ir.Load, ir.Global) &&
			!slices.ContainsFunc(index.Terms, func(own analysis.Term) bool { return own.X == t.X || own.Y == t.X })
	}
	for n := 0; s != nil && n < maxConditions; s, n = s.outer, n+1 {
		_, x, y, compares := s.comparison()
		if compares && slices.ContainsFunc(slices.Concat(p.sums.Of(x).Terms, p.sums.Of(y).Terms), foreign) ||
			!compares && madeOf(s.cond, maxOriginDepth, ir.Load) {
			return true
		}
	}
	return false
}

const maxOriginDepth = 4

// madeOf reports whether one of ops is among the last steps that compute v.
func madeOf(v *ir.Value, depth int, ops ...ir.Op) bool {
	return slices.Contains(ops, v.Op) || depth > 0 && slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return madeOf(a, depth-1, ops...) })
}
