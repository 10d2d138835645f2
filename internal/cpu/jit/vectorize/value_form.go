package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// constant returns the value with the given bits in every lane.
func (g *valueGen) constant(t ir.Type, n int64) *value {
	if t.IsFloat() {
		return g.repeated(t, g.b.Int(vectorType(t), n))
	}
	return g.linearValue(t, g.b.Int(scalarType(t), 0), n, nil)
}

// constants returns the integer or Bool with f of each lane.
func (g *valueGen) constants(t ir.Type, f func(lane int) int64) *value {
	if v := g.linearValue(t, g.b.Int(scalarType(t), 0), f(0), func(lane int) int64 { return f(lane) - f(0) }); v != nil {
		return v
	}
	return g.pack(t, g.table(vectorType(t), f))
}

// laneNumbers returns a multiple of each lane's number.
func (g *valueGen) laneNumbers(times int) *value {
	return g.constants(ir.I64, func(lane int) int64 { return int64(lane * times) })
}

// uniform returns the integer or Bool with a scalar in every lane.
func (g *valueGen) uniform(t ir.Type, x *lir.Instr) *value { return g.linearValue(t, x, 0, nil) }

// linearValue returns root + bias + step(lane), or nil if the steps are too big. No step means zero.
func (g *valueGen) linearValue(t ir.Type, root *lir.Instr, bias int64, step func(lane int) int64) *value {
	v := &value{typ: t, form: linear, bounds: analysis.Full(t), root: root}
	if step != nil {
		steps := make([]int64, g.lanes)
		for lane := range steps {
			steps[lane] = t.Signed(uint64(step(lane)))
		}
		lo, hi := slices.Min(steps), slices.Max(steps)
		if lo < -stepLimit || hi > stepLimit || hi-lo > stepLimit {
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
	if v.isConstant() && v.bias <= v.bounds.Hi-v.maxStep() {
		v.bounds = analysis.Range{Lo: v.bias, Hi: v.bias + v.maxStep()}
	}
	return v
}

// rebased returns the linear value with v's steps above another scalar.
func (g *valueGen) rebased(v *value, base *lir.Instr) *value {
	return g.linearValue(v.typ, base, 0, v.step)
}

func (g *valueGen) pack(t ir.Type, vectors []*lir.Instr) *value {
	return &value{typ: t, form: packed, bounds: analysis.Full(t), vectors: vectors}
}

// repeated returns the uniform value that every lane of a vector or mask holds.
func (g *valueGen) repeated(t ir.Type, x *lir.Instr) *value {
	switch {
	case t == ir.Bool:
		v := g.uniform(t, g.b.OpInt(ir.Ne, g.b.Convert(lir.Bits, lir.I32, x), 0))
		v.vectors = g.each(lir.M32, func(int) *lir.Instr { return x })
		return v
	case t.IsInt():
		return g.uniform(t, g.b.Convert(lir.First, scalarType(t), x))
	}
	v := g.pack(t, g.each(vectorType(t), func(int) *lir.Instr { return x }))
	v.same = true
	return v
}

// result returns the value that vectors hold, when they are computed from args alone.
func (g *valueGen) result(t ir.Type, vectors []*lir.Instr, args ...*value) *value {
	if slices.ContainsFunc(args, func(a *value) bool { return !a.isUniform() }) {
		return g.pack(t, vectors)
	}
	return g.repeated(t, vectors[0])
}

// extended returns the integer of type t that vectors of 32-bit lanes hold, signed.
func (g *valueGen) extended(t ir.Type, vectors []*lir.Instr) *value {
	if t == ir.I32 {
		return g.pack(t, vectors)
	}
	return &value{
		typ: t, form: scaled, bounds: int32Range, root: g.b.Int(lir.I64, 0), vectors: vectors, scale: 1, offsetRange: int32Range,
	}
}

func scaledValue(root *lir.Instr, bias, scale int64, vectors []*lir.Instr, offsetRange analysis.Range, rowwise *pitched) *value {
	return &value{
		typ: ir.I64, form: scaled, bounds: analysis.Full(ir.I64),
		root: root, bias: bias, scale: scale, vectors: vectors, offsetRange: offsetRange, pitched: rowwise,
	}
}

// scalar returns root + bias, which for a uniform value is all there is to it.
// Of a float it gives the bits.
func (g *valueGen) scalar(v *value) *lir.Instr {
	if v.typ.IsFloat() {
		return g.b.Convert(lir.First, scalarType(v.typ), v.vectors[0])
	}
	return g.b.OpInt(ir.Add, v.root, v.bias)
}

// vectors returns v in packed form.
func (g *valueGen) vectors(v *value) []*lir.Instr {
	switch {
	case v.form == packed || v.typ == ir.Bool && v.vectors != nil:
		return v.vectors
	case v.form == lazy:
		return v.build()
	case v.typ == ir.Bool && v.isConstant():
		return g.table(lir.M32, func(lane int) int64 { return -v.bias - v.step(lane) })
	case v.typ == ir.Bool:
		mask := g.op(ir.Eq, g.splat(v.root), g.b.Int(lir.V32, 1))
		return g.each(lir.M32, func(int) *lir.Instr { return mask })
	case v.form == linear:
		return g.linearVectors(v, v.root)
	}
	base := g.splat(g.scalar(v))
	xs, scale := v.vectors, v.scale
	if v.offsetRange.Within(int32Range) {
		xs, scale = g.laneOffsets(v), 1
	}
	return apply(g.widen(ir.SExt, xs), func(x *lir.Instr) *lir.Instr { return g.op(ir.Add, g.times(x, scale), base) })
}

// linearVectors returns the vectors of a linear integer, as wide as the given form of its root.
func (g *valueGen) linearVectors(v *value, root *lir.Instr) []*lir.Instr {
	if v.steps == nil {
		x := g.splat(g.b.OpInt(ir.Add, root, v.bias))
		return g.each(x.Type, func(int) *lir.Instr { return x })
	}
	offsets := g.table(root.Type.Vector(), func(lane int) int64 { return v.bias + v.steps[lane] })
	return apply(offsets, func(x *lir.Instr) *lir.Instr { return g.op(ir.Add, x, g.splat(root)) })
}

// low returns the low 32 bits of an integer, in packed form.
func (g *valueGen) low(v *value) []*lir.Instr {
	switch {
	case v.typ == ir.I32:
		return g.vectors(v)
	case v.form == packed:
		return g.halve(ir.Narrow, v.vectors)
	case v.form == linear:
		return g.linearVectors(v, g.b.Convert(ir.Narrow, lir.I32, v.root))
	}
	base := g.splat(g.b.Convert(ir.Narrow, lir.I32, g.scalar(v)))
	return apply(g.laneOffsets(v), func(x *lir.Instr) *lir.Instr { return g.op(ir.Add, x, base) })
}

// laneOffsets returns the low 32 bits of what a linear or scaled value adds to root + bias.
func (g *valueGen) laneOffsets(v *value) []*lir.Instr {
	if v.form == linear {
		return g.table(lir.V32, v.step)
	}
	return apply(v.vectors, func(x *lir.Instr) *lir.Instr { return g.times(x, v.scale) })
}

// fold evaluates op on constants.
func (g *valueGen) fold(op ir.Op, t ir.Type, x, y *value) *value {
	lane := func(i int) int64 {
		a, b := uint64(x.bias+x.step(i))&x.typ.Mask(), uint64(y.bias+y.step(i))&y.typ.Mask()
		return t.Signed(ir.Eval(op, t, x.typ, a, b, 0))
	}
	if x.steps == nil && y.steps == nil {
		return g.constant(t, lane(0))
	}
	return g.constants(t, lane)
}
