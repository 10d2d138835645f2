package vectorize

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

// expandHalves returns k with its conversions of float16 spelled out, without branches.
func expandHalves(k *ir.Kernel) *ir.Kernel {
	if !k.Body.Contains(func(v *ir.Value) bool { return v.Op == ir.FromHalf || v.Op == ir.ToHalf }) {
		return k
	}
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		switch v.Op {
		case ir.FromHalf:
			c.Set(v, fromHalf(c.Builder, c.Get(v.Args[0])))
		case ir.ToHalf:
			c.Set(v, toHalf(c.Builder, c.Get(v.Args[0])))
		default:
			return false
		}
		return true
	})
}

// rebias is the difference between the exponents' biases, in its place in a float32.
const rebias = (127 - 15) << 23

func fromHalf(b *ir.Builder, h *ir.Value) *ir.Value {
	abs := b.OpInt(ir.And, h, 0x7fff)
	normal := b.OpInt(ir.Add, b.OpInt(ir.Shl, abs, 13), rebias)
	subnormal := b.Op(ir.FMul, b.Convert(ir.SToFloat, ir.F32, abs), b.Float(ir.F32, 0x1p-24))
	bits := b.Op(ir.Select, b.OpInt(ir.LtS, abs, 0x7c00), normal, b.OpInt(ir.Or, normal, 0x7f800000))
	bits = b.Op(ir.Select, b.OpInt(ir.LtS, abs, 0x400), b.Convert(ir.Bitcast, ir.I32, subnormal), bits)
	return b.Convert(ir.Bitcast, ir.F32, b.Op(ir.Or, bits, b.OpInt(ir.Shl, b.OpInt(ir.And, h, 0x8000), 16)))
}

func toHalf(b *ir.Builder, x *ir.Value) *ir.Value {
	bits := b.Convert(ir.Bitcast, ir.I32, x)
	abs := b.OpInt(ir.And, bits, 0x7fffffff)
	odd := b.OpInt(ir.And, b.OpInt(ir.ShrU, abs, 13), 1)
	normal := b.OpInt(ir.MinS, b.OpInt(ir.ShrU, b.Op(ir.Add, b.OpInt(ir.Add, abs, 0xfff-rebias), odd), 13), 0x7c00)
	// Floats near 0.5 are 2^-24 apart, like the subnormals.
	aligned := b.Op(ir.FAdd, b.Convert(ir.Bitcast, ir.F32, abs), b.Float(ir.F32, 0.5))
	h := b.Op(ir.Select, b.OpInt(ir.LtS, abs, 0x38800000), b.OpInt(ir.Sub, b.Convert(ir.Bitcast, ir.I32, aligned), 0x3f000000), normal)
	h = b.Op(ir.Or, h, b.OpInt(ir.And, b.OpInt(ir.ShrU, bits, 16), 0x8000))
	return b.Op(ir.Select, b.OpInt(ir.LeS, abs, 0x7f800000), h, b.Int(ir.I32, ir.NaN16))
}
