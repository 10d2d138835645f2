package frontend

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A jumpLabel says where break and continue go, for one loop or switch.
type jumpLabel struct {
	name       string
	exit, next *ir.Value // next is nil for a switch
}

func (l *lowerer) statements(list []ast.Stmt) {
	for _, s := range list {
		l.statement(s, "")
	}
}

// statement lowers s, which may be nil, under the given label.
func (l *lowerer) statement(s ast.Stmt, label string) {
	if s == nil || !l.Reachable() {
		return
	}
	l.enter(s.Pos())
	defer l.leave()
	switch s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.BlockStmt:
		l.statements(s.List)
	case *ast.LabeledStmt:
		l.statement(s.Stmt, s.Label.Name)
	case *ast.DeclStmt:
		l.declaration(s.Decl.(*ast.GenDecl))
	case *ast.ExprStmt:
		if call, ok := ast.Unparen(s.X).(*ast.CallExpr); ok {
			l.call(call)
		} else {
			l.expr(s.X)
		}
	case *ast.AssignStmt:
		l.assignment(s)
	case *ast.IncDecStmt:
		op := token.ADD
		if s.Tok == token.DEC {
			op = token.SUB
		}
		l.update(s.X, op, s.TokPos, func() value { return l.constant(l.typeOf(s.X), constant.MakeInt64(1)) })
	case *ast.ReturnStmt:
		l.returnStmt(s)
	case *ast.BranchStmt:
		l.branch(s)
	case *ast.IfStmt:
		l.ifStmt(s)
	case *ast.SwitchStmt:
		l.switchStmt(s, label)
	case *ast.TypeSwitchStmt:
		l.typeSwitch(s, label)
	case *ast.ForStmt:
		l.forStmt(s, label)
	case *ast.RangeStmt:
		l.rangeStmt(s, label)
	case *ast.GoStmt:
		l.refuse(s.Pos(), "a kernel cannot start goroutines; launch it over a larger grid")
	case *ast.DeferStmt:
		l.refuse(s.Pos(), "kernels have no defer; make the call ahead of each return")
	default:
		l.refuse(s.Pos(), "kernels have no channels; threads meet through shared memory and t.Barrier")
	}
}

func (l *lowerer) declaration(d *ast.GenDecl) {
	if d.Tok != token.VAR {
		return
	}
	for _, spec := range d.Specs {
		spec := spec.(*ast.ValueSpec)
		values := l.exprs(spec.Values)
		for i, name := range spec.Names {
			if len(values) == 0 {
				l.declareZero(l.frame.Defs[name])
			} else {
				l.declare(l.frame.Defs[name], values[i])
			}
		}
	}
}

func (l *lowerer) assignment(s *ast.AssignStmt) {
	if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
		l.assign(s.Lhs, func() []value { return l.exprs(s.Rhs) })
		return
	}
	op := s.Tok - token.ADD_ASSIGN + token.ADD
	l.update(s.Lhs[0], op, s.TokPos, func() value { return l.rightOperand(op, s.Rhs[0]) })
}

// assign evaluates the operands on the left, then the right side, and then
// stores or declares from left to right.
func (l *lowerer) assign(left []ast.Expr, right func() []value) {
	targets := make([]lvalue, len(left))
	declared := make([]types.Object, len(left))
	for i, e := range left {
		id, _ := ast.Unparen(e).(*ast.Ident)
		if declared[i] = l.frame.Defs[id]; declared[i] == nil && e != nil && (id == nil || id.Name != "_") {
			targets[i] = l.locate(e)
		}
	}
	for i, v := range right() {
		if targets[i].typ == nil {
			l.declare(declared[i], v)
			continue
		}
		l.spend(left[i].Pos())
		l.store(targets[i], v)
	}
}

// update lowers left op= right.
func (l *lowerer) update(left ast.Expr, op token.Token, pos token.Pos, right func() value) {
	p := l.locate(left)
	old := l.load(p)
	v := l.arithmetic(op, old, right(), pos)
	p.checks = nil
	l.spend(left.Pos())
	l.store(p, v)
}

func (l *lowerer) branch(s *ast.BranchStmt) {
	switch s.Tok {
	case token.FALLTHROUGH:
		return // switchStmt goes on with the next clause
	case token.GOTO:
		l.refuse(s.Pos(), "kernels have no goto; use a loop with a labelled break or continue")
	}
	for _, t := range slices.Backward(l.frame.targets) {
		switch {
		case s.Label != nil && s.Label.Name != t.name:
		case s.Tok == token.BREAK:
			l.Break(t.exit)
			return
		case t.next != nil:
			l.Break(t.next)
			return
		}
	}
}

// under lowers a body in which break and continue may go to t.
func (l *lowerer) under(t jumpLabel, body func()) {
	f := l.frame
	f.targets = append(f.targets, t)
	body()
	f.targets = f.targets[:len(f.targets)-1]
}

// condition evaluates e for an If, which diagnostics will find at e.
func (l *lowerer) condition(e ast.Expr) *ir.Value {
	c := l.number(e)
	l.spend(e.Pos())
	return c
}

// maxElseIf is the longest chain of else-ifs that is lowered to nested Ifs.
// Those suit the optimiser best, but drivers limit nesting.
const maxElseIf = 8

func (l *lowerer) ifStmt(s *ast.IfStmt) {
	links := 0
	for next := s; next != nil && links <= maxElseIf; next, _ = next.Else.(*ast.IfStmt) {
		links++
	}
	if links <= maxElseIf {
		l.statement(s.Init, "")
		l.If(l.condition(s.Cond), func(*ir.Value) { l.statements(s.Body.List) }, func(*ir.Value) { l.statement(s.Else, "") })
		return
	}
	l.Block(func(exit *ir.Value) {
		var rest ast.Stmt = s
		for s, ok := s, true; ok; s, ok = rest.(*ast.IfStmt) {
			l.statement(s.Init, "")
			l.If(l.condition(s.Cond), func(*ir.Value) {
				l.statements(s.Body.List)
				l.Break(exit)
			}, nil)
			rest = s.Else
		}
		l.statement(rest, "")
	})
}
