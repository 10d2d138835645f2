package vectorize

import (
	"math"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// What keeps the divider busy for as long as so many other operations take.
const divisionCost, rootCost = 22, 38

// slowRoots returns, by ID, the float32 square roots that would leave their
// loop, or the kernel, waiting for the divider.
func slowRoots(k *ir.Kernel) []bool {
	slow := make([]bool, k.NumValues())
	judge := func(r ir.Region) {
		var roots []*ir.Value
		wait := 0
		r.Walk(func(v *ir.Value) {
			switch {
			case v.Op == ir.Sqrt && v.Type == ir.F32:
				roots, wait = append(roots, v), wait+rootCost
			case v.Op == ir.FDiv:
				wait += divisionCost
			case v.Op.IsArithmetic():
				wait--
			}
		})
		for _, v := range roots {
			slow[v.ID] = wait > len(roots)*rootCost/3
		}
	}
	judge(k.Body)
	k.Body.Walk(func(v *ir.Value) {
		if v.Op == ir.Loop {
			judge(v.Body)
		}
	})
	return slow
}

// root is Sqrt of a float32 without the divider, unless some lane is negative,
// tiny or not finite.
func (g *gen) root(x *value) *value {
	if x.isUniform() || g.heat() == lir.Cold || !g.machine.Has(lir.RootEstimate, lir.V32) {
		return g.float(ir.Sqrt, x)
	}
	b, zero := g.b, g.b.Int(lir.V32, 0)
	least, most := int64(math.Float32bits(0x1p-100)), int64(math.Float32bits(math.MaxFloat32))
	nonzero := func(v *lir.Instr) *lir.Instr { return g.op(ir.LtU, zero, v) }
	outside := g.pack(ir.Bool, apply(x.vectors, func(v *lir.Instr) *lir.Instr {
		return b.Op(ir.And, nonzero(v), g.op(ir.LtU, b.Int(lir.V32, most-least), b.OpInt(ir.Sub, v, least)))
	}))
	return g.pack(ir.F32, g.either(g.everywhere(g.not(outside)), func() []*lir.Instr {
		return g.refineRoots(x.vectors, apply(x.vectors, func(v *lir.Instr) *lir.Instr {
			return b.Select(nonzero(v), b.Op(lir.RootEstimate, v), zero)
		}))
	}, func() []*lir.Instr { return g.float(ir.Sqrt, x).vectors }))
}

// refineRoots returns the square roots of xs, by Markstein's steps from estimates
// of their reciprocals. Whatever an estimate is within its bound, the result is
// correctly rounded: the tests try them all, for each x whose root is close to a tie.
func (g *gen) refineRoots(xs, estimates []*lir.Instr) []*lir.Instr {
	b, halves := g.b, slices.Repeat([]*lir.Instr{g.b.Float(lir.V32, 0.5)}, len(xs))
	fma := func(xs, ys, zs []*lir.Instr) []*lir.Instr { // for all vectors in turn, so that they overlap
		return g.each(lir.V32, func(i int) *lir.Instr { return b.Op(ir.FMA, xs[i], ys[i], zs[i]) })
	}
	minus := func(xs []*lir.Instr) []*lir.Instr {
		return apply(xs, func(x *lir.Instr) *lir.Instr { return b.OpInt(ir.Xor, x, math.MinInt32) })
	}
	roots, slopes := g.zip(ir.FMul, xs, estimates), g.zip(ir.FMul, estimates, halves)
	short := fma(minus(roots), slopes, halves)
	roots, slopes = fma(roots, short, roots), fma(slopes, short, slopes)
	return fma(fma(minus(roots), roots, xs), slopes, roots)
}
