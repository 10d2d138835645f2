package vectorize

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// How long an operation keeps the divider busy, in simple operations.
const divisionCost, sqrtCost = 22, 38

// slowSqrts returns, by ID, the float32 square roots that would leave their
// loop, or the kernel, waiting for the divider.
func slowSqrts(k *ir.Kernel) []bool {
	slow := make([]bool, k.NumValues())
	judge := func(r ir.Region) {
		var roots []*ir.Value
		wait := 0
		r.Walk(func(v *ir.Value) {
			switch {
			case v.Op == ir.Sqrt && v.Type == ir.F32:
				roots, wait = append(roots, v), wait+sqrtCost
			case v.Op == ir.FDiv:
				wait += divisionCost
			case v.Op.IsArithmetic():
				wait--
			}
		})
		for _, v := range roots {
			slow[v.ID] = wait > len(roots)*sqrtCost/3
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

// sqrt is Sqrt of a float32, with only half of the vectors left to the divider,
// unless some lane of the others is negative, tiny or not finite.
func (g *arithGen) sqrt(x *value) *value {
	half := len(x.vectors) / 2
	if half == 0 || x.isUniform() || g.heat() == lir.Cold || !g.machine.Has(lir.RsqrtEstimate, lir.V32) {
		return g.float(ir.Sqrt, x)
	}
	b, zero, rest := g.b, g.b.Int(lir.V32, 0), x.vectors[half:]
	least, most := int64(math.Float32bits(0x1p-100)), int64(math.Float32bits(math.MaxFloat32))
	sqrt := func(v *lir.Instr) *lir.Instr { return b.Op(ir.Sqrt, v) }
	nonzero := func(v *lir.Instr) *lir.Instr { return g.op(ir.LtU, zero, v) }
	first := apply(x.vectors[:half], sqrt)
	outside := g.pack(ir.Bool, g.each(lir.M32, func(i int) *lir.Instr {
		if i < half {
			return b.Int(lir.M32, 0)
		}
		return b.Op(ir.And, nonzero(x.vectors[i]), g.op(ir.LtU, b.Int(lir.V32, most-least), b.OpInt(ir.Sub, x.vectors[i], least)))
	}))
	return g.pack(ir.F32, append(first, g.either(g.allActive(g.not(outside)), func() []*lir.Instr {
		return apply(rest, func(v *lir.Instr) *lir.Instr {
			return g.refineSqrt(v, b.Select(nonzero(v), b.Op(lir.RsqrtEstimate, v), zero))
		})
	}, func() []*lir.Instr { return apply(rest, sqrt) })...))
}
