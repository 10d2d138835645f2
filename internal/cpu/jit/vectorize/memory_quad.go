package vectorize

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// quadBytes is the size of a quad.
const quadBytes = 16

// A quad is four neighbouring words of a struct that is picked by data. One load
// for each lane and a transpose fetch them all, in less time than two gathers.
type quad struct {
	quadKey
	loads []*ir.Value // of its words, in order, with no write between them
}

// A quadKey says where a quad is: at index*stride + start in a buffer.
type quadKey struct {
	object        *ir.Object
	index         *ir.Value
	stride, start int64
}

// findQuads returns the quad of each load that shares one with another.
func findQuads(k *ir.Kernel, sums analysis.Sums) map[*ir.Value]*quad {
	quads := map[*ir.Value]*quad{}
	var walk func(r ir.Region)
	walk = func(r ir.Region) {
		open := map[quadKey]*quad{}
		for _, v := range r {
			switch {
			case v.Construct != nil:
				walk(v.Body)
				walk(v.Else)
				clear(open)
			case v.Op == ir.Load:
				key, ok := quadOf(v, sums.Of(v.Args[0]))
				if !ok {
					continue
				}
				if open[key] == nil {
					open[key] = &quad{quadKey: key}
				}
				q := open[key]
				if q.loads = append(q.loads, v); len(q.loads) > 1 {
					quads[q.loads[0]], quads[v] = q, q
				}
			case !v.Op.IsPure() && v.Op != ir.Check:
				clear(open)
			}
		}
	}
	walk(k.Body)
	return quads
}

func quadOf(load *ir.Value, offset analysis.Sum) (quadKey, bool) {
	if load.Obj.Space != ir.Buffer || load.Mem.Size() != 4 || len(offset.Terms) != 1 {
		return quadKey{}, false
	}
	term := offset.Terms[0]
	start := max(min(offset.Const&^(quadBytes-1), term.Times-quadBytes), 0)
	ok := term.Y == nil && term.Times > 4 && term.Times%4 == 0 && offset.Const >= 0 && offset.Const < term.Times
	return quadKey{load.Obj, term.X, term.Times, start}, ok
}

// loadField returns the vectors of a load that is part of a quad, or nil.
func (g *memoryGen) loadField(v *ir.Value, p memRef) []*lir.Instr {
	q := g.accesses.quads[v]
	if q == nil {
		return nil
	}
	field := g.accesses.sums.Of(v.Args[0]).Const
	if o := p.offset; v == q.loads[0] {
		g.quads[q] = nil
		if o.form == scaled && o.pitched == nil && o.root.Is(0) && o.bias == field && o.scale == q.stride &&
			(g.machine.VectorBytes() == quadBytes || g.machine.Has(lir.LoadHalves, lir.V32)) {
			g.quads[q] = g.loadQuad(q, p)
		}
	}
	if g.quads[q] == nil {
		return nil
	}
	g.log.note(p, Fields)
	word := int(field-q.start) / 4
	return g.each(lir.V32, func(i int) *lir.Instr { return g.quads[q][4*i+word] })
}

// loadQuad returns the four words of a quad for each vector, given its first load.
func (g *memoryGen) loadQuad(q *quad, p memRef) []*lir.Instr {
	b, at, masks := g.b, p.start.Plus(q.start), g.activeMasks(lir.V32)
	index := g.each(lir.V32, func(i int) *lir.Instr { return b.Select(masks[i], p.offset.vectors[i], b.Int(lir.V32, 0)) })
	whole := func() (words []*lir.Instr) {
		read := g.laneReader(0, g.extended(ir.I64, index).within(analysis.Range{Hi: math.MaxInt32}))
		offset := func(lane int) *lir.Instr { return b.OpInt(ir.Mul, read(b.Int(lir.I64, int64(lane))), q.stride) }
		for first := 0; first < g.lanes; first += g.perVector(lir.V32) {
			rows := make([]*lir.Instr, 4)
			for i := range rows {
				load := lir.Instr{Op: ir.Load, Type: lir.V32, Mem: ir.MemI32, Args: [4]*lir.Instr{at.Base, offset(first + i)}, Imm: at.Disp}
				if g.machine.VectorBytes() > quadBytes {
					load.Op, load.Args[2] = lir.LoadHalves, offset(first+i+4)
				}
				rows[i] = b.Emit(load)
			}
			words = append(words, g.transpose(rows)...)
		}
		return words
	}
	if q.stride == int64(q.object.Size) && q.stride >= quadBytes { // the quad lies within an element, and there is one
		return whole()
	}
	// A quad near the end of the buffer may reach past it.
	size := g.uniform(ir.I64, g.bytesIn(q.object)).within(analysis.Range{Hi: math.MaxInt64})
	room := g.integerBy(ir.MaxS, g.integerBy(ir.Add, size, q.stride-q.start-quadBytes), 0)
	count := g.integerBy(ir.DivU, room, q.stride)
	return g.either(g.allActive(g.compare(ir.LtS, g.extended(ir.I64, index), g.integerBy(ir.MinS, count, math.MaxInt32))), whole, func() []*lir.Instr {
		return g.loadQuadNearEnd(q, p)
	})
}

// loadQuadNearEnd is loadQuad, a word at a time. For a word past the end of the buffer it reads the last.
func (g *memoryGen) loadQuadNearEnd(q *quad, p memRef) []*lir.Instr {
	b := g.b
	words := make([]*lir.Instr, 4*len(p.offset.vectors))
	for word := range 4 {
		index := g.laneReader(0, g.extended(ir.I64, p.offset.vectors))
		for i, x := range g.collect(lir.V32, func(lane *lir.Instr) *lir.Instr {
			at := p.start
			at.Index = g.op(ir.MinU, b.OpInt(ir.Add, b.OpInt(ir.Mul, index(lane), q.stride), q.start+4*int64(word)), b.OpInt(ir.Add, g.bytesIn(q.object), -4))
			return b.Access(ir.Load, lir.I32, ir.MemI32, at)
		}) {
			words[4*i+word] = x
		}
	}
	return words
}
