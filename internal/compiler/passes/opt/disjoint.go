package opt

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// DisjointBuffers specialises a kernel for the launches in which no buffer that it
// writes overlaps another, as C's restrict would say. The pass applies where that lets
// [promote] do more, and to the kernels for which targetGains, if not nil, reports true. It
// returns any other kernel unchanged.
func DisjointBuffers(targetGains func(*ir.Kernel) bool) passes.Pass {
	return passes.Pass{Name: "disjoint-buffers", Transform: func(k *ir.Kernel, ctx *passes.Context) *ir.Kernel {
		if !k.Body.Contains(overlapPinsLoad) && (targetGains == nil || !targetGains(k)) {
			return k
		}
		k = passes.Finish(k) // which copies the objects
		for _, o := range k.Objects {
			if o.Space == ir.Buffer {
				o.Disjoint = true
				ctx.Guard.RequireDisjoint(o)
			}
		}
		return ReuseLoads(k)
	}}
}

// overlapPinsLoad reports whether v is a loop with a load of an invariant address
// that cannot be hoisted while the loop's buffers may overlap.
func overlapPinsLoad(loop *ir.Value) bool {
	if loop.Op != ir.Loop {
		return false
	}
	var last *ir.Object
	several, writes, invariant := false, false, false
	loop.Body.Walk(func(v *ir.Value) {
		if v.Op.IsAccess() && v.Obj.Space == ir.Buffer {
			last, several, writes = v.Obj, several || last != nil && last != v.Obj, writes || v.Op.Writes()
		}
	})
	values, _ := certain(loop)
	for _, v := range values {
		invariant = invariant || v.Op == ir.Load && v.Obj.Space == ir.Buffer && v.Args[0].Precedes(loop)
	}
	return several && writes && invariant
}
