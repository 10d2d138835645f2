package legalize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
	"github.com/lockstep-go/lockstep/kernel"
)

// loadFragments makes one [ir.LoadRows] of each four loads with which a subgroup reads
// the factors of an integer MMA from rows of shared memory.
func loadFragments(k *ir.Kernel) *ir.Kernel {
	multiplies := k.Body.Contains(func(v *ir.Value) bool { return v.Op == ir.MMA && v.Type == ir.I32 })
	if !multiplies || k.MayFault() || k.Group[1] != 1 || k.Group[2] != 1 {
		return k
	}
	f := fragmentFinder{k, analysis.Sums{}, analysis.UniformInSubgroups(k), map[*ir.Value]*fragment{}}
	if f.region(k.Body); len(f.found) == 0 {
		return k
	}
	shifts := map[rowLayout]*ir.Value{} // made at the start, since no later pass would hoist them
	return passes.DCE(ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		if v == k.Body[0] {
			k.Body.Walk(func(v *ir.Value) {
				if g := f.found[v]; g != nil && shifts[g.rowLayout] == nil {
					shifts[g.rowLayout] = g.shift(c.Builder)
				}
			})
		}
		g := f.found[v]
		if g != nil && v == g.loads[0] {
			at := ir.SplitOffset(v.Args[0])
			row := c.Op(ir.Add, c.OpInt(ir.Mul, c.Get(at.Index), at.Scale), shifts[g.rowLayout])
			offset := c.OpInt(ir.Add, c.Convert(ir.SExt, ir.I64, row), int64(at.Const))
			words := c.Emit(ir.Value{Op: ir.LoadRows, Type: ir.Vec4, Mem: ir.MemVec4, Obj: v.Obj, Args: []*ir.Value{offset}})
			for i, load := range g.loads {
				c.Set(load, c.Emit(ir.Value{Op: ir.Extract, Type: ir.I32, Imm: uint64(i), Args: []*ir.Value{words}}))
			}
		}
		return g != nil
	}))
}

// rowBytes is what four neighbouring lanes read of a row, and what the row must be aligned to.
const rowBytes = 16

// A rowLayout places four blocks of eight rows: the bytes between rows, and from the first block to the
// second and the third. The fourth is as far from the third as the second is from the first.
type rowLayout struct{ pitch, second, third int64 }

// shift returns the distance from the word that a lane loads of the first block to the row that it names in a LoadRows.
func (l rowLayout) shift(b *ir.Builder) *ir.Value {
	id := b.Convert(ir.Narrow, ir.I32, b.Coord(ir.Local, 0))
	field := func(lowest, mask, times int64) *ir.Value {
		return b.OpInt(ir.Mul, b.OpInt(ir.And, b.OpInt(ir.ShrU, id, lowest), mask), times)
	}
	word := b.Op(ir.Add, field(2, 7, l.pitch), field(0, 3, 4))
	row := b.Op(ir.Add, field(0, 7, l.pitch), b.Op(ir.Add, field(3, 1, l.second), field(4, 1, l.third)))
	return b.Op(ir.Sub, row, word)
}

// A fragment is four loads, each of a block.
type fragment struct {
	loads []*ir.Value
	rowLayout
}

type fragmentFinder struct {
	k       *ir.Kernel
	sums    analysis.Sums
	uniform *analysis.Uniformity
	found   map[*ir.Value]*fragment // by load
}

func (f fragmentFinder) region(r ir.Region) {
	var run []*ir.Value // loads with nothing but arithmetic between them
	for _, v := range r {
		switch {
		case v.Op == ir.Load && v.Obj.Space == ir.Shared && v.Mem == ir.MemI32 && f.uniform.Divergence(v) == nil:
			if run = append(run, v); len(run) < 4 {
				continue
			}
			layout, ok := f.layout(run)
			if !ok {
				run = run[1:]
				continue
			}
			g := &fragment{run, layout}
			for _, load := range run {
				f.found[load] = g
			}
			run = nil
		case v.Construct != nil:
			f.region(v.Body)
			f.region(v.Else)
			run = nil
		case !v.Op.IsPure():
			run = nil
		}
	}
}

// layout returns that of the blocks which four loads read, if they do.
func (f fragmentFinder) layout(loads []*ir.Value) (l rowLayout, ok bool) {
	first := ir.SplitOffset(loads[0].Args[0])
	var from [4]int64
	for i, load := range loads {
		at := ir.SplitOffset(load.Args[0])
		if load.Obj != loads[0].Obj || at.Index == nil || at.Index.Type != ir.I32 || at.Index != first.Index || at.Scale != first.Scale || at.Const%rowBytes != 0 {
			return l, false
		}
		from[i] = int64(at.Const - first.Const)
	}
	offsets, ok := f.offsets(first)
	if !ok {
		return l, false
	}
	l = rowLayout{offsets[4] - offsets[0], from[1], from[2]}
	for thread, offset := range offsets {
		lane := int64(thread % kernel.SubgroupSize)
		start := offsets[thread-int(lane)]
		ok = ok && start%rowBytes == 0 && offset == start+lane/4*l.pitch+lane%4*4
	}
	return l, ok && l.pitch%rowBytes == 0 && from[3] == from[1]+from[2]
}

// offsets returns each thread's, less a number of whole rows that its subgroup shares.
func (f fragmentFinder) offsets(at ir.Address) ([]int64, bool) {
	sum := f.sums.Of(at.Index)
	offsets := slices.Repeat([]int64{sum.Const * at.Scale}, max(f.k.Group[0], kernel.SubgroupSize))
	for _, t := range sum.Terms {
		times := t.Times * at.Scale
		if t.Y != nil {
			return nil, false
		}
		if times%rowBytes == 0 && !f.uniform.Varying(t.X) {
			continue
		}
		for thread := range offsets {
			bits, ok := valueIn(thread, t.X, maxPositionDepth)
			if !ok {
				return nil, false
			}
			offsets[thread] += times * ir.I32.Signed(bits)
		}
	}
	return offsets, true
}

const maxPositionDepth = 6

// valueIn returns the bits of v in a thread of the group, if v is a little arithmetic on its position.
func valueIn(thread int, v *ir.Value, depth int) (bits uint64, ok bool) {
	switch {
	case v.Op == ir.Const:
		return v.Imm, true
	case v.Op == ir.Local && v.Imm == 0:
		return uint64(thread), true
	case depth == 0 || !v.Op.IsArithmetic() || !v.Op.IsSpeculable():
		return 0, false
	}
	var x [3]uint64
	for i, a := range v.Args {
		if x[i], ok = valueIn(thread, a, depth-1); !ok {
			return 0, false
		}
	}
	return ir.Eval(v.Op, v.Type, v.Args[0].Type, x[0], x[1], x[2]), true
}
