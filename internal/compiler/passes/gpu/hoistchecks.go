package gpu

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// maxGathered bounds the loads whose addresses wait in registers at one time.
const maxGathered = 16

// hoistChecks returns a copy of k, for GPUs, in which checks stand ahead of the
// loads that they do not depend on. A GPU overlaps the loads of a straight run
// of code, but its compiler moves none across the branch of a check, so each
// would wait for the memory in turn.
//
// Checks keep their order, and pass no store to a buffer. What a thread stores
// elsewhere just before it faults, nobody reads.
func hoistChecks(k *ir.Kernel) *ir.Kernel {
	k = ir.Rewrite(k, nil)
	g := gatherer{state: make([]gatherState, k.NumValues())}
	k.Body = g.region(k.Body)
	return k
}

type gatherState uint8

const (
	placed   gatherState = iota
	movable              // held back, but a check may take it along
	anchored             // held back, and it is an access or depends on one
)

type gatherer struct{ state []gatherState } // by ID

func (g gatherer) region(r ir.Region) (out ir.Region) {
	var held []*ir.Value
	loads := 0
	var place func(v *ir.Value)
	place = func(v *ir.Value) {
		for _, a := range v.Args {
			if g.state[a.ID] != placed {
				place(a)
			}
		}
		out, g.state[v.ID] = append(out, v), placed
	}
	for _, v := range r {
		needsLoad := slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return g.state[a.ID] == anchored })
		switch {
		case v.Op == ir.Check && !needsLoad:
			place(v)
		case v.Op.IsPure() && !needsLoad:
			held, g.state[v.ID] = append(held, v), movable
		case v.Op.IsPure() || v.Op == ir.Declare || v.Op == ir.Store && v.Obj.Space != ir.Buffer:
			held, g.state[v.ID] = append(held, v), anchored
		case v.Op == ir.Load && loads < maxGathered:
			held, g.state[v.ID] = append(held, v), anchored
			loads++
		default:
			for _, h := range held {
				if g.state[h.ID] != placed {
					place(h)
				}
			}
			held, loads = held[:0], 0
			if place(v); v.Construct != nil {
				v.Body, v.Else = g.region(v.Body), g.region(v.Else)
			}
		}
	}
	return out
}
