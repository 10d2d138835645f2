package vectorize

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A wideLoad is a stretch of memory that holds the elements of one vector.
// Loading it whole and shuffling is much faster than a gather.
type wideLoad struct {
	start, end int64   // from the start of the vector's row
	offsets    []int64 // by lane, from the start
	vectors    int     // that cover it, or zero if one load gives the elements
}

// maxWideLoad is the most vectors that are worth loading to fill one.
const maxWideLoad = 4

// wideLoads returns a wideLoad for each vector of p, or nil if the elements are too far apart.
func (g *memoryGen) wideLoads(p memRef) (wideLoads []wideLoad) {
	size, vectorBytes := int64(p.mem.Size()), int64(g.machine.VectorBytes())
	// The fields of a struct, or a[2*i] and a[2*i+1], share their loads if these start where the struct does.
	var before int64
	if stride := g.stride(p); stride > size {
		before = (p.offset.bias%stride + stride) % stride &^ (size - 1)
	}
	for steps := range slices.Chunk(g.steps(p), g.perVector(p.vectorType())) {
		w := wideLoad{start: slices.Min(steps) - before, end: slices.Max(steps) + size}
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
		if w.vectors > maxWideLoad {
			return nil
		}
		w.end = max(w.end, w.start+int64(w.vectors)*vectorBytes)
		wideLoads = append(wideLoads, w)
	}
	return wideLoads
}

// readable returns a scalar that says whether all the wide loads of p stay inside memory that may be read.
func (g *memoryGen) readable(p memRef, wideLoads []wideLoad) *lir.Instr {
	b, o, exact := g.b, p.offset, true
	start, end := wideLoads[0].start, wideLoads[0].end
	for _, w := range wideLoads {
		start, end, exact = min(start, w.start), max(end, w.end), exact && w.vectors == 0
	}
	if o.form == linear {
		exact = start == 0 && end == o.maxStep()+int64(p.mem.Size())
	}
	if exact && g.allOn() || p.object.Space != ir.Buffer && o.form == linear && end-start <= frame.Pad {
		return b.Int(lir.I32, 1)
	}
	return g.rowsBelow(o, start, end-1, g.bytesIn(p.object))
}

func (g *memoryGen) loadWide(p memRef, row lir.Address, w wideLoad) *lir.Instr {
	t, at := p.vectorType(), row.Plus(w.start)
	switch {
	case w.vectors == 0 && w.offsets[1] == 0:
		g.log.note(p, Uniform)
		return g.b.Access(lir.LoadSplat, t, p.mem, at)
	case w.vectors == 0:
		g.log.note(p, Contiguous)
		return g.b.Access(ir.Load, t, p.mem, at)
	}
	g.log.note(p, Shuffled)
	sources := make([]*lir.Instr, w.vectors)
	for i := range sources {
		sources[i] = g.b.Access(ir.Load, t, memOf(t), at.Plus(int64(i*g.machine.VectorBytes())))
	}
	words := t.Bits() / 32 // in a lane
	x := g.pick(sources, func(i int) int { return int(w.offsets[i/words]/4) + i%words })
	return g.element(p.mem, x, func(lane int) int64 { return w.offsets[lane] % 4 })
}

// lookUp reads a table that is small enough to be held in vectors, or returns nil.
func (g *memoryGen) lookUp(p memRef) []*lir.Instr {
	r, n := p.offset.bounds, int64(g.perVector(lir.V32))
	first, count := r.Lo/4, r.Hi/4-r.Lo/4+1
	if p.object.Space != ir.Table || p.mem.Size() != 4 || count > n*int64(g.permutable()) || r.Lo < 0 || r.Hi+4 > int64(len(p.object.Data)) {
		return nil
	}
	g.log.note(p, InRegisters)
	var parts []*lir.Instr
	for from := int64(0); from < count; from += n {
		parts = append(parts, g.b.Lanes(lir.V32, func(i int) int64 {
			return int64(binary.LittleEndian.Uint32(p.object.Data[4*(first+min(from+int64(i), count-1)):]))
		}))
	}
	index := g.low(g.integerBy(ir.Sub, g.integerBy(ir.ShrU, p.offset, 2), first))
	return apply(index, func(i *lir.Instr) *lir.Instr { return g.permute(parts, i) })
}

// isSmooth guesses whether the lanes of a vector change little from each to the
// next: it is made of positions, by a few operations that do not scramble them.
func isSmooth(x *lir.Instr) bool {
	budget := 64
	var smooth func(x *lir.Instr) bool
	smooth = func(x *lir.Instr) bool {
		if x == nil || x.Type.IsScalar() || x.Op == ir.Const || x.Op == lir.LoadSplat {
			return true
		}
		budget--
		return budget > 0 && x.Mem == ir.NoMem && x.Op != ir.Param && x.Op != ir.Xor &&
			smooth(x.Args[0]) && smooth(x.Args[1]) && smooth(x.Args[2])
	}
	return smooth(x)
}

// loadClustered is gather. If each vector's elements are likely to lie just after its
// first, it looks whether they do, and then loads that stretch and permutes it.
func (g *memoryGen) loadClustered(p memRef) []*lir.Instr {
	b, n, count := g.b, g.perVector(lir.V32), g.permutable()/2
	if p.offset.form == linear || p.offset.pitched != nil || p.mem.Size() > 4 || count == 0 ||
		p.object.Space != ir.Buffer && p.object.Space != ir.Shared {
		return g.gather(p)
	}
	at, index := g.indexed(p)
	excess := bits.TrailingZeros(uint(p.mem.Size())) - int(at.Shift) // low bits of the index that count bytes
	if index == nil || excess < 0 || !isSmooth(index[0]) {
		return g.gather(p)
	}
	g.log.note(p, Clustered)
	stretch, inside := int64(n*p.mem.Size()), b.Int(lir.I32, 1)
	starts := apply(index, func(v *lir.Instr) *lir.Instr {
		first := b.OpInt(ir.Shl, b.Convert(ir.SExt, lir.I64, b.Convert(lir.First, lir.I32, v)), int64(at.Shift))
		start := b.Op(ir.Add, b.OpInt(ir.Add, b.Op(ir.Sub, at.Base, p.start.Base), at.Disp-p.start.Disp), first)
		inside = b.Op(ir.And, inside, g.rangeBelow(start, int64(count)*stretch-1, g.bytesIn(p.object)))
		return start
	})
	positions := apply(index, func(v *lir.Instr) *lir.Instr {
		return g.by(ir.ShrU, g.op(ir.Sub, v, g.splat(b.Convert(lir.First, lir.I32, v))), int64(excess))
	})
	near := g.allActive(g.compare(ir.LtU, g.pack(ir.I32, positions), g.constant(ir.I32, int64(count*n))))

	var vectors [2][]*lir.Instr
	g.fork(b.Op(ir.And, near, inside), max(g.heat(), lir.Warm), func() {
		vectors[0] = g.each(lir.V32, func(i int) *lir.Instr {
			sources := make([]*lir.Instr, count)
			for j := range sources {
				sources[j] = b.Access(ir.Load, lir.V32, p.mem, lir.Address{Base: p.start.Base, Index: starts[i], Disp: p.start.Disp + int64(j)*stretch})
			}
			return g.permute(sources, positions[i])
		})
	}, func() { vectors[1] = g.gather(p) })
	return g.phis(vectors[0], vectors[1])
}
