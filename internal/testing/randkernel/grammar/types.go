package grammar

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep/internal/testing/randkernel/prelude"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/trial"
	"github.com/lockstep-go/lockstep/kernel"
)

// A kind is a class of types, or a set of classes.
type kind uint16

const (
	signed kind = 1 << iota
	unsigned
	float
	mixed // a type parameter that may be any of the three above
	boolean
	cplx
	half
	array
	record

	integer = signed | unsigned
	number  = integer | float | mixed
	scalar  = number | boolean | cplx | half
	anyKind = scalar | array | record
)

// A typ is a type that holds no pointer. Types with one name are the same.
type typ struct {
	kind   kind
	name   string
	bits   int     // of a number; for a type parameter, of its narrowest type
	elem   *typ    // of an array, or the parts of a complex number
	len    int     // of an array
	fields []field // of a struct, without the blank ones

	open  bool // it is, or holds, a type parameter
	local bool // the case declares it, so it can have methods
}

type field struct {
	name string
	typ  *typ
}

func (t *typ) String() string { return t.name }

func (t *typ) is(k kind) bool { return t.kind&k != 0 }

// A filter accepts some types.
type filter func(*typ) bool

func ofKind(k kind) filter { return func(t *typ) bool { return t.is(k) } }

func exactly(u *typ) filter { return func(t *typ) bool { return t.name == u.name } }

// holds reports whether want accepts t or some part of it.
func (t *typ) holds(want filter) bool {
	return want(t) || t.is(array) && t.elem.holds(want) ||
		slices.ContainsFunc(t.fields, func(f field) bool { return f.typ.holds(want) })
}

func arrayOf(n int, elem *typ) *typ {
	return &typ{kind: array, name: fmt.Sprintf("[%d]%s", n, elem), elem: elem, len: n, open: elem.open}
}

func pairOf(a, b *typ) *typ {
	return &typ{
		kind: record, name: fmt.Sprintf("prelude.Pair[%s,%s]", a, b),
		fields: []field{{"First", a}, {"Second", b}}, open: a.open || b.open,
	}
}

// hostTypes are those that the host can pass.
var hostTypes = describeAll(
	int8(0), int16(0), int32(0), int64(0), 0, uint8(0), uint16(0), uint32(0), uint64(0), uint(0),
	float32(0), 0.0, false, complex64(0), 0i, kernel.Float16{}, kernel.BFloat16{},
	[3]float32{}, [2][2]int16{}, prelude.Pixel{}, prelude.Padded{}, prelude.Nested{}, prelude.Pair[int64, uint8]{},
)

func hostType(name string) *typ {
	if i := slices.IndexFunc(hostTypes, exactly(&typ{name: name})); i >= 0 {
		return hostTypes[i]
	}
	return nil
}

var intType, boolType = hostType("int"), hostType("bool")

func describeAll(zeros ...any) []*typ {
	all := make([]*typ, len(zeros))
	for i, zero := range zeros {
		all[i] = describe(reflect.TypeOf(zero))
	}
	return all
}

func describe(r reflect.Type) *typ {
	t := &typ{name: r.String(), bits: 8 * int(r.Size())}
	switch zero := reflect.Zero(r); {
	case zero.CanInt():
		t.kind = signed
	case zero.CanUint():
		t.kind = unsigned
	case zero.CanFloat():
		t.kind = float
	case zero.CanComplex():
		t.kind, t.elem = cplx, &typ{kind: float, name: fmt.Sprint("float", t.bits/2), bits: t.bits / 2}
	case r.Kind() == reflect.Bool:
		t.kind = boolean
	case r.Kind() == reflect.Array:
		return arrayOf(r.Len(), describe(r.Elem()))
	case strings.HasPrefix(t.name, "kernel."):
		t.kind = half
	default:
		t.kind = record
		for f := range r.Fields() {
			if f.Name != "_" {
				t.fields = append(t.fields, field{f.Name, describe(f.Type)})
			}
		}
	}
	return t
}

func those[T any](all []T, want func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(x T) bool { return !want(x) })
}

// choosePalette picks a few types, so that the case's variables meet each other.
func (g *generator) choosePalette() {
	g.palette = []*typ{hostType(pick(g, "int", "int", "int32", "uint32", "int64", "uint64"))}
	for range g.between(1, 4) {
		t := pick(g, those(hostTypes, ofKind(pick(g, integer, integer, float, float, scalar, scalar&^number)))...)
		if t.is(number) && g.oneIn(6) {
			t = g.declareType(*t, t.name)
		}
		g.palette = append(g.palette, t)
	}
}

func (g *generator) declareType(t typ, underlying string) *typ {
	t.name, t.local = g.global("T"), true
	g.decls += optional("type %s %s", t.name, underlying)
	return &t
}

// scalarType picks a type of the given kinds, mostly from the palette.
func (g *generator) scalarType(k kind) *typ {
	if liked := those(g.palette, ofKind(k)); len(liked) > 0 && !g.oneIn(6) {
		return pick(g, liked...)
	}
	return pick(g, those(hostTypes, ofKind(k))...)
}

// closedType is like scalarType, but picks no type parameter.
func (g *generator) closedType(k kind) *typ {
	defer g.enter()()
	g.closePalette()
	return g.scalarType(k)
}

func (g *generator) closePalette() {
	g.palette = those(g.palette, func(t *typ) bool { return !t.open })
}

// valueType picks any type of at most about size scalars.
func (g *generator) valueType(size int) *typ {
	if size < 2 || !g.oneIn(3) {
		return g.scalarType(scalar)
	}
	return g.aggregateType(size)
}

func (g *generator) aggregateType(size int) *typ {
	switch g.IntN(7) {
	case 0:
		return pairOf(g.valueType(size/2), g.valueType(size/2))
	case 1, 2:
		defer g.enter()()
		g.closePalette()
		t, text := typ{kind: record}, ""
		for range g.between(1, 3) {
			f := field{g.fresh("m"), g.valueType(size / 2)}
			if f.typ.local && f.typ.is(array|record) { // it is embedded
				f.name = f.typ.name
			} else {
				text += f.name + " "
			}
			t.fields = append(t.fields, f)
			text += f.typ.name + "; " + pick(g, "", "", "", "", "_ int8; ")
		}
		return g.declareType(t, "struct{ "+text+"}")
	default:
		n := g.between(pick(g, 1, 2, 2, 2), min(size, pick(g, 4, 9, size)))
		t := arrayOf(n, g.valueType(size/n))
		if !t.open && g.oneIn(6) {
			return g.declareType(*t, t.name)
		}
		return t
	}
}

// typeParam returns a type parameter that the number t satisfies, and its constraint.
func (g *generator) typeParam(t *typ) (*typ, string) {
	p := &typ{kind: t.kind, name: g.fresh("P"), bits: 8, open: true}
	switch {
	case t.is(mixed) || g.oneIn(3):
		p.kind = mixed
		return p, "prelude.Number"
	case t.is(signed):
		return p, "prelude.Signed"
	case t.is(unsigned):
		return p, "prelude.Unsigned"
	default:
		p.bits = 32
		return p, "kernel.Float"
	}
}

// standIn returns a simple constant of type t.
func (t *typ) standIn() string {
	if t.is(boolean) {
		return "bool(true)"
	}
	if t.is(number | cplx) {
		return t.name + "(1)"
	}
	return "(" + t.name + "{})"
}

// constant returns a constant of type t, or a literal made of them.
func (g *generator) constant(t *typ) string {
	switch t.kind {
	case signed, unsigned:
		if g.oneIn(4) {
			return t.literal(g.edge + g.Uint64N(13) - 8)
		}
		return t.literal(trial.Integer(g.Rand, t.bits))
	case mixed:
		return t.literal(g.Uint64N(100))
	case float:
		return fmt.Sprintf("%s(%s)", t, g.floatLiteral(t.bits))
	case cplx:
		return fmt.Sprintf("%s(complex(%s, %s))", t, g.floatLiteral(t.elem.bits), g.floatLiteral(t.elem.bits))
	case boolean:
		return pick(g, "true", "false")
	case half:
		return t.standIn()
	default:
		return g.composite(t, g.constant)
	}
}

// literal spells the low bits of x as a constant of the integer type t.
func (t *typ) literal(x uint64) string {
	unused := 64 - t.bits
	if t.is(signed) {
		return fmt.Sprintf("%s(%d)", t, int64(x<<unused)>>unused)
	}
	return fmt.Sprintf("%s(%d)", t, x<<unused>>unused)
}

func (g *generator) floatLiteral(width int) string {
	if g.oneIn(5) {
		return pick(g, "0", "1", "1", "-1", "2", "0.5", "4", "3", "0.1")
	}
	x := trial.Float(g.Rand, width)
	if math.IsInf(x, 0) {
		return "0"
	}
	return strconv.FormatFloat(x, 'g', -1, width)
}

// composite returns a literal of an array or struct type, with some parts left zero.
func (g *generator) composite(t *typ, part func(*typ) string) string {
	var parts []string
	for _, f := range t.fields {
		if !g.oneIn(8) {
			parts = append(parts, f.name+": "+part(f.typ))
		}
	}
	for i := range t.len {
		switch {
		case g.oneIn(10):
			parts = append(parts, fmt.Sprintf("%d: %s", g.between(i, t.len-1), part(t.elem)))
			return fmt.Sprintf("(%s{%s})", t, strings.Join(parts, ", "))
		case i < 3:
			parts = append(parts, part(t.elem))
		default:
			parts = append(parts, g.constant(t.elem))
		}
	}
	return fmt.Sprintf("(%s{%s})", t, strings.Join(parts, ", "))
}
