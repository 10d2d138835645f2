package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// maxDeferred bounds the size of a deferred Bool, since each use builds it again.
const maxDeferred = 16

// later returns a deferred Bool.
func (g *gen) later(all, none *lir.Instr, size int, build func() []*lir.Instr) *value {
	return &value{typ: ir.Bool, form: deferred, bounds: analysis.Full(ir.Bool), all: all, none: none, size: size, build: build}
}

// force builds a deferred Bool here.
func (g *gen) force(v *value) *value {
	if v.form != deferred {
		return v
	}
	return g.pack(ir.Bool, v.build())
}

// verdicts returns the scalars all and none of any Bool.
func (g *gen) verdicts(v *value) (all, none *lir.Instr) {
	switch {
	case v.form == deferred:
		return v.all, v.none
	case v.isUniform():
		return g.scalar(v), g.scalar(g.not(v))
	default:
		return g.b.Int(lir.I32, 0), g.b.Int(lir.I32, 0)
	}
}

func (g *gen) not(v *value) *value {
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
	case v.form == deferred && v.size < maxDeferred:
		return g.later(v.none, v.all, v.size+1, build)
	default:
		return g.pack(ir.Bool, build())
	}
}

// logic returns And, Or or Xor of two Bools.
func (g *gen) logic(op ir.Op, x, y *value) *value {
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
	case x.form == packed || y.form == packed || op == ir.Xor || x.size+y.size >= maxDeferred:
		return g.pack(ir.Bool, build())
	}
	dual := ir.And
	if op == ir.And {
		dual = ir.Or
	}
	allX, noneX := g.verdicts(x)
	allY, noneY := g.verdicts(y)
	return g.later(g.b.Op(op, allX, allY), g.b.Op(dual, noneX, noneY), x.size+y.size+1, build)
}

// settle makes a condition uniform by assuming that all lanes agree on it, if
// it depends on the threads' positions alone. Such conditions mostly tell the
// edges of a grid from its inside.
func (g *gen) settle(cond *value) *value {
	if cond.form == deferred && g.speculating {
		if agree := g.b.Op(ir.Or, cond.all, cond.none); agree.Early() && g.assume(agree) {
			return g.uniform(ir.Bool, cond.all)
		}
	}
	return cond
}

// choose returns a Select, whose result lies in r.
func (g *gen) choose(cond, x, y *value, r analysis.Range) *value {
	if z := g.unclamp(cond, x, y); z != nil {
		return z
	}
	return g.blend(g.settle(cond), x, y, r)
}

// unclamp assumes that all lanes choose the index over its replacement, as
// they do away from an edge. It returns nil if that does not apply.
func (g *gen) unclamp(cond, x, y *value) *value {
	// A uniform choice costs nothing, unless it is between different slopes.
	if !x.typ.IsInt() || cond.form != deferred && (!cond.isUniform() || !x.isSloped() || !y.isSloped() || slices.Equal(x.steps, y.steps)) {
		return nil
	}
	all, none := g.verdicts(cond)
	rises := func(v *value) bool { return v.isSloped() && v.steps[0] < v.steps[g.Lanes-1] }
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
func (g *gen) blend(cond, x, y *value, r analysis.Range) *value {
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
		z := g.line(t, x.root, x.bias, func(lane int) int64 {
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

func (g *gen) selectLanes(cond *value, xs, ys []*lir.Instr) []*lir.Instr {
	masks := g.masksFor(xs[0].Type, g.vectors(cond))
	return g.each(xs[0].Type, func(i int) *lir.Instr { return g.b.Select(masks[i], xs[i], ys[i]) })
}

// masksFor converts the masks of a Bool to go with vectors of type t.
func (g *gen) masksFor(t lir.Type, masks []*lir.Instr) []*lir.Instr {
	if t.Wide() {
		return g.widen(ir.SExt, masks)
	}
	return masks
}

// asBool converts masks of either width to those of a Bool.
func (g *gen) asBool(masks []*lir.Instr) []*lir.Instr {
	if masks[0].Type.Wide() {
		return g.halve(ir.Narrow, masks)
	}
	return masks
}

func (g *gen) allLanes() *lir.Instr { return g.b.Int(lir.I64, 1<<g.Lanes-1) }

// bits returns a scalar with a bit for each lane in which a Bool holds.
func (g *gen) bits(v *value) *lir.Instr {
	b, bits := g.b, g.b.Int(lir.I64, 0)
	switch {
	case v.isConstant():
		for lane := range g.Lanes {
			bits = b.OpInt(ir.Or, bits, (v.bias+v.step(lane))<<lane)
		}
	case v.isUniform():
		bits = b.Select(v.root, g.allLanes(), bits)
	default:
		for i, mask := range g.vectors(v) {
			part := b.Convert(ir.ZExt, lir.I64, b.Convert(lir.Bits, lir.I32, mask))
			bits = b.Op(ir.Or, bits, b.OpInt(ir.Shl, part, int64(i*g.perVector(lir.M32))))
		}
	}
	return bits
}

// active is bits, less the lanes that are not alive.
func (g *gen) active(mask *value) *lir.Instr {
	if g.intact {
		return g.bits(mask)
	}
	alive := g.field(frame.Alive)
	if mask.is(1) {
		return alive
	}
	return g.b.Op(ir.And, g.bits(mask), alive)
}

// anyActive returns a scalar that says whether a Bool holds in a lane that is alive.
func (g *gen) anyActive(mask *value) *lir.Instr {
	if !g.intact || mask.form == linear {
		return g.b.OpInt(ir.Ne, g.active(mask), 0)
	}
	masks, op, none := g.vectors(mask), ir.Or, int64(0)
	if !slices.ContainsFunc(masks, func(m *lir.Instr) bool { return m.Op != ir.Not }) {
		masks, op, none = apply(masks, func(m *lir.Instr) *lir.Instr { return m.Args[0] }), ir.And, 1<<g.perVector(lir.M32)-1
	}
	all := masks[0]
	for _, m := range masks[1:] {
		all = g.b.Op(op, all, m)
	}
	return g.b.OpInt(ir.Ne, g.b.Convert(lir.Bits, lir.I32, all), none)
}

// everywhere returns a scalar that says whether a Bool holds in every active lane.
func (g *gen) everywhere(cond *value) *lir.Instr {
	return g.scalar(g.not(g.uniform(ir.Bool, g.anyActive(g.logic(ir.And, g.mask, g.not(cond))))))
}

// allOn reports whether all lanes are known to be active.
func (g *gen) allOn() bool { return g.intact && g.mask.is(1) }

// activeLanes returns the Bool that holds in the active lanes.
func (g *gen) activeLanes() *value {
	if g.intact {
		return g.mask
	}
	bits, own := g.active(g.mask), g.table(lir.V32, func(lane int) int64 { return 1 << (lane % 32) })
	return g.pack(ir.Bool, g.each(lir.M32, func(i int) *lir.Instr {
		word := g.b.Convert(ir.Narrow, lir.I32, g.b.OpInt(ir.ShrU, bits, int64(i*g.perVector(lir.M32)&^31)))
		return g.op(ir.Eq, g.op(ir.And, g.splat(word), own[i]), own[i])
	}))
}
