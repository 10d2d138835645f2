package vectorize

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// roundToOdd drops the bits of 64-bit lanes that a float64 cannot hold, and
// keeps a trace of them in the lowest bit left. Rounding that to float32 gives
// what rounding the original would.
func (g *simdGen) roundToOdd(signed bool, x *lir.Instr) *lir.Instr {
	const lost = 1<<11 - 1
	b, top := g.b, g.b.OpInt(ir.ShrU, x, 53)
	if signed {
		top = b.OpInt(ir.ShrU, b.OpInt(ir.Add, x, 1<<53), 54)
	}
	odd := b.OpInt(ir.And, b.Op(ir.Or, x, b.OpInt(ir.Add, b.OpInt(ir.And, x, lost), lost)), ^lost)
	return b.Select(b.OpInt(ir.Eq, top, 0), x, odd)
}

// longToDouble converts 64-bit lanes. It writes each half into the fraction of
// a power of two, takes the powers away again, and rounds once in adding the halves.
func (g *simdGen) longToDouble(signed bool, x *lir.Instr) *lir.Instr {
	b, power := g.b, 0x1p84
	if signed {
		power += 0x1p63 // flips the upper half's sign bit, which makes it unsigned
	}
	high := b.Op(ir.Xor, b.OpInt(ir.ShrU, x, 32), b.Float(lir.V64, power))
	low := b.Op(ir.Or, b.OpInt(ir.And, x, math.MaxUint32), b.Float(lir.V64, 0x1p52))
	return b.Op(ir.FAdd, b.Op(ir.FSub, high, b.Float(lir.V64, power+0x1p52)), low)
}

// integral truncates float64 lanes to integers, if those have fewer than 51 bits.
func (g *simdGen) integral(x *lir.Instr) *lir.Instr {
	if g.machine.Has(lir.Truncate, lir.V64) {
		return g.b.Op(lir.Truncate, x)
	}
	shift := g.b.Float(lir.V64, 0x1.8p52)
	return g.b.Op(ir.Sub, g.b.Op(ir.FAdd, g.b.Op(ir.Trunc, x), shift), shift)
}

func (g *simdGen) singleToUnsigned(x *lir.Instr) *lir.Instr {
	if g.machine.Has(ir.FloatToU, lir.V32) {
		return g.b.Op(ir.FloatToU, x)
	}
	b, zero, half := g.b, g.b.Int(lir.V32, 0), g.b.Float(lir.V32, 1<<31)
	upper := b.OpInt(ir.Xor, b.Op(ir.FloatToS, b.Op(ir.FSub, x, half)), math.MinInt32)
	return b.Select(b.Op(ir.FLe, half, x), upper, b.Select(b.Op(ir.FLt, zero, x), b.Op(lir.Truncate, x), zero))
}

// doubleToLong converts float64 lanes, and saturates them to the range of type t.
func (g *simdGen) doubleToLong(signed bool, t ir.Type, x *lir.Instr) *lir.Instr {
	switch full := analysis.Full(t); {
	case signed && g.machine.Has(ir.FloatToS, lir.V64) && t == ir.I64:
		return g.b.Op(ir.FloatToS, x)
	case signed && g.machine.Has(ir.FloatToS, lir.V64):
		return g.by(ir.MaxS, g.by(ir.MinS, g.b.Op(ir.FloatToS, x), full.Hi), full.Lo)
	case !signed && g.machine.Has(ir.FloatToU, lir.V64) && t == ir.I64:
		return g.b.Op(ir.FloatToU, x)
	case !signed && g.machine.Has(ir.FloatToU, lir.V64):
		return g.by(ir.MinU, g.b.Op(ir.FloatToU, x), math.MaxUint32)
	}
	b, whole := g.b, g.b.Op(ir.Trunc, x)
	n := g.integral(x)
	if t == ir.I64 {
		high := b.Op(ir.Floor, b.Op(ir.FMul, whole, b.Float(lir.V64, 0x1p-32)))
		low := b.Op(ir.FMA, high, b.Float(lir.V64, -0x1p32), whole)
		n = b.Op(ir.Add, b.OpInt(ir.Shl, g.integral(high), 32), g.integral(low))
	}
	least, most, above := int64(0), int64(t.Mask()), math.Ldexp(1, t.Bits())
	if signed {
		least, most, above = analysis.Full(t).Lo, analysis.Full(t).Hi, above/2
	}
	n = b.Select(b.Op(ir.FLe, b.Float(lir.V64, above), x), b.Int(lir.V64, most), n)
	n = b.Select(b.Op(ir.FLe, x, b.Float(lir.V64, float64(least))), b.Int(lir.V64, least), n)
	return b.Select(b.Op(ir.FEq, x, x), n, b.Int(lir.V64, 0))
}

// refineSqrt returns the square root of x, by Markstein's steps from an estimate
// of its reciprocal. Whatever the estimate is within its bound, the result is
// correctly rounded: the tests try them all, for each x whose root is close to a tie.
func (g *simdGen) refineSqrt(x, estimate *lir.Instr) *lir.Instr {
	b, half := g.b, g.b.Float(lir.V32, 0.5)
	less := func(z, x, y *lir.Instr) *lir.Instr { return b.Op(ir.FMA, b.OpInt(ir.Xor, x, math.MinInt32), y, z) }
	root, slope := b.Op(ir.FMul, x, estimate), b.Op(ir.FMul, estimate, half)
	short := less(half, root, slope)
	root, slope = b.Op(ir.FMA, root, short, root), b.Op(ir.FMA, slope, short, slope)
	return b.Op(ir.FMA, less(x, root, root), slope, root)
}
