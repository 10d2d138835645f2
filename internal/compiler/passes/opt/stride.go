package opt

import (
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// UnitStrides specialises a kernel for the launches in which the last axis of each
// view is contiguous. Its indexes are then what they would be on a flat slice.
var UnitStrides = passes.Pass{Name: "unit-strides", Transform: unitStrides}

// unitStrides returns k itself if it uses no such stride.
func unitStrides(k *ir.Kernel, ctx *passes.Context) *ir.Kernel {
	views := lastStrides(k)
	if len(views) == 0 {
		return k
	}
	p := ctx.Guard.Prover(k)
	return passes.Finish(passes.Simplify(k, func(c *ir.Copier, v *ir.Value) bool {
		name, ok := views[v]
		if ok {
			p.RequireRange(v, nil, analysis.Range{Lo: 1, Hi: 1}, "the last axis of "+name+" is not contiguous")
			c.Set(v, c.Int(ir.I64, 1))
		}
		return ok
	}))
}

// lastStrides returns the values of k that are the stride of a view's last axis,
// each with the view's name.
func lastStrides(k *ir.Kernel) map[*ir.Value]string {
	byOffset, strides := map[uint64]string{}, map[*ir.Value]string{}
	for _, p := range k.Params {
		if p.Rank > 0 {
			byOffset[uint64(p.Offset+backend.BufferSize+(p.Rank-1)*backend.AxisSize+backend.AxisStride)] = p.Name
		}
	}
	k.Body.Walk(func(v *ir.Value) {
		if name, ok := byOffset[v.Imm]; ok && v.Op == ir.Arg {
			strides[v] = name
		}
	})
	return strides
}
