package opt

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// mergeReturns turns the last two returns of a long function into one with Selects,
// where little is computed for either.
func mergeReturns(k *ir.Kernel) *ir.Kernel {
	early := map[*ir.Value]*ir.Value{} // for the Break that ends a region, the If that leaves just before; and for that, itself
	k.Body.Walk(func(v *ir.Value) {
		if v.Op == ir.Block {
			if branch := earlyExit(v); branch != nil {
				early[v.Body.Jump()], early[branch] = branch, branch
			}
		}
	})
	if len(early) == 0 {
		return k
	}
	return passes.Simplify(k, func(c *ir.Copier, v *ir.Value) bool {
		switch branch := early[v]; {
		case branch == v:
			c.Region(v.Body[:len(v.Body)-1])
		case branch != nil:
			results := c.GetAll(v.Args)
			for i, x := range branch.Body.Jump().Args {
				results[i] = c.Op(ir.Select, c.Get(branch.Args[0]), c.Get(x), results[i])
			}
			c.Break(c.Get(v.Target), results...)
		}
		return early[v] != nil
	})
}

// earlyExit returns the If that leaves a block just before its end, or nil.
func earlyExit(block *ir.Value) *ir.Value {
	isCheap := func(v *ir.Value) bool { return v.Op.IsSpeculable() && v.Op != ir.FDiv && v.Op != ir.Sqrt }
	leaves := func(r ir.Region) bool { return r.Jump().Op == ir.Break && r.Jump().Target == block }
	i := len(block.Body) - 2
	for i >= 0 && isCheap(block.Body[i]) {
		i--
	}
	if i < 0 || block.Body[i].Op != ir.If || !leaves(block.Body) {
		return nil
	}
	v := block.Body[i]
	if !leaves(v.Body) || len(v.Else) > 1 || v.Else[0].Target != v || len(v.Results) > 0 ||
		len(v.Body)+len(block.Body)-i+len(block.Results) > maxSpeculatedCost ||
		slices.ContainsFunc(v.Body[:len(v.Body)-1], func(v *ir.Value) bool { return !isCheap(v) }) {
		return nil
	}
	return v
}
