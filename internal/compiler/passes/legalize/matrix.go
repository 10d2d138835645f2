package legalize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// expandTiles leaves only the products of tiles for which the target has matrix units.
func expandTiles(k *ir.Kernel, t Target) *ir.Kernel { return passes.ExpandTiles(k, t.Has) }

// expandDots turns each dot product into four products of bytes.
func expandDots(k *ir.Kernel) *ir.Kernel {
	isDot := func(v *ir.Value) bool { return v.Op == ir.Dot4 || v.Op == ir.Dot4Mixed }
	return replace(k, isDot, func(c *ir.Copier, v *ir.Value) {
		x := c.GetAll(v.Args)
		sum := x[2]
		for above := int64(24); above >= 0; above -= 8 {
			byteOf := func(word *ir.Value, extend ir.Op) *ir.Value {
				if above > 0 {
					word = c.OpInt(ir.Shl, word, above)
				}
				return c.OpInt(extend, word, 24)
			}
			sum = c.Op(ir.Add, sum, c.Op(ir.Mul, byteOf(x[0], v.Op.FirstExtension()), byteOf(x[1], ir.ShrS)))
		}
		c.Set(v, sum)
	})
}
