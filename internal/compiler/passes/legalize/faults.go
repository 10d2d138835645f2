package legalize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// lowerChecks puts the kernel's body in a block, out of which a failed check
// breaks with its site. The code after the block records the fault. It computes
// the thread's position anew, so that it keeps no register busy until then.
func lowerChecks(k *ir.Kernel, t Target) *ir.Kernel {
	if !k.Body.Contains(func(v *ir.Value) bool { return v.Op == ir.Check }) {
		return k
	}
	out := k.Blank()
	ir.Build(out, func(b *ir.Builder) {
		fault := b.Block(func(self *ir.Value) {
			l := checkLowerer{exit: self, perBranch: t.ChecksPerBranch}
			b.Copier(k, l.rewrite).Region(k.Body)
		})
		if b.Reachable() {
			recordFault(b, fault[0], t.Has)
		}
	})
	return out
}

type checkLowerer struct {
	exit      *ir.Value // the block around the body
	perBranch int
	pending   []*ir.Value // checks without a branch yet, followed only by speculable code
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
	all := c.Get(l.pending[0].Args[0])
	for _, check := range l.pending[1:] {
		all = c.Op(ir.And, all, c.Get(check.Args[0]))
	}
	c.If(all, nil, func(*ir.Value) {
		var first *ir.Value
		for _, check := range slices.Backward(l.pending) {
			site := c.Emit(ir.Value{Op: ir.FaultSite, Type: ir.I32, Imm: check.Imm})
			if first != nil {
				site = c.Op(ir.Select, c.Get(check.Args[0]), first, site)
			}
			first = site
		}
		c.Break(l.exit, first)
	})
	l.pending = l.pending[:0]
}

// faultExit returns the block that [lowerChecks] has put around k's body, or nil.
func faultExit(k *ir.Kernel) *ir.Value {
	first := k.Body[0]
	if first.Op == ir.Block && first.Body.Contains(func(v *ir.Value) bool { return v.Op == ir.FaultSite }) {
		return first
	}
	return nil
}

func checksFaults(v *ir.Value) bool { return v.Op == ir.Barrier && v.Imm&ir.FaultCheck != 0 }

// countArrivals lowers the fault checks at barriers, for Independent ones. A
// thread that has faulted never arrives, so the others count themselves. All get
// the same count, whatever happens after the barrier.
func countArrivals(k *ir.Kernel) *ir.Kernel {
	return replace(k, checksFaults, func(c *ir.Copier, _ *ir.Value) {
		shape := launch{c.Builder, ir.MemI32}
		threads := c.Op(ir.Mul, c.Op(ir.Mul, shape.groupSize(0), shape.groupSize(1)), shape.groupSize(2))
		returnUnless(c.Builder, c.Op(ir.Eq, c.Emit(ir.Value{Op: ir.BarrierCount, Type: ir.I32}), threads))
	})
}
