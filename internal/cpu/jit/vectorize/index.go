package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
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
func (g *gen) index(op ir.Op, x, y *value) *value {
	z := g.integer(op, x, y)
	if z.form != packed || z.typ != ir.I64 || !g.speculating || !g.clean || x.form == packed || y.form == packed {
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
	if y = g.assumeWithin(y, analysis.Range{Hi: smallIndex}); !y.isUniform() || !y.natural() || !x.fits32() {
		return z
	}
	g.guardMagnitude(x, g.integer(ir.DivU, g.constant(ir.I64, smallIndex), g.integerBy(ir.MaxU, y, 1)))
	return g.extended(ir.I64, g.zip(ir.Mul, g.low(x), g.low(y))).within(smallIndexes)
}

// assumeSmall returns x, known to be a small index if it is a vector of 32-bit lanes.
func (g *gen) assumeSmall(x *value) *value {
	if x.form != scaled || !x.fits32() || x.extent().Within(smallIndexes) {
		return x
	}
	g.guardMagnitude(x, g.constant(ir.I64, smallIndex))
	return g.extended(ir.I64, g.low(x)).within(smallIndexes)
}

// guardMagnitude guards that x, which fits 32 bits, is at least -limit and less than limit.
func (g *gen) guardMagnitude(x, limit *value) {
	x, limit = g.convert(ir.Narrow, ir.I32, x), g.convert(ir.Narrow, ir.I32, limit)
	g.b.Guard(g.everywhere(g.compare(ir.LtU, g.integer(ir.Add, x, limit), g.integerBy(ir.Mul, limit, 2))))
}
