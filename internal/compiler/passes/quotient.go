package passes

import (
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// SmallQuotients returns a copy of k, for GPUs, in which small numbers such as
// sums of colours are divided by [ir.DivSmall]. A GPU has no integer divider, and
// takes some twenty instructions for the general case.
func SmallQuotients(k *ir.Kernel) *ir.Kernel {
	bounds := analysis.Ranges(k)
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		if !v.Op.IsDivision() || v.Type != ir.I32 || v.Args[1].Op == ir.Const {
			return false
		}
		x, y := bounds.Operand(v, 0), bounds.Operand(v, 1)
		signed := v.Op == ir.DivS || v.Op == ir.RemS
		if !x.Within(analysis.Range{Lo: -ir.MaxSmallDividend, Hi: ir.MaxSmallDividend}) || !signed && min(x.Lo, y.Lo) < 0 {
			return false
		}
		args := c.GetAll(v.Args)
		result := c.Op(ir.DivSmall, args...)
		if v.Op == ir.RemS || v.Op == ir.RemU {
			result = c.Op(ir.Sub, args[0], c.Op(ir.Mul, result, args[1]))
		}
		c.Set(v, result)
		return true
	})
}
