package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// What no vector instruction does is done lane by lane, through the frame's
// scratch memory. Operands take its first rows, and the result the last.
const resultRow = 3

// laneReader puts v into a row, and returns a function that gives one of its lanes.
func (g *valueGen) laneReader(row int, v *value) func(lane *lir.Instr) *lir.Instr {
	if v.isUniform() {
		x := g.scalar(v)
		return func(*lir.Instr) *lir.Instr { return x }
	}
	vectors := g.parts(v, repr{typ: v.typ, narrow: reprOf(v).narrow})
	g.storeVectors(g.scratch(row), vectors)
	t := vectors[0].Type
	return func(lane *lir.Instr) *lir.Instr {
		at := g.scratchLane(row, t, lane)
		if t.Scalar() == scalarType(v.typ) || v.nonNegative() { // a load fills the upper half with zeros
			return g.b.Access(ir.Load, scalarType(v.typ), memOf(t), at)
		}
		return g.b.Convert(ir.SExt, lir.I64, g.b.Access(ir.Load, lir.I32, memOf(t), at))
	}
}

// lastActive returns v in the highest active lane, as a scalar.
func (g *valueGen) lastActive(v *value) *lir.Instr {
	if v.isUniform() {
		return g.scalar(v)
	}
	b, active := g.b, g.active(g.mask)
	if active.Is(1) {
		return b.Convert(lir.First, scalarType(v.typ), g.vectors(v)[0])
	}
	return g.laneReader(1, v)(b.OpInt(ir.Xor, b.Op(ir.Clz, active), 63))
}

const (
	// maxUnrolled is how many lanes' work a version of a kernel unrolls. More
	// would only push code out of the processor's caches.
	maxUnrolled = 256
	// laneBurst is how many lanes read their operands before any of them writes.
	// A load may have to wait until all earlier stores know their addresses.
	laneBurst = 4
)

// unrolls reports whether eachLane passes constants.
func (g *valueGen) unrolls() bool {
	return g.allOn() && g.heat() == lir.Hot && g.unrolled+g.lanes <= maxUnrolled
}

// eachLane generates something for each active lane, in order. It has two
// parts: read fetches the operands from scratch, and returns the rest.
func (g *valueGen) eachLane(read func(lane *lir.Instr) (write func())) {
	b := g.b
	some := func(first *lir.Instr) {
		var writes [laneBurst]func()
		for i := range writes {
			writes[i] = read(b.OpInt(ir.Add, first, int64(i)))
		}
		for _, write := range writes {
			write()
		}
	}
	switch {
	case g.lanes == 1:
		read(b.Int(lir.I64, 0))()
	case g.unrolls():
		for lane := 0; lane < g.lanes; lane += laneBurst {
			some(b.Int(lir.I64, int64(lane)))
		}
		g.unrolled += g.lanes
	case g.allOn() && g.heat() == lir.Hot && g.k.NumValues() <= Huge:
		b.Loop()
		lane := b.Carry(lir.I64, b.Int(lir.I64, 0))
		some(lane)
		lane = b.OpInt(ir.Add, lane, laneBurst)
		g.repeatIf(b.OpInt(ir.LtS, lane, int64(g.lanes)), lane)
	default:
		active := g.active(g.mask)
		b.Loop()
		left := b.Carry(lir.I64, active)
		read(b.Op(lir.Ctz, left))()
		left = b.Op(ir.And, left, b.OpInt(ir.Add, left, -1))
		g.repeatIf(b.OpInt(ir.Ne, left, 0), left)
	}
}

// collect returns the vectors of type t that hold f of each active lane.
func (g *valueGen) collect(t lir.Type, f func(lane *lir.Instr) *lir.Instr) []*lir.Instr {
	g.eachLane(func(lane *lir.Instr) func() {
		x := f(lane)
		return func() { g.b.Store(memOf(t), g.scratchLane(resultRow, t, lane), x) }
	})
	return g.loadVectors(g.scratch(resultRow), t)
}
