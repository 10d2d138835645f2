package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A field is a store with a gap between each lane's element and the next. It
// is put off in case the stores that follow fill the gaps, as those of a struct
// do. Together they need only shuffles and whole vectors.
type field struct {
	place
	x *value
}

// maxFields is the most fields that are worth interleaving.
const maxFields = 8

// putOff takes on a store, if it may be a field of a record.
func (g *gen) putOff(p place, x *value) bool {
	stride, size := g.stride(p), int64(p.mem.Size())
	if !g.allOn() || stride <= size || stride%size != 0 || stride > maxFields*size || size < 4 && 4%stride != 0 {
		return false
	}
	if len(g.fields) > 0 {
		first := g.fields[0]
		repeats := slices.ContainsFunc(g.fields, func(f field) bool { return f.offset.bias == p.offset.bias })
		if repeats || first.object != p.object || first.mem.Size() != p.mem.Size() || !parallel(first.offset, p.offset) {
			g.flush()
		}
	}
	g.fields = append(g.fields, field{p, x})
	if int64(len(g.fields))*size == stride {
		g.flush()
	}
	return true
}

// parallel reports whether two offsets that have a stride differ in their bias alone.
func parallel(x, y *value) bool {
	p, q := x.plane, y.plane
	if p == nil || q == nil {
		return x.root == y.root && p == q && slices.Equal(x.steps, y.steps)
	}
	return x.root == y.root && p.pitch == q.pitch && slices.Equal(p.rows, q.rows) && slices.Equal(p.steps, q.steps)
}

// flush makes the stores that were put off. It must come before anything that
// reads memory, or that branches for good.
func (g *gen) flush() {
	fields := g.fields
	if g.fields = nil; len(fields) == 0 {
		return
	}
	sorted := slices.SortedFunc(slices.Values(fields), func(a, b field) int { return int(a.offset.bias - b.offset.bias) })
	first, size := sorted[0], int64(fields[0].mem.Size())
	whole := int64(len(fields))*size == g.stride(first.place)
	for i, f := range sorted {
		whole = whole && f.offset.bias-first.offset.bias == int64(i)*size
	}
	switch {
	case !whole:
		for _, f := range fields {
			g.scatter(f.place, f.x)
		}
	case size < 4:
		g.storeWords(sorted)
	default:
		g.interleave(sorted)
	}
}

// storeWords stores records of two or four bytes.
func (g *gen) storeWords(fields []field) {
	p, width := fields[0].place, int64(8*fields[0].mem.Size())
	word := g.constant(ir.I32, 0)
	for i, f := range fields {
		word = g.integer(ir.Or, word, g.integerBy(ir.Shl, g.integerBy(ir.And, f.x, 1<<width-1), int64(i)*width))
	}
	if p.mem = ir.MemI32; g.stride(p) == 2 {
		p.mem = ir.MemU16
	}
	g.storeWhole(p, g.vectors(word))
}

// interleave stores records whose fields fill their lanes.
func (g *gen) interleave(fields []field) {
	p, n := fields[0].place, len(fields)
	words, perVector := p.mem.Size()/4, g.perVector(p.vectorType())
	for i := range g.Lanes / perVector {
		sources := make([]*lir.Instr, n)
		for j, f := range fields {
			sources[j] = g.vectors(f.x)[i]
		}
		for part := range n {
			g.b.Store(p.mem, g.vector(p, i).Plus(int64(part*g.machine.VectorBytes())), g.pick(sources, func(word int) int {
				element := part*perVector + word/words
				return (element%n*perVector+element/n)*words + word%words
			}))
		}
	}
}
