package guard

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// latched recognises a flag that a loop changes in one direction only. With
// "live = live && i < n", live is true only if it was true when the loop began; with
// "done = done || i > n", the same holds for false.
//
// If flag, a Param or Result, can equal truth only when its initial value did, latched
// returns that initial value. Otherwise it returns nil.
func (all *scopes) latched(flag *ir.Value, truth bool) *ir.Value {
	loop := flag.Target
	for i, param := range loop.Params {
		if param.Type != ir.Bool {
			continue
		}
		in := implication{all, param, truth, maxImplication}
		if in.holdsOf(flag) && in.holdsOfSources(param, ir.Continue) {
			return loop.Args[i]
		}
	}
	return nil
}

// maxImplication bounds the values that are looked at for one implication.
const maxImplication = 64

// An implication proves, for a value v in one iteration of a loop, that v == truth implies
// param == truth.
type implication struct {
	*scopes
	param  *ir.Value
	truth  bool
	budget int
}

func (in *implication) holdsOf(v *ir.Value) bool {
	switch in.budget--; {
	case v == in.param:
		return true
	case v.Op == ir.Const:
		return v.Is(0) == in.truth
	case in.budget < 0 || v.Precedes(in.param.Target):
		return false
	case v.Op == ir.And && in.truth, v.Op == ir.Or && !in.truth:
		return in.holdsOf(v.Args[0]) || in.holdsOf(v.Args[1])
	case v.Op == ir.Select:
		return in.holdsOf(v.Args[1]) && in.holdsOf(v.Args[2])
	default:
		return v.Op == ir.Result && in.holdsOfSources(v, ir.Break)
	}
}

// holdsOfSources is holdsOf for all that jumps of one kind give to a Param or Result.
func (in *implication) holdsOfSources(v *ir.Value, kind ir.Op) bool {
	return !slices.ContainsFunc(in.jumps[v.Target], func(jump *ir.Value) bool {
		return jump.Op == kind && !in.holdsOf(jump.Args[slices.Index(jump.Receivers(), v)]) && !in.holdsOfBranch(jump)
	})
}

// holdsOfBranch reports whether a jump ends a branch that is taken only if param == truth.
func (in *implication) holdsOfBranch(jump *ir.Value) bool {
	v := jump.Target
	return v.Op == ir.If && (in.truth && jump == v.Body.Jump() || !in.truth && jump == v.Else.Jump()) && in.holdsOf(v.Args[0])
}
