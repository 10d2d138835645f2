package vectorize

import (
	"math/bits"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// An index that is clamped, divided or scaled is not linear, but its lanes still
// lie near each other. This file keeps such indexes in 32-bit lanes, and reads
// through them without a gather.

// clamped returns the MinS or MaxS of a linear or scaled I64 and a uniform one, or nil.
func (g *gen) clamped(op ir.Op, x, y *value) *value {
	if x.typ != ir.I64 || x.isUniform() || x.fits32() && y.fits32() {
		return nil
	}
	threshold := g.threshold(x, y)
	if threshold == nil {
		return nil
	}
	// The threshold goes one step past the lanes. The root goes the rest of the way.
	b, reach := g.b, x.extent()
	var end int64
	if op == ir.MinS {
		reach.Lo--
		end = reach.Lo
	} else {
		reach.Hi++
		end = reach.Hi
	}
	root := g.op(op, b.OpInt(ir.Add, g.scalar(x), end), g.scalar(y))
	return scaledValue(root, -end, 1, apply(g.spread(x), func(v *lir.Instr) *lir.Instr { return g.op(op, v, threshold) }), reach, nil)
}

// shifted returns a sloped I64 shifted right by its sign, or nil.
func (g *gen) shifted(x *value, n int64) *value {
	if x.typ != ir.I64 || n > 24 || !x.clearOfEnds(x.span()) {
		return nil
	}
	b, first := g.b, g.scalar(x)
	low := g.splat(b.Convert(ir.Narrow, lir.I32, b.OpInt(ir.And, first, 1<<n-1)))
	vectors := apply(g.spread(x), func(v *lir.Instr) *lir.Instr { return g.by(ir.ShrU, g.op(ir.Add, v, low), n) })
	return scaledValue(b.OpInt(ir.ShrS, first, n), 0, 1, vectors, analysis.Range{Hi: x.span()>>n + 1}, nil)
}

// divided returns the quotient of a sloped I64 by a uniform one, if neither is
// negative, or else nil. Only the first lane takes a division of its full width.
func (g *gen) divided(x, y *value) *value {
	span := x.span()
	if x.typ != ir.I64 || !x.isSloped() || !y.isUniform() || !x.natural() || !y.natural() || !x.clearOfEnds(span) || span > 1<<19 {
		return nil
	}
	b := g.b
	first := g.uniform(ir.I64, g.by(ir.MaxS, g.scalar(x), 0)).within(analysis.Range{Hi: x.bounds.Hi}) // an inactive lane may be negative
	q := g.quotient(false, first, y)
	// Any divisor above the span goes into the lanes once at most, and so can stand for the others.
	divisor := g.integerBy(ir.MinS, y, span+1)
	lacking := b.Op(ir.Sub, b.Op(ir.Mul, g.scalar(g.integerBy(ir.Add, q, 1)), g.scalar(y)), g.scalar(first))
	rest := b.Op(ir.Sub, g.scalar(divisor), g.op(ir.MinU, lacking, g.scalar(divisor)))
	rest = b.Op(ir.Add, rest, b.Op(ir.Sub, g.scalar(x), g.scalar(first)))
	dividend := g.pack(ir.I32, g.low(g.rebased(x, rest))).within(analysis.Range{Hi: 2 * span})
	more := g.quotient(false, dividend, g.convert(ir.Narrow, ir.I32, divisor))
	return scaledValue(g.scalar(q), 0, 1, g.vectors(more), analysis.Range{Hi: 2 * span}, nil)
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

// readNear is gather. If each vector's elements are likely to lie just after its
// first, it looks whether they do, and then loads that stretch and permutes it.
func (g *gen) readNear(p place) []*lir.Instr {
	b, n, count := g.b, g.perVector(lir.V32), g.permutable()/2
	if p.offset.form == linear || p.offset.plane != nil || p.mem.Size() > 4 || count == 0 ||
		p.object.Space != ir.Buffer && p.object.Space != ir.Shared {
		return g.gather(p)
	}
	at, index := g.indexed(p)
	excess := bits.TrailingZeros(uint(p.mem.Size())) - int(at.Shift) // low bits of the index that count bytes
	if index == nil || excess < 0 || !isSmooth(index[0]) {
		return g.gather(p)
	}
	stretch, inside := int64(n*p.mem.Size()), b.Int(lir.I32, 1)
	starts := apply(index, func(v *lir.Instr) *lir.Instr {
		first := b.OpInt(ir.Shl, b.Convert(ir.SExt, lir.I64, b.Convert(lir.First, lir.I32, v)), int64(at.Shift))
		start := b.Op(ir.Add, b.OpInt(ir.Add, b.Op(ir.Sub, at.Base, p.start.Base), at.Disp-p.start.Disp), first)
		inside = b.Op(ir.And, inside, g.below(start, int64(count)*stretch-1, g.bytesIn(p.object)))
		return start
	})
	places := apply(index, func(v *lir.Instr) *lir.Instr {
		return g.by(ir.ShrU, g.op(ir.Sub, v, g.splat(b.Convert(lir.First, lir.I32, v))), int64(excess))
	})
	near := g.everywhere(g.compare(ir.LtU, g.pack(ir.I32, places), g.constant(ir.I32, int64(count*n))))

	var vectors [2][]*lir.Instr
	g.fork(b.Op(ir.And, near, inside), max(g.heat(), lir.Aside), func() {
		vectors[0] = g.each(lir.V32, func(i int) *lir.Instr {
			sources := make([]*lir.Instr, count)
			for j := range sources {
				sources[j] = b.Access(ir.Load, lir.V32, p.mem, lir.Address{Base: p.start.Base, Index: starts[i], Disp: p.start.Disp + int64(j)*stretch})
			}
			return g.permute(sources, places[i])
		})
	}, func() { vectors[1] = g.gather(p) })
	return g.phis(vectors[0], vectors[1])
}
