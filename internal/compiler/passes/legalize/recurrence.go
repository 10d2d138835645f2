package legalize

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

// mutualParams returns the Params that share a cycle of data flow with another
// Param of their loop.
func mutualParams(k *ir.Kernel) map[*ir.Value]bool {
	f := cycleFinder{incoming: map[*ir.Value][]*ir.Value{}, index: make([]int, k.NumValues()), mutual: map[*ir.Value]bool{}}
	var params []*ir.Value
	k.Body.Walk(func(v *ir.Value) {
		var receivers []*ir.Value
		switch v.Op {
		case ir.Loop:
			receivers, params = v.Params, append(params, v.Params...)
		case ir.Break, ir.Continue:
			receivers = v.Receivers()
		}
		for i, r := range receivers {
			f.incoming[r] = append(f.incoming[r], v.Args[i])
		}
	})
	for _, p := range params {
		f.visit(p)
	}
	return f.mutual
}

// A cycleFinder finds the strongly connected components of the data flow, by
// Tarjan's algorithm.
type cycleFinder struct {
	incoming map[*ir.Value][]*ir.Value // what each Param and Result may receive
	stack    []*ir.Value               // visited values whose component is not complete
	index    []int                     // by ID: 0 if unvisited, or the stack's height with the value on top, or done
	mutual   map[*ir.Value]bool
}

const done = 1 << 30

// visit returns the least index of the values on the stack that v depends on.
func (f *cycleFinder) visit(v *ir.Value) int {
	if f.index[v.ID] != 0 {
		return f.index[v.ID]
	}
	f.stack = append(f.stack, v)
	own := len(f.stack)
	f.index[v.ID] = own
	least := own
	for _, sources := range [][]*ir.Value{v.Args, f.incoming[v]} {
		for _, s := range sources {
			least = min(least, f.visit(s))
		}
	}
	if least < own {
		return least
	}
	f.complete(f.stack[own-1:])
	f.stack = f.stack[:own-1]
	return done
}

func (f *cycleFinder) complete(component []*ir.Value) {
	first := map[*ir.Value]*ir.Value{} // Param, by loop
	for _, v := range component {
		f.index[v.ID] = done
		switch {
		case v.Op != ir.Param:
		case first[v.Target] == nil:
			first[v.Target] = v
		default:
			f.mutual[v], f.mutual[first[v.Target]] = true, true
		}
	}
}
