package opt

import (
	"fmt"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// UnitStrides specialises a kernel for the launches in which the last axis of each
// view is contiguous. Its indexes are then what they would be on flat slices. It
// returns the very kernel that it was given if that uses no such stride.
var UnitStrides = unitStrides(lastAxis)

// UnitStridesOfResults is like [UnitStrides], but lets the views that are only read have any strides.
var UnitStridesOfResults = unitStrides(func(p backend.Param) int {
	if !p.Writes {
		return -1
	}
	return lastAxis(p)
})

func lastAxis(p backend.Param) int { return p.Rank - 1 }

// OneTransposed returns a pass for each view of k whose last stride matters. It is
// like [UnitStrides], except that in this view the axis before the last is contiguous.
func OneTransposed(k *ir.Kernel) (list []passes.Pass) {
	for _, p := range k.Params {
		if p.Rank > 1 && usesArg(k, strideOffset(p, p.Rank-1)) {
			list = append(list, unitStrides(func(q backend.Param) int {
				if q.Name == p.Name {
					return lastAxis(q) - 1
				}
				return lastAxis(q)
			}))
		}
	}
	return list
}

// unitStrides returns the pass for some contiguous axes. A parameter that has none gets a negative one.
func unitStrides(contiguous func(backend.Param) int) passes.Pass {
	return passes.Pass{Name: "unit-strides", Transform: func(k *ir.Kernel, ctx *passes.Context) *ir.Kernel {
		failures := map[uint64]string{} // by the stride's offset
		for _, p := range k.Params {
			if axis := contiguous(p); axis >= 0 && usesArg(k, strideOffset(p, axis)) {
				failures[strideOffset(p, axis)] = fmt.Sprintf("axis %d of %s is not contiguous", axis, p.Name)
			}
		}
		if len(failures) == 0 {
			return k
		}
		prover := ctx.Guard.Prover(k)
		return passes.Finish(passes.Simplify(k, func(c *ir.Copier, v *ir.Value) bool {
			if v.Op != ir.Arg || failures[v.Imm] == "" {
				return false
			}
			prover.RequireRange(v, nil, analysis.Range{Lo: 1, Hi: 1}, failures[v.Imm])
			c.Set(v, c.Int(ir.I64, 1))
			return true
		}))
	}}
}

// strideOffset returns where the stride of a view's axis lies in the argument block.
func strideOffset(view backend.Param, axis int) uint64 {
	return uint64(view.Offset + backend.BufferSize + axis*backend.AxisSize + backend.AxisStride)
}

// usesArg reports whether k reads the argument at an offset.
func usesArg(k *ir.Kernel, offset uint64) (used bool) {
	k.Body.Walk(func(v *ir.Value) { used = used || v.Op == ir.Arg && v.Imm == offset })
	return used
}
