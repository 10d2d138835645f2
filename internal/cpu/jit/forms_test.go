package jit

import (
	"encoding/binary"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/vectorize"
)

var formSeeds = flag.Int("forms", 3000, "how many random expressions TestForms tries")

// TestForms checks random expressions against the interpreter. They are made
// of positions, arguments and awkward constants, so that values take every form
// that the vectoriser has, and its assumptions both hold and fail. They bypass
// the optimiser, which would remove many of those that matter here.
func TestForms(t *testing.T) {
	isas, j, launches, completed := machines(t), newJudge(t), 0, 0
	for seed := range *formSeeds {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		k := randomExpression(r)
		isa := isas[seed%len(isas)]
		c := withLanes(k, isa, isa.VectorBytes()/4<<r.IntN(3))
		scalar := mustCompile(t, k, vectorize.Layout{Lanes: 1, Task: [3]int{1, 1, 1}}, isa)
		for i := range 6 {
			tr := trial{grid: [3]int{33 + r.IntN(100), 1, 1}, args: []int64{awkward(r), awkward(r), r.Int64N(300)}}
			tr.outBytes = 8 * tr.grid[0]
			for range tr.grid[0] + r.IntN(200) {
				tr.in = binary.LittleEndian.AppendUint64(tr.in, awkwardBits(r))
			}
			if launches++; j.check(t, k, c, tr, r.IntN(2) == 0) {
				completed++
			}
			if i < 2 {
				j.check(t, k, scalar, tr, i == 0)
			}
		}
		mustBeNative(t, c)
	}
	if completed < launches/2 || completed == launches {
		t.Errorf("%d of %d launches had no fault; want most, but not all", completed, launches)
	}
}

func awkward(r *rand.Rand) int64 {
	n := r.Int64N(9) - 4
	switch r.IntN(7) {
	case 0:
		n = r.Int64N(400) - 100
	case 1:
		n = 1<<r.IntN(11) - r.Int64N(2)
	case 2:
		n = 1<<r.IntN(64) + n
	case 3:
		n = []int64{1 << 31, -1 << 31, 1 << 32, math.MinInt64, 1 << 21, 1 << 48}[r.IntN(6)] - r.Int64N(100) + 20
	case 4:
		n = int64(r.Uint64()) >> r.IntN(64)
	}
	return n
}

// awkwardBits returns a word that is awkward as an integer, or as floats.
func awkwardBits(r *rand.Rand) uint64 {
	x := []float64{float64(awkward(r)), float64(awkward(r)) / 2, float64(uint64(awkward(r))), math.NaN(), math.Inf(-1), 1e-42}[r.IntN(6)]
	switch r.IntN(4) {
	case 0:
		return math.Float64bits(x)
	case 1:
		return uint64(math.Float32bits(float32(x)))<<32 | uint64(math.Float32bits(float32(-x)))
	default:
		return uint64(awkward(r))
	}
}

// A grower writes a random expression.
type grower struct {
	*ir.Builder
	r  *rand.Rand
	in *ir.Object
}

// randomExpression returns a kernel that stores one word for each thread.
func randomExpression(r *rand.Rand) *ir.Kernel {
	const header = backend.BlockHeaderSize
	k := &ir.Kernel{Name: "k", BlockSize: header + 56, Sites: make([]backend.Site, 1)}
	k.Params = []backend.Param{
		{Buffer: true, Size: 8, Offset: header}, {Buffer: true, Size: 1, Offset: header + 16},
		{Offset: header + 32}, {Offset: header + 40}, {Offset: header + 48},
	}
	k.Objects = []*ir.Object{{ID: 1, Size: 8, Offset: header}, {ID: 2, Size: 1, Index: 1, Offset: header + 16}}
	ir.Build(k, func(b *ir.Builder) {
		g := grower{b, r, k.Objects[1]}
		store := func(x *ir.Value) {
			if x.Type.IsFloat() {
				x = b.Op(ir.Canonicalize, x)
			}
			mem := map[ir.Type]ir.Mem{ir.I32: ir.MemI32, ir.I64: ir.MemI64, ir.F32: ir.MemF32, ir.F64: ir.MemF64}[x.Type]
			b.Emit(ir.Value{Op: ir.Store, Mem: mem, Obj: k.Objects[0], Args: []*ir.Value{b.OpInt(ir.Mul, b.Coord(ir.Global, 0), 8), x}})
		}
		if r.IntN(4) == 0 { // after an effect, other rules apply
			store(b.Int(ir.I64, 1))
		}
		store(g.grow(pick(r, ir.I64, ir.I64, ir.I32, ir.I32, ir.F32, ir.F64), 2+r.IntN(3)))
	})
	return k
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (g grower) grow(t ir.Type, depth int) *ir.Value {
	switch {
	case t == ir.Bool:
		return g.condition(depth)
	case depth <= 0 || g.r.IntN(8) == 0:
		return g.leaf(t)
	}
	switch g.r.IntN(14) {
	case 0:
		return g.Op(ir.Select, g.condition(depth-1), g.grow(t, depth-1), g.grow(t, depth-1))
	case 1:
		arm := func(self *ir.Value) { g.Break(self, g.grow(t, depth-1)) }
		if results := g.If(g.condition(depth-1), arm, arm); len(results) > 0 {
			return results[0]
		}
		return g.Zero(t)
	case 2:
		return g.load(t, g.grow(ir.I64, depth-1))
	case 3, 4:
		return g.conversion(t, depth-1)
	}
	if t.IsFloat() {
		op := pick(g.r, floatOps...)
		var args []*ir.Value
		for range op.Forms()[0].Args {
			args = append(args, g.grow(t, depth-1))
		}
		return g.Op(op, args...)
	}
	op := pick(g.r, ir.Add, ir.Mul, pick(g.r, integerOps...), pick(g.r, integerOps...))
	x, y := g.grow(t, depth-1), pick(g.r, g.Int(t, awkward(g.r)), nil)
	if y == nil {
		y = g.grow(t, depth-1)
	}
	switch {
	case len(op.Forms()[0].Args) == 1:
		return g.Op(op, x)
	case op.IsShift():
		y = g.OpInt(ir.And, y, int64(t.Bits()-1))
	case op.IsDivision():
		y = g.Op(ir.Select, g.OpInt(ir.LeU, g.OpInt(ir.Add, y, 1), 1), g.Int(t, 1), y)
	}
	return g.Op(op, x, y)
}

func (g grower) leaf(t ir.Type) *ir.Value {
	x := g.Coord(ir.Global, 0)
	switch n := g.r.IntN(6); {
	case n == 0:
		return g.load(t, x)
	case t.IsFloat():
		return g.conversion(t, 0)
	case n == 1:
		x = g.Int(ir.I64, awkward(g.r))
	case n <= 3:
		arg := g.Emit(ir.Value{Op: ir.Arg, Type: ir.I64, Mem: ir.MemI64, Imm: uint64(g.Params[2+g.r.IntN(3)].Offset)})
		x = pick(g.r, arg, g.Op(ir.Add, x, arg))
	}
	if t == ir.I32 {
		return g.Convert(ir.Narrow, t, x)
	}
	return x
}

// load reads an element of the input, with a check.
func (g grower) load(t ir.Type, index *ir.Value) *ir.Value {
	mem := map[ir.Type]ir.Mem{ir.I32: ir.MemU8 + ir.Mem(g.r.IntN(5)), ir.I64: ir.MemI64, ir.F32: ir.MemF32, ir.F64: ir.MemF64}[t]
	size := int64(mem.Size())
	length := g.OpInt(ir.DivU, g.Emit(ir.Value{Op: ir.Len, Type: ir.I64, Obj: g.in}), size)
	g.Emit(ir.Value{Op: ir.Check, Args: []*ir.Value{g.Op(ir.LtU, index, length), index, length}})
	return g.Emit(ir.Value{Op: ir.Load, Type: t, Mem: mem, Obj: g.in, Args: []*ir.Value{g.OpInt(ir.Mul, index, size)}})
}

func (g grower) conversion(t ir.Type, depth int) *ir.Value {
	type from struct {
		op ir.Op
		t  ir.Type
	}
	integer, float := pick(g.r, ir.I32, ir.I64), pick(g.r, ir.F32, ir.F64)
	toInt, toFloat := from{pick(g.r, ir.FloatToS, ir.FloatToU), float}, from{pick(g.r, ir.SToFloat, ir.UToFloat), integer}
	c := pick(g.r, map[ir.Type][]from{
		ir.I32: {toInt, {ir.Narrow, ir.I64}, {pick(g.r, ir.SExt8, ir.SExt16), ir.I32}},
		ir.I64: {toInt, {ir.SExt, ir.I32}, {ir.SExt, ir.I32}, {ir.ZExt, ir.I32}},
		ir.F32: {toFloat, toFloat, {ir.FloatConv, ir.F64}, {ir.Bitcast, ir.I32}},
		ir.F64: {toFloat, toFloat, {ir.FloatConv, ir.F32}, {ir.Bitcast, ir.I64}},
	}[t]...)
	return g.Convert(c.op, t, g.grow(c.t, depth))
}

func (g grower) condition(depth int) *ir.Value {
	switch n := g.r.IntN(8); {
	case n == 0:
		return g.Op(ir.Not, g.condition(depth))
	case n <= 2 && depth > 0:
		return g.Op(pick(g.r, ir.And, ir.Or, ir.Xor), g.condition(depth-1), g.condition(depth-1))
	case n == 3:
		t := pick(g.r, ir.F32, ir.F64)
		return g.Op(pick(g.r, ir.FEq, ir.FNe, ir.FLt, ir.FLe), g.grow(t, depth-1), g.grow(t, depth-1))
	default:
		t := pick(g.r, ir.I32, ir.I64)
		return g.Op(pick(g.r, ir.Ops(ir.Op.IsIntComparison)...), g.grow(t, depth), g.grow(t, depth-1))
	}
}

var integerOps, floatOps = arithmeticOn(ir.I64), arithmeticOn(ir.F64)

// arithmeticOn returns the operations whose operands and result can all have type t.
func arithmeticOn(t ir.Type) []ir.Op {
	return ir.Ops(ir.Op.IsArithmetic, func(op ir.Op) bool {
		return op != ir.Canonicalize && slices.ContainsFunc(op.Forms(), func(f ir.Form) bool { return f.Result == t && f.Args[0] == t })
	})
}
