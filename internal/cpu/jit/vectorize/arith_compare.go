package vectorize

import (
	"math"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// compare returns a comparison of integers.
func (g *arithGen) compare(op ir.Op, x, y *value) *value {
	switch {
	case x.isConstant() && y.isConstant():
		return g.fold(op, ir.Bool, x, y)
	case x.isUniform() && y.isUniform():
		return g.uniform(ir.Bool, g.b.Op(op, g.scalar(x), g.scalar(y)))
	case op == ir.Ne || op == ir.LeS || op == ir.LeU:
		return g.not(g.compare(op.Negated(), y, x))
	case op == ir.LtU && x.nonNegative() && y.nonNegative():
		op = ir.LtS
	}
	if x.form == linear && y.form == linear {
		all, none := g.compareEnds(op, x, y)
		return g.lazyBool(all, none, 1, func() []*lir.Instr { return g.compareLanes(op, x, y) })
	}
	if p := x.pitched; p != nil && y.isUniform() && (op == ir.LtU || op == ir.LtS && x.nonNegative() && y.nonNegative()) {
		all := g.rowsBelow(x, slices.Min(p.steps), slices.Max(p.steps), g.scalar(y))
		return g.lazyBool(all, g.b.Int(lir.I32, 0), 1, func() []*lir.Instr { return g.compareLanes(op, x, y) })
	}
	if x.fits32() != y.fits32() {
		x, y = g.assumeWithin(x, int32Range), g.assumeWithin(y, int32Range)
	}
	return g.pack(ir.Bool, g.compareLanes(op, x, y))
}

// compareEnds returns whether Eq, LtS or LtU holds in all lanes of linear values, and in
// none, from their least and greatest lanes.
func (g *arithGen) compareEnds(op ir.Op, x, y *value) (all, none *lir.Instr) {
	b := g.b
	xLo, yLo := g.scalar(x), g.scalar(y)
	xHi, yHi := b.OpInt(ir.Add, xLo, x.maxStep()), b.OpInt(ir.Add, yLo, y.maxStep())
	if op == ir.Eq {
		return b.Int(lir.I32, 0), b.Op(ir.LtU, b.Int(xLo.Type, x.maxStep()+y.maxStep()), b.Op(ir.Sub, yHi, xLo))
	}
	ordered := b.Op(ir.And, g.unwrapped(op, x), g.unwrapped(op, y))
	all, none = b.Op(ir.And, ordered, b.Op(op, xHi, yLo)), b.Op(ir.And, ordered, b.Op(op.Negated(), yHi, xLo))
	if op == ir.LtU && y.isUniform() {
		all = g.rangeBelow(xLo, x.maxStep(), yLo)
	}
	return all, none
}

// rowsBelow is rangeBelow for the steps from lo to hi of a linear value, or of each row of a pitched one.
func (g *arithGen) rowsBelow(x *value, lo, hi int64, limit *lir.Instr) *lir.Instr {
	b := g.b
	first := b.OpInt(ir.Add, g.scalar(x), lo)
	if x.pitched == nil {
		return g.rangeBelow(first, hi-lo, limit)
	}
	last := b.Op(ir.Add, first, b.OpInt(ir.Mul, x.pitched.pitch, slices.Max(x.pitched.rows)))
	// Under a limit of 2^63 or more, the rows between could lie across the ends of the type.
	limit = g.by(ir.MinU, limit, math.MaxInt64)
	return b.Op(ir.And, g.rangeBelow(first, hi-lo, limit), g.rangeBelow(last, hi-lo, limit))
}

// unwrapped returns whether the lanes of a linear value are in the order of
// their steps, as LtS or LtU sees them.
func (g *arithGen) unwrapped(order ir.Op, v *value) *lir.Instr {
	// Some lane is active and within bounds, and the others are near it.
	if v.isUniform() || order == ir.LtS && v.clearOfEnds(v.maxStep()) {
		return g.b.Int(lir.I32, 1)
	}
	return g.b.Op(order, g.scalar(v), g.b.OpInt(ir.Add, g.scalar(v), v.maxStep()))
}

// compareLanes returns the masks of Eq, LtS or LtU.
func (g *arithGen) compareLanes(op ir.Op, x, y *value) []*lir.Instr {
	if x.fits32() && y.fits32() { // extension by the sign keeps both orders
		return g.zip(op, g.low(x), g.low(y))
	}
	if op != ir.LtU {
		if threshold := g.threshold(x, y); threshold != nil {
			return apply(g.laneOffsets(x), func(v *lir.Instr) *lir.Instr { return g.op(op, v, threshold) })
		}
		if threshold := g.threshold(y, x); threshold != nil {
			return apply(g.laneOffsets(y), func(v *lir.Instr) *lir.Instr { return g.op(op, threshold, v) })
		}
	} else if x.fits32() && y.isUniform() && y.nonNegative() {
		limit := g.splat(g.b.Convert(ir.Narrow, lir.I32, g.by(ir.MinU, g.scalar(y), 1<<31)))
		return apply(g.low(x), func(v *lir.Instr) *lir.Instr { return g.op(op, v, limit) })
	}
	return g.asBool(g.zip(op, g.vectors(x), g.vectors(y)))
}

// threshold returns a vector that compares with the vectors of a scaled x as a uniform y
// does with x, or nil if it knows none.
func (g *arithGen) threshold(x, y *value) *lir.Instr {
	if x.form == packed || !y.isUniform() {
		return nil
	}
	const limit = 1 << 30
	offsetRange := x.laneOffsetRange()
	if !offsetRange.Within(analysis.Range{Lo: -limit, Hi: limit}) || !x.clearOfEnds(4*limit) {
		return nil
	}
	b, base := g.b, g.scalar(x)
	near := g.op(ir.MinS, g.op(ir.MaxS, g.scalar(y), b.OpInt(ir.Add, base, offsetRange.Lo-1)), b.OpInt(ir.Add, base, offsetRange.Hi+1))
	return g.splat(b.Convert(ir.Narrow, lir.I32, b.Op(ir.Sub, near, base)))
}
