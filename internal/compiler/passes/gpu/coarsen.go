package gpu

import (
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

const (
	maxSpan = 4
	// maxSpreadSize bounds, in values, the kernels that are spread. Larger ones
	// wait for arithmetic rather than for memory.
	maxSpreadSize = 600
	// A launch with fewer threads than these needs them all to keep a GPU busy.
	minSpreadThreads        = 1 << 16
	minSpreadThreadsLooping = 1 << 19
)

// coarsen has each of the device's threads do the work of several neighbours along
// x. It does so where that at least halves the accesses, because the neighbours'
// merge or are the same.
func coarsen(k *ir.Kernel, ctx *passes.Context) *ir.Kernel {
	threads, ok := spreadFrom(k)
	if !ok {
		return k
	}
	inner, edges := interior(k)
	j := newJammer(inner)
	if j == nil {
		return k
	}
	two, four := planWidening(j.jam(2)), planWidening(j.jam(maxSpan))
	plan, span := four, maxSpan
	if 2*four.accesses() > 3*two.accesses() { // which saves under a quarter
		plan, span = two, 2
	}
	if before := planWidening(inner).accesses(); before == 0 || 2*plan.accesses() > span*before {
		return k
	}
	wide := plan.apply(ctx.Guard)
	needRoom(ctx.Guard, threads, edges)

	out := k.Blank()
	out.Coarsening = span
	ir.Build(out, func(b *ir.Builder) {
		b.Simplify = laneRules{passes.Rules{Builder: b}}.apply
		together := b.Op(ir.LtS, laneX(b, span, span-1), b.Coord(ir.GridSize, 0))
		for lane := range span {
			inside := testEdges(b, edges, laneX(b, span, lane), func(axis int) *ir.Value { return b.Coord(ir.Global, axis) })
			together = b.Op(ir.And, together, inside)
		}
		b.If(together, func(*ir.Value) { b.Copier(wide, nil).Region(wide.Body) }, nil)
		oneByOne(b, k, span)
	})
	return passes.DCE(out)
}

// spreadFrom returns how many threads a launch must have for k to be spread, if it can be.
// A fault would end all the lanes, and they would share private memory.
func spreadFrom(k *ir.Kernel) (threads int64, ok bool) {
	size, threads, ok := 0, minSpreadThreads, !k.UsesGroups && k.PrivateBytes == 0
	k.Body.Walk(func(v *ir.Value) {
		if size, ok = size+1, ok && !v.Op.MayFault(); v.Op == ir.Loop {
			threads = minSpreadThreadsLooping
		}
	})
	return threads, ok && size <= maxSpreadSize
}

// accesses counts those to buffers that the kernel will have. Where a grid has rows,
// one that walks down a column is left out: it costs the same however threads are laid out.
func (p *widening) accesses() (n int) {
	rows, merged, places, s := p.k.Axes() > 1, p.members(), newPlaces(), slopes{}
	p.k.Body.Walk(func(v *ir.Value) {
		if b := merged[v]; !v.Op.IsAccess() || v.Obj.Space != ir.Buffer || b != nil && b.leader().Value != v {
			return
		}
		if base, _ := places.of(v.Args[0]); !rows || !s.acrossRows(base) {
			n++
		}
	})
	return n
}

// needRoom asks for a launch of so many threads, most of them away from the edges.
// That is a matter of speed alone.
func needRoom(g *guard.Builder, threads int64, edges []edge) {
	ir.Build(&ir.Kernel{}, func(b *ir.Builder) {
		size := func(axis int) *ir.Value { return b.Coord(ir.GridSize, axis) }
		const leastMargin = 32 // threads at each end of a row
		margin := b.OpInt(ir.MaxS, b.OpInt(ir.ShrS, size(0), 3), leastMargin)
		roomy := b.Op(ir.And,
			b.Op(ir.LeS, b.Int(ir.I64, threads), b.Op(ir.Mul, b.Op(ir.Mul, size(0), size(1)), size(2))),
			b.Op(ir.LtS, b.OpInt(ir.Mul, margin, 3), size(0)))
		g.Holds(b.Kernel, roomy, "the grid is small")
		for _, x := range []*ir.Value{margin, b.Op(ir.Sub, size(0), margin)} {
			inside := testEdges(b, edges, x, func(axis int) *ir.Value { return b.OpInt(ir.ShrS, size(axis), 1) })
			g.Holds(b.Kernel, inside, "many threads lie at an edge")
		}
	})
}

// oneByOne appends a loop that runs k for each of the thread's lanes in the grid.
func oneByOne(b *ir.Builder, k *ir.Kernel, span int) {
	end := b.Op(ir.MinS, laneX(b, span, span), b.Coord(ir.GridSize, 0))
	b.Loop([]*ir.Value{laneX(b, span, 0)}, func(loop *ir.Value) {
		x := loop.Params[0]
		b.If(b.Op(ir.LtS, x, end), nil, func(*ir.Value) { b.Break(loop) })
		b.Block(func(lane *ir.Value) {
			b.Copier(k, func(c *ir.Copier, v *ir.Value) bool {
				if v.Op == ir.Return {
					c.Break(lane)
					return true
				}
				return movedTo(x)(c, v)
			}).Region(k.Body)
		})
		b.Continue(loop, b.OpInt(ir.Add, x, 1))
	})
}
