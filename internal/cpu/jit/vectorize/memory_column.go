package vectorize

import (
	"math"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A batch reads a column if its lanes lie a pitch apart. If the next batch, or
// the next round of a loop, is going to read the next column, it pays to load a
// vector from each lane's row, and keep the transpose in the frame.
//
// What is kept cannot go stale while the thread has had no effect, for any other
// thread that wrote there would be in a race with this one. After an effect, it is
// kept only for the length of a [rowWalk].

// maxCachedColumns is the most loads whose columns fit in the L1 cache together.
const maxCachedColumns = 6

// spacing returns the offset of the first lane of a column, and the distance from
// each lane to the next. Both are nil if p is no column, or that distance may change.
func (g *memoryGen) spacing(p memRef) (offset, pitch *lir.Instr) {
	b, o := g.b, p.offset
	even := func(steps []int64) bool {
		return !slices.ContainsFunc(g.laneNumbers(1).steps, func(lane int64) bool { return steps[lane] != steps[0]+lane*(steps[1]-steps[0]) })
	}
	switch rowwise := o.pitched; {
	case o.hasSteps() && even(o.steps):
		return b.OpInt(ir.Add, g.scalar(o), o.steps[0]), b.Int(lir.I64, o.steps[1]-o.steps[0])
	case rowwise != nil && isFixed(rowwise.pitch) && even(rowwise.rows) && even(rowwise.steps):
		at := func(rows, steps int64) *lir.Instr {
			return b.OpInt(ir.Add, b.OpInt(ir.Mul, rowwise.pitch, rows), steps)
		}
		return b.Op(ir.Add, g.scalar(o), at(rowwise.rows[0], rowwise.steps[0])), at(rowwise.rows[1]-rowwise.rows[0], rowwise.steps[1]-rowwise.steps[0])
	default:
		return nil, nil
	}
}

// nowhere is an offset that is far from any in a buffer.
const nowhere = math.MinInt64

// loadColumn returns the vectors of a load, or nil if it is no column worth keeping.
func (g *memoryGen) loadColumn(v *ir.Value, p memRef) []*lir.Instr {
	if !g.accesses.columnLoads[v] || len(g.columns) == maxCachedColumns && g.columns[v].Base == nil || !g.speculating || !g.allOn() || g.wideLoads(p) != nil {
		return nil
	}
	offset, pitch := g.spacing(p)
	if pitch == nil || !g.restartable && !g.assumeApart(g.accesses.rowWalks[v]) {
		return nil
	}
	g.log.note(p, Transposed)
	b, width := g.b, int64(g.machine.VectorBytes())
	if g.columns[v].Base == nil {
		g.columns[v] = b.Reserve(g.lanes*int(width) + 8)
	}
	cache, first := g.columns[v], g.columns[v].Plus(int64(g.lanes)*width) // the columns, and the offset of the first
	if forget := func() { b.Store(ir.MemI64, first, b.Int(lir.I64, nowhere)) }; g.restartable {
		g.atEntry(forget)
	} else {
		g.atEndOf(b.Here().Loop.Preheader(), forget)
	}

	past := b.Op(ir.Sub, offset, b.Access(ir.Load, lir.I64, ir.MemI64, first))
	past = g.either(b.OpInt(ir.LtU, past, width), func() []*lir.Instr { return []*lir.Instr{past} }, func() []*lir.Instr {
		size, last := g.bytesIn(p.object), b.Op(ir.Add, offset, b.OpInt(ir.Mul, pitch, int64(g.lanes-1)))
		g.ifElse(b.Op(ir.And, g.rangeBelow(offset, width-1, size), g.rangeBelow(last, width-1, size)), func() {
			g.cacheColumns(p, offset, pitch, cache)
			b.Store(ir.MemI64, first, offset)
		}, func() {
			g.storeVectors(cache, g.gather(p))
			b.Store(ir.MemI64, first, b.Int(lir.I64, nowhere))
		})
		return []*lir.Instr{b.Int(lir.I64, 0)}
	})[0]
	cache.Index = b.OpInt(ir.Mul, past, int64(g.lanes))
	return g.loadVectors(cache, p.vectorType())
}

// cacheColumns stores the column at an offset, and as many after it as make the lanes of a vector.
func (g *memoryGen) cacheColumns(p memRef, offset, pitch *lir.Instr, cache lir.Address) {
	b, t := g.b, p.vectorType()
	at := lir.Address{Base: b.Op(ir.Add, p.start.Base, offset)}
	for i := range g.lanes / g.perVector(t) {
		rows := make([]*lir.Instr, g.perVector(t))
		for j := range rows {
			rows[j], at.Base = b.Access(ir.Load, t, p.mem, at), b.Op(ir.Add, at.Base, pitch)
		}
		for j, column := range g.transpose(rows) {
			b.Store(p.mem, cache.Plus(int64(j*g.lanes*p.mem.Size()+i*g.machine.VectorBytes())), column)
		}
	}
}
