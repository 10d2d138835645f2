package vectorize

import (
	"encoding/binary"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A window is a stretch of memory that holds the elements of one vector.
// Loading it whole and shuffling is much faster than a gather.
type window struct {
	start   int64   // from the place's base
	offsets []int64 // by lane, from the start
	vectors int     // that cover it, or zero if the elements lie side by side, in order
}

// maxWindow is the most vectors that are worth loading to fill one.
const maxWindow = 4

// windows returns the windows of a place and how far they reach past its base,
// or nil if its elements are too far apart.
func (g *gen) windows(p place) (windows []window, reach int64) {
	if !p.offset.isSloped() {
		return nil, 0
	}
	size, vectorBytes := int64(p.mem.Size()), int64(g.machine.VectorBytes())
	for steps := range slices.Chunk(p.offset.steps, g.perVector(p.vectorType())) {
		w := window{start: slices.Min(steps)}
		length := slices.Max(steps) - w.start + size
		for lane, step := range steps {
			if w.offsets = append(w.offsets, step-w.start); step-w.start != int64(lane)*size {
				w.vectors = int((length + vectorBytes - 1) / vectorBytes)
			}
			// Only inactive lanes can be misaligned, but then we cannot tell which they are.
			if (step-w.start)%size != 0 {
				return nil, 0
			}
		}
		reach = max(reach, w.start+max(length, int64(w.vectors)*vectorBytes))
		if w.vectors > maxWindow || reach > frame.Pad {
			return nil, 0
		}
		windows = append(windows, w)
	}
	return windows, reach
}

func (g *gen) readWindow(p place, w window) *lir.Instr {
	t, at := p.vectorType(), p.base().Plus(w.start)
	if w.vectors == 0 {
		return g.b.Access(ir.Load, t, p.mem, at)
	}
	sources := make([]*lir.Instr, w.vectors)
	for i := range sources {
		sources[i] = g.b.Access(ir.Load, t, memOf(t), at.Plus(int64(i*g.machine.VectorBytes())))
	}
	words := t.Bits() / 32 // in a lane
	x := g.pick(sources, func(i int) int { return int(w.offsets[i/words]/4) + i%words })
	return g.element(p.mem, x, func(lane int) int64 { return w.offsets[lane] % 4 })
}

// pick returns the vector whose ith 32-bit word is word from(i) of the sources.
func (g *gen) pick(sources []*lir.Instr, from func(i int) int) *lir.Instr {
	n := g.perVector(lir.V32)
	shuffle := func(x, y *lir.Instr, from func(i int) int) *lir.Instr {
		return g.b.Op(lir.Shuffle, x, y, g.b.Lanes(lir.V32, func(i int) int64 { return int64(from(i)) }))
	}
	if len(sources) <= 2 {
		return shuffle(sources[0], sources[len(sources)-1], from)
	}
	first := g.pick(sources[:2], func(i int) int { return from(i) % (2 * n) })
	rest := g.pick(sources[2:], func(i int) int { return max(from(i)-2*n, from(i)%n) })
	return shuffle(first, rest, func(i int) int { return i + n*min(from(i)/(2*n), 1) })
}

// element extends the elements that start some bytes into each 32-bit lane of x.
// It leaves x alone if they fill their lanes.
func (g *gen) element(mem ir.Mem, x *lir.Instr, bytesIn func(lane int) int64) *lir.Instr {
	unused := int64(32 - 8*mem.Size())
	if unused <= 0 {
		return x
	}
	x = g.op(ir.Shl, x, g.b.Lanes(lir.V32, func(lane int) int64 { return unused - 8*bytesIn(lane) }))
	if mem == ir.MemS8 || mem == ir.MemS16 {
		return g.by(ir.ShrS, x, unused)
	}
	return g.by(ir.ShrU, x, unused)
}

// lookUp reads a table that is small enough to be held in vectors, or returns nil.
func (g *gen) lookUp(p place) []*lir.Instr {
	r, n := p.offset.bounds, int64(g.perVector(lir.V32))
	first, count := r.Lo/4, r.Hi/4-r.Lo/4+1
	if p.object.Space != ir.Table || p.mem.Size() != 4 || count > 2*n || r.Lo < 0 || r.Hi+4 > int64(len(p.object.Data)) ||
		!g.machine.Has(lir.Permute, lir.V32) {
		return nil
	}
	part := func(from int64) *lir.Instr {
		return g.b.Lanes(lir.V32, func(i int) int64 {
			return int64(binary.LittleEndian.Uint32(p.object.Data[4*(first+min(from+int64(i), count-1)):]))
		})
	}
	index := g.low(g.integerBy(ir.Sub, g.integerBy(ir.ShrU, p.offset, 2), first))
	return apply(index, func(i *lir.Instr) *lir.Instr {
		x := g.b.Op(lir.Permute, part(0), i)
		if count > n {
			x = g.b.Select(g.by(ir.LtS, i, n), x, g.b.Op(lir.Permute, part(n), i))
		}
		return x
	})
}
