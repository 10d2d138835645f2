package vectorize

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// float returns an operation on floats. Uniform ones go through it like the
// rest, and since their vectors are all the same, so are the instructions.
func (g *gen) float(op ir.Op, args ...*value) *value {
	b, t := g.b, args[0].typ
	sign := int64(-1) << (t.Bits() - 1)
	vectors := g.each(vectorType(t), func(i int) *lir.Instr {
		xs := make([]*lir.Instr, len(args))
		for j, a := range args {
			xs[j] = a.vectors[i]
		}
		switch x := xs[0]; op {
		case ir.FNeg:
			return b.OpInt(ir.Xor, x, sign)
		case ir.FAbs:
			return b.OpInt(ir.And, x, ^sign)
		case ir.Canonicalize:
			return b.Select(b.Op(ir.FNe, x, x), b.Int(x.Type, int64(t.NaN())), x)
		default:
			return b.Op(op, xs...)
		}
	})
	if op.IsComparison() {
		t, vectors = ir.Bool, g.asBool(vectors)
	}
	return g.result(t, vectors, args...)
}

// convert returns a conversion of x to type t.
func (g *gen) convert(op ir.Op, t ir.Type, x *value) *value {
	switch op {
	case ir.SExt8:
		return g.integerBy(ir.ShrS, g.integerBy(ir.Shl, x, 24), 24)
	case ir.SExt16:
		return g.integerBy(ir.ShrS, g.integerBy(ir.Shl, x, 16), 16)
	case ir.SExt, ir.ZExt:
		return g.extend(op, x)
	case ir.Narrow:
		r := analysis.Arithmetic(op, t, x.bounds, x.bounds)
		if x.form == linear {
			return g.line(t, g.b.Convert(op, lir.I32, x.root), x.bias, x.step).within(r)
		}
		return g.pack(t, g.low(x)).within(r)
	case ir.SToFloat, ir.UToFloat:
		return g.result(t, g.toFloat(op == ir.SToFloat, t, x), x)
	case ir.FloatToS, ir.FloatToU:
		return g.fromFloat(op == ir.FloatToS, t, x)
	case ir.FloatConv:
		return g.result(t, g.floatsAs(t, x), x)
	default:
		return g.result(t, g.vectors(x), x)
	}
}

// extend returns SExt or ZExt of x.
func (g *gen) extend(op ir.Op, x *value) *value {
	if x.natural() {
		op = ir.SExt
	}
	order := ir.LtS
	if op == ir.ZExt {
		order = ir.LtU
	}
	r := analysis.Arithmetic(op, ir.I64, x.bounds, x.bounds)
	switch {
	case x.form == linear && g.assume(g.unwrapped(order, x)):
		return g.line(ir.I64, g.b.Convert(op, lir.I64, g.scalar(x)), 0, x.step).within(r)
	case op == ir.SExt:
		return g.extended(ir.I64, g.vectors(x)).within(r)
	default:
		return g.pack(ir.I64, g.widen(op, g.vectors(x))).within(r)
	}
}

// floatsAs returns the vectors of x, converted to the float type t.
func (g *gen) floatsAs(t ir.Type, x *value) []*lir.Instr {
	switch t {
	case x.typ:
		return x.vectors
	case ir.F64:
		return g.widen(ir.FloatConv, x.vectors)
	default:
		return g.halve(ir.FloatConv, x.vectors)
	}
}

// toFloat returns the vectors of an integer, converted to the float type t.
func (g *gen) toFloat(signed bool, t ir.Type, x *value) []*lir.Instr {
	b, op := g.b, ir.UToFloat
	if signed {
		op, x = ir.SToFloat, g.assumeWithin(x, int32Range)
	}
	switch {
	case x.fits32() && (signed || x.natural()) && t == ir.F32:
		return apply(g.low(x), func(v *lir.Instr) *lir.Instr { return b.Op(ir.SToFloat, v) })
	case x.fits32() && (signed || x.natural()):
		return g.widen(ir.SToFloat, g.low(x))
	case x.typ == ir.I32 && t == ir.F32 && g.machine.Has(op, lir.V32):
		return apply(g.vectors(x), func(v *lir.Instr) *lir.Instr { return b.Op(op, v) })
	case x.typ == ir.I32 && t == ir.F32: // both halves convert exactly, and their sum rounds once
		return apply(g.vectors(x), func(v *lir.Instr) *lir.Instr {
			high, low := b.Op(ir.SToFloat, b.OpInt(ir.ShrU, v, 16)), b.Op(ir.SToFloat, b.OpInt(ir.And, v, 0xffff))
			return b.Op(ir.FMA, high, b.Float(lir.V32, 1<<16), low)
		})
	case x.typ == ir.I32:
		x = g.extend(ir.ZExt, x)
	}
	doubles := apply(g.vectors(x), func(v *lir.Instr) *lir.Instr {
		exact := x.bounds.Within(analysis.Range{Hi: 1<<52 - 1})
		if t == ir.F32 && !exact {
			v = g.roundToOdd(signed, v)
		}
		switch {
		case g.machine.Has(op, lir.V64):
			return b.Op(op, v)
		case exact:
			return b.Op(ir.FSub, b.Op(ir.Or, v, b.Float(lir.V64, 1<<52)), b.Float(lir.V64, 1<<52))
		default:
			return g.longToDouble(signed, v)
		}
	})
	return g.floatsAs(t, g.pack(ir.F64, doubles))
}

// roundToOdd drops the bits of 64-bit lanes that a float64 cannot hold, and
// keeps a trace of them in the lowest bit left. Rounding that to float32 gives
// what rounding the original would.
func (g *gen) roundToOdd(signed bool, x *lir.Instr) *lir.Instr {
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
func (g *gen) longToDouble(signed bool, x *lir.Instr) *lir.Instr {
	b, power := g.b, 0x1p84
	if signed {
		power += 0x1p63 // flips the upper half's sign bit, which makes it unsigned
	}
	high := b.Op(ir.Xor, b.OpInt(ir.ShrU, x, 32), b.Float(lir.V64, power))
	low := b.Op(ir.Or, b.OpInt(ir.And, x, math.MaxUint32), b.Float(lir.V64, 0x1p52))
	return b.Op(ir.FAdd, b.Op(ir.FSub, high, b.Float(lir.V64, power+0x1p52)), low)
}

// integral truncates float64 lanes to integers, if those have fewer than 51 bits.
func (g *gen) integral(x *lir.Instr) *lir.Instr {
	if g.machine.Has(lir.Truncate, lir.V64) {
		return g.b.Op(lir.Truncate, x)
	}
	shift := g.b.Float(lir.V64, 0x1.8p52)
	return g.b.Op(ir.Sub, g.b.Op(ir.FAdd, g.b.Op(ir.Trunc, x), shift), shift)
}

// fromFloat converts x to the integer type t, with saturation.
func (g *gen) fromFloat(signed bool, t ir.Type, x *value) *value {
	b := g.b
	if t == ir.I64 && signed && !x.same && g.speculating && g.clean { // Go's int is mostly small
		limit := g.repeated(x.typ, b.Float(vectorType(x.typ), math.MaxInt32))
		if g.assume(g.everywhere(g.float(ir.FLt, g.float(ir.FAbs, x), limit))) {
			return g.extended(t, g.truncated(x))
		}
	}
	if t == ir.I32 && x.typ == ir.F32 {
		return g.result(t, apply(x.vectors, func(v *lir.Instr) *lir.Instr {
			if signed {
				return b.Op(ir.FloatToS, v)
			}
			return g.singleToUnsigned(v)
		}), x)
	}
	vectors := apply(g.floatsAs(ir.F64, x), func(v *lir.Instr) *lir.Instr { return g.doubleToLong(signed, t, v) })
	if t == ir.I32 {
		vectors = g.halve(ir.Narrow, vectors)
	}
	return g.result(t, vectors, x)
}

// truncated converts floats to 32-bit lanes, without saturation.
func (g *gen) truncated(x *value) []*lir.Instr {
	if x.typ == ir.F32 {
		return apply(x.vectors, func(v *lir.Instr) *lir.Instr { return g.b.Op(lir.Truncate, v) })
	}
	return g.halve(ir.Narrow, apply(x.vectors, g.integral))
}

func (g *gen) singleToUnsigned(x *lir.Instr) *lir.Instr {
	if g.machine.Has(ir.FloatToU, lir.V32) {
		return g.b.Op(ir.FloatToU, x)
	}
	b, zero, half := g.b, g.b.Int(lir.V32, 0), g.b.Float(lir.V32, 1<<31)
	upper := b.OpInt(ir.Xor, b.Op(ir.FloatToS, b.Op(ir.FSub, x, half)), math.MinInt32)
	return b.Select(b.Op(ir.FLe, half, x), upper, b.Select(b.Op(ir.FLt, zero, x), b.Op(lir.Truncate, x), zero))
}

// doubleToLong converts float64 lanes, and saturates them to the range of type t.
func (g *gen) doubleToLong(signed bool, t ir.Type, x *lir.Instr) *lir.Instr {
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
