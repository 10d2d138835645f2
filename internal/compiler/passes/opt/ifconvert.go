package opt

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// maxSpeculatedCost is the most work that is done on both sides of a branch, in place
// of taking it.
const maxSpeculatedCost = 16

// IfConvertLogic turns && and || on cheap operands into And and Or.
func IfConvertLogic(k *ir.Kernel) *ir.Kernel {
	return ifConvert(k, func(v *ir.Value) bool {
		return !slices.ContainsFunc(v.Results, func(r *ir.Value) bool { return r.Type != ir.Bool })
	})
}

// ifConvertSmall turns branches that only compute a little into Selects.
func ifConvertSmall(k *ir.Kernel) *ir.Kernel {
	return ifConvert(k, func(*ir.Value) bool { return true })
}

func ifConvert(k *ir.Kernel, wanted func(*ir.Value) bool) *ir.Kernel {
	return passes.Simplify(k, func(c *ir.Copier, v *ir.Value) bool {
		if v.Construct == nil || !wanted(v) || !isConvertible(v) {
			return false
		}
		f := ifConverter{c, map[*ir.Value][]exit{}}
		f.construct(v, c.Bool(true))
		return true
	})
}

// isConvertible reports whether v is small, speculable, and left only at its end.
func isConvertible(v *ir.Value) bool {
	budget := maxSpeculatedCost
	var inside []*ir.Value
	var fits func(v *ir.Value) bool
	fits = func(v *ir.Value) bool {
		misfit := func(v *ir.Value) bool { return !fits(v) }
		switch v.Op {
		case ir.If, ir.Block:
			budget, inside = budget-max(len(v.Results), 1), append(inside, v)
			return budget >= 0 && !slices.ContainsFunc(v.Body, misfit) && !slices.ContainsFunc(v.Else, misfit)
		case ir.Break:
			return slices.Contains(inside, v.Target)
		case ir.Unreachable:
			return true
		case ir.FDiv, ir.Sqrt:
			budget -= maxSpeculatedCost / 2
		}
		budget--
		return budget >= 0 && v.Op.IsSpeculable()
	}
	return fits(v)
}

// An exit is a Break, and the condition under which it is taken.
type exit struct {
	taken *ir.Value
	args  []*ir.Value
}

type ifConverter struct {
	*ir.Copier
	exits map[*ir.Value][]exit
}

// construct appends all that v computes, given the condition under which it is
// entered. It returns the condition under which its end is reached.
func (f ifConverter) construct(v, entered *ir.Value) (left *ir.Value) {
	if v.Op == ir.If {
		cond := f.Get(v.Args[0])
		f.region(v.Body, f.Op(ir.And, entered, cond))
		f.region(v.Else, f.Op(ir.And, entered, f.Op(ir.Not, cond)))
	} else {
		f.region(v.Body, entered)
	}
	left = f.Bool(false)
	var results []*ir.Value
	for _, e := range slices.Backward(f.exits[v]) {
		for i, r := range results {
			e.args[i] = f.Op(ir.Select, e.taken, e.args[i], r)
		}
		left, results = f.Op(ir.Or, left, e.taken), e.args
	}
	f.SetAll(v.Results, results)
	return left
}

func (f ifConverter) region(r ir.Region, reached *ir.Value) {
	for _, v := range r {
		switch {
		case v.Op == ir.Break:
			f.exits[v.Target] = append(f.exits[v.Target], exit{reached, f.GetAll(v.Args)})
		case v.Construct != nil && isConvertible(v): // all who enter reach its end
			f.construct(v, f.Bool(true))
		case v.Construct != nil:
			reached = f.construct(v, reached)
		case v.Op != ir.Unreachable:
			f.Copy(v)
		}
	}
}
