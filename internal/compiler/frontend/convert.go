package frontend

import (
	"go/ast"

	"github.com/lockstep-go/lockstep/internal/bounds"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

func (l *lowerer) conversion(e *ast.CallExpr) value {
	t := l.typeOf(e)
	if c := l.frame.Types[e.Args[0]].Value; c != nil && t.kind <= kindComplex {
		return l.constant(t, c) // t is a type parameter: round once, not through the default type
	}
	x := l.expr(e.Args[0])
	switch {
	case x.kind == kindNil:
		return l.zeroValue(t)
	case x.kind == kindSlice && t.kind != kindSlice:
		return l.sliceToArray(x, t, e)
	case t.kind == kindComplex:
		part := t.fields[0].irType()
		return value{typ: t, parts: []*ir.Value{l.floatTo(part, x.parts[0]), l.floatTo(part, x.parts[1])}}
	case t.kind == kindInt || t.kind == kindFloat:
		return scalar(t, l.convertNumber(t, x))
	case x.held != nil:
		return value{typ: t, held: new(l.at(*x.held, t, l.int(0)))}
	default:
		x.typ = t
		return x
	}
}

func (l *lowerer) convertNumber(t *typ, x value) *ir.Value {
	v := x.parts[0]
	switch {
	case t.kind == kindInt && x.kind == kindInt:
		return l.wrap(t, l.resize(x, t.irType()))
	case x.kind == kindInt && x.signed:
		return l.Convert(ir.SToFloat, t.irType(), v)
	case x.kind == kindInt:
		return l.Convert(ir.UToFloat, t.irType(), v)
	case t.kind == kindFloat:
		return l.floatTo(t.irType(), v)
	case t.size < 4:
		low, high := int64(0), int64(1)<<(8*t.size)-1
		if t.signed {
			low, high = -(high+1)/2, high/2
		}
		return l.OpInt(ir.MinS, l.OpInt(ir.MaxS, l.Convert(ir.FloatToS, ir.I32, v), low), high)
	case t.signed:
		return l.Convert(ir.FloatToS, t.irType(), v)
	default:
		return l.Convert(ir.FloatToU, t.irType(), v)
	}
}

// resize extends an integer as its type demands, or truncates it.
func (l *lowerer) resize(x value, to ir.Type) *ir.Value {
	switch v := x.parts[0]; {
	case v.Type == to:
		return v
	case to == ir.I32:
		return l.Convert(ir.Narrow, to, v)
	case x.signed:
		return l.Convert(ir.SExt, to, v)
	default:
		return l.Convert(ir.ZExt, to, v)
	}
}

func (l *lowerer) floatTo(to ir.Type, v *ir.Value) *ir.Value {
	if v.Type == to {
		return v
	}
	return l.Convert(ir.FloatConv, to, v)
}

// sliceToArray converts a slice to an array, or to a pointer to one.
func (l *lowerer) sliceToArray(x value, t *typ, e *ast.CallExpr) value {
	array := lvalue{typ: t, ref: x.parts[partRef], offset: x.parts[partOffset]}
	if t.kind == kindPointer {
		array.typ = l.elem(t, e.Pos())
	}
	array.checks = []pendingCheck{l.boundsCheck(bounds.Conversion, l.nameOf(e.Args[0]), scalar(intType, l.int(array.len)), x.parts[partLen], e.Lparen)}
	if t.kind == kindPointer {
		return l.address(t, array)
	}
	return l.load(array)
}
