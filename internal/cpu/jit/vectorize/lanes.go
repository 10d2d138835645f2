package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// What no vector instruction does is done lane by lane, through the frame's
// scratch memory. Operands take its first rows, and the result the last.
const resultRow = 3

// scratch returns the start of a row.
func (g *gen) scratch(row int) lir.Address {
	return g.b.InFrame(frame.Scratch + int64(row*8*frame.MaxLanes))
}

// scratchLane returns the address of a lane in a row that holds vectors of type t.
func (g *gen) scratchLane(row int, t lir.Type, lane *lir.Instr) lir.Address {
	at := g.scratch(row)
	at.Index, at.Shift = lane, uint8(1+t.Bits()/32)
	return at
}

// fill stores vectors side by side.
func (g *gen) fill(at lir.Address, vectors []*lir.Instr) {
	for i, x := range vectors {
		g.b.Store(memOf(x.Type), at.Plus(int64(i*g.machine.VectorBytes())), x)
	}
}

// contents undoes fill.
func (g *gen) contents(at lir.Address, t lir.Type) []*lir.Instr {
	return g.each(t, func(i int) *lir.Instr {
		return g.b.Access(ir.Load, t, memOf(t), at.Plus(int64(i*g.machine.VectorBytes())))
	})
}

// reader puts v into a row, and returns a function that gives one of its lanes.
func (g *gen) reader(row int, v *value) func(lane *lir.Instr) *lir.Instr {
	if v.isUniform() {
		x := g.scalar(v)
		return func(*lir.Instr) *lir.Instr { return x }
	}
	vectors := g.parts(v, shape{typ: v.typ, narrow: shapeOf(v).narrow})
	g.fill(g.scratch(row), vectors)
	t := vectors[0].Type
	return func(lane *lir.Instr) *lir.Instr {
		at := g.scratchLane(row, t, lane)
		if t.Scalar() == scalarType(v.typ) || v.natural() { // a load fills the upper half with zeros
			return g.b.Access(ir.Load, scalarType(v.typ), memOf(t), at)
		}
		return g.b.Convert(ir.SExt, lir.I64, g.b.Access(ir.Load, lir.I32, memOf(t), at))
	}
}

const (
	// maxUnrolled is how many lanes' work a version of a kernel spells out. More
	// would only push code out of the processor's caches.
	maxUnrolled = 256
	// handful is how many lanes read their operands before any of them writes.
	// A load may have to wait until all earlier stores know their addresses.
	handful = 4
)

// unrolls reports whether eachLane passes constants.
func (g *gen) unrolls() bool {
	return g.allOn() && g.heat() == lir.Hot && g.unrolled+g.Lanes <= maxUnrolled
}

// eachLane generates something for each active lane, in order. It has two
// parts: read fetches the operands from scratch, and returns the rest.
func (g *gen) eachLane(read func(lane *lir.Instr) (write func())) {
	b := g.b
	some := func(first *lir.Instr) {
		var writes [handful]func()
		for i := range writes {
			writes[i] = read(b.OpInt(ir.Add, first, int64(i)))
		}
		for _, write := range writes {
			write()
		}
	}
	switch {
	case g.unrolls():
		for lane := 0; lane < g.Lanes; lane += handful {
			some(b.Int(lir.I64, int64(lane)))
		}
		g.unrolled += g.Lanes
	case g.allOn() && g.heat() == lir.Hot && g.k.NumValues() <= Huge:
		b.Loop()
		lane := b.Carry(lir.I64, b.Int(lir.I64, 0))
		some(lane)
		lane = b.OpInt(ir.Add, lane, handful)
		g.repeatIf(b.OpInt(ir.LtS, lane, int64(g.Lanes)), lane)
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
func (g *gen) collect(t lir.Type, f func(lane *lir.Instr) *lir.Instr) []*lir.Instr {
	g.eachLane(func(lane *lir.Instr) func() {
		x := f(lane)
		return func() { g.b.Store(memOf(t), g.scratchLane(resultRow, t, lane), x) }
	})
	return g.contents(g.scratch(resultRow), t)
}

// shuffle returns the x of the given lanes. A subgroup is exactly one batch.
func (g *gen) shuffle(x, lane *value) *value {
	if x.isUniform() {
		return x
	}
	sources, n := g.vectors(x), g.perVector(lir.V32)
	if lane.isConstant() && !lane.isUniform() {
		return g.pack(ir.I32, g.each(lir.V32, func(i int) *lir.Instr {
			from := func(j int) int { return int(lane.bias+lane.step(i*n+j)) & (g.Lanes - 1) }
			lo, hi := from(0)/n, from(0)/n
			for j := range n {
				lo, hi = min(lo, from(j)/n), max(hi, from(j)/n)
			}
			return g.pick(sources[lo:hi+1], func(j int) int { return from(j) - lo*n })
		}))
	}
	if !lane.isUniform() && len(sources) <= g.permutable() {
		return g.pack(ir.I32, apply(g.vectors(lane), func(i *lir.Instr) *lir.Instr { return g.permute(sources, i) }))
	}
	g.fill(g.scratch(1), sources)
	lane = g.convert(ir.SExt, ir.I64, lane.within(analysis.Range{Hi: int64(g.Lanes - 1)}))
	return g.load(place{&ir.Object{Space: ir.Shared}, ir.MemI32, g.scratch(1), g.integerBy(ir.Mul, lane, 4)})
}
