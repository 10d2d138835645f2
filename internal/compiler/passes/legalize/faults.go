package legalize

import (
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// lowerChecks puts the kernel's body in a block, out of which a failed check
// breaks with its site and values. The code after the block records the fault. It
// computes the thread's position anew, so that it keeps no register busy until then.
func lowerChecks(k *ir.Kernel, t Target) *ir.Kernel {
	l := checkLowerer{perBranch: t.ChecksPerBranch, values: -1}
	k.Body.Walk(func(v *ir.Value) {
		if v.Op == ir.Check {
			l.values = max(l.values, len(v.Args)-1)
		}
	})
	if l.values < 0 {
		return k
	}
	for _, v := range k.Body {
		if k.Coarsening > 1 && v.Op == ir.Loop && len(v.Params) > 0 { // it has none if no iteration can end
			l.neighbour = v.Params[0]
		}
	}
	out := k.Blank()
	if l.values > 0 && mustFlatten(k, t) {
		// A faulted thread keeps its values here while it goes through barriers with the
		// others. Variables would be carried along by all threads.
		l.stash = addPrivate(out, "fault", 8*l.values)
	}
	ir.Build(out, func(b *ir.Builder) {
		fault := b.Block(func(self *ir.Value) {
			l.exit = self
			b.Copier(k, l.rewrite).Region(k.Body)
		})
		if b.Reachable() {
			if l.stash != nil {
				fault = append(fault, readStash(b, l.stash)...)
			}
			var x *ir.Value
			if last := len(fault) - 1; l.neighbour != nil {
				x, fault = fault[last], fault[:last]
			}
			recordFault(b, x, fault[0], fault[1:], t.Has)
		}
	})
	return passes.DCE(out)
}

func addPrivate(k *ir.Kernel, name string, size int) *ir.Object {
	o := k.AddObject(&ir.Object{Space: ir.Private, Name: name, Size: size, Offset: (k.PrivateBytes + 7) &^ 7})
	k.PrivateBytes = o.Offset + size
	return o
}

// readStash returns the words in a stash. Its offsets depend on the launch's number not
// being zero, which no compiler knows, so LLVM does not turn the stash into variables.
func readStash(b *ir.Builder, stash *ir.Object) (words []*ir.Value) {
	zero := b.OpInt(ir.Xor, b.OpInt(ir.MinU, argument(b, ir.MemI32, backend.BlockLaunch), 1), 1)
	start := b.OpInt(ir.Mul, b.Convert(ir.ZExt, ir.I64, zero), 4)
	for at := 0; at < stash.Size; at += 4 {
		words = append(words, b.Emit(ir.Value{Op: ir.Load, Type: ir.I32, Mem: ir.MemI32, Obj: stash, Args: []*ir.Value{b.OpInt(ir.Add, start, int64(at))}}))
	}
	return words
}

type checkLowerer struct {
	exit      *ir.Value // the block around the body
	perBranch int
	pending   []*ir.Value // checks without a branch yet, followed only by speculable code
	values    int         // the most that a check shows
	stash     *ir.Object  // if not nil, the values leave by way of it
	neighbour *ir.Value   // in a coarsened kernel, the x of the user's thread
}

func (l *checkLowerer) rewrite(c *ir.Copier, v *ir.Value) bool {
	if v.Op != ir.Check {
		if !v.Op.IsSpeculable() {
			l.branch(c)
			c.Pos = v.Pos
		}
		return false
	}
	if l.pending = append(l.pending, v); len(l.pending) >= l.perBranch {
		l.branch(c)
	}
	return true
}

// branch appends one branch for the pending checks. The first that fails counts.
func (l *checkLowerer) branch(c *ir.Copier) {
	if len(l.pending) == 0 {
		return
	}
	c.Pos = l.pending[0].Pos
	// passed[i] is whether all checks up to i hold. NVIDIA's assembler makes the chain
	// as it compares, and would compare again for a condition on its own.
	passed := []*ir.Value{c.Get(l.pending[0].Args[0])}
	for i, check := range l.pending[1:] {
		passed = append(passed, c.Op(ir.And, c.Get(check.Args[0]), passed[i]))
	}
	last := len(passed) - 1
	c.If(passed[last], nil, func(*ir.Value) {
		for i, check := range l.pending[:last] {
			c.If(passed[i], nil, func(*ir.Value) { l.fail(c, check) })
		}
		l.fail(c, l.pending[last])
	})
	l.pending = l.pending[:0]
}

// fail breaks out with the site of a check, and the 32-bit halves of its values.
func (l *checkLowerer) fail(c *ir.Copier, check *ir.Value) {
	fault := []*ir.Value{c.Emit(ir.Value{Op: ir.FaultSite, Type: ir.I32, Imm: check.Imm})}
	for _, v := range c.GetAll(check.Args[1:]) {
		// An extension is done here, or else threads that do not fault would pay for it.
		switch v.Op {
		case ir.SExt:
			fault = append(fault, v.Args[0], c.OpInt(ir.ShrS, v.Args[0], 31))
		case ir.ZExt:
			fault = append(fault, v.Args[0], c.Zero(ir.I32))
		default:
			fault = append(fault, c.Convert(ir.Narrow, ir.I32, v), highHalf(c.Builder, v))
		}
	}
	for len(fault) < 1+2*l.values {
		fault = append(fault, c.Zero(ir.I32))
	}
	if l.stash != nil {
		for i, word := range fault[1:] {
			c.Emit(ir.Value{Op: ir.Store, Mem: ir.MemI32, Obj: l.stash, Args: []*ir.Value{c.Int(ir.I64, int64(4*i)), word}})
		}
		fault = fault[:1]
	}
	if l.neighbour != nil {
		fault = append(fault, c.Get(l.neighbour))
	}
	c.Break(l.exit, fault...)
}

// faultExit returns the block that [lowerChecks] has put around k's body, or nil.
func faultExit(k *ir.Kernel) *ir.Value {
	first := k.Body[0]
	if first.Op == ir.Block && first.Body.Contains(func(v *ir.Value) bool { return v.Op == ir.FaultSite }) {
		return first
	}
	return nil
}

func checksFaults(v *ir.Value) bool {
	return v.Op == ir.Barrier && v.Imm&ir.FaultCheck != 0 || v.Op == ir.SubgroupCheck
}

// countArrivals lowers the fault checks of groups and subgroups, for Independent
// barriers. A thread that has faulted never arrives, so the others count themselves.
// All get the same count, whatever happens afterwards.
func countArrivals(k *ir.Kernel) *ir.Kernel {
	return replace(k, checksFaults, func(c *ir.Copier, v *ir.Value) {
		if v.Op == ir.SubgroupCheck {
			returnUnless(c.Builder, c.OpInt(ir.Eq, ballot(c.Builder, c.Const(ir.Bool, 1)), -1))
			return
		}
		shape := launch{c.Builder, ir.MemI32}
		threads := c.Op(ir.Mul, c.Op(ir.Mul, shape.groupSize(0), shape.groupSize(1)), shape.groupSize(2))
		returnUnless(c.Builder, c.Op(ir.Eq, c.Emit(ir.Value{Op: ir.BarrierCount, Type: ir.I32}), threads))
	})
}

func ballot(b *ir.Builder, vote *ir.Value) *ir.Value { return b.Convert(ir.Ballot, ir.I32, vote) }
