package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// shuffle returns the x of the given lanes. A subgroup is exactly one batch. x may be an I64 if lane is constant or uniform.
func (g *memoryGen) shuffle(x, lane *value) *value {
	if x.isUniform() {
		return x
	}
	sources, t := g.vectors(x), vectorType(x.typ)
	if n, words := g.perVector(t), t.Bits()/32; isConstantVector(lane) {
		return g.pack(x.typ, g.each(t, func(i int) *lir.Instr {
			from := func(j int) int { return int(lane.bias+lane.step(i*n+j)) & (g.lanes - 1) }
			lo, hi := from(0)/n, from(0)/n
			for j := range n {
				lo, hi = min(lo, from(j)/n), max(hi, from(j)/n)
			}
			return g.pick(sources[lo:hi+1], func(word int) int { return (from(word/words)-lo*n)*words + word%words })
		}))
	}
	if !lane.isUniform() && len(sources) <= g.permutable() {
		return g.pack(ir.I32, apply(g.vectors(lane), func(i *lir.Instr) *lir.Instr { return g.permute(sources, i) }))
	}
	g.storeVectors(g.scratch(1), sources)
	lane = g.convert(ir.SExt, ir.I64, lane.within(analysis.Range{Hi: int64(g.lanes - 1)}))
	mem := ir.MemI32
	if x.typ == ir.I64 {
		mem = ir.MemI64
	}
	return g.load(memRef{object: &ir.Object{Space: ir.Shared}, mem: mem, start: g.scratch(1), offset: g.integerBy(ir.Mul, lane, int64(mem.Size()))})
}

// isConstantVector reports whether a value is known in every lane, and is not the same in all.
func isConstantVector(v *value) bool { return v.isConstant() && !v.isUniform() }

// wideShuffle returns x and the lane if v joins the halves of an I64 x, each shuffled from that lane, and otherwise nil.
// The IR moves 32 bits at a time, as GPUs do. Vectors would spend ten instructions on taking x apart and together.
func wideShuffle(v *ir.Value) (x, lane *ir.Value) {
	if v.Op != ir.Or || v.Type != ir.I64 {
		return nil, nil
	}
	// shuffled returns the I64 whose low half, shuffled and extended, is w.
	shuffled := func(w *ir.Value) (x, lane *ir.Value) {
		if w.Op != ir.ZExt || w.Args[0].Op != ir.Shuffle || w.Args[0].Args[0].Op != ir.Narrow {
			return nil, nil
		}
		return w.Args[0].Args[0].Args[0], w.Args[0].Args[1]
	}
	byHalf := func(w *ir.Value, op ir.Op) bool { return w != nil && w.Op == op && w.Args[1].Is(32) }
	for i, upper := range v.Args {
		if x, lane := shuffled(v.Args[1-i]); x != nil && byHalf(upper, ir.Shl) {
			if top, from := shuffled(upper.Args[0]); from == lane && byHalf(top, ir.ShrU) && top.Args[0] == x {
				return x, lane
			}
		}
	}
	return nil, nil
}
