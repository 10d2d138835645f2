package frontend

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// parameter adds v, the kernel's nth parameter after the thread, to the signature,
// and returns the argument given for it.
func (l *lowerer) parameter(n int, v *types.Var, t *typ) value {
	l.Pos = ir.Pos{At: v.Pos()}
	p := l.allocate(v.Name(), t, 1)
	l.flatten(p, backend.Param{Name: v.Name(), Position: n}, 0)
	return l.take(p)
}

// flatten adds each value, slice and view in p to the signature, as a parameter
// of its own, and fills p from the arguments. P lies in depth structs and arrays.
func (l *lowerer) flatten(p lvalue, param backend.Param, depth int) {
	l.spend(l.Pos.At)
	part := func(p lvalue, selector string) {
		l.flatten(p, backend.Param{Name: param.Name + selector, Position: param.Position}, depth+1)
	}
	elem, rank := ViewOf(p.goType)
	switch {
	case p.plain:
		l.loadArgument(p, l.addParam(l.describe(param, p.typ, p.typ), p.size))
	case p.kind == kindSlice:
		l.sliceParameter(p, l.describe(param, p.typ, l.elem(p.typ, l.Pos.At)))
	case rank > 0:
		param.Rank = rank
		start := l.sliceParameter(l.field(p, viewData), l.describe(param, p.typ, l.inMemory(elem, l.Pos.At)))
		l.zero(l.field(p, viewOrigin))
		l.loadArgument(l.field(p, viewAxes), start+backend.BufferSize)
	case depth == MaxParamDepth:
		l.refuse(l.Pos.At, "%s holds slices in structs and arrays nested more than %d deep; use fewer levels", param.Name, MaxParamDepth)
	case p.kind == kindStruct && !isThread(p.goType):
		for i, f := range slices.Collect(p.goType.Underlying().(*types.Struct).Fields()) {
			if !p.fields[i].blank {
				part(l.field(p, i), "."+f.Name())
			}
		}
	case p.kind == kindArray && p.len > 0:
		for i := range p.len {
			part(l.at(p, p.elem, l.int(i*p.elem.size)), fmt.Sprintf("[%d]", i))
		}
	default:
		l.refuse(l.Pos.At, "a kernel cannot take a %s%s: pass numbers, bools, slices and views, or arrays and structs of those", p.typ, asPart(param, depth > 0))
	}
}

// asPart names a part of a parameter in a diagnostic, whose position shows only the whole.
func asPart(param backend.Param, isPart bool) string {
	if !isPart {
		return ""
	}
	return ", as in " + param.Name
}

// describe fills in the type t of a parameter, and the layout of its value or elements.
func (l *lowerer) describe(param backend.Param, t, data *typ) backend.Param {
	switch {
	case !data.plain:
		l.refuse(l.Pos.At, "a kernel cannot take a %s, as in %s: a buffer holds only numbers, bools, and arrays and structs of those", t, param.Name)
	case t != data && data.size == 0:
		l.refuse(l.Pos.At, "the elements of %s take no memory; pass its length as an int", t)
	}
	param.Type, param.Layout, param.Size = types.TypeString(t.goType, l.qualifier), data.layout(), data.size
	return param
}

// loadArgument fills the plain p from the argument block.
func (l *lowerer) loadArgument(p lvalue, start int) {
	l.walk(p.typ, l.int(0), false, false, func(offset *ir.Value, mem ir.Mem) {
		l.storeAt(p, offset, mem, l.Emit(ir.Value{Op: ir.Arg, Type: mem.Type(), Mem: mem, Imm: uint64(start) + offset.Imm}))
	})
}

// sliceParameter adds a buffer, and makes the slice p refer to it. It returns the
// buffer's place in the argument block.
func (l *lowerer) sliceParameter(p lvalue, param backend.Param) int {
	first := l.buffer(param, l.elem(p.typ, l.Pos.At))
	n := l.Emit(ir.Value{Op: ir.Len, Type: ir.I64, Obj: first.ref.Obj})
	l.store(p, value{typ: p.typ, parts: []*ir.Value{first.ref, first.offset, n, n}})
	return first.ref.Obj.Offset
}

// buffer adds a buffer parameter, and returns its first element.
func (l *lowerer) buffer(param backend.Param, elem *typ) lvalue {
	param.Buffer = true
	o := &ir.Object{Space: ir.Buffer, Name: param.Name, Size: elem.size, Index: l.buffers}
	l.buffers++
	o.Offset = l.addParam(param, backend.BufferSize+param.Rank*backend.AxisSize)
	return l.object(o, elem)
}

// addParam gives param size bytes of the argument block, and returns where.
func (l *lowerer) addParam(param backend.Param, size int) int {
	param.Offset = l.BlockSize
	l.Params, l.BlockSize = append(l.Params, param), l.BlockSize+roundUp(size, 8)
	if pointers := l.buffers + 1; 8*pointers+l.BlockSize > MaxParamBytes {
		advice := "pass large values in a slice"
		if param.Buffer {
			advice = "pass fewer slices and views, and large values in a slice"
		}
		l.refuse(l.Pos.At, "the kernel's arguments take more than %d bytes once %s is added; %s", MaxParamBytes, param.Name, advice)
	}
	return param.Offset
}
