package frontend

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// call lowers a call or a conversion, and returns its results.
func (l *lowerer) call(e *ast.CallExpr) []value {
	switch tv := l.frame.Types[e.Fun]; {
	case tv.IsType():
		return []value{l.conversion(e)}
	case tv.IsBuiltin():
		return l.builtin(e)
	}
	fn := l.expr(e.Fun).fn
	if fn == nil {
		l.refuse(e.Pos(), "the function called here is nil; functions must be known at compile time")
	}
	args := l.exprs(e.Args)
	if len(args) == len(e.Args) {
		for i, arg := range e.Args {
			args[i].name = l.argumentName(arg, args[i].typ)
		}
	}
	if sig, ok := l.frame.env.subst(l.frame.TypeOf(e.Fun)).Underlying().(*types.Signature); ok && sig.Variadic() && !e.Ellipsis.IsValid() {
		last := sig.Params().Len() - 1
		args = append(args[:last:last], l.pack(l.resolve(sig.Params().At(last).Type(), e.Pos()), args[last:], e.Pos()))
	}
	if l.pkg.Position(e.Lparen).Line != l.pkg.Position(e.Pos()).Line {
		return l.invoke(fn, args, e.Lparen) // the line that Go gives
	}
	return l.invoke(fn, args, e.Pos())
}

// pack returns the slice that a variadic parameter receives.
func (l *lowerer) pack(t *typ, args []value, pos token.Pos) value {
	if len(args) == 0 {
		return l.zeroValue(t)
	}
	first := l.allocate("", l.elem(t, pos), len(args))
	for i, v := range args {
		l.store(l.nth(first, l.int(i)), v)
	}
	return l.sliceOf(t, first, len(args))
}

// bind returns the method value of the given name on the receiver at p.
func (l *lowerer) bind(p lvalue, name *types.Func, pos token.Pos) *closure {
	// The type checker saw only the constraint of a receiver whose type is a
	// parameter, so look the method up again.
	obj, path, _ := types.LookupFieldOrMethod(p.goType, true, name.Pkg(), name.Name())
	method := obj.(*types.Func)
	if p = l.follow(p, path[:len(path)-1], pos); p.kind == kindPointer {
		p = l.deref(l.load(p), pos)
		if _, byPointer := types.Unalias(method.Signature().Recv().Type()).(*types.Pointer); byPointer {
			p.checks = nil // a nil receiver is the method's business
		}
	}
	fn := l.function(method, (*typeEnv)(nil).substList(types.Unalias(p.goType).(*types.Named).TypeArgs()))
	t := l.layOut(fn.env.subst(fn.sig.Recv().Type()), pos)
	if t.kind == kindPointer {
		fn.receiver = new(l.spill("", t, l.address(t, p)))
	} else {
		fn.receiver = new(l.spill("", t, l.load(p)))
	}
	return fn
}

// invoke inlines a call of fn at pos, or the kernel itself if that is not valid.
func (l *lowerer) invoke(fn *closure, args []value, pos token.Pos) []value {
	l.spend(pos)
	if fn.method != nil {
		fn = l.bind(l.view(args[0]), fn.method, pos)
		fn.receiverName, args = args[0].name, args[1:]
	}
	if fn.receiver != nil {
		args = append([]value{l.load(*fn.receiver)}, args...)
		args[0].name = fn.receiverName
	}
	f := &frame{env: fn.env, fn: fn, callPos: l.userPos(pos), vars: map[types.Object]*variable{}}
	var sig *types.Signature
	var body *ast.BlockStmt
	if fn.lit != nil {
		f.unit = fn.origin.unit
		sig, body = f.TypeOf(fn.lit).(*types.Signature), fn.lit.Body
	} else {
		f.unit, sig, body = fn.unit, fn.sig, fn.body
		l.refuseRecursion(fn, pos)
	}
	switch {
	case body == nil && f.builtin:
		return l.intrinsic(fn, args, pos)
	case body == nil:
		l.refuse(pos, "%s has no body; a kernel can call only functions written in Go", fn.obj.Name())
	case l.calls == MaxCallDepth:
		l.refuse(pos, "calls are nested more than %d deep; use a loop", MaxCallDepth)
	}

	if pos.IsValid() && !f.builtin {
		f.call = &backend.Call{Function: fn.name(), Position: l.pkg.Position(f.callPos.At), Caller: f.callPos.Caller}
	}
	caller := l.frame
	if f.receiverName = fn.receiverName; caller.builtin {
		f.receiverName = caller.receiverName
	}
	l.frame, l.calls = f, l.calls+1
	if sig.Recv() != nil {
		l.declareParam(sig.Recv(), args[0], body)
		args = args[1:]
	}
	for i, arg := range args {
		l.declareParam(sig.Params().At(i), arg, body)
	}
	for r := range sig.Results().Variables() {
		f.results = append(f.results, l.declareZero(r))
	}
	l.Block(func(exit *ir.Value) {
		f.exit = exit
		l.statements(body.List)
	})
	var results []value
	for _, r := range f.results {
		results = append(results, l.read(r))
	}
	l.frame, l.calls, l.Pos = caller, l.calls-1, f.callPos
	return results
}

func (l *lowerer) refuseRecursion(fn *closure, pos token.Pos) {
	for f := fn.origin; f.fn != nil; f = f.fn.origin {
		if f.fn.obj == fn.obj && f.env.equal(fn.env) {
			l.refuse(pos, "%s is recursive; use a loop, with an array as its stack if need be", fn.obj.Name())
		}
	}
}

func (l *lowerer) returnStmt(s *ast.ReturnStmt) {
	for i, v := range l.exprs(s.Results) {
		r := l.frame.results[i]
		if r.kind != kindFunc {
			l.store(r.lvalue, v)
			continue
		}
		if r.fn != nil || v.fn == nil {
			l.refuse(s.Pos(), "functions must be known at compile time, so one that returns a function can have only one return, and not of nil")
		}
		r.fn = v.fn
	}
	l.Break(l.frame.exit)
}

// support calls a generic function of std/support.go, with one type argument.
func (l *lowerer) support(name string, t *typ, pos token.Pos, args ...value) []value {
	obj := builtins()[supportPath].types.Scope().Lookup(name).(*types.Func)
	return l.invoke(l.function(obj, []types.Type{t.goType}), args, pos)
}
