package frontend

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// switchStmt tests the cases in order, each in an If that leaves the switch.
func (l *lowerer) switchStmt(s *ast.SwitchStmt, label string) {
	l.statement(s.Init, "")
	matches := l.number
	if s.Tag != nil {
		tag := l.expr(s.Tag)
		matches = func(e ast.Expr) *ir.Value { return l.equal(tag, l.expr(e), e.Pos()) }
	}
	l.Block(func(exit *ir.Value) {
		// run lowers the clause at the head of a list, and those it falls into.
		run := func(clauses []ast.Stmt) {
			l.under(jumpLabel{name: label, exit: exit}, func() {
				for _, clause := range clauses {
					body := clause.(*ast.CaseClause).Body
					if l.statements(body); !fallsThrough(body) {
						break
					}
				}
			})
			l.Break(exit)
		}
		var otherwise []ast.Stmt
		for i, clause := range s.Body.List {
			cases := clause.(*ast.CaseClause).List
			if cases == nil {
				otherwise = s.Body.List[i:]
				continue
			}
			match := matches(cases[0])
			for _, e := range cases[1:] {
				match = l.shortCircuit(match, true, e.Pos(), func() *ir.Value { return matches(e) })
			}
			if l.spend(cases[0].Pos()); s.Tag != nil {
				l.spend(s.Tag.Pos())
			}
			l.If(match, func(*ir.Value) { run(s.Body.List[i:]) }, nil)
		}
		run(otherwise)
	})
}

func fallsThrough(body []ast.Stmt) bool {
	for _, s := range slices.Backward(body) {
		for labeled, ok := s.(*ast.LabeledStmt); ok; labeled, ok = s.(*ast.LabeledStmt) {
			s = labeled.Stmt
		}
		if _, empty := s.(*ast.EmptyStmt); !empty {
			branch, ok := s.(*ast.BranchStmt)
			return ok && branch.Tok == token.FALLTHROUGH
		}
	}
	return false
}

// typeSwitch lowers only the clause that matches, since types are known.
func (l *lowerer) typeSwitch(s *ast.TypeSwitchStmt, label string) {
	l.statement(s.Init, "")
	var test ast.Expr
	if assign, ok := s.Assign.(*ast.AssignStmt); ok {
		test = assign.Rhs[0]
	} else {
		test = s.Assign.(*ast.ExprStmt).X
	}
	v := l.boxed(ast.Unparen(test).(*ast.TypeAssertExpr).X)
	matches := func(e ast.Expr) bool { return types.Identical(l.typeOf(e).goType, v.goType) }
	var chosen *ast.CaseClause
	for _, clause := range s.Body.List {
		clause := clause.(*ast.CaseClause)
		if clause.List == nil {
			chosen = clause
		} else if slices.ContainsFunc(clause.List, matches) {
			chosen = clause
			break
		}
	}
	if chosen == nil {
		return
	}
	// With any other number of types the variable is an interface, and using it
	// is refused.
	if len(chosen.List) == 1 {
		l.declare(l.frame.Implicits[chosen], v)
	}
	l.Block(func(exit *ir.Value) {
		l.under(jumpLabel{name: label, exit: exit}, func() { l.statements(chosen.Body) })
	})
}
