package guard

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A stridedRange is the numbers Lo, Lo+step and so on up to Hi, which is one of them.
// Without the step, a loop that takes a tile at a time would seem to end
// anywhere short of its limit, and its last tile to lie beyond.
type stridedRange struct {
	analysis.Range
	step uint64 // zero for a single number
}

// none describes code that no thread reaches.
var none = stridedRange{Range: analysis.Range{Lo: 1, Hi: 0}}

func single(n int64) stridedRange { return stridedRange{Range: analysis.Range{Lo: n, Hi: n}} }

func strided(r analysis.Range, step uint64) stridedRange {
	if r.Lo == r.Hi {
		return single(r.Lo)
	}
	return stridedRange{r, max(step, 1)}
}

func anything(t ir.Type) stridedRange { return stridedRange{analysis.Full(t), 1} }

func (s stridedRange) empty() bool  { return s.Lo > s.Hi }
func (s stridedRange) single() bool { return s.Lo == s.Hi }

func gcd(a, b uint64) uint64 {
	for b != 0 && a != 1 {
		a, b = b, a%b
	}
	return a
}

func distance(a, b int64) uint64 { return uint64(max(a, b)) - uint64(min(a, b)) }

// spacing returns the greatest number that divides all of s.
func (s stridedRange) spacing() uint64 { return gcd(s.step, distance(s.Lo, 0)) }

func (s stridedRange) union(t stridedRange) stridedRange {
	switch {
	case s.empty():
		return t
	case t.empty():
		return s
	}
	return stridedRange{s.Union(t.Range), gcd(gcd(s.step, t.step), distance(s.Lo, t.Lo))}
}

// between returns the numbers of s from lo to hi.
func (s stridedRange) between(lo, hi int64) stridedRange {
	if lo, hi = max(lo, s.Lo), min(hi, s.Hi); lo > hi {
		return none
	}
	if s.step > 1 {
		if hi -= int64(distance(s.Lo, hi) % s.step); hi < lo {
			return none
		}
		lo += int64(distance(lo, s.Hi) % s.step)
	}
	return strided(analysis.Range{Lo: lo, Hi: hi}, s.step)
}

// where returns the x of s for which "x op y" may hold of a y in t, or with
// right set, "y op x". Neither range is empty.
func (s stridedRange) where(op ir.Op, t stridedRange, right bool) stridedRange {
	switch op {
	case ir.Eq:
		return s.between(t.Lo, t.Hi)
	case ir.Ne:
		switch {
		case t == single(s.Lo):
			return s.where(ir.LtS, t, true)
		case t == single(s.Hi):
			return s.where(ir.LtS, t, false)
		}
		return s
	case ir.LtU, ir.LeU: // the signed order holds if the greater side is natural
		switch {
		case right && s.Lo >= 0:
			return s.where(op.Signed(), single(max(t.Lo, 0)), true)
		case !right && t.Lo >= 0:
			return s.where(op.Signed(), t, false).between(0, math.MaxInt64)
		}
		return s
	}
	gap := int64(0)
	if op == ir.LtS {
		gap = 1
	}
	switch {
	case right && t.Lo <= math.MaxInt64-gap:
		return s.between(t.Lo+gap, math.MaxInt64)
	case !right && t.Hi >= math.MinInt64+gap:
		return s.between(math.MinInt64, t.Hi-gap)
	}
	return none
}

// arithmetic applies op, whose operands have type from, to ranges that are not empty.
func arithmetic(op ir.Op, t, from ir.Type, a, b stridedRange) stridedRange {
	switch {
	case a.single() && b.single() && !(op.IsDivision() && b.Lo == 0):
		return single(t.Signed(ir.Eval(op, t, from, uint64(a.Lo)&from.Mask(), uint64(b.Lo)&from.Mask(), 0)))
	case op.IsComparison():
		truth := anything(ir.Bool)
		if a.where(op, b, false).empty() {
			truth = single(0)
		} else if b.where(op.Negated(), a, false).empty() {
			truth = single(1)
		}
		return truth
	case t == ir.Bool && op == ir.And:
		return strided(analysis.Range{Lo: a.Lo & b.Lo, Hi: a.Hi & b.Hi}, 1)
	case t == ir.Bool && op == ir.Or:
		return strided(analysis.Range{Lo: a.Lo | b.Lo, Hi: a.Hi | b.Hi}, 1)
	case t == ir.Bool:
		return anything(t)
	case op == ir.And && b.single() && b.Lo < 0 && b.Lo&-b.Lo == -b.Lo: // rounds down to a multiple
		return strided(analysis.Range{Lo: a.Lo & b.Lo, Hi: a.Hi & b.Lo}, uint64(-b.Lo))
	}
	r, step := analysis.Arithmetic(op, t, a.Range, b.Range), uint64(1)
	switch {
	case r == analysis.Full(t): // it may have wrapped
	case op == ir.Add || op == ir.Sub:
		step = gcd(a.step, b.step)
	case op == ir.Mul && (a.single() || b.single()):
		step = a.step*distance(b.Lo, 0) + b.step*distance(a.Lo, 0)
	case op == ir.Shl && b.single():
		step = a.step << b.Lo
	case (op == ir.SExt || op == ir.ZExt || op == ir.Narrow) && r == a.Range:
		step = a.step
	}
	return strided(r, step)
}

// onward returns all that a counter of type t may reach from first by adding
// multiples of step without wrapping: upwards, or else downwards.
func onward(t ir.Type, first stridedRange, step uint64, up bool) stridedRange {
	r, full := first.Range, analysis.Full(t)
	if step = gcd(first.step, step); step == 0 {
		return first
	}
	if up {
		r.Hi = full.Hi - int64(distance(r.Hi, full.Hi)%step)
	} else {
		r.Lo = full.Lo + int64(distance(full.Lo, r.Lo)%step)
	}
	return strided(r, step)
}
