package frontend

import (
	"go/ast"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

var refusedBuiltins = map[string]string{
	"append":  "kernels cannot allocate, so there is no append; reslice an array or a buffer, and assign",
	"make":    "kernels cannot allocate, so there is no make; declare an array and slice it",
	"recover": "a fault always ends its thread, so there is no recover; test the condition first",
	"delete":  "kernels have no maps; use an array or a slice",
	"close":   "kernels have no channels; threads meet through shared memory and t.Barrier",
}

// builtin lowers a call of one of Go's built-in functions.
func (l *lowerer) builtin(e *ast.CallExpr) []value {
	switch name := ast.Unparen(e.Fun).(*ast.Ident).Name; name {
	case "print", "println":
		l.print(e, name == "println")
	case "panic":
		l.enforce(l.panicCheck(e))
	case "clear":
		s := l.exprs(e.Args)[0]
		first := l.target(s, e.Pos())
		l.count(s.parts[partLen], func(i *ir.Value) { l.zero(l.nth(first, i)) })
	default:
		if why, refused := refusedBuiltins[name]; refused {
			l.refuse(e.Pos(), "%s", why)
		}
		return []value{l.builtinValue(name, e, l.typeOf(e))}
	}
	return nil
}

func (l *lowerer) builtinValue(name string, e *ast.CallExpr, t *typ) value {
	switch name {
	case "new":
		elem := l.elem(t, e.Pos())
		if l.frame.Types[e.Args[0]].IsType() {
			return l.address(t, l.spill("", elem, l.zeroValue(elem)))
		}
		return l.address(t, l.spill("", elem, l.expr(e.Args[0])))
	case "len", "cap":
		_, length, capacity := l.sequence(e.Args[0])
		if name == "cap" {
			return scalar(t, capacity)
		}
		return scalar(t, length)
	}
	args := l.exprs(e.Args)
	switch name {
	case "copy":
		return scalar(t, l.copySlice(args[0], args[1]))
	case "complex":
		return value{typ: t, parts: []*ir.Value{args[0].parts[0], args[1].parts[0]}}
	case "real":
		return scalar(t, args[0].parts[0])
	case "imag":
		return scalar(t, args[0].parts[1])
	default:
		v := args[0].parts[0]
		for _, arg := range args[1:] {
			v = l.minMax(name == "max", t, v, arg.parts[0])
		}
		return scalar(t, v)
	}
}
