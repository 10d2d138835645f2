package opt

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// dropFaultChecks takes FaultCheck off the barriers that no faulted thread can
// reach, and drops each SubgroupCheck that none can.
func dropFaultChecks(k *ir.Kernel) *ir.Kernel {
	f := faultFlow{out: map[*ir.Value]unseen{}, back: map[*ir.Value]unseen{}, needed: map[*ir.Value]bool{}}
	for f.changed = k.UsesGroups; f.changed; {
		f.changed = false
		f.region(k.Body, none)
	}
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		if v.Op != ir.Barrier && v.Op != ir.SubgroupCheck || f.needed[v] {
			return false
		}
		if v.Imm&ir.Fence != 0 {
			c.Emit(ir.Value{Op: ir.Barrier, Imm: ir.Fence})
		}
		return true
	})
}

// The type unseen says which threads may not know yet of a thread's fault: none, those of
// its group outside its subgroup, or those of its subgroup too.
type unseen uint8

const (
	none unseen = iota
	byGroup
	bySubgroup
)

// faultFlow finds where a check may have failed since threads last looked for a fault.
type faultFlow struct {
	out, back map[*ir.Value]unseen // by construct: at a Break, and at a Continue
	needed    map[*ir.Value]bool   // by Barrier or SubgroupCheck
	changed   bool
}

func (f *faultFlow) region(r ir.Region, fault unseen) {
	for _, v := range r {
		switch {
		case v.Op.MayFault():
			fault = bySubgroup
		case v.Op == ir.Barrier:
			f.needed[v], fault = fault != none, none
		case v.Op == ir.SubgroupCheck:
			f.needed[v], fault = fault == bySubgroup, min(fault, byGroup)
		case v.Construct != nil:
			f.region(v.Body, max(fault, f.back[v]))
			f.region(v.Else, fault)
			fault = f.out[v]
		case v.Op == ir.Break:
			f.out[v.Target] = max(f.out[v.Target], fault)
		case v.Op == ir.Continue && fault > f.back[v.Target]:
			f.back[v.Target], f.changed = fault, true
		}
	}
}
