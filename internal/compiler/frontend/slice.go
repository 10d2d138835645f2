package frontend

import (
	"go/ast"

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

// index evaluates an integer of any type as an I64. One that does not fit
// becomes negative, and so fails its bounds check.
func (l *lowerer) index(e ast.Expr) *ir.Value { return l.resize(l.expr(e), ir.I64) }

// sliceOf returns the n values from first on, as a slice of type t.
func (l *lowerer) sliceOf(t *typ, first lvalue, n int) value {
	return value{typ: t, parts: []*ir.Value{first.ref, first.offset, l.int(n), l.int(n)}}
}

func (l *lowerer) slice(e *ast.SliceExpr, t *typ) value {
	first, length, capacity := l.sequence(e.X)
	bound := func(e ast.Expr, otherwise *ir.Value) *ir.Value {
		if e == nil {
			return otherwise
		}
		return l.index(e)
	}
	low, high, limit := bound(e.Low, l.int(0)), bound(e.High, length), bound(e.Max, capacity)
	l.enforce(first.checks...)
	ordered := func(given bool, a, b *ir.Value) {
		if given {
			l.enforce(pendingCheck{cond: l.Op(ir.LeU, a, b), pos: e.Lbrack, cause: "slice bounds out of range", bounds: true})
		}
	}
	ordered(e.Max != nil, limit, capacity)
	ordered(e.High != nil, high, limit)
	ordered(e.Low != nil, low, high)
	start := l.nth(first, low)
	return value{typ: t, parts: []*ir.Value{start.ref, start.offset, l.Op(ir.Sub, high, low), l.Op(ir.Sub, limit, low)}}
}

// copySlice is the built-in copy.
func (l *lowerer) copySlice(dst, src value) *ir.Value {
	n := l.Op(ir.MinS, dst.parts[partLen], src.parts[partLen])
	to, from := l.target(dst, l.Pos), l.target(src, l.Pos)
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
