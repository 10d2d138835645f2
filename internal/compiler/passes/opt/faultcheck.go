package opt

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// dropFaultChecks takes FaultCheck off the barriers that no faulted thread can reach.
func dropFaultChecks(k *ir.Kernel) *ir.Kernel {
	f := faultFlow{out: map[*ir.Value]bool{}, back: map[*ir.Value]bool{}, needed: map[*ir.Value]bool{}}
	for f.changed = k.UsesGroups; f.changed; {
		f.changed = false
		f.region(k.Body, false)
	}
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		if v.Op != ir.Barrier || f.needed[v] {
			return false
		}
		if v.Imm&ir.Fence != 0 {
			c.Emit(ir.Value{Op: ir.Barrier, Imm: ir.Fence})
		}
		return true
	})
}

// faultFlow finds where a check may have failed since the last FaultCheck.
type faultFlow struct {
	out, back map[*ir.Value]bool // by construct: at a Break, and at a Continue
	needed    map[*ir.Value]bool // by barrier
	changed   bool
}

func (f *faultFlow) region(r ir.Region, pending bool) {
	for _, v := range r {
		switch {
		case v.Op.MayFault():
			pending = true
		case v.Op == ir.Barrier:
			f.needed[v], pending = pending, false
		case v.Construct != nil:
			f.region(v.Body, pending || f.back[v])
			f.region(v.Else, pending)
			pending = f.out[v]
		case v.Op == ir.Break && pending:
			f.out[v.Target] = true
		case v.Op == ir.Continue && pending && !f.back[v.Target]:
			f.back[v.Target], f.changed = true, true
		}
	}
}
