package frontend

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// maxNameBytes bounds the text of an expression in a fault's message.
const maxNameBytes = 60

// unnamed stands in a fault's message for an operand that is too long to spell.
const unnamed = "the operand"

// nameOf spells an operand for a fault's message. A helper's parameter is replaced
// by the caller's argument, since that tells one call from another.
func (l *lowerer) nameOf(e ast.Expr) string {
	e = ast.Unparen(e)
	if u, ok := e.(*ast.UnaryExpr); ok && u.Op == token.AND {
		e = ast.Unparen(u.X) // Go indexes and selects through a pointer
	}
	if e.End()-e.Pos() > 16*maxNameBytes { // or nested expressions would take quadratic time
		return unnamed
	}
	text := types.ExprString(e)
	if root := rootOf(e, true); root != nil {
		rest, leads := strings.CutPrefix(text, root.Name)
		if v := l.lookup(l.frame.Uses[root]); leads && v != nil && v.argument != "" && len(v.argument)+len(rest) <= maxNameBytes {
			return v.argument + rest
		}
	}
	if len(text) > maxNameBytes {
		return unnamed
	}
	return text
}

// argumentName returns the name of an argument or a receiver, if that is better than
// the parameter's own. For a view it may be a call, such as m.Row(i).
func (l *lowerer) argumentName(e ast.Expr, t *typ) string {
	if _, rank := ViewOf(t.goType); t.kind <= kindComplex || rootOf(e, true) == nil && rank == 0 {
		return ""
	}
	if name := l.nameOf(e); name != unnamed {
		return name
	}
	return ""
}

// declareParam is declare for a parameter or a receiver of the function with the given body.
func (l *lowerer) declareParam(param *types.Var, arg value, body *ast.BlockStmt) {
	l.declare(param, arg)
	if v := l.frame.vars[param]; v != nil && arg.name != "" && !l.changes(body)[param] {
		v.argument = arg.name
	}
}

// rootOf returns the name that e selects from or takes the address of,
// or nil. If elements is set, e may also index and slice.
func rootOf(e ast.Expr, elements bool) *ast.Ident {
	for {
		switch x := e.(type) {
		case *ast.Ident:
			return x
		case *ast.ParenExpr:
			e = x.X
		case *ast.SelectorExpr:
			e = x.X
		case *ast.UnaryExpr:
			e = x.X
		case *ast.IndexExpr:
			if e = x.X; !elements {
				return nil
			}
		case *ast.SliceExpr:
			if e = x.X; !elements {
				return nil
			}
		default:
			return nil
		}
	}
}

// changes returns the variables that a body may assign to, in whole or
// in a field. A parameter among them may no longer be what the caller passed.
func (l *lowerer) changes(body *ast.BlockStmt) map[types.Object]bool {
	if set, ok := l.changed[body]; ok {
		return set
	}
	set := map[types.Object]bool{}
	add := func(targets ...ast.Expr) {
		for _, e := range targets {
			if root := rootOf(e, false); root != nil {
				set[l.frame.Uses[root]] = true
			}
		}
	}
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			add(n.Lhs...)
		case *ast.RangeStmt:
			add(n.Key, n.Value)
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				add(n.X)
			}
		case *ast.SelectorExpr:
			if sel := l.frame.Selections[n]; sel != nil && sel.Kind() == types.MethodVal && takesAddress(sel) {
				add(n.X)
			}
		}
	}
	l.changed[body] = set
	return set
}

// takesAddress reports whether a method's selection takes the address of its operand.
func takesAddress(sel *types.Selection) bool {
	isPointer := func(t types.Type) bool { _, ok := t.Underlying().(*types.Pointer); return ok }
	return isPointer(sel.Obj().(*types.Func).Signature().Recv().Type()) && !isPointer(sel.Recv())
}

// name returns what a chain of calls shows for fn.
func (fn *closure) name() string {
	if fn.lit != nil {
		return "a function literal"
	}
	recv := fn.obj.Signature().Recv()
	if recv == nil {
		return fn.obj.Name()
	}
	return baseType(recv).Obj().Name() + "." + fn.obj.Name()
}

// baseType returns the type that a method with the given receiver belongs to.
func baseType(recv *types.Var) *types.Named {
	t := types.Unalias(recv.Type())
	if p, ok := t.(*types.Pointer); ok {
		t = types.Unalias(p.Elem())
	}
	return t.(*types.Named)
}
