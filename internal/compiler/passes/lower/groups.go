package lower

import (
	"sync"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// isSubgroupMark reports whether v is the barrier that the front end has put ahead
// of a subgroup operation.
func isSubgroupMark(v *ir.Value) bool { return v.Op == ir.Barrier && v.Imm == ir.FaultCheck }

// checkCollectives refuses a barrier that only some threads of a group can reach, and
// a subgroup operation that only some of a subgroup can. The front end has put a barrier
// at each call of Shared too.
func checkCollectives(k *ir.Kernel, c *passes.Context) error {
	if !k.UsesGroups {
		return nil
	}
	group := analysis.Uniform(k)
	subgroup := sync.OnceValue(func() *analysis.Uniformity { return analysis.UniformInSubgroups(k) })
	var barriers, marks []*ir.Value
	k.Body.Walk(func(v *ir.Value) {
		if v.Op != ir.Barrier || group.Divergence(v) == nil {
			return
		}
		if isSubgroupMark(v) {
			marks = append(marks, v)
		} else {
			barriers = append(barriers, v)
		}
	})
	// Barriers come first, since code that has both needs the whole group.
	for _, v := range append(barriers, marks...) {
		cause := group.Divergence(v)
		scope, what, hint := "group", "barrier", ""
		switch {
		case v.Imm == 0:
			what = "call of kernel.Shared"
		case isSubgroupMark(v):
			scope, what, cause = "subgroup", "subgroup operation", subgroup().Divergence(v)
			if k.Group == [3]int{} {
				hint = ". If the condition is on a position, it may be enough to fix the group's shape with group="
			}
		}
		if cause != nil {
			return c.Errorf(cause.Pos, "this condition can differ between the threads of a %s, so only some of them may reach the %s at %s; "+
				"let all threads reach it, and put only the work under the condition%s", scope, what, c.Where(v.Pos), hint)
		}
	}
	return nil
}

// prepareGroups has each group begin by zeroing its shared memory, and drops what
// was there only for checkCollectives.
//
// It also settles who leaves at a subgroup operation after a fault: the whole group
// if that reaches all of them, and otherwise only the faulted thread's subgroup.
func prepareGroups(k *ir.Kernel) *ir.Kernel {
	if k.UsesSubgroups {
		u := analysis.Uniform(k)
		k.SubgroupsDiverge = k.Body.Contains(func(v *ir.Value) bool { return isSubgroupMark(v) && u.Divergence(v) != nil })
	}
	first := k.Body[0]
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		if v == first && k.SharedBytes > 0 {
			zeroShared(c.Builder)
		}
		switch {
		case v.Op == ir.AssumeUniform:
			c.Set(v, c.Get(v.Args[0]))
		case isSubgroupMark(v) && k.SubgroupsDiverge:
			c.Emit(ir.Value{Op: ir.SubgroupCheck})
		default:
			return v.Op == ir.Barrier && v.Imm == 0
		}
		return true
	})
}

func zeroShared(b *ir.Builder) {
	index, threads := b.Zero(ir.I64), b.Int(ir.I64, 1)
	for axis, side := range b.Group {
		if side == 1 {
			continue
		}
		index = b.Op(ir.Add, index, b.Op(ir.Mul, b.Coord(ir.Local, axis), threads))
		if side == 0 {
			threads = b.Op(ir.Mul, threads, b.Coord(ir.GroupSize, axis))
		} else {
			threads = b.OpInt(ir.Mul, threads, int64(side))
		}
	}
	for _, o := range b.Objects {
		if o.Space != ir.Shared {
			continue
		}
		// All threads go round equally often, so a fixed group unrolls the loop. A large
		// object gets several stores in a trip, to stay within the trips that are unrolled.
		const maxTrips, maxStores = 64, 8
		words, stores := int64(o.Size/4), int64(1)
		if threads.Op == ir.Const {
			stores = min((words-1)/(maxTrips*threads.Int())+1, maxStores)
		}
		b.Loop([]*ir.Value{b.Zero(ir.I64)}, func(loop *ir.Value) {
			start := loop.Params[0]
			b.If(b.OpInt(ir.LtS, start, words), nil, func(*ir.Value) { b.Break(loop) })
			for range stores {
				word := b.Op(ir.Add, index, start)
				b.If(b.OpInt(ir.LtS, word, words), func(*ir.Value) {
					b.Emit(ir.Value{Op: ir.Store, Mem: ir.MemI32, Obj: o, Args: []*ir.Value{b.OpInt(ir.Mul, word, 4), b.Zero(ir.I32)}})
				}, nil)
				start = b.Op(ir.Add, start, threads)
			}
			b.Continue(loop, start)
		})
	}
	b.Emit(ir.Value{Op: ir.Barrier, Imm: ir.Fence})
}
