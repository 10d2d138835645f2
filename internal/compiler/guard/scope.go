package guard

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A scope is the conditions on the way to a point, the latest first. The
// start of a kernel has the nil scope.
type scope struct {
	scopeKey
	sides *[2]analysis.Sum // of its comparison; see [Prover.sidesOf]
}

type scopeKey struct {
	outer *scope
	cond  *ir.Value
	truth bool
}

// scopes knows the scope of each value that stands in a region.
type scopes struct {
	at    map[*ir.Value]*scope
	known map[scopeKey]*scope
	jumps map[*ir.Value][]*ir.Value // by target
}

// maxLogic bounds how deep a condition's And, Or and Not are looked into.
const maxLogic = 10

// given returns s with the condition that cond has the given truth.
func (all *scopes) given(s *scope, cond *ir.Value, truth bool, depth int) *scope {
	switch {
	case depth > maxLogic:
	case cond.Op == ir.Not:
		return all.given(s, cond.Args[0], !truth, depth+1)
	case cond.Op == ir.And && truth, cond.Op == ir.Or && !truth:
		return all.given(all.given(s, cond.Args[0], truth, depth+1), cond.Args[1], truth, depth+1)
	case cond.Op == ir.Param || cond.Op == ir.Result:
		if first := all.latched(cond, truth); first != nil {
			s = all.given(s, first, truth, depth+1)
		} else if jump, arg := all.soleSource(cond, truth); jump != nil {
			s = all.given(all.repeat(s, all.at[jump], all.at[cond.Target]), arg, truth, depth+1)
		}
	}
	return all.with(s, cond, truth)
}

// with is like given, but does not take cond apart.
func (all *scopes) with(s *scope, cond *ir.Value, truth bool) *scope {
	key := scopeKey{s, cond, truth}
	inner := all.known[key]
	if inner == nil {
		inner = &scope{scopeKey: key}
		all.known[key] = inner
	}
	return inner
}

// soleSource returns the only Break that can make a Result equal truth, and its argument.
// "a && b" is such a Result of an If where b cannot be speculated.
func (all *scopes) soleSource(result *ir.Value, truth bool) (sole, arg *ir.Value) {
	if result.Op != ir.Result || result.Target.Op == ir.Loop {
		return nil, nil
	}
	i := slices.Index(result.Target.Results, result)
	for _, jump := range all.jumps[result.Target] {
		if x := jump.Args[i]; x.Op != ir.Const || x.Is(1) == truth {
			if sole != nil {
				return nil, nil
			}
			sole, arg = jump, x
		}
	}
	return sole, arg
}

// repeat returns s with the latest conditions that inner has beyond outer.
func (all *scopes) repeat(s, inner, outer *scope) *scope {
	var added []*scope
	for ; inner != outer && len(added) < maxConditions; inner = inner.outer {
		added = append(added, inner)
	}
	for _, c := range slices.Backward(added) {
		s = all.with(s, c.cond, c.truth)
	}
	return s
}

// walk notes the scopes of r, which starts in s.
func (all *scopes) walk(r ir.Region, s *scope) {
	for _, v := range r {
		all.at[v] = s
		switch v.Op {
		case ir.If:
			all.walk(v.Body, all.given(s, v.Args[0], true, 0))
			all.walk(v.Else, all.given(s, v.Args[0], false, 0))
		case ir.Block, ir.Loop:
			all.walk(v.Body, s)
		}
		// What follows the only way out of a construct is still in its scope.
		if exits := all.jumps[v]; len(exits) == 1 && v.Op != ir.Loop {
			s = all.at[exits[0]]
		}
	}
}

// comparison returns the condition of s as "x op y", if it compares integers.
func (s *scope) comparison() (op ir.Op, x, y *ir.Value, ok bool) {
	if op = s.cond.Op; !op.IsIntComparison() {
		return 0, nil, nil, false
	}
	if x, y = s.cond.Args[0], s.cond.Args[1]; s.truth {
		return op, x, y, true
	}
	return op.Negated(), y, x, true
}
