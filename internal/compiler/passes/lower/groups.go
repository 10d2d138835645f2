package lower

import (
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// checkCollectives refuses a barrier that only some threads of a group can reach.
// The front end has put one at each subgroup operation and call of Shared too.
func checkCollectives(k *ir.Kernel, c *passes.Context) (err error) {
	if !k.UsesGroups {
		return nil
	}
	u := analysis.Uniform(k)
	k.Body.Walk(func(v *ir.Value) {
		if cause := u.Divergence(v); v.Op == ir.Barrier && cause != nil && err == nil {
			what := map[uint64]string{0: "call of kernel.Shared", ir.FaultCheck: "subgroup operation", ir.Fence | ir.FaultCheck: "barrier"}[v.Imm]
			err = c.Errorf(cause.Pos, "this condition can differ between the threads of a group, so only some of them may reach the %s at %s; "+
				"let all threads reach it, and put only the work under the condition", what, c.Where(v.Pos))
		}
	})
	return err
}

// prepareGroups has each group begin by zeroing its shared memory, and drops the
// barriers that only marked a point for checkCollectives.
func prepareGroups(k *ir.Kernel) *ir.Kernel {
	first := k.Body[0]
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		if v == first && k.SharedBytes > 0 {
			zeroShared(c.Builder)
		}
		return v.Op == ir.Barrier && v.Imm == 0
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
		// All threads go round equally often, so a fixed group unrolls the loop.
		words := int64(o.Size / 4)
		b.Loop([]*ir.Value{b.Zero(ir.I64)}, func(loop *ir.Value) {
			start := loop.Params[0]
			b.If(b.OpInt(ir.LtS, start, words), nil, func(*ir.Value) { b.Break(loop) })
			word := b.Op(ir.Add, index, start)
			b.If(b.OpInt(ir.LtS, word, words), func(*ir.Value) {
				b.Emit(ir.Value{Op: ir.Store, Mem: ir.MemI32, Obj: o, Args: []*ir.Value{b.OpInt(ir.Mul, word, 4), b.Zero(ir.I32)}})
			}, nil)
			b.Continue(loop, b.Op(ir.Add, start, threads))
		})
	}
	b.Emit(ir.Value{Op: ir.Barrier, Imm: ir.Fence})
}
