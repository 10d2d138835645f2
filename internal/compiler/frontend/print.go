package frontend

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// print appends a record to the print buffer, as [backend.Convention] lays it
// out. It is ordinary IR, so no target knows about printing.
func (l *lowerer) print(e *ast.CallExpr, line bool) {
	p := backend.Print{Position: l.pkg.Position(l.userPos(e.Pos()).At), Text: []string{""}}
	var operands []*ir.Value
	items := 0
	text := func(s string) { p.Text[len(p.Text)-1] += s }
	separate := func() {
		if items++; line && items > 1 {
			text(" ")
		}
	}
	for _, arg := range e.Args {
		if c := l.frame.Types[arg].Value; c != nil && c.Kind() == constant.String {
			separate()
			text(constant.StringVal(c))
			continue
		}
		for _, v := range l.exprs([]ast.Expr{arg}) {
			separate()
			v = l.asNumber(v, arg.Pos())
			p.Text, p.Operands = append(p.Text, ""), append(p.Operands, l.printKind(v, arg))
			operands = append(operands, l.word(v.parts[0], v.signed))
		}
	}
	if line {
		text("\n")
	}
	l.Prints = append(l.Prints, p)
	l.record(append([]*ir.Value{l.threadNumber(), l.int(len(l.Prints))}, operands...))
}

// numberMethods has the struct types that print as a number, and the method that gives it.
var numberMethods = map[string]string{
	kernelPath + ".Float16":         "Float32",
	kernelPath + ".BFloat16":        "Float32",
	parallelPath + ".Accumulator32": "Value",
	parallelPath + ".Accumulator64": "Value",
}

const parallelPath = "github.com/lockstep-go/lockstep/kernelsrc/parallel"

// asNumber returns the float that v prints as, or else v.
func (l *lowerer) asNumber(v value, pos token.Pos) value {
	named, ok := types.Unalias(v.goType).(*types.Named)
	if !ok || numberMethods[named.String()] == "" {
		return v
	}
	method, _, _ := types.LookupFieldOrMethod(named, true, nil, numberMethods[named.String()])
	return l.invoke(l.bind(l.view(v), method.(*types.Func), pos), nil, pos)[0]
}

func (l *lowerer) printKind(v value, e ast.Expr) backend.PrintKind {
	switch {
	case v.kind > kindFloat:
		l.refuse(e.Pos(), "a kernel can print bools, integers, floats and constant strings; print the parts of a %s", v.typ)
	case v.kind == kindBool:
		return backend.PrintBool
	case v.mem == ir.MemF32:
		return backend.PrintFloat32
	case v.mem == ir.MemF64:
		return backend.PrintFloat64
	case v.signed:
		return backend.PrintInt
	}
	return backend.PrintUint
}

// word returns a bool, an integer or a float as the I64 that the host reads it from.
func (l *lowerer) word(x *ir.Value, signed bool) *ir.Value {
	if x.Type.IsFloat() {
		x = l.visibleBits(x)
	}
	switch {
	case x.Type == ir.Bool:
		return l.Op(ir.Select, x, l.int(1), l.int(0))
	case x.Type == ir.I64:
		return x
	case signed:
		return l.Convert(ir.SExt, ir.I64, x)
	default:
		return l.Convert(ir.ZExt, ir.I64, x)
	}
}

func (l *lowerer) threadNumber() *ir.Value {
	n := l.coordinate(ir.Global, 2)
	for axis := 1; axis >= 0; axis-- {
		extent := l.Coord(ir.GridSize, axis)
		if side := int64(l.Group[axis]); side > 1 {
			extent = l.OpInt(ir.Mul, l.OpInt(ir.DivU, l.OpInt(ir.Add, extent, side-1), side), side)
		}
		n = l.Op(ir.Add, l.Op(ir.Mul, n, extent), l.coordinate(ir.Global, axis))
	}
	return n
}

// record reserves room for words, and stores them if they fit.
func (l *lowerer) record(words []*ir.Value) {
	if l.printBuffer == nil {
		word := basicType(types.Uint64)
		l.printBuffer = new(l.buffer(backend.Param{Name: "println", Type: "[]uint64", Layout: word.layout(), Size: word.size}, word))
	}
	buffer, n := *l.printBuffer, l.int(len(words))
	used := l.Emit(ir.Value{Op: ir.AtomicAdd, Type: ir.I64, Mem: ir.MemI64, Args: []*ir.Value{buffer.offset, n, buffer.ref}})
	room := l.Emit(ir.Value{Op: ir.Len, Type: ir.I64, Obj: buffer.ref.Obj})
	l.If(l.Op(ir.LtU, l.Op(ir.Add, used, n), room), func(*ir.Value) {
		for i, w := range words {
			l.store(l.nth(buffer, l.OpInt(ir.Add, used, int64(1+i))), scalar(buffer.typ, w))
		}
	}, nil)
}
