package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A simdGen generates instructions on scalars and vectors, and puts together from
// others those that the machine lacks. It knows nothing of the kernel.
type simdGen struct {
	b       *lir.Builder
	machine lir.Machine
	lanes   int // in a batch
}

// perVector returns the number of lanes in a vector or mask.
func (g *simdGen) perVector(t lir.Type) int { return 8 * g.machine.VectorBytes() / t.Bits() }

// each returns f of each of the vectors that a batch takes in type t.
func (g *simdGen) each(t lir.Type, f func(i int) *lir.Instr) []*lir.Instr {
	vectors := make([]*lir.Instr, max(g.lanes/g.perVector(t), 1))
	for i := range vectors {
		vectors[i] = f(i)
	}
	return vectors
}

// apply returns f of each of some vectors.
func apply(xs []*lir.Instr, f func(x *lir.Instr) *lir.Instr) []*lir.Instr {
	vectors := make([]*lir.Instr, len(xs))
	for i, x := range xs {
		vectors[i] = f(x)
	}
	return vectors
}

// zip applies op to pairs of vectors.
func (g *simdGen) zip(op lir.Op, xs, ys []*lir.Instr) []*lir.Instr {
	return g.each(xs[0].Type, func(i int) *lir.Instr { return g.op(op, xs[i], ys[i]) })
}

// table returns the constant vectors that hold f of each lane.
func (g *simdGen) table(t lir.Type, f func(lane int) int64) []*lir.Instr {
	return g.each(t, func(i int) *lir.Instr {
		return g.b.Lanes(t, func(lane int) int64 { return f(i*g.perVector(t) + lane) })
	})
}

func (g *simdGen) splat(x *lir.Instr) *lir.Instr { return g.b.Convert(lir.Splat, x.Type.Vector(), x) }

// widen converts vectors of 32-bit lanes to 64-bit lanes.
func (g *simdGen) widen(op lir.Op, xs []*lir.Instr) []*lir.Instr {
	t := xs[0].Type.OtherWidth()
	return g.each(t, func(i int) *lir.Instr {
		return g.b.Emit(lir.Instr{Op: op, Type: t, Args: [4]*lir.Instr{xs[i/2]}, Imm: int64(i % 2)})
	})
}

// halve converts vectors of 64-bit lanes to 32-bit lanes.
func (g *simdGen) halve(op lir.Op, xs []*lir.Instr) []*lir.Instr {
	t := xs[0].Type.OtherWidth()
	return g.each(t, func(i int) *lir.Instr { return g.b.Convert(op, t, xs[2*i], xs[min(2*i+1, len(xs)-1)]) })
}

// masksFor converts the masks of a Bool to go with vectors of type t.
func (g *simdGen) masksFor(t lir.Type, masks []*lir.Instr) []*lir.Instr {
	if t.Wide() {
		return g.widen(ir.SExt, masks)
	}
	return masks
}

// asBool converts masks of either width to those of a Bool.
func (g *simdGen) asBool(masks []*lir.Instr) []*lir.Instr {
	if masks[0].Type.Wide() {
		return g.halve(ir.Narrow, masks)
	}
	return masks
}

func (g *simdGen) allLanes() *lir.Instr { return g.b.Int(lir.I64, 1<<g.lanes-1) }
