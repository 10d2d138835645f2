package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A value is what an IR value holds in all the lanes of a batch. It never changes.
//
// Inactive lanes hold anything, and bounds says nothing about them.
type value struct {
	typ    ir.Type
	form   form
	bounds analysis.Range

	root  *lir.Instr // a scalar; the constant 0 if there is none
	bias  int64
	steps []int64 // by lane, the least of them 0; nil if all are

	vectors []*lir.Instr
	same    bool // of a float: all lanes are equal, and so are the vectors
	scale   int64
	reach   analysis.Range // of scale*vectors
	plane   *plane         // scale*vectors in other words, if they are known

	all, none *lir.Instr
	build     func() []*lir.Instr
	size      int // how many comparisons build makes
}

// A form is a way to hold a value.
type form uint8

const (
	// linear is root + bias + steps[lane], wrapping. It covers integers that
	// are uniform, constant or affine in the lane, and patterns such as x/2.
	// A linear Bool is uniform or constant.
	linear form = iota
	// scaled is an I64: root + bias + scale*vectors[lane], where the vectors
	// have 32-bit lanes. It keeps Go's 64-bit int out of vectors.
	scaled
	// packed is vectors[lane]. For a Bool they are masks of 32-bit lanes.
	packed
	// deferred is a Bool that build computes, wherever its masks are needed.
	// Often they are not: it holds in every active lane if the scalar all does,
	// and in no active lane if none does.
	deferred
)

// A plane is pitch*rows[lane] + steps[lane]. It is what y*w + x adds to its
// root in a batch that has several rows, and lets each row be accessed whole.
type plane struct {
	pitch       *lir.Instr
	rows, steps []int64 // the least row is 0
}

// plus returns p with a multiple of a linear value's steps added, or nil if p is.
func (p *plane) plus(sign int64, y *value) *plane {
	if p == nil || y.form != linear {
		return nil
	}
	q := &plane{p.pitch, p.rows, slices.Clone(p.steps)}
	for lane := range q.steps {
		q.steps[lane] += sign * y.step(lane)
	}
	return q
}

// times returns a multiple of p, or nil if p is.
func (p *plane) times(b *lir.Builder, n int64) *plane {
	if p == nil {
		return nil
	}
	q := &plane{b.OpInt(ir.Mul, p.pitch, n), p.rows, slices.Clone(p.steps)}
	for lane := range q.steps {
		q.steps[lane] *= n
	}
	return q
}

// maxStep bounds steps and scales, so that their sums and products cannot overflow.
const maxStep = 1 << 28

var int32Range = analysis.Full(ir.I32)

func (v *value) isUniform() bool  { return v.form == linear && v.steps == nil || v.same }
func (v *value) isSloped() bool   { return v.form == linear && v.steps != nil }
func (v *value) isConstant() bool { return v.form == linear && v.root.Is(0) }
func (v *value) isNumber() bool   { return v.isConstant() && v.steps == nil }
func (v *value) is(n int64) bool  { return v.isNumber() && v.bias == n }
func (v *value) natural() bool    { return v.bounds.Lo >= 0 }
func (v *value) fits32() bool     { return v.bounds.Within(int32Range) }

// step returns how far a lane of a linear value lies above root + bias.
func (v *value) step(lane int) int64 {
	if v.steps == nil {
		return 0
	}
	return v.steps[lane]
}

// span returns the greatest step.
func (v *value) span() int64 {
	if v.steps == nil {
		return 0
	}
	return slices.Max(v.steps)
}

// within returns v, known to lie in r.
func (v *value) within(r analysis.Range) *value {
	if !v.typ.IsInt() || v.bounds.Within(r) {
		return v
	}
	w := *v
	w.bounds = w.bounds.Meet(r)
	if w.form == scaled && w.root.Is(0) && w.bias == 0 {
		w.reach = w.reach.Meet(r)
	}
	return &w
}

func scalarType(t ir.Type) lir.Type {
	if t.Bits() == 64 {
		return lir.I64
	}
	return lir.I32
}

func vectorType(t ir.Type) lir.Type {
	if t == ir.Bool {
		return lir.M32
	}
	return scalarType(t).Vector()
}

func memOf(t lir.Type) ir.Mem {
	if t.Wide() {
		return ir.MemI64
	}
	return ir.MemI32
}

// perVector returns the number of lanes in a vector or mask.
func (g *gen) perVector(t lir.Type) int { return 8 * g.machine.VectorBytes() / t.Bits() }

// each returns f of each of the vectors that a batch takes in type t.
func (g *gen) each(t lir.Type, f func(i int) *lir.Instr) []*lir.Instr {
	vectors := make([]*lir.Instr, g.Lanes/g.perVector(t))
	for i := range vectors {
		vectors[i] = f(i)
	}
	return vectors
}

// apply returns f of each of some vectors.
func apply(xs []*lir.Instr, f func(x *lir.Instr) *lir.Instr) []*lir.Instr {
	vectors := make([]*lir.Instr, len(xs))
	for i, x := range xs {
		vectors[i] = f(x)
	}
	return vectors
}

// zip applies op to pairs of vectors.
func (g *gen) zip(op lir.Op, xs, ys []*lir.Instr) []*lir.Instr {
	return g.each(xs[0].Type, func(i int) *lir.Instr { return g.op(op, xs[i], ys[i]) })
}

// table returns the constant vectors that hold f of each lane.
func (g *gen) table(t lir.Type, f func(lane int) int64) []*lir.Instr {
	return g.each(t, func(i int) *lir.Instr {
		return g.b.Lanes(t, func(lane int) int64 { return f(i*g.perVector(t) + lane) })
	})
}

func (g *gen) splat(x *lir.Instr) *lir.Instr { return g.b.Convert(lir.Splat, x.Type.Vector(), x) }

// widen converts vectors of 32-bit lanes to 64-bit lanes.
func (g *gen) widen(op lir.Op, xs []*lir.Instr) []*lir.Instr {
	t := xs[0].Type.OtherWidth()
	return g.each(t, func(i int) *lir.Instr {
		return g.b.Emit(lir.Instr{Op: op, Type: t, Args: [4]*lir.Instr{xs[i/2]}, Imm: int64(i % 2)})
	})
}

// halve converts vectors of 64-bit lanes to 32-bit lanes.
func (g *gen) halve(op lir.Op, xs []*lir.Instr) []*lir.Instr {
	t := xs[0].Type.OtherWidth()
	return g.each(t, func(i int) *lir.Instr { return g.b.Convert(op, t, xs[2*i], xs[2*i+1]) })
}

// constant returns the value with the given bits in every lane.
func (g *gen) constant(t ir.Type, n int64) *value {
	if t.IsFloat() {
		return g.repeated(t, g.b.Int(vectorType(t), n))
	}
	return g.line(t, g.b.Int(scalarType(t), 0), n, nil)
}

// constants returns the integer or Bool with f of each lane.
func (g *gen) constants(t ir.Type, f func(lane int) int64) *value {
	if v := g.line(t, g.b.Int(scalarType(t), 0), f(0), func(lane int) int64 { return f(lane) - f(0) }); v != nil {
		return v
	}
	return g.pack(t, g.table(vectorType(t), f))
}

// lanes returns a multiple of each lane's number.
func (g *gen) lanes(times int) *value {
	return g.constants(ir.I64, func(lane int) int64 { return int64(lane * times) })
}

// uniform returns the integer or Bool with a scalar in every lane.
func (g *gen) uniform(t ir.Type, x *lir.Instr) *value { return g.line(t, x, 0, nil) }

// line returns root + bias + step(lane), or nil if the steps are too big. No step means zero.
func (g *gen) line(t ir.Type, root *lir.Instr, bias int64, step func(lane int) int64) *value {
	v := &value{typ: t, form: linear, bounds: analysis.Full(t), root: root}
	if step != nil {
		steps := make([]int64, g.Lanes)
		for lane := range steps {
			steps[lane] = t.Signed(uint64(step(lane)))
		}
		lo, hi := slices.Min(steps), slices.Max(steps)
		if lo < -maxStep || hi > maxStep || hi-lo > maxStep {
			return nil
		}
		for lane := range steps {
			steps[lane] -= lo
		}
		if bias += lo; lo < hi {
			v.steps = steps
		}
	}
	if root.IsConst() {
		v.root, bias = g.b.Int(root.Type, 0), bias+root.Imm
	}
	v.bias = t.Signed(uint64(bias))
	if v.isConstant() && v.bias <= v.bounds.Hi-v.span() {
		v.bounds = analysis.Range{Lo: v.bias, Hi: v.bias + v.span()}
	}
	return v
}

// rebased returns the linear value with v's steps above another scalar.
func (g *gen) rebased(v *value, base *lir.Instr) *value { return g.line(v.typ, base, 0, v.step) }

func (g *gen) pack(t ir.Type, vectors []*lir.Instr) *value {
	return &value{typ: t, form: packed, bounds: analysis.Full(t), vectors: vectors}
}

// repeated returns the uniform value that every lane of a vector or mask holds.
func (g *gen) repeated(t ir.Type, x *lir.Instr) *value {
	switch {
	case t == ir.Bool:
		return g.uniform(t, g.b.OpInt(ir.And, g.b.Convert(lir.Bits, lir.I32, x), 1))
	case t.IsInt():
		return g.uniform(t, g.b.Convert(lir.First, scalarType(t), x))
	}
	v := g.pack(t, g.each(vectorType(t), func(int) *lir.Instr { return x }))
	v.same = true
	return v
}

// result returns the value that vectors hold, when they are computed from args alone.
func (g *gen) result(t ir.Type, vectors []*lir.Instr, args ...*value) *value {
	if slices.ContainsFunc(args, func(a *value) bool { return !a.isUniform() }) {
		return g.pack(t, vectors)
	}
	return g.repeated(t, vectors[0])
}

// extended returns the integer of type t that vectors of 32-bit lanes hold, signed.
func (g *gen) extended(t ir.Type, vectors []*lir.Instr) *value {
	if t == ir.I32 {
		return g.pack(t, vectors)
	}
	return &value{
		typ: t, form: scaled, bounds: int32Range, root: g.b.Int(lir.I64, 0), vectors: vectors, scale: 1, reach: int32Range,
	}
}

// scalar returns root + bias, which for a uniform value is all there is to it.
// Of a float it gives the bits.
func (g *gen) scalar(v *value) *lir.Instr {
	if v.typ.IsFloat() {
		return g.b.Convert(lir.First, scalarType(v.typ), v.vectors[0])
	}
	return g.b.OpInt(ir.Add, v.root, v.bias)
}

// vectors returns v in packed form.
func (g *gen) vectors(v *value) []*lir.Instr {
	switch {
	case v.form == packed:
		return v.vectors
	case v.form == deferred:
		return v.build()
	case v.typ == ir.Bool && v.isConstant():
		return g.table(lir.M32, func(lane int) int64 { return -v.bias - v.step(lane) })
	case v.typ == ir.Bool:
		mask := g.op(ir.Eq, g.splat(v.root), g.b.Int(lir.V32, 1))
		return g.each(lir.M32, func(int) *lir.Instr { return mask })
	case v.form == linear:
		return g.lineVectors(v, v.root)
	}
	base := g.splat(g.scalar(v))
	xs, scale := v.vectors, v.scale
	if v.reach.Within(int32Range) {
		xs, scale = g.spread(v), 1
	}
	return apply(g.widen(ir.SExt, xs), func(x *lir.Instr) *lir.Instr { return g.op(ir.Add, g.times(x, scale), base) })
}

// lineVectors returns the vectors of a linear integer, as wide as the given form of its root.
func (g *gen) lineVectors(v *value, root *lir.Instr) []*lir.Instr {
	if v.steps == nil {
		x := g.splat(g.b.OpInt(ir.Add, root, v.bias))
		return g.each(x.Type, func(int) *lir.Instr { return x })
	}
	offsets := g.table(root.Type.Vector(), func(lane int) int64 { return v.bias + v.steps[lane] })
	return apply(offsets, func(x *lir.Instr) *lir.Instr { return g.op(ir.Add, x, g.splat(root)) })
}

// low returns the low 32 bits of an integer, in packed form.
func (g *gen) low(v *value) []*lir.Instr {
	switch {
	case v.typ == ir.I32:
		return g.vectors(v)
	case v.form == packed:
		return g.halve(ir.Narrow, v.vectors)
	case v.form == linear:
		return g.lineVectors(v, g.b.Convert(ir.Narrow, lir.I32, v.root))
	}
	base := g.splat(g.b.Convert(ir.Narrow, lir.I32, g.scalar(v)))
	return apply(g.spread(v), func(x *lir.Instr) *lir.Instr { return g.op(ir.Add, x, base) })
}

// spread returns the low 32 bits of what a linear or scaled value adds to root + bias.
func (g *gen) spread(v *value) []*lir.Instr {
	if v.form == linear {
		return g.table(lir.V32, v.step)
	}
	return apply(v.vectors, func(x *lir.Instr) *lir.Instr { return g.times(x, v.scale) })
}

// extent returns the range of what a linear or scaled value adds to root + bias.
func (v *value) extent() analysis.Range {
	if v.form == linear {
		return analysis.Range{Hi: v.span()}
	}
	return v.reach
}
