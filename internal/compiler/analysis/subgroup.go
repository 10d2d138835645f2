package analysis

import (
	"cmp"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/kernel"
)

// UniformInSubgroups is [Uniform] for the threads of one subgroup, in a kernel
// that uses subgroups.
func UniformInSubgroups(k *ir.Kernel) *Uniformity { return uniform(k, newLanes(k).varies) }

// uniformByParts finds what is uniform in a group of whole subgroups. That is what
// neither differs between the lanes of a subgroup, nor between subgroups at the same
// lane. So a value becomes uniform when each subgroup reduces the same 32 words.
func uniformByParts(k *ir.Kernel) *Uniformity {
	l := newLanes(k)
	within := uniform(k, l.varies)
	if k.Group[0]*k.Group[1]*k.Group[2] == kernel.SubgroupSize {
		return within
	}
	between := uniform(k, func(u *Uniformity, v *ir.Value) bool {
		switch {
		case l.forms[v.ID].isExact():
			return false
		case v.Op == ir.Global:
			return !l.local(int(v.Imm)).isExact()
		case v.Op.IsSubgroupOp():
			return u.anyVarying(v.Args)
		default:
			return variesInGroup(u, v)
		}
	})
	for id := range within.varying {
		within.varying[id] = within.varying[id] || between.varying[id]
		within.cause[id] = cmp.Or(within.cause[id], between.cause[id])
	}
	return within
}
