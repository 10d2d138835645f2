package gpu

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// maxPredicatedSize bounds, in values, the branches that a GPU's compiler is taken to predicate.
const maxPredicatedSize = 24

// minNeighbours is how many conditional accesses to one buffer are taken for an unrolled loop.
const minNeighbours = 4

// speculateAddresses computes the offset of a conditional access ahead of its branch, for a load in a
// loop and for any access among neighbours. A short branch is predicated, so all threads pay for that
// arithmetic anyway. Ahead of the branch, neighbours share it, and what is invariant can leave the loop.
func speculateAddresses(k *ir.Kernel) *ir.Kernel {
	type kind struct {
		op  ir.Op
		obj *ir.Object
	}
	type conditional struct{ access, branch, loop *ir.Value }
	accesses := map[kind][]conditional{}
	k.Body.WalkWithLoop(func(branch, loop *ir.Value) {
		if !isPredicated(branch) {
			return
		}
		for _, v := range slices.Concat(branch.Body, branch.Else) {
			if (v.Op == ir.Load || v.Op == ir.Store) && v.Obj.Space == ir.Buffer {
				accesses[kind{v.Op, v.Obj}] = append(accesses[kind{v.Op, v.Obj}], conditional{v, branch, loop})
			}
		}
	})
	early := map[*ir.Value]bool{}
	for _, alike := range accesses {
		neighbours := len(alike) >= minNeighbours && alike[0].branch != alike[len(alike)-1].branch
		for _, c := range alike {
			if neighbours || c.loop != nil && c.access.Op == ir.Load {
				markOffset(c.access, c.branch, early)
			}
		}
	}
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

// markOffset marks the values in a branch that one of its accesses needs for its offset, and
// that can be computed ahead of it.
func markOffset(access, branch *ir.Value, early map[*ir.Value]bool) {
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
	}
	mark(access.Args[0])
}
