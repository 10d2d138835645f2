package opt

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// HoistInvariants is loop-invariant code motion. It moves each speculable value out of
// all the loops in which its operands do not change.
func HoistInvariants(k *ir.Kernel) *ir.Kernel {
	h := hoister{level: make([]int, k.NumValues())}
	k.Body = h.region(k.Body)
	return passes.Simplify(k, nil) // what came from different branches may be equal
}

type hoister struct {
	level []int       // by ID: the number of loops around the definition
	ahead []ir.Region // for each open loop, what will stand ahead of it
}

func (h *hoister) region(r ir.Region) (out ir.Region) {
	depth := len(h.ahead)
	for _, v := range r {
		level := depth
		switch {
		case v.Op.IsSpeculable():
			level = 0
			for _, a := range v.Args {
				level = max(level, h.level[a.ID])
			}
		case v.Op == ir.Loop:
			for _, p := range v.Params {
				h.level[p.ID] = depth + 1
			}
			h.ahead = append(h.ahead, nil)
			v.Body = h.region(v.Body)
			out, h.ahead = append(out, h.ahead[depth]...), h.ahead[:depth]
		case v.Construct != nil:
			v.Body, v.Else = h.region(v.Body), h.region(v.Else)
		}
		for _, d := range v.Defines() {
			h.level[d.ID] = level
		}
		if level < depth {
			h.ahead[level] = append(h.ahead[level], v)
		} else {
			out = append(out, v)
		}
	}
	return out
}
