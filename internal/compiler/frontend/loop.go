package frontend

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// loop lowers the shape that for and range share:
//
//	loop {
//		if !head() { break }
//		block { enter(); body }  // continue leaves the block
//		tail()
//	}
func (l *lowerer) loop(label string, body *ast.BlockStmt, head func() *ir.Value, enter, tail func()) {
	l.loops++
	l.Loop(nil, func(loop *ir.Value) {
		l.If(head(), nil, func(*ir.Value) { l.Break(loop) })
		l.Block(func(next *ir.Value) {
			enter()
			l.under(jumpLabel{name: label, exit: loop, next: next}, func() { l.statements(body.List) })
		})
		tail()
	})
	l.loops--
}

func (l *lowerer) forStmt(s *ast.ForStmt, label string) {
	l.statement(s.Init, "")
	// Each iteration has its own copy of the variables that Init declares. The
	// originals only carry their values from one to the next.
	var vars []types.Object
	var carriers []*variable
	if init, ok := s.Init.(*ast.AssignStmt); ok && init.Tok == token.DEFINE {
		for _, e := range init.Lhs {
			obj := l.frame.Defs[e.(*ast.Ident)]
			if v := l.frame.vars[obj]; v != nil && v.kind != kindFunc {
				vars, carriers = append(vars, obj), append(carriers, v)
			}
		}
	}
	renew := func() {
		for _, obj := range vars {
			l.declare(obj, l.read(l.frame.vars[obj]))
		}
	}
	head := func() *ir.Value {
		if renew(); s.Cond == nil {
			return l.Bool(true)
		}
		return l.condition(s.Cond)
	}
	l.loop(label, s.Body, head, func() {}, func() {
		renew()
		l.statement(s.Post, "")
		for i, obj := range vars {
			l.store(carriers[i].lvalue, l.read(l.frame.vars[obj]))
		}
	})
}

func (l *lowerer) rangeStmt(s *ast.RangeStmt, label string) {
	n, first := l.rangeOperand(s)
	counter := l.spill("", n.typ, l.zeroValue(n.typ))
	var i value
	head := func() *ir.Value {
		i = l.load(counter)
		l.spend(s.X.Pos())
		return l.less(i, n, false)
	}
	enter := func() {
		l.assign([]ast.Expr{s.Key, s.Value}, func() []value {
			if first == nil {
				return []value{i}
			}
			return []value{i, l.load(l.nth(*first, i.parts[0]))}
		})
	}
	l.loop(label, s.Body, head, enter, func() { l.store(counter, scalar(n.typ, l.OpInt(ir.Add, i.parts[0], 1))) })
}

// rangeOperand returns the number of iterations, and the first element if the
// loop reads elements.
func (l *lowerer) rangeOperand(s *ast.RangeStmt) (value, *lvalue) {
	id, _ := s.Value.(*ast.Ident)
	reads := s.Value != nil && (id == nil || id.Name != "_")
	switch t := l.typeOf(s.X); {
	case t.kind == kindInt:
		return l.expr(s.X), nil
	case t.kind == kindFunc:
		l.refuse(s.X.Pos(), "a kernel can range over integers, arrays and slices; pass the body to the function as a literal")
	case t.kind == kindArray && reads: // the loop sees a copy
		array := l.view(l.expr(s.X))
		return scalar(intType, l.int(t.len)), new(l.at(array, t.elem, l.int(0)))
	case t.kind != kindSlice && !reads && !l.hasCall(s.X): // Go does not evaluate it
		if t.kind == kindPointer {
			t = l.elem(t, s.X.Pos())
		}
		return scalar(intType, l.int(t.len)), nil
	}
	first, n, _ := l.sequence(s.X)
	if !reads {
		return scalar(intType, n), nil
	}
	return scalar(intType, n), &first
}

// hasCall reports whether e calls a function, other than for a constant.
func (l *lowerer) hasCall(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		if call, ok := n.(*ast.CallExpr); ok && l.frame.Types[call].Value == nil && !l.frame.Types[call.Fun].IsType() {
			return true
		}
	}
	return false
}
