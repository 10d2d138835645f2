package vectorize

import (
	"math"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A batch reads a column if its lanes lie a pitch apart. If the next batch, or
// the next round of a loop, is going to read the next column, it pays to load a
// vector from each lane's row, and keep the transpose in the frame.
//
// What is kept cannot go stale while the thread has had no effect, for any other
// thread that wrote there would be in a race with this one.

// maxKept is the most loads whose columns fit in the first cache together.
const maxKept = 6

// creepingLoads returns the loads from buffers that move on by one element each time that they run.
func creepingLoads(k *ir.Kernel, layout Layout, sums analysis.Sums) map[*ir.Value]bool {
	creeps := map[*ir.Value]bool{}
	var walk func(r ir.Region, loop *ir.Value)
	walk = func(r ir.Region, loop *ir.Value) {
		for _, v := range r {
			switch {
			case v.Op == ir.Loop:
				walk(v.Body, v)
			case v.Construct != nil:
				walk(v.Body, loop)
				walk(v.Else, loop)
			case v.Op != ir.Load || v.Obj.Space != ir.Buffer || v.Mem.Size() < 4:
			case loop != nil:
				creeps[v] = creepsWith(sums.Of(v.Args[0]), v.Mem, func(x *ir.Value) (moves, byOne bool) {
					return x.ID > loop.ID, x.Op == ir.Param && counts(x, sums)
				})
			case !k.UsesGroups && layout.Batches() > 1:
				creeps[v] = creepsWith(sums.Of(v.Args[0]), v.Mem, func(x *ir.Value) (moves, byOne bool) {
					return x.Op == ir.Global && int(x.Imm) == layout.axes()[1], true
				})
			}
		}
	}
	walk(k.Body, nil)
	return creeps
}

// creepsWith reports whether just one factor of an offset moves, and takes it one element on.
func creepsWith(offset analysis.Sum, mem ir.Mem, motion func(*ir.Value) (moves, byOne bool)) bool {
	creeps := false
	for _, term := range offset.Terms {
		for _, factor := range [...]*ir.Value{term.X, term.Y} {
			if factor == nil {
				continue
			}
			if moves, byOne := motion(factor); moves {
				if creeps || !byOne || term.Y != nil || term.Times != int64(mem.Size()) {
					return false
				}
				creeps = true
			}
		}
	}
	return creeps
}

// counts reports whether the end of a loop adds one to a parameter.
func counts(param *ir.Value, sums analysis.Sums) bool {
	end := param.Target.Body.Jump()
	if end.Op != ir.Continue || end.Target != param.Target {
		return false
	}
	step := sums.Of(end.Args[slices.Index(param.Target.Params, param)]).Plus(param.Type, -1, sums.Of(param))
	return len(step.Terms) == 0 && step.Const == 1
}

// spacing returns the offset of the first lane of a column, and the distance from
// each lane to the next. Both are nil if p is no column, or that distance may change.
func (g *gen) spacing(p place) (offset, pitch *lir.Instr) {
	b, o := g.b, p.offset
	even := func(steps []int64) bool {
		return !slices.ContainsFunc(g.lanes(1).steps, func(lane int64) bool { return steps[lane] != steps[0]+lane*(steps[1]-steps[0]) })
	}
	switch flat := o.plane; {
	case o.isSloped() && even(o.steps):
		return b.OpInt(ir.Add, g.scalar(o), o.steps[0]), b.Int(lir.I64, o.steps[1]-o.steps[0])
	case flat != nil && isFixed(flat.pitch) && even(flat.rows) && even(flat.steps):
		at := func(rows, steps int64) *lir.Instr { return b.OpInt(ir.Add, b.OpInt(ir.Mul, flat.pitch, rows), steps) }
		return b.Op(ir.Add, g.scalar(o), at(flat.rows[0], flat.steps[0])), at(flat.rows[1]-flat.rows[0], flat.steps[1]-flat.steps[0])
	default:
		return nil, nil
	}
}

// nowhere is an offset that is far from any in a buffer.
const nowhere = math.MinInt64

// readColumn returns the vectors of a load, or nil if it is no column worth keeping.
func (g *gen) readColumn(v *ir.Value, p place) []*lir.Instr {
	if !g.creeps[v] || len(g.kept) == maxKept && g.kept[v].Base == nil || !g.speculating || !g.clean || !g.allOn() || g.windows(p) != nil {
		return nil
	}
	offset, pitch := g.spacing(p)
	if pitch == nil {
		return nil
	}
	b, width := g.b, int64(g.machine.VectorBytes())
	if g.kept[v].Base == nil {
		g.kept[v] = b.Reserve(g.Lanes*int(width) + 8)
	}
	kept, first := g.kept[v], g.kept[v].Plus(int64(g.Lanes)*width) // the columns, and the offset of the first
	g.atEntry(func() { b.Store(ir.MemI64, first, b.Int(lir.I64, nowhere)) })

	past := b.Op(ir.Sub, offset, b.Access(ir.Load, lir.I64, ir.MemI64, first))
	past = g.either(b.OpInt(ir.LtU, past, width), func() []*lir.Instr { return []*lir.Instr{past} }, func() []*lir.Instr {
		size, last := g.bytesIn(p.object), b.Op(ir.Add, offset, b.OpInt(ir.Mul, pitch, int64(g.Lanes-1)))
		g.ifElse(b.Op(ir.And, g.below(offset, width-1, size), g.below(last, width-1, size)), func() {
			g.keepColumns(p, offset, pitch, kept)
			b.Store(ir.MemI64, first, offset)
		}, func() {
			g.fill(kept, g.gather(p))
			b.Store(ir.MemI64, first, b.Int(lir.I64, nowhere))
		})
		return []*lir.Instr{b.Int(lir.I64, 0)}
	})[0]
	kept.Index = b.OpInt(ir.Mul, past, int64(g.Lanes))
	return g.contents(kept, p.vectorType())
}

// keepColumns stores the column at an offset, and as many after it as make the lanes of a vector.
func (g *gen) keepColumns(p place, offset, pitch *lir.Instr, kept lir.Address) {
	b, t := g.b, p.vectorType()
	at := lir.Address{Base: b.Op(ir.Add, p.start.Base, offset)}
	for i := range g.Lanes / g.perVector(t) {
		rows := make([]*lir.Instr, g.perVector(t))
		for j := range rows {
			rows[j], at.Base = b.Access(ir.Load, t, p.mem, at), b.Op(ir.Add, at.Base, pitch)
		}
		for j, column := range g.transpose(rows) {
			b.Store(p.mem, kept.Plus(int64(j*g.Lanes*p.mem.Size()+i*g.machine.VectorBytes())), column)
		}
	}
}

// transpose exchanges the lanes of a square of vectors with the vectors, one bit
// of their numbers at a time. Each step is a shuffle that all machines are good at.
func (g *gen) transpose(vectors []*lir.Instr) []*lir.Instr {
	n, words := len(vectors), vectors[0].Type.Bits()/32
	for bit := 1; bit < n; bit *= 2 {
		// from gives a lane of the first result. Those of the second lie further on.
		from, further := func(lane int) int { return lane&^bit + n*min(lane&bit, 1) }, bit
		if words == 1 && bit < 4 { // twice taking every other lane of four comes to the same
			from, further = func(lane int) int { return lane&^3 + lane&1*2 + n*(lane&2/2) }, 1
		}
		for i := range vectors {
			if i&bit != 0 {
				continue
			}
			pair := []*lir.Instr{vectors[i], vectors[i+bit]}
			for half := range pair {
				vectors[i+half*bit] = g.pick(pair, func(word int) int { return (from(word/words)+half*further)*words + word%words })
			}
		}
	}
	return vectors
}
