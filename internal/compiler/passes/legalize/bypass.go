package legalize

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// bypassDivisions divides in 32 bits where the operands of a 64-bit division turn
// out to fit, as those of Go's int nearly always do.
func bypassDivisions(k *ir.Kernel) *ir.Kernel {
	matches := func(v *ir.Value) bool { return v.Op.IsDivision() && v.Type == ir.I64 }
	return replace(k, matches, func(c *ir.Copier, v *ir.Value) {
		x, y := c.Get(v.Args[0]), c.Get(v.Args[1])
		results := c.If(c.OpInt(ir.LeU, c.Op(ir.Or, x, y), math.MaxUint32), func(self *ir.Value) {
			short := c.Op(v.Op.Unsigned(), c.Convert(ir.Narrow, ir.I32, x), c.Convert(ir.Narrow, ir.I32, y))
			c.Break(self, c.Convert(ir.ZExt, ir.I64, short))
		}, func(self *ir.Value) {
			c.Break(self, c.Op(v.Op, x, y))
		})
		c.Set(v, results[0])
	})
}
