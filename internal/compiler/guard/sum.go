package guard

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A part is some terms of a sum that a condition compares, however the two are
// bracketed: k+x < n bounds row*n+k+x.
type part struct {
	analysis.Sum
	at    *scope // whose condition it is
	right bool   // the side of the comparison
}

// sum bounds a sum, which is that of self if that is not nil.
//
// Parts may share terms, and each term is used in only one, so their order matters. The
// latest comes first, since its bound includes the earlier conditions. But in start+l, a
// late test of l would then hide an early test of start+l. So the sum is also bounded with
// the largest parts first, and the two ranges are intersected.
func (p *Prover) sum(t ir.Type, sum analysis.Sum, s *scope, self *ir.Value) bound {
	parts := p.partsOf(t, sum, s)
	latest := p.sumByParts(t, sum, parts, s, self)
	larger := func(a, b part) int { return len(b.Terms) - len(a.Terms) }
	if slices.IsSortedFunc(parts, larger) {
		return latest
	}
	slices.SortStableFunc(parts, larger)
	largest := p.sumByParts(t, sum, parts, s, self)
	if latest.tight() {
		largest.tightness = latest.tightness
	}
	return bound{p.add(node{op: opLeft, cmp: ir.Eq, args: [3]nodeID{latest.node, largest.node}}), largest.tightness}
}

// partsOf returns the parts of a sum in the scope s, the latest first.
func (p *Prover) partsOf(t ir.Type, sum analysis.Sum, s *scope) (parts []part) {
	for at, n := s, 0; at != nil && n < maxConditions && len(sum.Terms) > 0; at, n = at.outer, n+1 {
		if _, x, _, ok := at.comparison(); ok && x.Type == t {
			for side, terms := range p.sidesOf(at) {
				if contains(sum, terms) != 0 {
					parts = append(parts, part{terms, at, side == 1})
				}
			}
		}
	}
	return parts
}

// sidesOf returns the sums that the condition of s compares. Every query within s asks for them.
func (p *Prover) sidesOf(s *scope) *[2]analysis.Sum {
	if s.sides == nil {
		_, x, y, _ := s.comparison()
		s.sides = &[2]analysis.Sum{p.sums.Of(x), p.sums.Of(y)}
	}
	return s.sides
}

func (p *Prover) sumByParts(t ir.Type, sum analysis.Sum, parts []part, s *scope, self *ir.Value) bound {
	total := accumulator{Builder: p.Builder, typ: t}
	for _, part := range parts {
		times := contains(sum, part.Sum)
		if times == 0 {
			continue
		}
		cmp, x, y, _ := part.at.comparison()
		narrow := opLeft
		if part.right {
			narrow, x, y = opRight, y, x
		}
		if b := p.bound(x, part.at.outer); !b.uniform() {
			other := p.bound(y, part.at.outer)
			narrowed := p.add(node{op: narrow, cmp: cmp, args: [3]nodeID{b.node, other.node}})
			total.include(bound{narrowed, b.where(cmp, other.tightness, part.right)}, times, false)
			sum = sum.Plus(t, -times, part.Sum)
		}
	}
	for _, term := range sum.Terms {
		switch {
		case term.Y != nil:
			x, y := p.bound(term.X, s), p.bound(term.Y, s)
			product := bound{p.op(ir.Mul, t, t, x.node, y.node), x.plus(y.tightness)}
			if !product.tight() {
				product.tightness = product.or(loose)
			}
			total.include(product, term.Times, x.uniform() != y.uniform())
		case term.X == self:
			total.include(p.definition(self, s), term.Times, false)
		default:
			total.include(p.bound(term.X, s), term.Times, false)
		}
	}
	total.include(p.number(sum.Const), 1, false)
	return total.result()
}

// An accumulator adds up bounds.
type accumulator struct {
	*Builder
	typ  ir.Type
	node nodeID
	// The tightness of the terms that are a row times a pitch, and of the others.
	rows, columns tightness
	subtracts     bool // something that varies
}

func (a *accumulator) include(b bound, times int64, row bool) {
	a.node = a.op(ir.Add, a.typ, a.typ, a.node, a.op(ir.Mul, a.typ, a.typ, b.node, a.constant(times)))
	if times < 0 {
		b.tightness, a.subtracts = b.negated(), a.subtracts || !b.uniform()
	}
	if row {
		a.rows = a.rows.plus(b.tightness)
	} else {
		a.columns = a.columns.plus(b.tightness)
	}
}

// result returns the sum. In row*pitch + column, the greatest row with the greatest column
// is a valid index even if no thread has both, so a correlation between them does not make
// the sum loose. It does where one is subtracted, as in i - i/n*n.
func (a *accumulator) result() bound {
	if a.subtracts {
		return bound{a.node, a.rows.plus(a.columns)}
	}
	return bound{a.node, a.rows.or(a.columns)}
}

// contains returns how many times the terms of part occur in sum, or zero if
// that is not the same for all of them.
func contains(sum, part analysis.Sum) (times int64) {
	for n, term := range part.Terms {
		i, found := slices.BinarySearchFunc(sum.Terms, term, analysis.Term.Compare)
		if found && n == 0 {
			times = sum.Terms[i].Times / term.Times
		}
		if !found || sum.Terms[i].Times != times*term.Times {
			return 0
		}
	}
	return times
}
