package legalize

import (
	"math/bits"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// reduceDivisions returns a copy of k, for GPUs, that divides by constants with
// products, and divides small numbers, such as sums of colours, by [ir.DivSmall].
// A GPU has no integer divider, and NVIDIA's assembler takes some twenty
// instructions even for a constant.
func reduceDivisions(k *ir.Kernel) *ir.Kernel {
	if !k.Body.Contains(func(v *ir.Value) bool { return v.Op.IsDivision() }) {
		return k
	}
	bounds := analysis.Ranges(k)
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		if !v.Op.IsDivision() {
			return false
		}
		x, y := c.Get(v.Args[0]), c.Get(v.Args[1])
		top, bottom := bounds.Operand(v, 0), bounds.Operand(v, 1)
		signed, natural := v.Op == ir.DivS || v.Op == ir.RemS, min(top.Lo, bottom.Lo) >= 0
		var result *ir.Value
		switch {
		case y.Op == ir.Const && y.Imm != 0 && (natural || !signed):
			result = divideUnsigned(c.Builder, x, y.Imm, natural)
		case y.Op == ir.Const && y.Imm != 0:
			result = divideSigned(c.Builder, x, y.Int())
		case v.Type == ir.I32 && (natural || signed) && top.Within(analysis.Range{Lo: -ir.MaxSmallDividend, Hi: ir.MaxSmallDividend}):
			result = c.Op(ir.DivSmall, x, y)
		default:
			return false
		}
		if v.Op == ir.RemS || v.Op == ir.RemU {
			result = c.Op(ir.Sub, x, c.Op(ir.Mul, result, y))
		}
		c.Set(v, result)
		return true
	})
}

func divideSigned(b *ir.Builder, x *ir.Value, d int64) *ir.Value {
	negateIf := func(mask, v *ir.Value) *ir.Value { return b.Op(ir.Sub, b.Op(ir.Xor, v, mask), mask) }
	sign := b.OpInt(ir.ShrS, x, int64(x.Type.Bits()-1))
	quotient := divideUnsigned(b, negateIf(sign, x), uint64(max(d, -d)), true)
	if d < 0 {
		sign = b.OpInt(ir.Xor, sign, -1)
	}
	return negateIf(sign, quotient)
}

// divideUnsigned multiplies by 1/d, rounded up to one more bit than x has. That
// fits a word if x is at most half the range of its type.
func divideUnsigned(b *ir.Builder, x *ir.Value, d uint64, half bool) *ir.Value {
	log := bits.Len64(d - 1) // rounded up
	if d&(d-1) == 0 {
		return b.OpInt(ir.ShrU, x, int64(log))
	}
	times := func(numerator uint64) *ir.Value { // by numerator/d, which is below 1
		fraction, _ := bits.Div64(numerator, 0, d)
		return b.Op(ir.MulHiU, x, b.Const(x.Type, fraction>>(64-x.Type.Bits())+1))
	}
	if half {
		return b.OpInt(ir.ShrU, times(1<<(log-1)), int64(log-1))
	}
	// The factor's top bit adds x once more, in a way that cannot overflow.
	rest := times(1<<log - d)
	return b.OpInt(ir.ShrU, b.Op(ir.Add, rest, b.OpInt(ir.ShrU, b.Op(ir.Sub, x, rest), 1)), int64(log-1))
}
