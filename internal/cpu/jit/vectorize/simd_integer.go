package vectorize

import (
	"math"
	"math/bits"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// op applies an integer operation to two scalars or vectors. Clz and Popcount
// ignore the second. What the machine lacks, op puts together from what every
// machine has: Add, Sub, the bitwise operations, Shl, ShrU, Eq, LtS, Select,
// MulWide, and Mul and ShrS of 32-bit lanes.
func (g *simdGen) op(op lir.Op, x, y *lir.Instr) *lir.Instr {
	b, t := g.b, x.Type
	switch {
	case op == ir.Clz || op == ir.Popcount:
		return g.count(op, x)
	case op.IsMinMax():
		return g.minMax(op, x, y)
	case t.IsScalar() || t.IsMask() || g.machine.Has(op, t):
		return b.Op(op, x, y)
	}
	sign := int64(-1) << (t.Bits() - 1)
	switch op {
	case ir.LtU:
		return b.Op(ir.LtS, b.OpInt(ir.Xor, x, sign), b.OpInt(ir.Xor, y, sign))
	case ir.ShrS: // shift, and extend by the sign from where it ends up
		top := b.Op(ir.ShrU, b.Int(t, sign), y)
		return b.Op(ir.Sub, b.Op(ir.Xor, b.Op(ir.ShrU, x, y), top), top)
	case ir.Mul:
		cross := b.Op(ir.Add, b.Op(lir.MulWide, g.upper(x), y), b.Op(lir.MulWide, x, g.upper(y)))
		return b.Op(ir.Add, b.Op(lir.MulWide, x, y), b.OpInt(ir.Shl, cross, 32))
	case ir.MulHiU:
		return g.mulHigh(x, y)
	default:
		panic("vectorize: the machine lacks " + lir.Name(op) + "." + t.String())
	}
}

// by is op with a constant.
func (g *simdGen) by(op lir.Op, x *lir.Instr, n int64) *lir.Instr {
	if op.IsShift() {
		return g.op(op, x, g.b.Int(x.Type.Scalar(), n))
	}
	return g.op(op, x, g.b.Int(x.Type, n))
}

// times multiplies a vector by a constant, with at most one addition if it can.
func (g *simdGen) times(x *lir.Instr, n int64) *lir.Instr {
	shifted := func(power int64) *lir.Instr { return g.by(ir.Shl, x, int64(bits.TrailingZeros64(uint64(power)))) }
	switch n = x.Type.Int().Signed(uint64(n)); {
	case n == -1:
		return g.op(ir.Sub, g.b.Int(x.Type, 0), x)
	case n > 0 && n&(n-1) == 0:
		return shifted(n)
	case n > 2 && (n-1)&(n-2) == 0:
		return g.op(ir.Add, shifted(n-1), x)
	default:
		return g.by(ir.Mul, x, n)
	}
}

// upper returns the upper halves of the 64-bit lanes of any vector.
func (g *simdGen) upper(x *lir.Instr) *lir.Instr {
	return g.b.Convert(ir.ShrU, lir.V64, x, g.b.Int(lir.I64, 32))
}

func (g *simdGen) mulHigh(x, y *lir.Instr) *lir.Instr {
	b := g.b
	product := func(x, y *lir.Instr) *lir.Instr { return b.Convert(lir.MulWide, lir.V64, x, y) }
	low, high := g.upper(product(x, y)), product(g.upper(x), g.upper(y))
	if !x.Type.Wide() { // the even lanes and the odd ones
		return b.Convert(ir.Or, lir.V32, low, b.OpInt(ir.And, high, ^math.MaxUint32))
	}
	first := b.Op(ir.Add, product(g.upper(x), y), low)
	second := b.Op(ir.Add, product(x, g.upper(y)), b.OpInt(ir.And, first, math.MaxUint32))
	return b.Op(ir.Add, high, b.Op(ir.Add, g.upper(first), g.upper(second)))
}

func (g *simdGen) minMax(op lir.Op, x, y *lir.Instr) *lir.Instr {
	if !x.Type.IsScalar() && g.machine.Has(op, x.Type) {
		return g.b.Op(op, x, y)
	}
	less := ir.LtS
	if op == ir.MinU || op == ir.MaxU {
		less = ir.LtU
	}
	if op == ir.MinS || op == ir.MinU {
		return g.b.Select(g.op(less, x, y), x, y)
	}
	return g.b.Select(g.op(less, x, y), y, x)
}

// count returns Clz or Popcount.
func (g *simdGen) count(op lir.Op, x *lir.Instr) *lir.Instr {
	b, width := g.b, int64(x.Type.Bits())
	if x.Type.IsScalar() || g.machine.Has(op, x.Type) {
		return b.Op(op, x)
	}
	if op == ir.Clz { // set all bits below the highest, and count the others
		for n := int64(1); n < width; n *= 2 {
			x = b.Op(ir.Or, x, b.OpInt(ir.ShrU, x, n))
		}
		return g.count(ir.Popcount, b.OpInt(ir.Xor, x, -1))
	}
	for i, mask := range [...]int64{0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f} {
		x = b.Op(ir.Add, b.OpInt(ir.And, x, mask), b.OpInt(ir.And, b.OpInt(ir.ShrU, x, 1<<i), mask))
	}
	for n := int64(8); n < width; n *= 2 {
		x = b.Op(ir.Add, x, b.OpInt(ir.ShrU, x, n))
	}
	return b.OpInt(ir.And, x, 0xff)
}

// rangeBelow returns whether all from lo to lo+extent are less than limit, unsigned.
// It takes one comparison, once the rest has been hoisted.
func (g *simdGen) rangeBelow(lo *lir.Instr, extent int64, limit *lir.Instr) *lir.Instr {
	return g.b.Op(ir.LtU, lo, g.b.OpInt(ir.Add, g.by(ir.MaxU, limit, extent), -extent))
}
