package gpu

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

const (
	maxCoarsening = 4
	// maxCoarsenedSize bounds, in values, the kernels that are coarsened. Larger ones
	// wait for arithmetic rather than for memory.
	maxCoarsenedSize = 600
	// A launch with fewer threads than these needs them all to keep a GPU busy.
	minThreads          = 1 << 16
	minThreadsWithLoops = 1 << 19
)

// coarsen is thread coarsening: each of the device's threads does the work of two or
// four of the user's, neighbours along x. It applies where that at least halves the
// accesses to buffers.
//
// Neighbours at an edge run one by one. So do those of which one would fail a check: they
// start again, and the lowest reports its fault.
func coarsen(k *ir.Kernel, ctx *passes.Context) *ir.Kernel {
	threads, ok := threadsToCoarsen(k)
	if !ok {
		return k
	}
	inner, borders := interior(k)
	in := newInterleaver(inner)
	if in == nil || in.divergesInLoop() {
		return k
	}
	two, four := findWidening(in.interleave(2)), findWidening(in.interleave(maxCoarsening))
	chosen, factor := four, maxCoarsening
	if 2*four.accesses() > 3*two.accesses() { // which saves under a quarter
		chosen, factor = two, 2
	}
	if before := findWidening(inner).accesses(); before == 0 || 2*chosen.accesses() > factor*before || !canRestart(chosen.k) {
		return k
	}
	wide := chosen.apply(ctx.Guard)
	requireLargeGrid(ctx.Guard, threads, borders)

	out := k.Blank()
	out.Coarsening = factor
	ir.Build(out, func(b *ir.Builder) {
		b.Simplify = positionRules{passes.Rules{Builder: b}}.apply
		together := b.Op(ir.LtS, threadX(b, factor, factor-1), b.Coord(ir.GridSize, 0))
		for thread := range factor {
			inside := passesBorderTests(b, borders, threadX(b, factor, thread), func(axis int) *ir.Value { return b.Coord(ir.Global, axis) })
			together = b.Op(ir.And, together, inside)
		}
		b.If(together, func(self *ir.Value) { b.Copier(wide, leaveOnFault(self)).Region(wide.Body) }, nil)
		oneByOne(b, k, factor)
	})
	return passes.DCE(out)
}

// threadsToCoarsen reports whether k can be coarsened, and how many threads a launch
// must then have. It cannot if it has private memory, which the neighbours would share.
// Nor may it both print and fault, since a fault ends them all.
func threadsToCoarsen(k *ir.Kernel) (threads int64, ok bool) {
	size, threads, ok := 0, minThreads, !k.UsesGroups && k.PrivateBytes == 0
	k.Body.Walk(func(v *ir.Value) {
		if size, ok = size+1, ok && (!v.Op.MayFault() || len(k.Prints) == 0); v.Op == ir.Loop {
			threads = minThreadsWithLoops
		}
	})
	return threads, ok && size <= maxCoarsenedSize
}

// leaveOnFault returns the rewrite that turns each run of checks into one Break out of target.
func leaveOnFault(target *ir.Value) func(*ir.Copier, *ir.Value) bool {
	var pending []*ir.Value
	return func(c *ir.Copier, v *ir.Value) bool {
		switch {
		case v.Op == ir.Check && !slices.Contains(pending, v.Args[0]):
			pending = append(pending, v.Args[0])
		case v.Op != ir.Check && !v.Op.IsSpeculable():
			all := c.Bool(true)
			for _, cond := range pending {
				all = c.Op(ir.And, all, c.Get(cond))
			}
			pending = nil
			c.If(all, nil, func(*ir.Value) { c.Break(target) })
		}
		return v.Op == ir.Check || !c.Reachable()
	}
}

// canRestart reports whether a thread of k has written nothing when it fails a check.
func canRestart(k *ir.Kernel) bool {
	isCheck := func(v *ir.Value) bool { return v.Op == ir.Check }
	return !followsWrite(k, isCheck) && !k.Body.Contains(func(v *ir.Value) bool {
		if v.Op != ir.Loop || !v.Contains(writesBuffer) {
			return false
		}
		// An earlier iteration has written, whichever way the thread goes on.
		return v.Contains(isCheck) || v.Contains(func(jump *ir.Value) bool { return jump.Op != ir.Return && jump.Leaves(v) }) && k.MayFault()
	})
}

// accesses counts those to buffers that the kernel will have. Where a grid has rows,
// one that walks down a column is left out: it costs the same however threads are laid out.
func (p *widening) accesses() (n int) {
	rows, merged, addresses, s := p.k.Axes() > 1, p.members(), newAddresses(), slopes{}
	p.k.Body.Walk(func(v *ir.Value) {
		if b := merged[v]; !v.Op.IsAccess() || v.Obj.Space != ir.Buffer || b != nil && b.leader().Value != v {
			return
		}
		if base, _ := addresses.of(v.Args[0]); !rows || !s.acrossRows(base) {
			n++
		}
	})
	return n
}

// requireLargeGrid requires a launch of so many threads, most of them away from the
// borders. That is a matter of speed alone.
func requireLargeGrid(g *guard.Builder, threads int64, borders []borderTest) {
	ir.Build(&ir.Kernel{}, func(b *ir.Builder) {
		size := func(axis int) *ir.Value { return b.Coord(ir.GridSize, axis) }
		const leastMargin = 32 // threads at each end of a row
		margin := b.OpInt(ir.MaxS, b.OpInt(ir.ShrS, size(0), 3), leastMargin)
		large := b.Op(ir.And,
			b.Op(ir.LeS, b.Int(ir.I64, threads), b.Op(ir.Mul, b.Op(ir.Mul, size(0), size(1)), size(2))),
			b.Op(ir.LtS, b.OpInt(ir.Mul, margin, 3), size(0)))
		g.Require(b.Kernel, large, "the grid is small")
		for _, x := range []*ir.Value{margin, b.Op(ir.Sub, size(0), margin)} {
			inside := passesBorderTests(b, borders, x, func(axis int) *ir.Value { return b.OpInt(ir.ShrS, size(axis), 1) })
			g.Require(b.Kernel, inside, "many threads lie at a border")
		}
	})
}

// oneByOne appends a loop that runs k for each of the user's threads that this one
// stands for.
func oneByOne(b *ir.Builder, k *ir.Kernel, factor int) {
	end := b.Op(ir.MinS, threadX(b, factor, factor), b.Coord(ir.GridSize, 0))
	b.Loop([]*ir.Value{threadX(b, factor, 0)}, func(loop *ir.Value) {
		x := loop.Params[0]
		b.If(b.Op(ir.LtS, x, end), nil, func(*ir.Value) { b.Break(loop) })
		b.Block(func(thread *ir.Value) {
			b.Copier(k, func(c *ir.Copier, v *ir.Value) bool {
				if v.Op == ir.Return {
					c.Break(thread)
					return true
				}
				return movedTo(x)(c, v)
			}).Region(k.Body)
		})
		b.Continue(loop, b.OpInt(ir.Add, x, 1))
	})
}
