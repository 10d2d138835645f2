package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// An accessPlan is what the IR and the layout say about a kernel's accesses to
// memory, before any code is generated. It never changes.
type accessPlan struct {
	layout     Layout
	usesGroups bool
	sums       analysis.Sums

	tables          []byte // all the kernel's tables, end to end
	tableOffsets    map[*ir.Object]int64
	used            []bool                 // by ID: something takes the value
	columnLoads     map[*ir.Value]bool     // see unitStepLoads
	quads           map[*ir.Value]*quad    // by load
	runs            map[*ir.Value]*run     // by access
	rowWalks        map[*ir.Value]*rowWalk // by access
	betweenBarriers map[*ir.Value]bool     // see loadsBetweenBarriers
	trailingAtomics []*ir.Value
	privatized      []*ir.Value // see privatizedAtomics
}

func planAccesses(k *ir.Kernel, layout Layout, vectorBytes int) *accessPlan {
	p := &accessPlan{
		layout: layout, usesGroups: k.UsesGroups, sums: analysis.Sums{},
		tableOffsets: map[*ir.Object]int64{}, used: make([]bool, k.NumValues()),
	}
	k.Body.Walk(func(v *ir.Value) {
		for _, a := range v.Args {
			p.used[a.ID] = true
		}
	})
	for _, o := range k.Objects {
		if o.Space == ir.Table {
			p.tableOffsets[o] = int64(len(p.tables))
			p.tables = append(append(p.tables, o.Data...), make([]byte, -len(o.Data)&7)...)
		}
	}
	p.columnLoads, p.trailingAtomics = unitStepLoads(k, layout, p.sums), trailingAtomics(k, p.used)
	p.quads, p.rowWalks = findQuads(k, p.sums), findRowWalks(k, p.sums)
	if layout.Lanes > 1 {
		p.runs = findRuns(k, p.sums, vectorBytes, p.columnLoads)
	}
	p.betweenBarriers = loadsBetweenBarriers(k)
	p.privatized = privatizedAtomics(k, p.trailingAtomics, p.sums)
	return p
}

// unitStepLoads returns the loads from buffers that move on by one element each time that they run.
func unitStepLoads(k *ir.Kernel, layout Layout, sums analysis.Sums) map[*ir.Value]bool {
	unitStep := map[*ir.Value]bool{}
	k.Body.WalkWithLoop(func(v, loop *ir.Value) {
		switch {
		case v.Op != ir.Load || v.Obj.Space != ir.Buffer || v.Mem.Size() < 4:
		case loop != nil:
			unitStep[v] = stepsByOneElement(sums.Of(v.Args[0]), v.Mem, func(x *ir.Value) (moves, byOne bool) {
				return x.ID > loop.ID, x.Op == ir.Param && countsUp(x, sums)
			})
		case !k.UsesGroups && layout.Batches() > 1:
			unitStep[v] = stepsByOneElement(sums.Of(v.Args[0]), v.Mem, func(x *ir.Value) (moves, byOne bool) {
				return x.Op == ir.Global && int(x.Imm) == layout.axes()[1], true
			})
		}
	})
	return unitStep
}

// loadsBetweenBarriers returns the loads whose innermost loop has a barrier of its own.
func loadsBetweenBarriers(k *ir.Kernel) map[*ir.Value]bool {
	loads := map[*ir.Value]bool{}
	var walk func(r ir.Region, waits bool)
	walk = func(r ir.Region, waits bool) {
		for _, v := range r {
			switch {
			case v.Op == ir.Loop:
				walk(v.Body, slices.ContainsFunc(v.Body, func(v *ir.Value) bool { return v.Op == ir.Barrier }))
			case v.Construct != nil:
				walk(v.Body, waits)
				walk(v.Else, waits)
			case v.Op == ir.Load && waits:
				loads[v] = true
			}
		}
	}
	walk(k.Body, false)
	return loads
}

// stepsByOneElement reports whether just one factor of an offset moves, and takes it one element on.
func stepsByOneElement(offset analysis.Sum, mem ir.Mem, motion func(*ir.Value) (moves, byOne bool)) bool {
	unitStep := false
	for _, term := range offset.Terms {
		for _, factor := range [...]*ir.Value{term.X, term.Y} {
			if factor == nil {
				continue
			}
			if moves, byOne := motion(factor); moves {
				if unitStep || !byOne || term.Y != nil || term.Times != int64(mem.Size()) {
					return false
				}
				unitStep = true
			}
		}
	}
	return unitStep
}

// countsUp reports whether the end of a loop adds one to a parameter.
func countsUp(param *ir.Value, sums analysis.Sums) bool {
	end := param.Target.Body.Jump()
	if end.Op != ir.Continue || end.Target != param.Target {
		return false
	}
	step := sums.Of(end.Args[slices.Index(param.Target.Params, param)]).Plus(param.Type, -1, sums.Of(param))
	return len(step.Terms) == 0 && step.Const == 1
}

// trailingAtomics returns the atomics that may be deferred: nothing that the thread
// does afterwards can tell, and no other thread can wait for them.
func trailingAtomics(k *ir.Kernel, used []bool) (last []*ir.Value) {
	watched := false
	var walk func(r ir.Region, repeats bool)
	walk = func(r ir.Region, repeats bool) {
		for _, v := range r {
			switch {
			case v.Construct != nil:
				walk(v.Body, repeats || v.Op == ir.Loop)
				walk(v.Else, repeats)
			case v.Op != ir.Barrier && (!v.Op.IsAccess() || v.Obj.Space != ir.Buffer):
			case !v.Op.IsReduction() || repeats:
				last, watched = nil, watched || used[v.ID] && v.Op.IsAtomic()
			case used[v.ID]:
				watched = true
			case len(last) > 0 && (last[0].Op != v.Op || last[0].Mem != v.Mem): // the two do not commute
				last = []*ir.Value{v}
			default:
				last = append(last, v)
			}
		}
	}
	if walk(k.Body, false); watched {
		return nil
	}
	return last[max(len(last)-maxPartials, 0):]
}

// maxPartials bounds the room that they take in a frame.
const maxPartials = 8

// privatizedAtomics returns, of the atomics that may be deferred, one for each buffer
// that is updated at offsets which positions and arguments alone do not give, as
// a histogram is. There are none in groups, where each batch would need its own copy.
func privatizedAtomics(k *ir.Kernel, last []*ir.Value, sums analysis.Sums) (chosen []*ir.Value) {
	if len(last) == 0 || k.UsesGroups {
		return nil
	}
	uniformity := analysis.Uniform(k)
	isComputed := func(term analysis.Term) bool { return term.X.Op != ir.Global && uniformity.Varying(term.X) }
	for _, v := range last {
		sameBuffer := func(other *ir.Value) bool { return other.Obj == v.Obj }
		if !slices.ContainsFunc(chosen, sameBuffer) && slices.ContainsFunc(sums.Of(v.Args[0]).Terms, isComputed) {
			chosen = append(chosen, v)
		}
	}
	return chosen
}

func isGroupX(v *ir.Value) bool { return v.Op == ir.Group && v.Imm == 0 }

// prefetchOffset returns how many bytes further on a later task will make an access,
// or zero if that is unknown. One batch's accesses cover batchBytes.
func (p *accessPlan) prefetchOffset(v *ir.Value, batchBytes int64) int64 {
	switch l := p.layout; {
	case p.usesGroups:
	case l.Transposed || l.Task[0] != l.Lanes:
		return 0
	case l.Batches() > 1: // all the task's rows go by before the next task
		return batchBytes
	default:
		return prefetchDistance
	}
	var groupStride int64 // from one group to the next
	for _, term := range p.sums.Of(v.Args[0]).Terms {
		switch x := term.X; {
		case term.Y != nil && p.layout.Task[1] > 1 && slices.ContainsFunc([]*ir.Value{x, term.Y}, isGroupX):
			return tilePrefetch
		case term.Y != nil || x.Imm != 0:
		case x.Op == ir.Group:
			groupStride += term.Times
		case x.Op == ir.Global:
			groupStride += term.Times * int64(p.layout.Task[0])
		}
	}
	switch {
	case groupStride <= 0:
		return 0
	case p.layout.Task[1] > 1 && groupStride < tilePrefetch:
		return tilePrefetch
	}
	return (prefetchDistance + groupStride - 1) / groupStride * groupStride
}
