package opt

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// DisjointBuffers specialises a kernel for the launches in which no buffer that it
// writes overlaps another, as C's restrict would say. It returns the very kernel that it
// was given unless that lets [promote] do more, or else also, if not nil, reports a gain.
func DisjointBuffers(also func(*ir.Kernel) bool) passes.Pass {
	return passes.Pass{Name: "disjoint-buffers", Transform: func(k *ir.Kernel, ctx *passes.Context) *ir.Kernel {
		if !k.Body.Contains(overlapPinsLoad) && (also == nil || !also(k)) {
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

// overlapPinsLoad reports whether v is a loop that loads one element again and again,
// and would not need to if it knew the buffers that it writes from those that it reads.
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
