package frontend

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A typ is a Go type without type parameters, laid out in memory.
type typ struct {
	goType types.Type
	kind   kind

	size, align int
	scalars     int  // how many IR values make up one value
	filled      int  // bytes that are not padding
	weight      int  // fields, counting those of nested structs
	plain       bool // holds only numbers and bools, and so has Go's own layout

	mem    ir.Mem  // of a bool, integer or float
	signed bool    // of an integer
	fields []field // of a struct, and the parts of a complex, pointer or slice
	elem   *typ    // of an array; see [lowerer.elem] for pointers and slices
	len    int     // of an array
}

type kind uint8

const (
	kindBool kind = iota
	kindInt
	kindFloat
	kindComplex
	kindStruct
	kindArray
	kindPointer
	kindSlice
	kindFunc // known at compile time, and never in memory
	kindNil
)

type field struct {
	*typ
	offset int
	blank  bool // counts as padding
}

// The scalars of a pointer are the first two of a slice.
const (
	partRef = iota
	partOffset
	partLen
	partCap
)

func scalarType(k kind, mem ir.Mem, signed bool) *typ {
	return &typ{kind: k, mem: mem, signed: signed, size: mem.Size(), align: mem.Size(), scalars: 1, filled: mem.Size(), plain: mem != ir.MemRef}
}

var (
	refType  = scalarType(kindInt, ir.MemRef, false)
	boolType = basicType(types.Bool)
	intType  = basicType(types.Int)
)

// basicType returns nil for the basic types that kernels lack.
func basicType(k types.BasicKind) *typ {
	var t *typ
	switch k {
	case types.Bool:
		t = scalarType(kindBool, ir.MemBool, false)
	case types.Int8:
		t = scalarType(kindInt, ir.MemS8, true)
	case types.Uint8:
		t = scalarType(kindInt, ir.MemU8, false)
	case types.Int16:
		t = scalarType(kindInt, ir.MemS16, true)
	case types.Uint16:
		t = scalarType(kindInt, ir.MemU16, false)
	case types.Int32, types.Uint32:
		t = scalarType(kindInt, ir.MemI32, k == types.Int32)
	case types.Int, types.Int64, types.Uint, types.Uint64, types.Uintptr:
		t = scalarType(kindInt, ir.MemI64, k == types.Int || k == types.Int64)
	case types.Float32:
		t = scalarType(kindFloat, ir.MemF32, false)
	case types.Float64:
		t = scalarType(kindFloat, ir.MemF64, false)
	case types.Complex64, types.Complex128:
		part := basicType(k - types.Complex64 + types.Float32)
		t = record(kindComplex, field{typ: part}, field{typ: part})
	case types.UntypedNil:
		t = &typ{kind: kindNil}
	default:
		return nil
	}
	t.goType = types.Typ[k]
	return t
}

// record lays out fields as the Go compiler does.
func record(k kind, fields ...field) *typ {
	t := &typ{kind: k, align: 1, plain: true, fields: fields}
	for i := range fields {
		f := &fields[i]
		f.offset = roundUp(t.size, f.align)
		t.size, t.align = f.offset+f.size, max(t.align, f.align)
		t.plain, t.weight = t.plain && f.plain, t.weight+f.weight+1
		if !f.blank {
			t.scalars, t.filled = t.scalars+f.scalars, t.filled+f.filled
		}
	}
	if t.size > 0 && fields[len(fields)-1].size == 0 {
		t.size++ // keeps the last field's address inside the struct
	}
	t.size = roundUp(t.size, t.align)
	return t
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// irType returns the IR type of a bool, integer or float.
func (t *typ) irType() ir.Type { return t.mem.Type() }

// big reports whether values of t stay in memory, instead of being taken apart
// into IR values.
func (t *typ) big() bool { return t.scalars > 64 }

func (t *typ) String() string { return types.TypeString(t.goType, (*types.Package).Name) }

// layout spells a plain type as backend.Param.Layout does.
func (t *typ) layout() string {
	switch t.kind {
	case kindArray:
		return fmt.Sprintf("[%d]%s", t.len, t.elem.layout())
	case kindStruct:
		names := make([]string, len(t.fields))
		for i, f := range t.fields {
			names[i] = f.layout()
		}
		return "struct{" + strings.Join(names, ";") + "}"
	default:
		return types.Typ[t.goType.Underlying().(*types.Basic).Kind()].Name()
	}
}

// typeOf returns the type of an expression, or the type that it spells.
func (l *lowerer) typeOf(e ast.Expr) *typ { return l.resolve(l.frame.TypeOf(e), e.Pos()) }

// resolve lays out a type that the current function mentions at pos.
func (l *lowerer) resolve(t types.Type, pos token.Pos) *typ {
	return l.layOut(l.frame.env.subst(types.Default(t)), pos)
}

// elem returns the type that a pointer, slice or array holds.
func (l *lowerer) elem(t *typ, pos token.Pos) *typ {
	return l.inMemory(t.goType.Underlying().(interface{ Elem() types.Type }).Elem(), pos)
}

// inMemory is layOut for a type that must be stored in memory.
func (l *lowerer) inMemory(goType types.Type, pos token.Pos) *typ {
	t := l.layOut(goType, pos)
	if t.kind == kindFunc {
		l.refuse(pos, "a function cannot be stored in a struct, array or slice, or pointed to; pass it as an argument, or switch on a number")
	}
	return t
}

// layOut describes a type without type parameters, or refuses it.
func (l *lowerer) layOut(goType types.Type, pos token.Pos) *typ {
	if t := l.types[goType]; t != nil {
		return t
	}
	var t *typ
	switch u := goType.Underlying().(type) {
	case *types.Basic:
		t = basicType(u.Kind())
	case *types.Pointer:
		t = record(kindPointer, field{typ: refType}, field{typ: intType})
	case *types.Slice:
		t = record(kindSlice, field{typ: refType}, field{typ: intType}, field{typ: intType}, field{typ: intType})
	case *types.Signature:
		t = &typ{kind: kindFunc}
	case *types.Array:
		e := l.inMemory(u.Elem(), pos)
		n := int(min(u.Len(), MaxTypeBytes+1))
		t = &typ{
			kind: kindArray, elem: e, len: int(u.Len()), align: e.align, weight: e.weight, plain: e.plain,
			size: n * e.size, scalars: n * e.scalars, filled: n * e.filled,
		}
	case *types.Struct:
		var fields []field
		for f := range u.Fields() {
			fields = append(fields, field{typ: l.inMemory(f.Type(), pos), blank: f.Name() == "_"})
		}
		t = record(kindStruct, fields...)
		t.plain = t.plain && !isThread(goType) // empty here, but not on the host
	}
	switch {
	case t == nil:
		l.refuse(pos, "%s", unsupportedType(goType))
	case t.size > MaxTypeBytes:
		l.refuse(pos, "a type takes more than %d bytes; pass a slice of smaller elements", MaxTypeBytes)
	case t.weight > MaxTypeFields:
		l.refuse(pos, "a type has more than %d fields, counting nested ones; use arrays", MaxTypeFields)
	}
	t.goType, l.types[goType] = goType, t
	return t
}

func unsupportedType(t types.Type) string {
	switch t.Underlying().(type) {
	case *types.Map:
		return "kernels have no maps; use an array or a slice"
	case *types.Chan:
		return "kernels have no channels; threads meet through shared memory and t.Barrier"
	case *types.Interface:
		return "kernels have no interface values; use a type parameter, or pass a function"
	default:
		return "kernels have strings only as constants in print, println and panic; use an array of bytes"
	}
}

func basicInfo(t types.Type) types.BasicInfo {
	if b, ok := t.Underlying().(*types.Basic); ok {
		return b.Info()
	}
	return 0
}

func isThread(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == "Thread" && named.Obj().Pkg().Path() == kernelPath
}
