package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A sieve serves kernels in which most threads end without a loop, and a few have
// a long way to go. Vectors run the batch only as far as its first loops. The
// lanes that get there are left over, and each starts again in scalar code.
//
// That is sound because a lane is left over before it has had any effect.
type sieve struct {
	exits    map[*ir.Value]bool // see sieveExits
	leftOver lir.Address        // a bit for each lane
	scalar   *kernelGen
}

// sieveExits returns where lanes leave the vector code: at each loop, and at each
// write that a loop may follow. It also reports whether any can end without passing one.
func sieveExits(k *ir.Kernel) (exits map[*ir.Value]bool, passable bool) {
	type future struct{ loops, ends bool } // what may happen from some point on
	exits, after := map[*ir.Value]bool{}, map[*ir.Value]future{}
	var walk func(r ir.Region) future
	walk = func(r ir.Region) (f future) {
		for _, v := range slices.Backward(r) {
			switch {
			case v.Op == ir.Return:
				f = future{ends: true}
			case v.Op == ir.Break:
				f = after[v.Target]
			case v.Op == ir.Loop, f.loops && v.Op.Writes() && v.Obj.Space != ir.Private:
				exits[v], f = true, future{loops: true}
			case v.Construct != nil:
				after[v] = f
				body, otherwise := walk(v.Body), walk(v.Else)
				f = future{body.loops || otherwise.loops, body.ends || otherwise.ends}
			}
		}
		return f
	}
	return exits, walk(k.Body).ends
}

// CanSift reports whether [Layout.Sifts] suits k: it has loops, which a thread may avoid.
func CanSift(k *ir.Kernel) bool {
	exits, passable := sieveExits(k)
	return !k.UsesGroups && len(exits) > 0 && passable
}

func newSieve(g *kernelGen) *sieve {
	exits, _ := sieveExits(g.k)
	return &sieve{exits, g.b.Reserve(8), newKernelGen(g.k, Layout{Lanes: 1, Task: [3]int{1, 1, 1}}, g.b, g.machine)}
}

// leaveOver ends the vector code for the active lanes.
func (g *kernelGen) leaveOver() {
	b, at := g.b, g.sieve.leftOver
	g.memory.flushStores()
	b.Store(ir.MemI64, at, b.Op(ir.Or, b.Access(ir.Load, lir.I64, ir.MemI64, at), g.active(g.mask)))
	g.control.exit(&ir.Value{Op: ir.Return})
}

// runLeftOver generates the scalar code for the lanes of a task that are left over.
func (g *kernelGen) runLeftOver(task [3]*lir.Instr) {
	b, scalar := g.b, g.sieve.scalar
	lanes := b.Access(ir.Load, lir.I64, ir.MemI64, g.sieve.leftOver)
	g.fork(b.OpInt(ir.Ne, lanes, 0), lir.Hot, func() {
		b.Loop()
		left := b.Carry(lir.I64, lanes)
		lane := b.Op(lir.Ctz, left)
		scalar.control.locate = func() *lir.Instr { return b.Op(ir.Shl, b.Int(lir.I64, 1), lane) }
		task[0] = b.Op(ir.Add, b.OpInt(ir.Mul, task[0], int64(g.lanes)), lane)
		b.Join(lir.Hot, scalar.thread(task, b.Int(lir.I64, 0))...)
		rest := b.Op(ir.And, left, b.OpInt(ir.Add, left, -1))
		g.repeatIf(b.OpInt(ir.Ne, rest, 0), rest)
	}, func() {})
}
