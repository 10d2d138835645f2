package legalize

import (
	"math"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

func isAtomic64(v *ir.Value) bool { return v.Op.IsAtomic() && v.Type == ir.I64 }

// countsPrinting reports whether the atomic v reserves room in the print buffer.
func countsPrinting(k *ir.Kernel, v *ir.Value) bool {
	return len(k.Prints) > 0 && v.Obj.Space == ir.Buffer && k.ParamIndex(v.Obj) == len(k.Params)-1
}

// CanSplitAtomics reports whether [backend.EmulateAtomic64] serves all of k's 64-bit atomics.
// Any others would need a lock, and threads that wait for one can hang a GPU.
func CanSplitAtomics(k *ir.Kernel) bool {
	used := make([]bool, k.NumValues())
	k.Body.Walk(func(v *ir.Value) {
		for _, a := range v.Args {
			used[a.ID] = true
		}
	})
	return !mixesAtomics(k) && !k.Body.Contains(func(v *ir.Value) bool {
		byHalves := v.Op == ir.AtomicAdd || v.Op == ir.AtomicAnd || v.Op == ir.AtomicOr || v.Op == ir.AtomicXor
		return isAtomic64(v) && !countsPrinting(k, v) && (used[v.ID] || !byHalves)
	})
}

// mixesAtomics reports whether a 64-bit sum may share its word with another kind of atomic.
// While carries are on their way, the high half may hold what no order of whole sums gives.
func mixesAtomics(k *ir.Kernel) (mixes bool) {
	type words struct {
		object *ir.Object
		added  bool
	}
	const anywhere = math.MaxUint64
	offsets := map[words]map[uint64]bool{}
	k.Body.Walk(func(v *ir.Value) {
		if !isAtomic64(v) {
			return
		}
		at, own := uint64(anywhere), words{v.Obj, v.Op == ir.AtomicAdd}
		if v.Args[0].Op == ir.Const {
			at = v.Args[0].Imm
		}
		others := offsets[words{v.Obj, !own.added}]
		mixes = mixes || others[at] || others[anywhere] || at == anywhere && len(others) > 0
		if offsets[own] == nil {
			offsets[own] = map[uint64]bool{}
		}
		offsets[own][at] = true
	})
	return mixes
}

// splitAtomics does each 64-bit atomic on the two halves in turn, if that serves them all.
// The thread whose sum wraps the low half carries, so the total is right in any order.
func splitAtomics(k *ir.Kernel) *ir.Kernel {
	if !k.Body.Contains(isAtomic64) || !CanSplitAtomics(k) {
		return k
	}
	out := replace(k, isAtomic64, func(c *ir.Copier, v *ir.Value) {
		offset, x := c.Get(v.Args[0]), c.Get(v.Args[1])
		atomic := func(op ir.Op, at int64, half *ir.Value) *ir.Value {
			return c.Emit(ir.Value{Op: op, Type: ir.I32, Mem: ir.MemI32, Obj: v.Obj, Args: []*ir.Value{c.OpInt(ir.Add, offset, at), half}})
		}
		low, high := c.Convert(ir.Narrow, ir.I32, x), highHalf(c.Builder, x)
		switch {
		case countsPrinting(k, v): // the count must never wrap, or records would be written over
			count := atomic(ir.AtomicOr, 0, c.Zero(ir.I32))
			count = c.If(c.OpInt(ir.LtU, count, maxPrintCount),
				func(self *ir.Value) { c.Break(self, atomic(ir.AtomicAdd, 0, low)) },
				func(self *ir.Value) { c.Break(self, count) })[0]
			c.Set(v, c.Convert(ir.ZExt, ir.I64, count))
		case v.Op == ir.AtomicAdd:
			carries := c.Op(ir.LtU, c.Op(ir.Add, atomic(v.Op, 0, low), low), low)
			high = c.Op(ir.Select, carries, c.OpInt(ir.Add, high, 1), high)
			c.If(c.OpInt(ir.Ne, high, 0), func(*ir.Value) { atomic(v.Op, 4, high) }, nil)
		default:
			atomic(v.Op, 0, low)
			atomic(v.Op, 4, high)
		}
	})
	out.Needs &^= backend.Atomic64
	return out
}

// maxPrintCount is where the count of printed words stops: far past the buffer's end, and
// far enough below 2³² for all running threads to add to it once more.
const maxPrintCount = 1 << 30
