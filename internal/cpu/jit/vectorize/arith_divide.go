package vectorize

import (
	"math"
	"math/bits"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// divide returns a quotient or a remainder. It never traps, whatever inactive
// lanes hold.
func (g *arithGen) divide(op ir.Op, x, y *value) *value {
	if x.hasSteps() && y.isUniform() { // an index, so rarely negative
		x = g.assumeWithin(x, analysis.Range{Hi: analysis.Full(x.typ).Hi / 2})
	}
	signed := (op == ir.DivS || op == ir.RemS) && (!x.nonNegative() || !y.nonNegative())
	switch {
	case op == ir.DivS || op == ir.DivU:
		return g.quotient(signed, x, y)
	case !signed && y.isPowerOfTwo():
		return g.integerBy(ir.And, x, y.bias-1)
	default:
		return g.integer(ir.Sub, x, g.integer(ir.Mul, g.quotient(signed, x, y), y))
	}
}

func (g *arithGen) quotient(signed bool, x, y *value) *value {
	if !signed && y.isPowerOfTwo() {
		return g.integerBy(ir.ShrU, x, int64(bits.TrailingZeros64(uint64(y.bias))))
	}
	if q := g.commonQuotient(x, y); q != nil {
		return q
	}
	if q := g.divideIndex(x, y); q != nil {
		return q
	}
	uniform := x.isUniform() && y.isUniform()
	if x.typ == ir.I64 && !uniform && x.fits32() {
		y = g.assumeWithin(y, int32Range)
		if y.fits32() && (x.nonNegative() && y.nonNegative() || signed && x.bounds.Lo > math.MinInt32) {
			q := g.quotient(signed, g.convert(ir.Narrow, ir.I32, x), g.convert(ir.Narrow, ir.I32, y))
			return g.convert(ir.SExt, ir.I64, q)
		}
	}
	switch {
	case x.typ == ir.I32 && !uniform && (!y.isNumber() || signed && isSmall(x)):
		return g.floatQuotient(signed, x, y)
	case signed:
		sign := g.integer(ir.Xor, g.sign(x), g.sign(y))
		return g.negateBy(sign, g.quotient(false, g.magnitude(x), g.magnitude(y)))
	case y.isNumber() && y.bias != 0:
		return g.magicQuotient(x, uint64(y.bias)&y.typ.Mask())
	case uniform:
		return g.uniform(x.typ, g.b.Op(ir.DivU, g.scalar(x), g.by(ir.MaxU, g.scalar(y), 1)))
	default:
		return g.longQuotient(x, y)
	}
}

// commonQuotient assumes that all the lanes of an index have one quotient, and
// returns it, or nil. The remainder is then linear too.
func (g *arithGen) commonQuotient(x, y *value) *value {
	if !g.speculating || !x.hasSteps() || !x.nonNegative() || !x.clearOfEnds(x.maxStep()) || !y.isUniform() || y.bounds.Hi < minWrapPeriod*x.maxStep() {
		return nil
	}
	b, first := g.b, g.uniform(x.typ, g.scalar(x))
	q := g.quotient(false, first, y)
	rest := b.Op(ir.Sub, g.scalar(first), b.Op(ir.Mul, g.scalar(q), g.scalar(y)))
	zero := b.Int(rest.Type, 0)
	if !g.assume(b.Op(ir.And, b.Op(ir.LeS, zero, b.Op(ir.Or, g.scalar(first), g.scalar(y))), g.rangeBelow(rest, x.maxStep(), g.scalar(y)))) {
		return nil
	}
	return q
}

// sign returns -1 where x is negative, and 0 elsewhere.
func (g *arithGen) sign(x *value) *value {
	if x.nonNegative() {
		return g.constant(x.typ, 0)
	}
	return g.integerBy(ir.ShrS, x, int64(x.typ.Bits()-1))
}

// negateBy negates x where sign is -1.
func (g *arithGen) negateBy(sign, x *value) *value {
	if sign.is(0) {
		return x
	}
	return g.integer(ir.Sub, g.integer(ir.Xor, x, sign), sign)
}

func (g *arithGen) magnitude(x *value) *value {
	z := g.negateBy(g.sign(x), x)
	if x.bounds.Lo == analysis.Full(x.typ).Lo {
		return z
	}
	return z.within(analysis.Range{Hi: max(x.bounds.Hi, -x.bounds.Lo)})
}

// magicQuotient divides by a constant that is no power of two, unsigned, by
// Granlund and Montgomery's multiplication. The fewer bits x has, the fewer steps it takes.
func (g *arithGen) magicQuotient(x *value, d uint64) *value {
	width, log := x.typ.Bits(), bits.Len64(d)
	// reciprocal returns n<<shift / d, rounded up.
	reciprocal := func(n uint64, shift int) int64 {
		q, _ := bits.Div64(n>>(64-shift), n<<shift, d)
		return int64(q + 1)
	}
	switch used := bits.Len64(uint64(x.bounds.Hi)); {
	case x.nonNegative() && 2*used+1 < width && used+log < width:
		return g.integerBy(ir.ShrU, g.integerBy(ir.Mul, x, reciprocal(1, used+log)), int64(used+log))
	case x.nonNegative():
		return g.integerBy(ir.ShrU, g.integerBy(ir.MulHiU, x, reciprocal(1<<(log-1), width)), int64(log-1))
	default:
		high := g.integerBy(ir.MulHiU, x, reciprocal(1<<log-d, width))
		half := g.integerBy(ir.ShrU, g.integer(ir.Sub, x, high), 1)
		return g.integerBy(ir.ShrU, g.integer(ir.Add, half, high), int64(log-1))
	}
}

// isSmall reports whether floatQuotient can divide x in float32.
func isSmall(x *value) bool { return x.bounds.Within(analysis.Range{Lo: -1 << 21, Hi: 1 << 21}) }

// floatQuotient multiplies x by a reciprocal of y that is slightly too big, and
// truncates. The excess outweighs both roundings, so the product is never short
// of the quotient. It cannot reach the next integer, which is at least 1/x of
// the quotient away, provided that x has three bits fewer than the float.
//
// Divisions by one divisor share the reciprocal, and a uniform one's is hoisted.
func (g *arithGen) floatQuotient(signed bool, x, y *value) *value {
	toFloat, t, excess := ir.UToFloat, ir.F64, 0x1p-50
	if signed {
		toFloat = ir.SToFloat
	}
	if x.typ == ir.I32 && isSmall(x) && (signed || x.nonNegative()) {
		t, excess = ir.F32, 0x1p-22
	}
	reciprocal := g.float(ir.FDiv, g.repeated(t, g.b.Float(vectorType(t), 1+excess)), g.convert(toFloat, t, y))
	q := g.float(ir.FMul, g.convert(toFloat, t, x), reciprocal)
	if x.typ == ir.I32 {
		return g.pack(ir.I32, g.truncated(q))
	}
	return g.pack(ir.I64, apply(q.vectors, g.integral))
}

// longQuotient divides 64-bit lanes, unsigned: in floats if they are small enough, or else one by one.
func (g *arithGen) longQuotient(x, y *value) *value {
	const limit = 1 << 48
	fit := g.compare(ir.Eq, g.integerBy(ir.And, g.integer(ir.Or, x, y), -limit), g.constant(ir.I64, 0))
	return g.pack(ir.I64, g.either(g.allActive(fit), func() []*lir.Instr {
		small := analysis.Range{Hi: limit}
		return g.floatQuotient(false, x.within(small), y.within(small)).vectors
	}, func() []*lir.Instr {
		dividend, divisor := g.laneReader(0, x), g.laneReader(1, y)
		return g.collect(lir.V64, func(lane *lir.Instr) *lir.Instr {
			return g.b.Op(ir.DivU, dividend(lane), g.by(ir.MaxU, divisor(lane), 1))
		})
	}))
}
