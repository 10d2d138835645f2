package vectorize

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// An arithGen generates arithmetic, comparisons and conversions on values, and
// keeps each result in the cheapest form that is right. It keeps no state.
type arithGen struct{ *valueGen }

// integer returns x op y. An operation with one operand takes it twice.
func (g *arithGen) integer(op ir.Op, x, y *value) *value {
	if op.IsCommutative() && (x.isNumber() || x.isUniform() && !y.isUniform()) {
		x, y = y, x
	}
	r := analysis.Arithmetic(op, x.typ, x.bounds, y.bounds)
	z := g.structured(op, x, y)
	switch {
	case z != nil:
	case x.isUniform() && y.isUniform():
		z = g.uniform(x.typ, g.op(op, g.scalar(x), g.scalar(y)))
	case x.typ == ir.I64 && narrowable(op, x, y, r):
		z = g.extended(ir.I64, g.lanewise(op, g.low(x), y, g.low))
	case op == ir.Mul && x.typ == ir.I64 && x.bounds.Union(y.bounds).Within(analysis.Range{Hi: math.MaxUint32}):
		z = g.pack(ir.I64, g.zip(lir.MulWide, g.vectors(x), g.vectors(y)))
	default:
		z = g.pack(x.typ, g.lanewise(op, g.vectors(x), y, g.vectors))
	}
	return z.within(r)
}

// integerBy is integer with a constant.
func (g *arithGen) integerBy(op ir.Op, x *value, n int64) *value {
	return g.integer(op, x, g.constant(x.typ, n))
}

// lanewise applies op to some vectors and to those that unpack makes of y.
func (g *arithGen) lanewise(op ir.Op, xs []*lir.Instr, y *value, unpack func(*value) []*lir.Instr) []*lir.Instr {
	switch {
	case y.isNumber() && op == ir.Mul:
		return apply(xs, func(x *lir.Instr) *lir.Instr { return g.times(x, y.bias) })
	case y.isNumber() && op.IsShift():
		return apply(xs, func(x *lir.Instr) *lir.Instr { return g.by(op, x, y.bias&int64(x.Type.Bits()-1)) })
	default:
		return g.zip(op, xs, unpack(y))
	}
}

// narrowable reports whether a 64-bit operation with its result in r can be done in 32 bits.
func narrowable(op ir.Op, x, y *value, r analysis.Range) bool {
	counts := y.bounds.Within(analysis.Range{Hi: 31})
	switch op {
	case ir.Add, ir.Sub, ir.Mul:
		return r.Within(int32Range)
	case ir.And, ir.Or, ir.Xor:
		return r.Within(int32Range) || x.fits32() && y.fits32()
	case ir.MinS, ir.MaxS, ir.MinU, ir.MaxU: // extension by the sign keeps both orders
		return x.fits32() && y.fits32()
	case ir.Shl:
		return r.Within(int32Range) && counts
	case ir.ShrS:
		return x.fits32() && counts
	case ir.ShrU, ir.Popcount:
		return x.fits32() && x.nonNegative() && counts
	default:
		return false
	}
}

// structured returns x op y if it has a better way than the general one, or nil.
func (g *arithGen) structured(op ir.Op, x, y *value) *value {
	switch {
	case x.isConstant() && y.isConstant():
		return g.fold(op, x.typ, x, y)
	case op.IsDivision():
		return g.divide(op, x, y)
	case op.IsMinMax():
		if z := g.speculativeMinMax(op, x, y); z != nil || op != ir.MinS && op != ir.MaxS {
			return z
		}
		return g.clampIndex(op, x, y)
	case x.form == packed || y.form == packed:
		return nil
	case op == ir.Add || op == ir.Sub:
		return g.sum(op, x, y)
	case op == ir.Mul && y.isNumber():
		return g.multiple(x, y.bias)
	case op == ir.Shl && y.isNumber():
		return g.multiple(x, 1<<(y.bias&int64(x.typ.Bits()-1)))
	case op == ir.Mul && x.hasSteps() && y.isUniform() && x.typ == ir.I64:
		return g.strided(x, y)
	case x.hasSteps() && y.isNumber():
		return g.bitwise(op, x, y.bias)
	default:
		return nil
	}
}

// sum adds or subtracts linear and scaled values.
func (g *arithGen) sum(op ir.Op, x, y *value) *value {
	sign := int64(1)
	if op == ir.Sub {
		sign = -1
	}
	root, bias := g.b.Op(op, x.root, y.root), x.bias+sign*y.bias
	switch {
	case x.isUniform() && y.isUniform():
		return g.linearValue(x.typ, root, bias, nil)
	case x.form == linear && y.form == linear:
		return g.linearValue(x.typ, root, bias, func(lane int) int64 { return x.step(lane) + sign*y.step(lane) })
	}
	offsetRange, rowwise := analysis.Arithmetic(op, ir.I64, x.laneOffsetRange(), y.laneOffsetRange()), x.pitched.plus(sign, y)
	if rowwise == nil {
		rowwise = y.pitched.times(g.b, sign).plus(1, x)
	}
	switch {
	case y.isUniform():
		return scaledValue(root, bias, x.scale, x.vectors, offsetRange, rowwise)
	case x.isUniform():
		return scaledValue(root, bias, sign*y.scale, y.vectors, offsetRange, rowwise)
	case offsetRange.Within(int32Range):
		return scaledValue(root, bias, 1, g.zip(op, g.laneOffsets(x), g.laneOffsets(y)), offsetRange, rowwise)
	default:
		return nil
	}
}

// multiple multiplies a linear or scaled value by n.
func (g *arithGen) multiple(x *value, n int64) *value {
	root := g.b.OpInt(ir.Mul, x.root, n)
	switch {
	case x.isUniform():
		return g.linearValue(x.typ, root, x.bias*n, nil)
	case x.form == linear:
		return g.linearValue(x.typ, root, x.bias*n, func(lane int) int64 { return x.steps[lane] * n })
	case max(n, -n) > stepLimit/max(x.scale, -x.scale) || n == 0 || n == math.MinInt64:
		return nil
	default:
		offsetRange := analysis.Arithmetic(ir.Mul, ir.I64, x.offsetRange, analysis.Range{Lo: n, Hi: n})
		return scaledValue(root, x.bias*n, x.scale*n, x.vectors, offsetRange, x.pitched.times(g.b, n))
	}
}

// strided multiplies a linear I64 that has steps by a uniform one, as walking down a column does.
func (g *arithGen) strided(x, y *value) *value {
	limit := stepLimit / x.maxStep()
	if y = g.assumeWithin(y, analysis.Range{Lo: -limit, Hi: limit}); y.bounds.Lo < -limit || y.bounds.Hi > limit {
		return nil
	}
	offsetRange := analysis.Arithmetic(ir.Mul, ir.I64, x.laneOffsetRange(), y.bounds)
	rowwise := &pitched{g.scalar(y), x.steps, make([]int64, g.lanes)}
	return scaledValue(g.b.Op(ir.Mul, g.scalar(x), g.scalar(y)), 0, 1, g.zip(ir.Mul, g.laneOffsets(x), g.low(y)), offsetRange, rowwise)
}

// bitwise applies And, Or, Xor or a right shift to a linear value and a
// constant. The result is linear if the root and the steps have no bit in common.
func (g *arithGen) bitwise(op ir.Op, x *value, n int64) *value {
	b, t := g.b, x.typ
	low := int64(1)<<min(x.root.Zeros(), 24) - 1
	high := b.OpInt(ir.Add, x.root, x.bias&^low)
	offset := func(lane int) int64 { return x.bias&low + x.steps[lane] }
	apart := x.bias&low+x.maxStep() <= low
	switch op {
	case ir.And, ir.Or, ir.Xor:
		if apart || op == ir.And && n&^low == 0 {
			return g.linearValue(t, b.OpInt(op, high, n&^low), 0, func(lane int) int64 {
				return int64(ir.Eval(op, t, t, uint64(offset(lane)), uint64(n&low), 0))
			})
		}
		if first := b.OpInt(ir.And, g.scalar(x), n); op == ir.And && n&(n+1) == 0 && n >= minWrapPeriod*x.maxStep() &&
			g.assume(b.OpInt(ir.LeU, first, n-x.maxStep())) {
			return g.rebased(x, first)
		}
	case ir.ShrS, ir.ShrU:
		n &= int64(t.Bits() - 1)
		if apart {
			return g.linearValue(t, b.OpInt(op, high, n), 0, func(lane int) int64 { return offset(lane) >> n })
		}
		if n <= int64(min(x.root.Zeros(), 24)) && (op == ir.ShrS || x.nonNegative()) && x.clearOfEnds(x.maxStep()+1<<n) {
			return g.linearValue(t, b.OpInt(ir.ShrS, b.OpInt(ir.Add, x.root, x.bias>>n<<n), n), 0, func(lane int) int64 {
				return (x.bias&(1<<n-1) + x.steps[lane]) >> n
			})
		}
		if op == ir.ShrS || x.nonNegative() {
			return g.shiftIndex(x, n)
		}
	}
	return nil
}

// minWrapPeriod is how many batches should pass, on average, between two in which an index wraps.
const minWrapPeriod = 8

// speculativeMinMax returns a minimum or maximum, if an assumption makes it cheaper.
func (g *arithGen) speculativeMinMax(op ir.Op, x, y *value) *value {
	less := ir.LeS
	if op == ir.MinU || op == ir.MaxU {
		less = ir.LeU
	}
	switch {
	case x.hasSteps() && y.isUniform() && (op == ir.MinS || op == ir.MinU):
		return g.assumeUnclamped(g.compare(less, x, y), x, y)
	case x.hasSteps() && y.isUniform():
		return g.assumeUnclamped(g.compare(less, y, x), x, y)
	case x.form == scaled && x.fits32() && !y.fits32():
		if y = g.assumeWithin(y, int32Range); y.fits32() {
			return g.integer(op, x, y)
		}
	}
	return nil
}
