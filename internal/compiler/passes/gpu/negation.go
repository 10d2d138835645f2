package gpu

import (
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// hideNegations returns a copy of k, for GPUs, that NVIDIA's assembler gets right.
// Versions 13.0 and 13.2 fuse two signed 32-bit minima or maxima into one
// instruction, and lose the sign of an operand that is a negated uniform value:
// max(-n, a, b) becomes max(n, a, b).
//
// A zero that no compiler can know hides both halves of the pattern. It stands
// between nested minima or maxima, and in every negation, since the OpenCL
// compiler also makes minima and maxima out of branches and of 64-bit values.
func hideNegations(k *ir.Kernel) *ir.Kernel {
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		zero := func() *ir.Value {
			// The top byte of the grid's width, which backend.MaxThreads keeps clear.
			z := c.Emit(ir.Value{Op: ir.Arg, Type: ir.I32, Mem: ir.MemU8, Imm: backend.BlockGrid + 7})
			if v.Type == ir.I64 {
				return c.Convert(ir.ZExt, ir.I64, z)
			}
			return z
		}
		switch {
		case v.Op == ir.Sub && v.Args[0].Is(0):
			c.Set(v, c.Op(ir.Sub, zero(), c.Get(v.Args[1])))
		case v.Op == ir.Mul && v.Args[1].Is(-1):
			c.Set(v, c.Op(ir.Sub, zero(), c.Get(v.Args[0])))
		case (v.Op == ir.MinS || v.Op == ir.MaxS) && v.Type == ir.I32:
			args := c.GetAll(v.Args)
			for i, a := range args {
				if a.Op == v.Op {
					args[i] = c.Op(ir.Add, a, zero())
				}
			}
			c.Set(v, c.Op(v.Op, args...))
		default:
			return false
		}
		return true
	})
}
