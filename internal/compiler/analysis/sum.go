package analysis

import (
	"cmp"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A Sum spells an integer value as a constant plus some terms. The two are
// equal in the wrapping arithmetic of the value's type.
type Sum struct {
	Terms []Term // in the order of their definitions, none twice and none zero
	Const int64
}

// A Term is Times*X, or Times*X*Y if Y is not nil.
type Term struct {
	X, Y  *ir.Value
	Times int64
}

// Compare orders terms by their factors, whatever their Times.
func (a Term) Compare(b Term) int {
	id := func(v *ir.Value) int {
		if v == nil {
			return -1
		}
		return v.ID
	}
	return cmp.Or(id(a.X)-id(b.X), id(a.Y)-id(b.Y))
}

// Plus returns s + times*other, in type t.
func (s Sum) Plus(t ir.Type, times int64, other Sum) Sum {
	wrap := func(n int64) int64 { return t.Signed(uint64(n)) }
	terms := slices.Clone(s.Terms)
	for _, term := range other.Terms {
		i, found := slices.BinarySearchFunc(terms, term, Term.Compare)
		if !found {
			terms = slices.Insert(terms, i, Term{X: term.X, Y: term.Y})
		}
		terms[i].Times = wrap(terms[i].Times + times*term.Times)
	}
	return Sum{slices.DeleteFunc(terms, func(term Term) bool { return term.Times == 0 }), wrap(s.Const + times*other.Const)}
}

// Sums remembers the sums of one kernel's values.
type Sums map[*ir.Value]Sum

// maxTerms keeps the time linear. A value with more is a term itself.
const maxTerms = 12

// Of returns the sum of the integer v. Its factors are visible wherever v is.
func (m Sums) Of(v *ir.Value) Sum {
	s, ok := m[v]
	if !ok {
		if s, ok = m.expand(v); !ok || len(s.Terms) > maxTerms {
			s = Sum{Terms: []Term{{X: v, Times: 1}}}
		}
		m[v] = s
	}
	return s
}

func (m Sums) expand(v *ir.Value) (Sum, bool) {
	switch t := v.Type; {
	case v.Op == ir.Const:
		return Sum{Const: v.Int()}, true
	case v.Op == ir.Add:
		return m.Of(v.Args[0]).Plus(t, 1, m.Of(v.Args[1])), true
	case v.Op == ir.Sub:
		return m.Of(v.Args[0]).Plus(t, -1, m.Of(v.Args[1])), true
	case v.Op == ir.Shl && v.Args[1].Op == ir.Const && v.Args[1].Imm < uint64(t.Bits()):
		return Sum{}.Plus(t, 1<<v.Args[1].Imm, m.Of(v.Args[0])), true
	case v.Op == ir.Mul && v.Args[1].Op == ir.Const:
		return Sum{}.Plus(t, v.Args[1].Int(), m.Of(v.Args[0])), true
	case v.Op == ir.Mul: // (x+a)*(y+b), multiplied out, so that the rows y and y+1 are a pitch apart
		x, a := peel(v.Args[0])
		y, b := peel(v.Args[1])
		// A pitch such as w+2 stays whole, or its row would count twice, perhaps with opposite signs.
		if first, second := isPitch(x, maxPitchDepth), isPitch(y, maxPitchDepth); first && !second {
			x, a = v.Args[0], 0
		} else if second && !first {
			y, b = v.Args[1], 0
		}
		product := Term{X: x, Y: y, Times: 1}
		if x.ID < y.ID {
			product.X, product.Y = y, x
		}
		return Sum{[]Term{product}, a * b}.Plus(t, b, m.Of(x)).Plus(t, a, m.Of(y)), true
	default:
		return Sum{}, false
	}
}

// peel splits a constant addend off v.
func peel(v *ir.Value) (*ir.Value, int64) {
	if v.Op == ir.Add && v.Args[1].Op == ir.Const {
		return v.Args[0], v.Args[1].Int()
	}
	return v, 0
}

const maxPitchDepth = 4

// isPitch reports whether v is a little arithmetic on arguments and sizes.
func isPitch(v *ir.Value, depth int) bool {
	return v.Op == ir.Const || v.Op.IsLaunchConstant() ||
		depth > 0 && v.Op.IsArithmetic() && !slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return !isPitch(a, depth-1) })
}
