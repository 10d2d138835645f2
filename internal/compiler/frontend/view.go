package frontend

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"

	"github.com/lockstep-go/lockstep/internal/bounds"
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
	check := func(c bounds.Check, name string, x, limit value) {
		l.enforce(l.boundsCheck(c, name, x, limit.parts[0], pos))
	}
	switch view := cmp.Or(l.frame.receiverName, "a view"); name {
	case "checkIndex":
		l.eachAxis(args[0], view, func(axis string) { check(bounds.Index, axis, args[1], args[2]) })
	case "checkRange":
		l.eachAxis(args[0], view, func(axis string) {
			check(bounds.HighLength, axis, args[2], args[3])
			check(bounds.LowHigh, axis, args[1], args[2])
		})
	case "checkAxis":
		check(bounds.Index, "the axes of "+view, args[0], args[1])
	case "checkSpan":
		check(bounds.HighLength, "the data of a new view", args[0], args[1])
	default:
		return false
	}
	return true
}

// eachAxis branches on an axis of a view, so that each has fault sites with its own
// name. The axis nearly always turns out to be constant, which leaves one branch.
func (l *lowerer) eachAxis(axis value, view string, body func(name string)) {
	for k := range maxRank {
		l.If(l.OpInt(ir.Eq, axis.parts[0], int64(k)), func(*ir.Value) { body(fmt.Sprintf("axis %d of %s", k, view)) }, nil)
	}
}
