package legalize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// maxDelayedLoads bounds the loads whose addresses wait in registers at one time.
const maxDelayedLoads = 16

// hoistChecks returns a copy of k, for GPUs, in which checks stand ahead of the
// loads that they do not depend on. A GPU overlaps the loads of a straight run
// of code, but its compiler moves none across the branch of a check, so each
// would wait for the memory in turn.
//
// Checks keep their order, and pass no store to a buffer. They may pass other
// stores, since nobody reads what a thread has stored there just before it faults.
func hoistChecks(k *ir.Kernel) *ir.Kernel {
	if !k.Body.Contains(func(v *ir.Value) bool { return v.Op == ir.Check }) {
		return k
	}
	k = ir.Rewrite(k, nil)
	h := checkHoister{state: make([]holdState, k.NumValues())}
	k.Body = h.region(k.Body)
	return k
}

type holdState uint8

const (
	released holdState = iota
	movable            // held back, but a check may take it along
	anchored           // held back, and it is an access or depends on one
)

type checkHoister struct{ state []holdState } // by ID

func (h checkHoister) region(r ir.Region) (out ir.Region) {
	var held []*ir.Value
	loads := 0
	var release func(v *ir.Value)
	release = func(v *ir.Value) {
		for _, a := range v.Args {
			if h.state[a.ID] != released {
				release(a)
			}
		}
		out, h.state[v.ID] = append(out, v), released
	}
	for _, v := range r {
		needsLoad := slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return h.state[a.ID] == anchored })
		switch {
		case v.Op == ir.Check && !needsLoad:
			release(v)
		case v.Op.IsPure() && !needsLoad:
			held, h.state[v.ID] = append(held, v), movable
		case v.Op.IsPure() || v.Op == ir.Declare || v.Op == ir.Store && v.Obj.Space != ir.Buffer:
			held, h.state[v.ID] = append(held, v), anchored
		case v.Op == ir.Load && loads < maxDelayedLoads:
			held, h.state[v.ID] = append(held, v), anchored
			loads++
		default:
			for _, waiting := range held {
				if h.state[waiting.ID] != released {
					release(waiting)
				}
			}
			held, loads = held[:0], 0
			if release(v); v.Construct != nil {
				v.Body, v.Else = h.region(v.Body), h.region(v.Else)
			}
		}
	}
	return out
}
