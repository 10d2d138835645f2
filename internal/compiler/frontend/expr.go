package frontend

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/lockstep-go/lockstep/internal/bounds"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// exprs evaluates a list from left to right. A lone call may give several values.
func (l *lowerer) exprs(list []ast.Expr) []value {
	if len(list) == 1 {
		if _, several := l.frame.TypeOf(list[0]).(*types.Tuple); several {
			switch e := ast.Unparen(list[0]).(type) {
			case *ast.CallExpr:
				return l.call(e)
			case *ast.TypeAssertExpr:
				v, ok := l.assertion(e)
				return []value{v, scalar(boolType, l.Bool(ok))}
			default:
				l.refuse(e.Pos(), "kernels have no maps or channels; use arrays and slices")
			}
		}
	}
	values := make([]value, len(list))
	for i, e := range list {
		values[i] = l.expr(e)
	}
	return values
}

// number evaluates a bool, an integer or a float.
func (l *lowerer) number(e ast.Expr) *ir.Value { return l.expr(e).parts[0] }

func (l *lowerer) expr(e ast.Expr) value {
	l.enter(e.Pos())
	defer l.leave()
	t := l.typeOf(e)
	if c := l.frame.Types[e].Value; c != nil {
		return l.constant(t, c)
	}
	if t.kind == kindNil {
		return value{typ: t}
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return l.expr(e.X)
	case *ast.Ident:
		return l.name(e, t)
	case *ast.SelectorExpr:
		return l.selector(e, t)
	case *ast.IndexExpr:
		if t.kind == kindFunc && l.isGenericFunction(e.X) {
			return l.expr(e.X) // its name records the type arguments
		}
		return l.load(l.locate(e))
	case *ast.IndexListExpr:
		return l.expr(e.X)
	case *ast.StarExpr:
		return l.load(l.locate(e))
	case *ast.SliceExpr:
		return l.slice(e, t)
	case *ast.CompositeLit:
		return l.composite(e, t)
	case *ast.FuncLit:
		return value{typ: t, fn: &closure{lit: e, env: l.frame.env, origin: l.frame}}
	case *ast.CallExpr:
		return l.call(e)[0]
	case *ast.UnaryExpr:
		return l.unary(e, t)
	case *ast.BinaryExpr:
		return l.binary(e, t)
	default:
		v, ok := l.assertion(e.(*ast.TypeAssertExpr))
		l.enforce(pendingCheck{cond: l.Bool(ok), pos: e.Pos(), cause: "failed type assertion"})
		return v
	}
}

func (l *lowerer) isGenericFunction(e ast.Expr) bool {
	_, ok := l.frame.env.subst(l.frame.TypeOf(e)).Underlying().(*types.Signature)
	return ok
}

// constant rounds c once, to type t.
func (l *lowerer) constant(t *typ, c constant.Value) value {
	switch t.kind {
	case kindBool:
		return scalar(t, l.Bool(constant.BoolVal(c)))
	case kindComplex:
		part := t.fields[0].typ
		return value{typ: t, parts: append(l.constant(part, constant.Real(c)).parts, l.constant(part, constant.Imag(c)).parts...)}
	case kindFloat:
		x, _ := constant.Float64Val(constant.ToFloat(c))
		if t.irType() == ir.F32 {
			narrow, _ := constant.Float32Val(constant.ToFloat(c))
			x = float64(narrow)
		}
		if x == 0 {
			x = 0 // a negative constant that underflows is +0
		}
		return scalar(t, l.Float(t.irType(), x))
	default:
		if n, ok := constant.Int64Val(constant.ToInt(c)); ok {
			return scalar(t, l.Int(t.irType(), n))
		}
		n, _ := constant.Uint64Val(constant.ToInt(c))
		return scalar(t, l.Const(t.irType(), n))
	}
}

func (l *lowerer) zeroValue(t *typ) value {
	if t.kind == kindFunc {
		return value{typ: t}
	}
	p := l.allocate("", t, 1)
	l.zero(p)
	return l.take(p)
}

// take returns the value in a temporary that is not needed afterwards.
func (l *lowerer) take(p lvalue) value {
	if p.big() {
		return value{typ: p.typ, held: &p}
	}
	return l.load(p)
}

func (l *lowerer) name(e *ast.Ident, t *typ) value {
	obj := l.frame.Uses[e]
	if fn, ok := obj.(*types.Func); ok {
		return value{typ: t, fn: l.function(fn, l.frame.env.substList(l.frame.Instances[e].TypeArgs))}
	}
	if v := l.lookup(obj); v != nil {
		return l.read(v)
	}
	p := l.table(obj.(*types.Var), e.Pos())
	if t.kind == kindSlice {
		return l.sliceOf(t, p, p.ref.Obj.Size/max(p.size, 1))
	}
	return l.load(p)
}

func (l *lowerer) selector(e *ast.SelectorExpr, t *typ) value {
	switch sel := l.frame.Selections[e]; {
	case sel == nil:
		return l.name(e.Sel, t)
	case sel.Kind() == types.MethodExpr:
		return value{typ: t, fn: &closure{method: sel.Obj().(*types.Func)}}
	case sel.Kind() == types.MethodVal:
		fn := l.bind(l.operand(e.X), sel.Obj().(*types.Func), e.Sel.Pos())
		fn.receiverName = l.argumentName(e.X, fn.receiver.typ)
		return value{typ: t, fn: fn}
	default:
		return l.load(l.locate(e))
	}
}

// operand returns an lvalue from which e can be read: its own, if it has one.
func (l *lowerer) operand(e ast.Expr) lvalue {
	t := l.typeOf(e)
	if t.kind == kindFunc {
		l.refuse(e.Pos(), "a function type cannot have methods in a kernel; use a struct type")
	}
	if l.frame.Types[e].Addressable() && (t.kind != kindSlice || l.packageVariable(e) == nil) {
		return l.locate(e)
	}
	return l.view(l.expr(e))
}

// packageVariable returns the package-level variable that e names, if any.
func (l *lowerer) packageVariable(e ast.Expr) *types.Var {
	id, _ := ast.Unparen(e).(*ast.Ident)
	if sel, ok := ast.Unparen(e).(*ast.SelectorExpr); ok {
		id = sel.Sel
	}
	if v, ok := l.frame.Uses[id].(*types.Var); ok && v.Kind() == types.PackageVar {
		return v
	}
	return nil
}

// locate returns the lvalue of a variable, field, element or pointer's target.
func (l *lowerer) locate(e ast.Expr) lvalue {
	l.enter(e.Pos())
	defer l.leave()
	t := l.typeOf(e)
	if t.kind == kindFunc {
		l.refuse(e.Pos(), "functions must be known at compile time: give a variable its function where it is declared, and never change it")
	}
	if v := l.packageVariable(e); v != nil {
		if t.kind == kindSlice {
			l.refuse(e.Pos(), "package-level variable %s is read-only in a kernel; copy it to a local variable", v.Name())
		}
		return l.table(v, e.Pos())
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return l.lookup(l.frame.ObjectOf(e)).lvalue
	case *ast.StarExpr:
		return l.deref(l.expr(e.X), e.Pos())
	case *ast.SelectorExpr:
		return l.follow(l.operand(e.X), l.frame.Selections[e].Index(), e.Sel.Pos())
	case *ast.IndexExpr:
		first, n, _ := l.sequence(e.X)
		i := l.expr(e.Index)
		p := l.nth(first, l.index(i))
		p.checks = append(p.checks, l.boundsCheck(bounds.Index, l.nameOf(e.X), i, n, e.Lbrack))
		return p
	default:
		return l.spill("", t, l.expr(e)) // the literal in &T{...}
	}
}

// follow selects a chain of fields, through any pointers on the way.
func (l *lowerer) follow(p lvalue, path []int, pos token.Pos) lvalue {
	for _, i := range path {
		if p.kind == kindPointer {
			p = l.deref(l.load(p), pos)
		}
		p = l.field(p, i)
	}
	return p
}

// assertion lowers any(x).(T), whose outcome is known at compile time.
func (l *lowerer) assertion(e *ast.TypeAssertExpr) (value, bool) {
	v, t := l.boxed(e.X), l.typeOf(e.Type)
	if types.Identical(v.goType, t.goType) {
		return v, true
	}
	return l.zeroValue(t), false
}

// boxed evaluates the x of any(x), the only interface value that kernels have.
func (l *lowerer) boxed(e ast.Expr) value {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok || !l.frame.Types[call.Fun].IsType() {
		l.refuse(e.Pos(), "kernels have no interface values; a type can be tested only in the form any(x).(T)")
	}
	v := l.expr(call.Args[0])
	if v.kind == kindFunc || v.kind == kindNil {
		l.refuse(e.Pos(), "the type of a function or of nil cannot be tested in a kernel")
	}
	return v
}
