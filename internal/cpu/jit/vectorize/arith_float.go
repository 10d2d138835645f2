package vectorize

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// float returns an operation on floats. Uniform ones go through it like the
// rest, and since their vectors are all the same, so are the instructions.
func (g *arithGen) float(op ir.Op, args ...*value) *value {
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
func (g *arithGen) convert(op ir.Op, t ir.Type, x *value) *value {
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
			return g.linearValue(t, g.b.Convert(op, lir.I32, x.root), x.bias, x.step).within(r)
		}
		return g.pack(t, g.low(x)).within(r)
	case ir.SToFloat, ir.UToFloat:
		return g.result(t, g.toFloat(op == ir.SToFloat, t, x), x)
	case ir.FloatToS, ir.FloatToU:
		return g.fromFloat(op == ir.FloatToS, t, x)
	case ir.FloatConv:
		return g.result(t, g.floatsAs(t, x), x)
	case ir.FromHalf, ir.ToHalf:
		if op == ir.ToHalf { // which would keep part of a NaN
			x = g.float(ir.Canonicalize, x)
		}
		return g.result(t, apply(g.vectors(x), func(v *lir.Instr) *lir.Instr { return g.b.Op(op, v) }), x)
	case ir.Bitcast:
		return g.result(t, g.vectors(x), x)
	default:
		panic(unknown(op))
	}
}

// extend returns SExt or ZExt of x.
func (g *arithGen) extend(op ir.Op, x *value) *value {
	if x.nonNegative() {
		op = ir.SExt
	}
	order := ir.LtS
	if op == ir.ZExt {
		order = ir.LtU
	}
	r := analysis.Arithmetic(op, ir.I64, x.bounds, x.bounds)
	switch {
	case x.form == linear && g.assume(g.unwrapped(order, x)):
		return g.linearValue(ir.I64, g.b.Convert(op, lir.I64, g.scalar(x)), 0, x.step).within(r)
	case op == ir.SExt:
		return g.extended(ir.I64, g.vectors(x)).within(r)
	default:
		return g.pack(ir.I64, g.widen(op, g.vectors(x))).within(r)
	}
}

// floatsAs returns the vectors of x, converted to the float type t.
func (g *arithGen) floatsAs(t ir.Type, x *value) []*lir.Instr {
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
func (g *arithGen) toFloat(signed bool, t ir.Type, x *value) []*lir.Instr {
	b, op := g.b, ir.UToFloat
	if signed {
		op, x = ir.SToFloat, g.assumeWithin(x, int32Range)
	}
	switch {
	case x.fits32() && (signed || x.nonNegative()) && t == ir.F32:
		return apply(g.low(x), func(v *lir.Instr) *lir.Instr { return b.Op(ir.SToFloat, v) })
	case x.fits32() && (signed || x.nonNegative()):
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

// fromFloat converts x to the integer type t, with saturation.
func (g *arithGen) fromFloat(signed bool, t ir.Type, x *value) *value {
	b := g.b
	if t == ir.I64 && signed && !x.same && g.speculating && g.restartable { // Go's int is mostly small
		limit := g.repeated(x.typ, b.Float(vectorType(x.typ), math.MaxInt32))
		if g.assume(g.allActive(g.float(ir.FLt, g.float(ir.FAbs, x), limit))) {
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
func (g *arithGen) truncated(x *value) []*lir.Instr {
	if x.typ == ir.F32 {
		return apply(x.vectors, func(v *lir.Instr) *lir.Instr { return g.b.Op(lir.Truncate, v) })
	}
	return g.halve(ir.Narrow, apply(x.vectors, g.integral))
}
