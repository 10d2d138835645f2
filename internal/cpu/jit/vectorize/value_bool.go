package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// maxLazy bounds the size of a lazy Bool, since each use builds it again.
const maxLazy = 16

// lazyBool returns a lazy Bool.
func (g *valueGen) lazyBool(all, none *lir.Instr, size int, build func() []*lir.Instr) *value {
	return &value{typ: ir.Bool, form: lazy, bounds: analysis.Full(ir.Bool), all: all, none: none, size: size, build: build}
}

// materialize builds a lazy Bool here.
func (g *valueGen) materialize(v *value) *value {
	if v.form != lazy {
		return v
	}
	return g.pack(ir.Bool, v.build())
}

// allAndNone returns the scalars all and none of any Bool.
func (g *valueGen) allAndNone(v *value) (all, none *lir.Instr) {
	switch {
	case v.form == lazy:
		return v.all, v.none
	case v.isUniform():
		return g.scalar(v), g.scalar(g.not(v))
	default:
		return g.b.Int(lir.I32, 0), g.b.Int(lir.I32, 0)
	}
}

func (g *valueGen) not(v *value) *value {
	build := func() []*lir.Instr {
		return apply(g.vectors(v), func(x *lir.Instr) *lir.Instr { return g.b.Op(ir.Not, x) })
	}
	switch {
	case v.isConstant():
		return g.fold(ir.Xor, ir.Bool, v, g.yes)
	case v.isUniform() && v.root.Op.IsComparison():
		return g.uniform(ir.Bool, g.b.Op(v.root.Op.Negated(), v.root.Args[1], v.root.Args[0]))
	case v.isUniform():
		return g.uniform(ir.Bool, g.b.OpInt(ir.Xor, v.root, 1))
	case v.form == lazy && v.size < maxLazy:
		return g.lazyBool(v.none, v.all, v.size+1, build)
	default:
		return g.pack(ir.Bool, build())
	}
}

// logic returns And, Or or Xor of two Bools.
func (g *valueGen) logic(op ir.Op, x, y *value) *value {
	if x.isNumber() {
		x, y = y, x
	}
	build := func() []*lir.Instr { return g.zip(op, g.vectors(x), g.vectors(y)) }
	switch {
	case y.is(1) && op == ir.And || y.is(0) && op != ir.And:
		return x
	case y.isNumber() && op != ir.Xor:
		return y
	case x.isConstant() && y.isConstant():
		return g.fold(op, ir.Bool, x, y)
	case x.isUniform() && y.isUniform():
		return g.uniform(ir.Bool, g.b.Op(op, g.scalar(x), g.scalar(y)))
	case x.form == packed || y.form == packed || op == ir.Xor || x.size+y.size >= maxLazy:
		return g.pack(ir.Bool, build())
	case x.isConstant() || y.isConstant(): // as in t.Lane() == 0 && i < n, so nobody should assume that the lanes agree
		return g.pack(ir.Bool, build())
	}
	dual := ir.And
	if op == ir.And {
		dual = ir.Or
	}
	allX, noneX := g.allAndNone(x)
	allY, noneY := g.allAndNone(y)
	return g.lazyBool(g.b.Op(op, allX, allY), g.b.Op(dual, noneX, noneY), x.size+y.size+1, build)
}

// assumeUniform makes a condition uniform by assuming that all lanes agree on it, if
// it depends on the threads' positions alone. Such conditions mostly tell the
// edges of a grid from its inside.
func (g *valueGen) assumeUniform(cond *value) *value {
	if cond.form == lazy && g.speculating {
		if agree := g.b.Op(ir.Or, cond.all, cond.none); agree.Early() && g.assume(agree) {
			return g.uniform(ir.Bool, cond.all)
		}
	}
	return cond
}

// choose returns a Select, whose result lies in r.
func (g *valueGen) choose(cond, x, y *value, r analysis.Range) *value {
	if z := g.assumeUnclamped(cond, x, y); z != nil {
		return z
	}
	return g.blend(g.assumeUniform(cond), x, y, r)
}

// assumeUnclamped assumes that all lanes choose the index over its replacement, as
// they do away from an edge. It returns nil if that does not apply.
func (g *valueGen) assumeUnclamped(cond, x, y *value) *value {
	// A uniform choice costs nothing, unless it is between values with different steps.
	if !x.typ.IsInt() || cond.form != lazy && (!cond.isUniform() || !x.hasSteps() || !y.hasSteps() || slices.Equal(x.steps, y.steps)) {
		return nil
	}
	all, none := g.allAndNone(cond)
	rises := func(v *value) bool { return v.hasSteps() && v.steps[0] < v.steps[g.lanes-1] }
	switch {
	case rises(x) && rises(y) && slices.Equal(x.steps, y.steps):
		if g.assume(g.b.Op(ir.Or, all, none)) {
			return g.blend(g.uniform(ir.Bool, all), x, y, analysis.Full(x.typ))
		}
	case rises(x) && g.assume(all):
		return x
	case rises(y) && g.assume(none):
		return y
	}
	return nil
}

// blend is choose without speculation.
func (g *valueGen) blend(cond, x, y *value, r analysis.Range) *value {
	t, lines := x.typ, x.form == linear && y.form == linear
	r = r.Meet(x.bounds.Union(y.bounds))
	switch {
	case cond.is(1) || x == y:
		return x
	case cond.is(0):
		return y
	case t == ir.Bool:
		return g.logic(ir.Or, g.logic(ir.And, cond, x), g.logic(ir.And, g.not(cond), y))
	case lines && cond.isUniform() && slices.Equal(x.steps, y.steps):
		return g.rebased(x, g.b.Select(g.scalar(cond), g.scalar(x), g.scalar(y))).within(r)
	case lines && cond.isConstant() && x.root == y.root:
		z := g.linearValue(t, x.root, x.bias, func(lane int) int64 {
			if cond.bias+cond.step(lane) != 0 {
				return x.step(lane)
			}
			return y.bias - x.bias + y.step(lane)
		})
		if z != nil {
			return z.within(r)
		}
	}
	if t.IsInt() && r.Within(int32Range) {
		return g.extended(t, g.selectLanes(cond, g.low(x), g.low(y))).within(r)
	}
	return g.result(t, g.selectLanes(cond, g.vectors(x), g.vectors(y)), cond, x, y).within(r)
}

func (g *valueGen) selectLanes(cond *value, xs, ys []*lir.Instr) []*lir.Instr {
	masks := g.masksFor(xs[0].Type, g.vectors(cond))
	return g.each(xs[0].Type, func(i int) *lir.Instr { return g.b.Select(masks[i], xs[i], ys[i]) })
}
