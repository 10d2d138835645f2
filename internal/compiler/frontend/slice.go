package frontend

import (
	"go/ast"
	"go/token"

	"github.com/lockstep-go/lockstep/internal/bounds"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// sequence evaluates a slice, an array or a pointer to an array, and returns its
// first element, length and capacity.
func (l *lowerer) sequence(e ast.Expr) (first lvalue, length, capacity *ir.Value) {
	var array lvalue
	switch t := l.typeOf(e); t.kind {
	case kindSlice:
		v := l.expr(e)
		return l.target(v, e.Pos()), v.parts[partLen], v.parts[partCap]
	case kindPointer:
		array = l.deref(l.expr(e), e.Pos())
	default:
		array = l.operand(e)
	}
	return l.at(array, array.elem, l.int(0)), l.int(array.len), l.int(array.len)
}

// index returns an integer of any type as an I64. One that does not fit
// becomes negative, and so fails its bounds check.
func (l *lowerer) index(i value) *ir.Value { return l.resize(i, ir.I64) }

// sliceOf returns the n values from first on, as a slice of type t.
func (l *lowerer) sliceOf(t *typ, first lvalue, n int) value {
	return value{typ: t, parts: []*ir.Value{first.ref, first.offset, l.int(n), l.int(n)}}
}

func (l *lowerer) slice(e *ast.SliceExpr, t *typ) value {
	first, length, capacity := l.sequence(e.X)
	bound := func(e ast.Expr, otherwise *ir.Value) (value, *ir.Value) {
		if e == nil {
			return value{}, otherwise
		}
		v := l.expr(e)
		return v, l.index(v)
	}
	givenLow, low := bound(e.Low, l.int(0))
	givenHigh, high := bound(e.High, length)
	givenMax, limit := bound(e.Max, capacity)
	l.enforce(first.checks...)
	atMost := func(check bounds.Check, given value, limit *ir.Value) {
		if given.typ != nil {
			l.enforce(l.boundsCheck(check, l.nameOf(e.X), given, limit, e.Lbrack))
		}
	}
	highCheck, maxCheck := bounds.HighLength, bounds.MaxLength
	if l.typeOf(e.X).kind == kindSlice {
		highCheck, maxCheck = bounds.HighCapacity, bounds.MaxCapacity
	}
	if e.Slice3 {
		atMost(maxCheck, givenMax, capacity)
		atMost(bounds.HighMax, givenHigh, limit)
		atMost(bounds.LowHighOfFull, givenLow, high)
	} else {
		atMost(highCheck, givenHigh, capacity)
		atMost(bounds.LowHigh, givenLow, high)
	}
	start := l.nth(first, low)
	return value{typ: t, parts: []*ir.Value{start.ref, start.offset, l.Op(ir.Sub, high, low), l.Op(ir.Sub, limit, low)}}
}

// copySlice is the built-in copy.
func (l *lowerer) copySlice(dst, src value) *ir.Value {
	n := l.Op(ir.MinS, dst.parts[partLen], src.parts[partLen])
	to, from := l.target(dst, token.NoPos), l.target(src, token.NoPos)
	// Slices that overlap lie in one allocation, even if they came as two
	// arguments. For any others, either direction will do.
	where := func(p lvalue) *ir.Value { return l.Op(ir.Add, l.Convert(ir.Origin, ir.I64, p.ref), p.offset) }
	backwards := l.Op(ir.LtS, where(from), where(to))
	l.count(n, func(i *ir.Value) {
		i = l.Op(ir.Select, backwards, l.Op(ir.Sub, l.OpInt(ir.Add, n, -1), i), i)
		l.store(l.nth(to, i), l.load(l.nth(from, i)))
	})
	return n
}
