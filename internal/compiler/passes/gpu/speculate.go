package gpu

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// maxPredicatedSize bounds, in values, the branches that a GPU's compiler is taken to predicate.
const maxPredicatedSize = 24

// speculateAddresses computes the offset of a conditional load in a loop ahead of its branch.
// A short branch is predicated, so all threads pay for that arithmetic anyway. Ahead of the
// branch, the loads of an unrolled loop share it, and what is invariant can leave the loop.
func speculateAddresses(k *ir.Kernel) *ir.Kernel {
	early := map[*ir.Value]bool{}
	k.Body.WalkWithLoop(func(v, loop *ir.Value) {
		if loop != nil && isPredicated(v) {
			markAddresses(v, early)
		}
	})
	if len(early) == 0 {
		return k
	}
	copied := map[*ir.Value]bool{}
	return passes.Simplify(k, func(c *ir.Copier, v *ir.Value) bool {
		if v.Op == ir.If {
			for _, inner := range slices.Concat(v.Body, v.Else) {
				if early[inner] {
					c.Region(ir.Region{inner})
					copied[inner] = true
				}
			}
			c.Pos = v.Pos
		}
		return copied[v]
	})
}

func isPredicated(v *ir.Value) bool {
	return v.Op == ir.If && len(v.Body)+len(v.Else) <= maxPredicatedSize &&
		!v.Contains(func(v *ir.Value) bool { return v.Construct != nil || v.Op.MayFault() || v.Op.IsCollective() })
}

// markAddresses marks the values in a branch that its loads from buffers need for their
// offsets, and that can be computed ahead of it.
func markAddresses(branch *ir.Value, early map[*ir.Value]bool) {
	movable := map[*ir.Value]bool{}
	var mark func(v *ir.Value)
	mark = func(v *ir.Value) {
		if movable[v] && !early[v] {
			early[v] = true
			for _, a := range v.Args {
				mark(a)
			}
		}
	}
	for _, v := range slices.Concat(branch.Body, branch.Else) {
		movable[v] = v.Op.IsSpeculable() && !slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return !movable[a] && !a.Precedes(branch) })
		if v.Op == ir.Load && v.Obj.Space == ir.Buffer {
			mark(v.Args[0])
		}
	}
}
