package frontend

import (
	"go/ast"
	"go/types"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A frame is one inlined call.
type frame struct {
	*unit
	env     *typeEnv
	fn      *closure
	callPos ir.Pos
	call    *backend.Call // nil for the kernel
	// receiverName, inside a built-in package, is that of the user's call that led there.
	receiverName string

	vars    map[types.Object]*variable
	results []*variable
	exit    *ir.Value   // the block that a return leaves
	targets []jumpLabel // the enclosing loops and switches
}

// A variable lives in memory, unless it holds a function.
type variable struct {
	lvalue
	fn *closure
	// argument, if not empty, names what the caller passed for a parameter that keeps its value.
	argument string
}

// lookup returns a local variable, or nil if obj is none.
func (l *lowerer) lookup(obj types.Object) *variable {
	for f := l.frame; f != nil; f = f.fn.outer() {
		if v := f.vars[obj]; v != nil {
			return v
		}
	}
	return nil
}

// declare allocates a variable, and initialises it to v.
func (l *lowerer) declare(obj types.Object, v value) {
	if obj == nil || obj.Name() == "_" || obj.Name() == "" {
		return
	}
	t := l.resolve(obj.Type(), obj.Pos())
	if t.kind == kindFunc {
		l.frame.vars[obj] = &variable{lvalue: lvalue{typ: t}, fn: v.fn}
		return
	}
	l.Pos = l.userPos(obj.Pos())
	if t.kind == kindPointer && len(v.parts) > 0 {
		if p := (lvalue{ref: v.parts[partRef]}); p.knownIn(ir.Shared) && p.ref.Obj.Name == unnamedShared {
			p.ref.Obj.Name = obj.Name()
		}
	}
	l.frame.vars[obj] = &variable{lvalue: l.spill(obj.Name(), t, v)}
}

// declareZero is declare with the zero value. It declares blank variables too.
func (l *lowerer) declareZero(obj types.Object) *variable {
	v := &variable{lvalue: lvalue{typ: l.resolve(obj.Type(), obj.Pos())}}
	if v.kind != kindFunc {
		l.Pos = l.userPos(obj.Pos())
		v.lvalue = l.allocate(obj.Name(), v.typ, 1)
		l.zero(v.lvalue)
	}
	l.frame.vars[obj] = v
	return v
}

func (l *lowerer) read(v *variable) value {
	if v.kind == kindFunc {
		return value{typ: v.typ, fn: v.fn}
	}
	return l.load(v.lvalue)
}

// A closure is a function value. All are known at compile time.
type closure struct {
	// A declared function has obj, and a literal has lit. A method expression
	// such as T.M has method, and is looked up in its first argument.
	obj, method *types.Func
	lit         *ast.FuncLit
	definition  // of obj

	env          *typeEnv
	receiver     *lvalue // of a method value
	receiverName string  // see [value]
	// origin is the call that made the value. Recursion is found along the chain of
	// origins, not of callers: forEach may run a literal that calls forEach again.
	origin *frame
}

// outer returns the frame whose variables c captures, if any.
func (c *closure) outer() *frame {
	if c == nil || c.lit == nil {
		return nil
	}
	return c.origin
}

// function returns the value of a declared function or method.
func (l *lowerer) function(obj *types.Func, typeArgs []types.Type) *closure {
	obj = obj.Origin()
	def, err := l.pkg.units[obj.Pkg()].definition(obj)
	if err != nil {
		panic(refusal{err})
	}
	params := def.sig.TypeParams()
	if def.sig.Recv() != nil {
		params = def.sig.RecvTypeParams()
	}
	return &closure{obj: obj, definition: def, env: newTypeEnv(l.pkg.ctxt, params, typeArgs), origin: l.frame}
}
