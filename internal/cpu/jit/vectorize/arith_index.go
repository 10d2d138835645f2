package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// indexArithmetic returns, by ID, which sums and products go into addresses.
func indexArithmetic(k *ir.Kernel) []bool {
	var values []*ir.Value
	k.Body.Walk(func(v *ir.Value) { values = append(values, v) })
	marks := make([]bool, k.NumValues())
	for _, v := range slices.Backward(values) {
		if v.Op.IsAccess() {
			marks[v.Args[0].ID] = true
		}
		if marks[v.ID] = marks[v.ID] && (v.Op == ir.Add || v.Op == ir.Sub || v.Op == ir.Mul); marks[v.ID] {
			marks[v.Args[0].ID], marks[v.Args[1].ID] = true, true
		}
	}
	return marks
}

// smallIndex is what the terms of an index are assumed to stay below.
const smallIndex = 1 << 29

var smallIndexes = analysis.Range{Lo: -smallIndex, Hi: smallIndex}

// index is integer for a sum or product that goes into an address. Where that
// would take 64-bit lanes, as y*w + x does once y comes from data, it assumes
// that the operands are small. Other arithmetic may well not be.
func (g *arithGen) index(op ir.Op, x, y *value) *value {
	z := g.integer(op, x, y)
	if z.form != packed || z.typ != ir.I64 || !g.speculating || !g.restartable || x.form == packed || y.form == packed {
		return z
	}
	if x.isUniform() {
		if op == ir.Sub {
			return z
		}
		x, y = y, x
	}
	if op != ir.Mul {
		return g.integer(op, g.assumeSmall(x), g.assumeSmall(y))
	}
	if y = g.assumeWithin(y, analysis.Range{Hi: smallIndex}); !y.isUniform() || !y.nonNegative() || !x.fits32() {
		return z
	}
	g.bailUnlessSmall(x, g.integer(ir.DivU, g.constant(ir.I64, smallIndex), g.integerBy(ir.MaxU, y, 1)))
	return g.extended(ir.I64, g.zip(ir.Mul, g.low(x), g.low(y))).within(smallIndexes)
}

// assumeSmall returns x, known to be a small index if it is a vector of 32-bit lanes.
func (g *arithGen) assumeSmall(x *value) *value {
	if x.form != scaled || !x.fits32() || x.laneOffsetRange().Within(smallIndexes) {
		return x
	}
	g.bailUnlessSmall(x, g.constant(ir.I64, smallIndex))
	return g.extended(ir.I64, g.low(x)).within(smallIndexes)
}

// bailUnlessSmall bails out unless x, which fits 32 bits, is at least -limit and less than limit.
func (g *arithGen) bailUnlessSmall(x, limit *value) {
	x, limit = g.convert(ir.Narrow, ir.I32, x), g.convert(ir.Narrow, ir.I32, limit)
	g.b.BailUnless(g.allActive(g.compare(ir.LtU, g.integer(ir.Add, x, limit), g.integerBy(ir.Mul, limit, 2))))
}

// An index that is clamped, divided or scaled is not linear, but its lanes still
// lie near each other. What follows keeps such indexes in 32-bit lanes, so that
// loadClustered can read through them without a gather.

// clampIndex returns the MinS or MaxS of a linear or scaled I64 and a uniform one, or nil.
func (g *arithGen) clampIndex(op ir.Op, x, y *value) *value {
	if x.typ != ir.I64 || x.isUniform() || x.fits32() && y.fits32() {
		return nil
	}
	threshold := g.threshold(x, y)
	if threshold == nil {
		return nil
	}
	// The threshold goes one step past the lanes. The root goes the rest of the way.
	b, offsetRange := g.b, x.laneOffsetRange()
	var end int64
	if op == ir.MinS {
		offsetRange.Lo--
		end = offsetRange.Lo
	} else {
		offsetRange.Hi++
		end = offsetRange.Hi
	}
	root := g.op(op, b.OpInt(ir.Add, g.scalar(x), end), g.scalar(y))
	return scaledValue(root, -end, 1, apply(g.laneOffsets(x), func(v *lir.Instr) *lir.Instr { return g.op(op, v, threshold) }), offsetRange, nil)
}

// shiftIndex returns the ShrS of a linear I64 that has steps, or nil.
func (g *arithGen) shiftIndex(x *value, n int64) *value {
	if x.typ != ir.I64 || n > 24 || !x.clearOfEnds(x.maxStep()) {
		return nil
	}
	b, first := g.b, g.scalar(x)
	low := g.splat(b.Convert(ir.Narrow, lir.I32, b.OpInt(ir.And, first, 1<<n-1)))
	vectors := apply(g.laneOffsets(x), func(v *lir.Instr) *lir.Instr { return g.by(ir.ShrU, g.op(ir.Add, v, low), n) })
	return scaledValue(b.OpInt(ir.ShrS, first, n), 0, 1, vectors, analysis.Range{Hi: x.maxStep()>>n + 1}, nil)
}

// divideIndex returns the quotient of a linear I64 by a uniform one, if neither is
// negative, or else nil. Only the first lane takes a division of its full width.
func (g *arithGen) divideIndex(x, y *value) *value {
	maxStep := x.maxStep()
	if x.typ != ir.I64 || !x.hasSteps() || !y.isUniform() || !x.nonNegative() || !y.nonNegative() || !x.clearOfEnds(maxStep) || maxStep > 1<<19 {
		return nil
	}
	b := g.b
	first := g.uniform(ir.I64, g.by(ir.MaxS, g.scalar(x), 0)).within(analysis.Range{Hi: x.bounds.Hi}) // an inactive lane may be negative
	q := g.quotient(false, first, y)
	// All divisors above the greatest step give quotients of 0 or 1, so the least of them can stand for the rest.
	divisor := g.integerBy(ir.MinS, y, maxStep+1)
	lacking := b.Op(ir.Sub, b.Op(ir.Mul, g.scalar(g.integerBy(ir.Add, q, 1)), g.scalar(y)), g.scalar(first))
	rest := b.Op(ir.Sub, g.scalar(divisor), g.op(ir.MinU, lacking, g.scalar(divisor)))
	rest = b.Op(ir.Add, rest, b.Op(ir.Sub, g.scalar(x), g.scalar(first)))
	dividend := g.pack(ir.I32, g.low(g.rebased(x, rest))).within(analysis.Range{Hi: 2 * maxStep})
	more := g.quotient(false, dividend, g.convert(ir.Narrow, ir.I32, divisor))
	return scaledValue(g.scalar(q), 0, 1, g.vectors(more), analysis.Range{Hi: 2 * maxStep}, nil)
}
