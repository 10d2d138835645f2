package frontend

import (
	"fmt"
	"go/token"
	"go/types"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// The fields of kernel.View2, and of the views of other ranks.
const (
	viewData = iota
	viewOrigin
	viewAxes
	viewFields
)

const maxRank = 4

// ViewOf returns the element type and the number of axes of one of package kernel's
// views, or of a type defined as one. For other types the rank is zero.
func ViewOf(t types.Type) (elem types.Type, rank int) {
	s, ok := t.Underlying().(*types.Struct)
	if !ok || s.NumFields() != viewFields {
		return nil, 0
	}
	axes := s.Field(viewAxes)
	if axes.Name() != "axes" || axes.Pkg().Path() != kernelPath {
		return nil, 0
	}
	return s.Field(viewData).Type().(*types.Slice).Elem(), int(axes.Type().(*types.Array).Len())
}

// viewCheck lowers a call of one of the checks in package kernel's view.go, and
// reports whether name is one.
func (l *lowerer) viewCheck(name string, args []value, pos token.Pos) bool {
	arg := func(i int) *ir.Value { return args[i].parts[0] }
	check := func(cond *ir.Value, format string, words ...any) {
		l.enforce(pendingCheck{cond: cond, pos: pos, cause: fmt.Sprintf(format, words...), bounds: true})
	}
	view := "a view"
	switch name {
	case "checkIndex":
		l.eachAxis(arg(0), func(axis int) {
			check(l.Op(ir.LtU, arg(1), arg(2)), "index out of range for axis %d of %s", axis, view)
		})
	case "checkRange":
		l.eachAxis(arg(0), func(axis int) {
			check(l.Op(ir.LeU, arg(2), arg(3)), "slice bounds out of range for axis %d of %s", axis, view)
			check(l.Op(ir.LeU, arg(1), arg(2)), "slice bounds out of range for axis %d of %s", axis, view)
		})
	case "checkAxis":
		check(l.Op(ir.LtU, arg(0), arg(1)), "axis out of range for %s", view)
	case "checkSpan":
		check(l.Op(ir.LeS, l.int(0), arg(0)), "a view's length or stride is negative or too large")
		check(l.Op(ir.LeS, arg(0), arg(1)), "a view spans more elements than its slice has")
	default:
		return false
	}
	return true
}

// eachAxis branches on an axis, so that each has fault sites of its own. The axis
// nearly always turns out to be constant, which leaves one branch.
func (l *lowerer) eachAxis(axis *ir.Value, body func(axis int)) {
	for k := range maxRank {
		l.If(l.OpInt(ir.Eq, axis, int64(k)), func(*ir.Value) { body(k) }, nil)
	}
}
