package analysis

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// facts is what the conditions and checks on the way to a point have shown.
// What is learned can be undone, on leaving a region.
type facts struct {
	now   []Range // by ID
	order map[ordering]bool

	refined []refinement
	ordered []ordering
}

// An ordering is a comparison that holds: LtS, LeS, LtU or LeU.
type ordering struct {
	op   ir.Op
	a, b *ir.Value
}

type refinement struct {
	v   *ir.Value
	was Range
}

type factsMark struct{ refined, ordered int }

// maxLogic bounds how deep a condition's And, Or and Not are looked into.
const maxLogic = 5

func (f *facts) mark() factsMark { return factsMark{len(f.refined), len(f.ordered)} }

func (f *facts) undo(m factsMark) {
	for i := len(f.refined) - 1; i >= m.refined; i-- {
		f.now[f.refined[i].v.ID] = f.refined[i].was
	}
	for _, o := range f.ordered[m.ordered:] {
		delete(f.order, o)
	}
	f.refined, f.ordered = f.refined[:m.refined], f.ordered[:m.ordered]
}

// at returns the range of v at this point.
func (f *facts) at(v *ir.Value) Range {
	switch {
	case v.Op == ir.Const && v.Type.IsFloat():
		return Full(v.Type)
	case v.Op == ir.Const:
		return Range{v.Int(), v.Int()}
	case v.Type == ir.Bool:
		return f.decide(v, 0)
	default:
		return f.now[v.ID]
	}
}

func (f *facts) refine(v *ir.Value, r Range) {
	if v.Op == ir.Const {
		return
	}
	f.refined = append(f.refined, refinement{v, f.now[v.ID]})
	f.now[v.ID] = f.now[v.ID].Meet(r)
	if v.Op == ir.SExt {
		f.refine(v.Args[0], r)
	}
}

// assume records that the Bool v has the given value.
func (f *facts) assume(v *ir.Value, truth bool) { f.assumeAt(v, truth, 0) }

func (f *facts) assumeAt(v *ir.Value, truth bool, depth int) {
	f.refine(v, truthRange(truth))
	switch {
	case depth > maxLogic:
	case v.Op == ir.Not:
		f.assumeAt(v.Args[0], !truth, depth+1)
	case v.Op == ir.And && truth, v.Op == ir.Or && !truth:
		f.assumeAt(v.Args[0], truth, depth+1)
		f.assumeAt(v.Args[1], truth, depth+1)
	case v.Op.IsIntComparison() && truth:
		f.assumeOrder(ordering{v.Op, v.Args[0], v.Args[1]})
	case v.Op.IsIntComparison():
		f.assumeOrder(ordering{v.Op.Negated(), v.Args[1], v.Args[0]})
	}
}

func (f *facts) assumeOrder(o ordering) {
	a, b := f.at(o.a), f.at(o.b)
	if !f.order[o] {
		f.order[o], f.ordered = true, append(f.ordered, o)
	}
	switch o.op {
	case ir.Eq:
		f.refine(o.a, b)
		f.refine(o.b, a)
	case ir.Ne:
		if b == (Range{a.Lo, a.Lo}) && a.Lo < a.Hi {
			f.refine(o.a, Range{a.Lo + 1, a.Hi})
		} else if a == (Range{b.Lo, b.Lo}) && b.Lo < b.Hi {
			f.refine(o.b, Range{b.Lo + 1, b.Hi})
		}
	case ir.LtU, ir.LeU:
		if b.Lo >= 0 { // so a is natural too, and the signed order holds
			f.refine(o.a, Range{0, math.MaxInt64})
			f.assumeOrder(ordering{o.op.Signed(), o.a, o.b})
		}
	case ir.LeS:
		f.refine(o.a, Range{math.MinInt64, b.Hi})
		f.refine(o.b, Range{a.Lo, math.MaxInt64})
	default:
		if b.Hi > math.MinInt64 && a.Lo < math.MaxInt64 {
			f.refine(o.a, Range{math.MinInt64, b.Hi - 1})
			f.refine(o.b, Range{a.Lo + 1, math.MaxInt64})
		}
	}
}

// decide returns the range of the Bool v at this point.
func (f *facts) decide(v *ir.Value, depth int) Range {
	if v.Op == ir.Const {
		return f.at(v)
	}
	r := f.now[v.ID]
	switch {
	case r.Lo == r.Hi || depth > maxLogic:
	case v.Op == ir.Not:
		a := f.decide(v.Args[0], depth+1)
		return Range{1 - a.Hi, 1 - a.Lo}
	case v.Op == ir.And:
		a, b := f.decide(v.Args[0], depth+1), f.decide(v.Args[1], depth+1)
		return Range{a.Lo & b.Lo, a.Hi & b.Hi}
	case v.Op == ir.Or:
		a, b := f.decide(v.Args[0], depth+1), f.decide(v.Args[1], depth+1)
		return Range{a.Lo | b.Lo, a.Hi | b.Hi}
	case v.Op.IsIntComparison():
		if f.holds(v.Op, v.Args[0], v.Args[1]) {
			return truthRange(true)
		}
		if f.holds(v.Op.Negated(), v.Args[1], v.Args[0]) {
			return truthRange(false)
		}
	}
	return r
}

// holds reports whether the comparison is sure to be true.
func (f *facts) holds(op ir.Op, x, y *ir.Value) bool {
	a, b := f.at(x), f.at(y)
	if f.order[ordering{op, x, y}] {
		return true
	}
	switch op {
	case ir.Eq:
		return a == b && a.Lo == a.Hi
	case ir.Ne:
		return f.holds(ir.LtS, x, y) || f.holds(ir.LtS, y, x)
	case ir.LtU, ir.LeU:
		return a.Lo >= 0 && f.holds(op.Signed(), x, y)
	case ir.LeS:
		return a.Hi <= b.Lo || f.holds(ir.LtS, x, y)
	default:
		return a.Hi < b.Lo || below(x, y, b)
	}
}

// below reports whether x is less than y, whose range is r, whatever its operands are.
func below(x, y *ir.Value, r Range) bool {
	switch x.Op {
	case ir.RemS, ir.RemU:
		return x.Args[1] == y && r.Lo >= 0
	case ir.Local:
		return y.Op == ir.GroupSize && x.Imm == y.Imm
	default:
		return false
	}
}

func truthRange(truth bool) Range {
	if truth {
		return Range{1, 1}
	}
	return Range{0, 0}
}
