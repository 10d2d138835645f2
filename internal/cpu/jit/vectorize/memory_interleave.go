package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A pendingStore is a store with a gap between each lane's element and the next. It
// is put off in case the stores that follow fill the gaps, as those of a struct
// do. Together they need only shuffles and whole vectors.
type pendingStore struct {
	memRef
	x *value
}

// maxFields is the most fields that are worth interleaving.
const maxFields = 8

// deferStore makes a store pending if it may be to a field of a struct, and reports whether it did.
func (g *memoryGen) deferStore(p memRef, x *value) bool {
	stride, size := g.stride(p), int64(p.mem.Size())
	if !g.allOn() || stride <= size || stride%size != 0 || stride > maxFields*size || stride > 2 && stride%4 != 0 && !g.isTriples(p) {
		return false
	}
	if len(g.pending) > 0 {
		first := g.pending[0]
		repeats := slices.ContainsFunc(g.pending, func(f pendingStore) bool { return f.offset.bias == p.offset.bias })
		if repeats || first.object != p.object || first.mem.Size() != p.mem.Size() || !parallel(first.offset, p.offset) {
			g.flushStores()
		}
	}
	g.pending = append(g.pending, pendingStore{p, x})
	if int64(len(g.pending))*size == stride {
		g.flushStores()
	}
	return true
}

// isTriples reports whether p is one byte in three, all through a batch of several vectors.
func (g *memoryGen) isTriples(p memRef) bool {
	return p.offset.hasSteps() && slices.Equal(p.offset.steps, g.laneNumbers(3).steps) && g.lanes > g.perVector(lir.V32)
}

// parallel reports whether two offsets that have a stride differ in their bias alone.
func parallel(x, y *value) bool {
	p, q := x.pitched, y.pitched
	if p == nil || q == nil {
		return x.root == y.root && p == q && slices.Equal(x.steps, y.steps)
	}
	return x.root == y.root && p.pitch == q.pitch && slices.Equal(p.rows, q.rows) && slices.Equal(p.steps, q.steps)
}

// flushStores generates the pending stores. It must come before anything that
// reads memory, or that may leave the current block.
func (g *memoryGen) flushStores() {
	fields := g.pending
	if g.pending = nil; len(fields) == 0 {
		return
	}
	sorted := slices.SortedFunc(slices.Values(fields), func(a, b pendingStore) int { return int(a.offset.bias - b.offset.bias) })
	first, size := sorted[0], int64(fields[0].mem.Size())
	whole := int64(len(fields))*size == g.stride(first.memRef)
	for i, f := range sorted {
		whole = whole && f.offset.bias-first.offset.bias == int64(i)*size
	}
	defer func(now *ir.Value) { g.b.Source = now }(g.b.Source)
	for _, f := range fields {
		if g.b.Source = f.source; whole {
			g.log.note(f.memRef, Interleaved)
		} else {
			g.scatter(f.memRef, f.x)
		}
	}
	if whole && size < 4 {
		g.storeWords(sorted)
	} else if whole {
		g.interleave(sorted)
	}
}

// storeWords stores structs whose fields do not fill their lanes.
func (g *memoryGen) storeWords(fields []pendingStore) {
	p, size := fields[0].memRef, fields[0].mem.Size()
	var words []pendingStore
	for some := range slices.Chunk(fields, 4/size) {
		word := pendingStore{some[0].memRef, g.constant(ir.I32, 0)}
		for i, f := range some {
			word.x = g.integer(ir.Or, word.x, g.integerBy(ir.Shl, g.integerBy(ir.And, f.x, 1<<(8*size)-1), int64(8*size*i)))
		}
		word.mem = ir.MemI32
		words = append(words, word)
	}
	switch g.stride(p) {
	case 2:
		p.mem = ir.MemU16
		g.storeWhole(p, g.vectors(words[0].x))
	case 3:
		g.storeTriples(p, g.vectors(words[0].x))
	default:
		g.interleave(words)
	}
}

// storeTriples stores the low three bytes of each lane, side by side. The last
// vector that it stores may overlap the one before.
func (g *memoryGen) storeTriples(p memRef, xs []*lir.Instr) {
	n, words := g.perVector(lir.V32), g.lanes*3/4
	for next := 0; next < words; next += n {
		start := min(next, words-n)
		// A word is the end of one lane, and the beginning of the next.
		lane := func(i int) int { return (start + i) * 4 / 3 }
		skipped := func(i int) int64 { return int64((start + i) * 4 % 3 * 8) }
		first := lane(0) / n
		sources := xs[first : (lane(n-1)+1)/n+1]
		end := g.pick(sources, func(i int) int { return lane(i) - first*n })
		beginning := g.pick(sources, func(i int) int { return lane(i) + 1 - first*n })
		end = g.op(ir.ShrU, end, g.b.Lanes(lir.V32, skipped))
		beginning = g.op(ir.Shl, beginning, g.b.Lanes(lir.V32, func(i int) int64 { return 24 - skipped(i) }))
		g.b.Store(ir.MemI32, p.base().Plus(int64(4*start)), g.op(ir.Or, end, beginning))
	}
}

// interleave stores structs whose fields fill their lanes.
func (g *memoryGen) interleave(fields []pendingStore) {
	p, n := fields[0].memRef, len(fields)
	words, perVector := p.mem.Size()/4, g.perVector(p.vectorType())
	for i := range g.lanes / perVector {
		sources := make([]*lir.Instr, n)
		for j, f := range fields {
			sources[j] = g.vectors(f.x)[i]
		}
		if n == 2 && g.machine.VectorBytes() == 32 {
			for part, x := range g.zipByHalves(sources, words) {
				g.b.Store(p.mem, g.vector(p, i).Plus(int64(32*part)), x)
			}
			continue
		}
		for part := range n {
			g.b.Store(p.mem, g.vector(p, i).Plus(int64(part*g.machine.VectorBytes())), g.pick(sources, func(word int) int {
				element := part*perVector + word/words
				return (element%n*perVector+element/n)*words + word%words
			}))
		}
	}
}

// zipByHalves interleaves two vectors of eight words, whose elements have one word or two.
// It does that within each half and then exchanges halves, since AVX2's other shuffles are slow.
func (g *memoryGen) zipByHalves(pair []*lir.Instr, words int) []*lir.Instr {
	within := func(upper int) *lir.Instr {
		return g.pick(pair, func(i int) int { return i&4 + 2*upper + i&3/words/2 + i%words + i/words%2*8 })
	}
	zipped := []*lir.Instr{within(0), within(1)}
	return []*lir.Instr{
		g.pick(zipped, func(i int) int { return i&3 + i&4*2 }),
		g.pick(zipped, func(i int) int { return i&3 + i&4*2 + 4 }),
	}
}
