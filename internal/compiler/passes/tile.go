package passes

import (
	"math"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// chooseTile asks for narrow groups where threads that run together gain more
// from sharing columns than from sharing a row: if they walk down a column of a
// buffer, or if they leave a loop at different times, as close ones do least.
func chooseTile(k *ir.Kernel) *ir.Kernel {
	if k.UsesGroups || k.Axes() == 1 {
		return k
	}
	narrow, along, p, s := false, analysis.UniformAlongX(k), newPlaces(), slopes{}
	k.Body.Walk(func(v *ir.Value) {
		switch {
		case v.Op == ir.Break && v.Target.Op == ir.Loop:
			narrow = narrow || k.Span == 0 && along.Divergence(v) != nil
		case v.Op.IsAccess() && v.Obj.Space == ir.Buffer:
			base, _ := p.of(v.Args[0])
			narrow = narrow || s.acrossRows(base.terms)
		}
	})
	out := *k
	out.Narrow = narrow
	return &out
}

// acrossRows reports whether an offset grows by a row from one x to the next.
func (s slopes) acrossRows(terms []analysis.Term) bool {
	const line = 128 // bytes that are fetched together
	return slices.ContainsFunc(terms, func(t analysis.Term) bool {
		if t.Y != nil {
			return math.Abs(s.of(t.X)+s.of(t.Y)) > 0
		}
		return math.Abs(s.of(t.X)*float64(t.Times)) >= line
	})
}
