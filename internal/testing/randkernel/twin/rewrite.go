package twin

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// A rewriter respells one file so that Go must follow Lockstep's rules. It adds
// and removes no line, so a fault is on the same line in both.
type rewriter struct {
	*types.Info
	file *token.File
	text string

	// ordered is set in a statement that calls something which could change
	// what the rest of it reads, or fault before the rest does.
	ordered bool
	// mayFault makes all statements ordered, since which check fails first shows in a fault's values.
	mayFault bool
}

// splice returns the text of n, with each child replaced by what f makes of it.
func (r *rewriter) splice(n ast.Node, f func(ast.Node) string) string {
	var out strings.Builder
	at := n.Pos()
	ast.Inspect(n, func(child ast.Node) bool {
		// The type of a declared function starts before its name, and needs no change.
		if child != n && child != nil && child.Pos() >= at {
			out.WriteString(r.source(at, child.Pos()) + f(child))
			at = child.End()
		}
		return child == n
	})
	return out.String() + r.source(at, n.End())
}

func (r *rewriter) source(from, to token.Pos) string {
	return r.text[r.file.Offset(from):r.file.Offset(to)]
}

func (r *rewriter) node(n ast.Node) string {
	switch n := n.(type) {
	case ast.Expr:
		return r.value(n)
	case ast.Stmt:
		return r.statement(n)
	default:
		return r.splice(n, r.node)
	}
}

func (r *rewriter) statement(s ast.Stmt) string {
	defer func(outer bool) { r.ordered = outer }(r.ordered)
	r.ordered = r.mayFault || r.hasCall(s)
	var targets []ast.Expr
	switch s := s.(type) {
	case *ast.IncDecStmt:
		targets = []ast.Expr{s.X}
	case *ast.AssignStmt:
		targets = s.Lhs
		if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
			break
		}
		op, t := s.Tok-token.ADD_ASSIGN+token.ADD, r.TypeOf(s.Lhs[0])
		if !r.ordered && !rounds(op, t) {
			break
		}
		right := "(" + r.rightOperand(op, s.Rhs[0]) + ")"
		if id, ok := s.Lhs[0].(*ast.Ident); ok { // perhaps in the head of a loop, where no block can stand
			return id.Name + " = " + binary(op, t, "strict.Now("+id.Name+")", right)
		}
		return fmt.Sprintf("{ at := &%s; *at = %s }", r.place(s.Lhs[0]), binary(op, t, "strict.Now(*at)", right))
	case *ast.RangeStmt:
		targets = []ast.Expr{s.Key, s.Value}
	}
	return r.splice(s, func(child ast.Node) string {
		if e, ok := child.(ast.Expr); ok && slices.Contains(targets, e) {
			return r.place(e)
		}
		return r.node(child)
	})
}

// hasCall reports whether s, without the statements nested in it, calls a
// function that has an effect.
func (r *rewriter) hasCall(s ast.Stmt) (found bool) {
	ast.Inspect(s, func(n ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && !r.Types[call.Fun].IsType() && !r.Types[call.Fun].IsBuiltin() {
			pkg, name := r.callee(call)
			found = found || pkg == "" && !r.isKernelMethod(call.Fun) || strings.HasPrefix(name, "Atomic")
		}
		_, nested := n.(ast.Stmt)
		return n == s || !nested
	})
	return found
}

// isKernelMethod reports whether fun is a method of a thread or a half float. Those
// of views do not count, since they may fault.
func (r *rewriter) isKernelMethod(fun ast.Expr) bool {
	sel, ok := fun.(*ast.SelectorExpr)
	return ok && r.Selections[sel].Obj().Pkg().Name() == "kernel" && !strings.Contains(r.Selections[sel].Recv().String(), "kernel.View")
}

// callee returns the package and name of the imported function that call calls, if any.
func (r *rewriter) callee(call *ast.CallExpr) (pkg, name string) {
	if sel, ok := call.Fun.(*ast.SelectorExpr); ok && r.Selections[sel] == nil {
		return types.ExprString(sel.X), sel.Sel.Name
	}
	return "", ""
}

// value rewrites an expression whose value is used.
func (r *rewriter) value(e ast.Expr) string {
	tv := r.Types[e]
	if tv.Value != nil || tv.IsType() {
		return r.source(e.Pos(), e.End())
	}
	text := r.place(e)
	if !r.ordered || !tv.IsValue() || tv.IsNil() {
		return text
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr, *ast.SliceExpr:
		if _, function := tv.Type.(*types.Signature); !function {
			return "strict.Now(" + text + ")"
		}
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return "strict.Now(" + text + ")"
		}
	}
	return text
}

// rightOperand is value, with the check of a division or a shift made by a call, which fixes when it fails.
func (r *rewriter) rightOperand(op token.Token, e ast.Expr) string {
	check := map[token.Token]string{token.QUO: "Divisor", token.REM: "Divisor", token.SHL: "Count", token.SHR: "Count"}[op]
	if !r.mayFault || check == "" || r.Types[e].Value != nil || !mayBe(r.TypeOf(e), types.IsInteger) {
		return r.value(e)
	}
	return fmt.Sprintf("strict.%s[%s](%s)", check, spell(r.TypeOf(e)), r.value(e))
}

// place rewrites an expression without reading it, so it stays addressable.
func (r *rewriter) place(e ast.Expr) string {
	var inPlace ast.Expr // the operand that e does not read as a whole
	switch e := e.(type) {
	case *ast.BinaryExpr:
		return binary(e.Op, r.TypeOf(e), r.value(e.X), r.rightOperand(e.Op, e.Y))
	case *ast.CallExpr:
		if text, ok := r.strictCall(e); ok {
			return text
		}
	case *ast.KeyValueExpr:
		inPlace = e.Key
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			inPlace = e.X
		}
	case *ast.IndexExpr:
		inPlace = r.ifArray(e.X)
	case *ast.SliceExpr:
		inPlace = r.ifArray(e.X)
	case *ast.SelectorExpr:
		if r.selectsInPlace(e) {
			inPlace = e.X
		}
	case *ast.ParenExpr:
		inPlace = e.X
	}
	return r.splice(e, func(child ast.Node) string {
		if child == inPlace {
			return r.place(inPlace)
		}
		if x, ok := e.(*ast.IndexExpr); ok && child == x.Index && hugeNumber.MatchString(r.source(child.Pos(), child.End())) {
			// Go 1.26 may fold the number into an address, and then fail to assemble that.
			return "strict.Now(" + r.node(child) + ")"
		}
		return r.node(child)
	})
}

var hugeNumber = regexp.MustCompile(`\b[0-9]{9}`)

func (r *rewriter) ifArray(e ast.Expr) ast.Expr {
	if _, ok := r.TypeOf(e).Underlying().(*types.Array); ok {
		return e
	}
	return nil
}

// selectsInPlace reports whether e is a field of a struct, or a method that
// takes the address of its receiver.
func (r *rewriter) selectsInPlace(e *ast.SelectorExpr) bool {
	sel := r.Selections[e]
	if sel == nil || isPointer(sel.Recv()) {
		return false
	}
	method, ok := sel.Obj().(*types.Func)
	return !ok || isPointer(method.Signature().Recv().Type())
}

// strictCall rewrites conversions that may saturate, and calls that package strict has its own form of.
func (r *rewriter) strictCall(call *ast.CallExpr) (string, bool) {
	if fun := r.Types[call.Fun]; fun.IsType() {
		x := call.Args[0]
		if mayBe(fun.Type, types.IsInteger) && mayBe(r.TypeOf(x), types.IsFloat) && r.Types[x].Value == nil {
			return fmt.Sprintf("strict.Convert[%s](%s)", spell(fun.Type), r.value(x)), true
		}
	}
	pkg, name := r.callee(call)
	if pkg != "math" || !slices.Contains([]string{"Float32bits", "Float64bits", "Signbit", "Copysign", "Ldexp"}, name) {
		return "", false
	}
	return "strict" + strings.TrimPrefix(r.splice(call, r.node), "math"), true
}

// rounds reports whether Go could round op on a t in another way than Lockstep.
func rounds(op token.Token, t types.Type) bool {
	return (op == token.MUL || op == token.QUO) && mayBe(t, types.IsFloat|types.IsComplex)
}

func binary(op token.Token, t types.Type, x, y string) string {
	if !rounds(op, t) {
		return fmt.Sprintf("%s %s %s", x, op, y)
	}
	if b, ok := t.(*types.Basic); ok && b.Info()&types.IsComplex != 0 {
		name := map[token.Token]string{token.MUL: "Mul", token.QUO: "Div"}[op]
		return fmt.Sprintf("strict.%s%s(%s, %s)", name, strings.TrimPrefix(b.Name(), "complex"), x, y)
	}
	// A conversion forbids fusion. Go turns some quotients into products.
	return fmt.Sprintf("%s(%s %s %s)", spell(t), x, op, y)
}

// mayBe reports whether t has one of the properties, or is a type parameter,
// which in a random kernel stands for an integer or a float.
func mayBe(t types.Type, info types.BasicInfo) bool {
	b, basic := t.Underlying().(*types.Basic)
	_, open := t.(*types.TypeParam)
	return open || basic && b.Info()&info != 0
}

func isPointer(t types.Type) bool {
	_, ok := t.(*types.Pointer)
	return ok
}

// spell returns the name of a numeric type.
func spell(t types.Type) string {
	return types.TypeString(t, func(*types.Package) string { return "" })
}
