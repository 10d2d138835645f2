package grammar

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep/internal/testing/randkernel/trial"
)

// addParam adds a parameter to the kernel, or a field to a struct that is one. It
// returns the expression for it.
func (g *generator) addParam(typ string, isBuffer bool) string {
	// A value that threads change would make the rest of its struct vary too.
	for len(g.structs) > 0 && (g.oneIn(4) || !isBuffer && g.Launch.Rule != trial.Free) {
		g.closeStruct()
	}
	add := func(prefix, typ string) string {
		separator := ", "
		if len(g.structs) > 0 {
			separator = "; "
		}
		if strings.HasSuffix(g.params, "{") {
			separator = ""
		}
		name := g.fresh(prefix)
		g.params += separator + name + " " + typ
		return name
	}
	// Each struct starts with a buffer, or it might be a plain value.
	for isBuffer && len(g.structs) < 3 && g.oneIn(5) {
		name := add("b", "struct{")
		g.structs = append(g.structs, name)
	}
	return strings.Join(append(slices.Clone(g.structs), add("a", typ)), ".")
}

func (g *generator) closeStruct() {
	g.params, g.structs = g.params+"}", g.structs[:len(g.structs)-1]
}

// A shaped is an expression of one of package kernel's view types.
type shaped struct {
	text string
	dims []int
}

// viewParam adds a view to the kernel: as a parameter, or as a slice that the kernel
// gives its shape. Only a view that is not written may repeat elements.
func (g *generator) viewParam(t *typ, dims []int, writes bool) string {
	arg := trial.Arg{Len: 1, Writes: writes, Dims: slices.Clone(dims), Strides: make([]int, len(dims))}
	if k := g.IntN(len(dims)); g.MayFault && dims[k] > 1 && g.oneIn(4) {
		arg.Dims[k]--
	}
	order := g.Perm(len(dims)) // the fastest axis first
	if !g.oneIn(3) {
		slices.SortFunc(order, func(a, b int) int { return b - a })
	}
	for _, k := range order {
		if writes || !g.oneIn(8) {
			arg.Strides[k] = arg.Len + pick(g, 0, 0, 0, 0, 0, 1, 3)
			arg.Len += (arg.Dims[k] - 1) * arg.Strides[k]
		}
	}
	if rank := len(dims); rank > 1 && g.oneIn(4) {
		spell := func(numbers []int) string {
			return fmt.Sprintf("[%d]int{%s}", rank, strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", "))
		}
		return fmt.Sprintf("kernel.NewStridedView%d(%s, %s, %s)", rank, g.buffer(t, arg.Len, writes), spell(arg.Dims), spell(arg.Strides))
	}
	return g.param(t, slice, arg)
}

// declareInputView declares a view whose elements any thread may read.
func (g *generator) declareInputView(t *typ) {
	dims := make([]int, g.between(1, 4))
	for k := range dims {
		dims[k] = g.between(1, 6)
	}
	dims[pick(g, g.IntN(len(dims)), len(dims)-1)] = pick(g, g.threads()[0]+g.IntN(3), g.between(2, 40))
	whole := shaped{g.viewParam(t, dims, false), dims}
	g.declare(variable{name: whole.text, typ: t, level: pick(g, calm, varying), device: true, slot: func() string {
		v := whole
		for range g.IntN(3) {
			v = g.partOf(v)
		}
		indexes := make([]string, len(v.dims))
		for k, n := range v.dims {
			indexes[k] = "int(" + g.index(n, "") + ")"
		}
		return fmt.Sprintf("(*%s.Ptr(%s))", v.text, strings.Join(indexes, ", "))
	}})
}

// partOf slices or transposes v, or takes an axis from it.
func (g *generator) partOf(v shaped) shaped {
	rank, dims := len(v.dims), slices.Clone(v.dims)
	k, other := g.IntN(rank), g.IntN(rank)
	call := func(dims []int, format string, args ...any) shaped {
		return shaped{v.text + fmt.Sprintf(format, args...), dims}
	}
	switch form := g.IntN(3); {
	case form == 0 || rank == 1:
		dims[k] = g.between(1, v.dims[k])
		axis, lo := fmt.Sprint(k, ", "), g.index(v.dims[k]-dims[k]+1, "")
		if rank == 1 {
			axis = ""
		}
		return call(dims, ".Slice(%sint(%s), %d)", axis, lo, v.dims[k])
	case form == 1 && rank == 2:
		return call([]int{dims[1], dims[0]}, ".T()")
	case form == 1:
		dims[k], dims[other] = dims[other], dims[k]
		return call(dims, ".Transpose(%d, %d)", k, other)
	case rank == 2:
		return call(slices.Delete(dims, k, k+1), ".%s(int(%s))", []string{"Row", "Col"}[k], g.index(v.dims[k], ""))
	default:
		return call(slices.Delete(dims, k, k+1), ".Pick(%d, int(%s))", k, g.index(v.dims[k], ""))
	}
}

// declareOutputView declares a view of which each thread owns some elements.
func (g *generator) declareOutputView(t *typ) {
	n, k := g.threads(), pick(g, 1, 1, 2, 3, 4)
	dims, indexes := []int{n[2], n[1], n[0]}, []string{"t.Z()", "t.Y()", "t.X()"}
	if g.oneIn(3) {
		dims, indexes = []int{count(n)}, []string{"id"}
	}
	for len(dims) > 1 && dims[0] == 1 && !g.oneIn(4) {
		dims, indexes = dims[1:], indexes[1:]
	}
	if at := pick(g, 0, len(dims)); k > 1 {
		dims, indexes = slices.Insert(dims, at, k), slices.Insert(indexes, at, "int(#)")
	}
	name := g.viewParam(t, dims, true)
	slot := g.slot(fmt.Sprintf("(*%s.Ptr(%s))", name, strings.Join(indexes, ", ")), k)
	g.declare(variable{name: name, typ: t, level: varying, writable: true, device: true, slot: slot})
}
