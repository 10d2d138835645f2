package legalize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/kernel"
)

// collectivesAsBarriers leaves barriers as the only collective operations, for threads that
// run in order from one barrier to the next. Each of the others gets shared memory of its own,
// which threads write ahead of a barrier and read after it.
//
// Fault checks go too. Where threads can fault apart, [planSerial] refuses the kernel until it is flattened.
func collectivesAsBarriers(k *ir.Kernel) *ir.Kernel {
	var previous *ir.Value
	var o *ir.Object // of the last collective operation
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		// Shuffles of one word that stand together need only one exchange.
		exchanged := v.Op == ir.Shuffle && previous != nil && previous.Op == ir.Shuffle && previous.Args[0] == v.Args[0]
		previous = v
		if !v.Op.IsCollective() || v.Op == ir.Barrier {
			return false
		}
		if v.Op == ir.SubgroupCheck {
			return true
		}
		b, l := c.Builder, launch{c.Builder, ir.MemI64}
		row := b.Op(ir.Add, b.Op(ir.Mul, l.local(2), l.groupSize(1)), l.local(1))
		thread := b.Op(ir.Add, b.Op(ir.Mul, row, l.groupSize(0)), l.local(0))
		lane, x := b.OpInt(ir.And, thread, kernel.SubgroupSize-1), c.Get(v.Args[0])

		words, word := maxThreads(k), thread
		switch v.Op {
		case ir.Ballot:
			words, word = words/kernel.SubgroupSize, b.OpInt(ir.DivU, thread, kernel.SubgroupSize)
			x = b.Op(ir.Shl, asWord(b, x), b.Convert(ir.Narrow, ir.I32, lane))
		case ir.AnyFaulted, ir.AnyRepeats:
			words, word, lane, x = 1, b.Zero(ir.I64), thread, asWord(b, x)
		}
		at := b.OpInt(ir.Mul, word, 4)
		if !exchanged {
			o = b.AddObject(&ir.Object{Space: ir.Shared, Name: "lanes", Size: 4 * words})
			if v.Op != ir.Shuffle { // the first lane starts the word, and the others add their votes
				x = b.Op(ir.Or, x, b.Op(ir.Select, b.OpInt(ir.Eq, lane, 0), b.Zero(ir.I32), load(b, o, ir.MemI32, at)))
			}
			store(b, o, ir.MemI32, at, x)
			b.Emit(ir.Value{Op: ir.Barrier, Imm: ir.Fence})
		}
		if v.Op == ir.Shuffle {
			// A thread that ignores the result may name any lane.
			source := b.Convert(ir.ZExt, ir.I64, b.OpInt(ir.And, c.Get(v.Args[1]), kernel.SubgroupSize-1))
			at = b.OpInt(ir.Mul, b.Op(ir.Add, b.Op(ir.Sub, thread, lane), source), 4)
		}
		if x = load(b, o, ir.MemI32, at); v.Type == ir.Bool {
			x = b.OpInt(ir.Ne, x, 0)
		}
		c.Set(v, x)
		return true
	})
}

func asWord(b *ir.Builder, flag *ir.Value) *ir.Value {
	return b.Op(ir.Select, flag, b.Int(ir.I32, 1), b.Zero(ir.I32))
}

func load(b *ir.Builder, o *ir.Object, mem ir.Mem, offset *ir.Value) *ir.Value {
	return b.Emit(ir.Value{Op: ir.Load, Type: mem.Type(), Mem: mem, Obj: o, Args: []*ir.Value{offset}})
}

func store(b *ir.Builder, o *ir.Object, mem ir.Mem, offset, x *ir.Value) {
	b.Emit(ir.Value{Op: ir.Store, Mem: mem, Obj: o, Args: []*ir.Value{offset, x}})
}
