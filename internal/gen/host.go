package gen

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lockstep-go/lockstep/internal/compiler"
)

// hostSuffix ends the name of the host's type for a struct that holds slices.
const hostSuffix = "Buffers"

// A hostStruct is the host's type for a named struct that holds slices or views.
type hostStruct struct {
	Name, Type string
	TypeParams []param
	// Kernel is the kernels' type, and Fields the struct that it is defined as.
	Kernel, Fields string

	origin *types.Named
}

// holdsSlices reports whether t is a slice or a view, or has one as a part.
func holdsSlices(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Slice:
		return true
	case *types.Array:
		return holdsSlices(u.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return holdsSlices(f.Type()) })
	}
	return false
}

// hostType returns the source of the type that the host passes for a t, in a
// parameter of d. It has buffers in place of slices.
func (pl *plan) hostType(d *compiler.Decl, t types.Type) string {
	if !holdsSlices(t) {
		return pl.spell(t)
	}
	if elem, rank := compiler.ViewOf(t); rank > 0 {
		return fmt.Sprintf("%s.View%d[%s]", pl.Lockstep, rank, pl.spell(elem))
	}
	switch u := t.Underlying().(type) {
	case *types.Slice:
		return fmt.Sprintf("*%s.Buffer[%s]", pl.Lockstep, pl.spell(u.Elem()))
	case *types.Array:
		return fmt.Sprintf("[%d]%s", u.Len(), pl.hostType(d, u.Elem()))
	}
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		return pl.hostFields(d, t.Underlying().(*types.Struct))
	}
	var args []string
	for arg := range named.TypeArgs().Types() {
		if holdsSlices(arg) {
			pl.errorf(d, "a launcher cannot take a slice as a type argument of %s, alone or in a struct: make the element the type parameter", named.Obj().Name())
			return ""
		}
		args = append(args, pl.spell(arg))
	}
	name := pl.hostStruct(d, named.Origin()).Name
	if args != nil {
		name += "[" + strings.Join(args, ", ") + "]"
	}
	return name
}

// hostStruct declares the host's type for a named struct, the first time.
func (pl *plan) hostStruct(d *compiler.Decl, origin *types.Named) *hostStruct {
	if i := slices.IndexFunc(pl.Structs, func(s *hostStruct) bool { return s.origin == origin }); i >= 0 {
		return pl.Structs[i]
	}
	obj := origin.Obj()
	s := &hostStruct{Name: obj.Name() + hostSuffix, Kernel: obj.Name(), origin: origin}
	if pkg := obj.Pkg(); pkg != pl.self {
		first, size := utf8.DecodeRuneInString(pkg.Name())
		s.Name, s.Kernel = string(unicode.ToUpper(first))+pkg.Name()[size:]+s.Name, pl.use(pkg.Path(), pkg.Name())+"."+s.Kernel
	}
	if pl.names[s.Name] {
		pl.errorf(d, "the host's type for %s would be %s, %s: rename one of them", s.Kernel, s.Name, pl.owner(s.Name))
	}
	pl.take(s.Name)
	pl.Structs = append(pl.Structs, s)
	for tp := range origin.TypeParams().TypeParams() {
		own := tp.Obj().Name()
		if own == "_" {
			own = pl.declare("T")
		}
		s.TypeParams = append(s.TypeParams, param{Name: own, Type: pl.spell(tp.Constraint())})
	}
	s.Type, s.Fields = pl.hostFields(d, origin.Underlying().(*types.Struct)), pl.spell(origin.Underlying())
	return s
}

func (pl *plan) hostFields(d *compiler.Decl, s *types.Struct) string {
	var text strings.Builder
	for f := range s.Fields() {
		if !f.Exported() && f.Pkg() != pl.self {
			pl.errorf(d, "a launcher cannot set the field %s of a struct in package %s: export it", f.Name(), f.Pkg().Name())
		}
		if f.Name() != "_" {
			fmt.Fprintf(&text, "%s %s\n", f.Name(), pl.hostType(d, f.Type()))
		}
	}
	return "struct {\n" + text.String() + "}"
}

// Args returns what l adds to a call. Only once the kernel has compiled is their
// number known to be small.
func (l launcher) Args() (args []arg) {
	for _, p := range l.Params {
		args = appendArgs(args, p.Name, p.kernelType)
	}
	return args
}

// appendArgs appends the parts of expr, the host's value for a t, in the order in
// which the compiler flattens a parameter.
func appendArgs(args []arg, expr string, t types.Type) []arg {
	if !holdsSlices(t) {
		return append(args, arg{"ValueArg", expr})
	}
	if _, rank := compiler.ViewOf(t); rank > 0 {
		return append(args, arg{"ViewArg", expr})
	}
	switch u := t.Underlying().(type) {
	case *types.Array:
		for i := range u.Len() {
			args = appendArgs(args, fmt.Sprintf("%s[%d]", expr, i), u.Elem())
		}
	case *types.Struct:
		for f := range u.Fields() {
			if f.Name() != "_" {
				args = appendArgs(args, expr+"."+f.Name(), f.Type())
			}
		}
	default:
		args = append(args, arg{"BufferArg", expr})
	}
	return args
}
