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
	start, end int64   // from the start of the vector's row
	offsets    []int64 // by lane, from the start
	vectors    int     // that cover it, or zero if one load gives the elements
}

// maxWindow is the most vectors that are worth loading to fill one.
const maxWindow = 4

// windows returns the windows of a place, or nil if its elements are too far apart.
func (g *gen) windows(p place) (windows []window) {
	size, vectorBytes := int64(p.mem.Size()), int64(g.machine.VectorBytes())
	// The fields of a record, or a[2*i] and a[2*i+1], share their loads if these start with the record.
	var before int64
	if stride := g.stride(p); stride > size {
		before = (p.offset.bias%stride + stride) % stride &^ (size - 1)
	}
	for steps := range slices.Chunk(g.steps(p), g.perVector(p.vectorType())) {
		w := window{start: slices.Min(steps) - before, end: slices.Max(steps) + size}
		together := size >= 4 && w.end-w.start == size
		for lane, step := range steps {
			if w.offsets = append(w.offsets, step-w.start); step-w.start != int64(lane)*size && !together {
				w.vectors = int((w.end - w.start + vectorBytes - 1) / vectorBytes)
			}
			// Only inactive lanes can be misaligned, but then we cannot tell which they are.
			if (step-w.start)%size != 0 {
				return nil
			}
		}
		if w.vectors > maxWindow {
			return nil
		}
		w.end = max(w.end, w.start+int64(w.vectors)*vectorBytes)
		windows = append(windows, w)
	}
	return windows
}

// readable returns a scalar that says whether all the windows of a place may be read.
func (g *gen) readable(p place, windows []window) *lir.Instr {
	b, o, exact := g.b, p.offset, true
	start, end := windows[0].start, windows[0].end
	for _, w := range windows {
		start, end, exact = min(start, w.start), max(end, w.end), exact && w.vectors == 0
	}
	if o.form == linear {
		exact = start == 0 && end == o.span()+int64(p.mem.Size())
	}
	if exact && g.allOn() || p.object.Space != ir.Buffer && o.form == linear && end-start <= frame.Pad {
		return b.Int(lir.I32, 1)
	}
	return g.rowsBelow(o, start, end-1, g.bytesIn(p.object))
}

func (g *gen) readWindow(p place, row lir.Address, w window) *lir.Instr {
	t, at := p.vectorType(), row.Plus(w.start)
	switch {
	case w.vectors == 0 && w.offsets[1] == 0:
		return g.b.Access(lir.LoadSplat, t, p.mem, at)
	case w.vectors == 0:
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
	if p.object.Space != ir.Table || p.mem.Size() != 4 || count > n*int64(g.permutable()) || r.Lo < 0 || r.Hi+4 > int64(len(p.object.Data)) {
		return nil
	}
	var parts []*lir.Instr
	for from := int64(0); from < count; from += n {
		parts = append(parts, g.b.Lanes(lir.V32, func(i int) int64 {
			return int64(binary.LittleEndian.Uint32(p.object.Data[4*(first+min(from+int64(i), count-1)):]))
		}))
	}
	index := g.low(g.integerBy(ir.Sub, g.integerBy(ir.ShrU, p.offset, 2), first))
	return apply(index, func(i *lir.Instr) *lir.Instr { return g.permute(parts, i) })
}

// permutable returns the most vectors that are worth giving to permute.
func (g *gen) permutable() int {
	switch {
	case g.machine.Has(lir.PermutePair, lir.V32):
		return 4
	case g.machine.Has(lir.Permute, lir.V32):
		return 2
	default:
		return 0
	}
}

// permute returns the 32-bit lanes of the sources that index numbers.
func (g *gen) permute(sources []*lir.Instr, index *lir.Instr) *lir.Instr {
	switch most := g.permutable() / 2; {
	case len(sources) > most:
		inFirst := g.by(ir.LtS, index, int64(most*g.perVector(lir.V32)))
		return g.b.Select(inFirst, g.permute(sources[:most], index), g.permute(sources[most:], index))
	case len(sources) == 2:
		return g.b.Op(lir.PermutePair, sources[0], sources[1], index)
	default:
		return g.b.Op(lir.Permute, sources[0], index)
	}
}
