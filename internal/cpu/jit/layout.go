package jit

import (
	"cmp"
	"runtime"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/vectorize"
	"github.com/lockstep-go/lockstep/kernel"
)

// A layoutChoice is the layouts that suit a launch.
type layoutChoice struct {
	vectorize.Layout
	// widest, unless zero, is the most lanes to try: the cheapest size of batch wins.
	widest int
	// widestRival is the most lanes that a tuner may time.
	widestRival int
}

// A planner knows what of a kernel its layouts depend on.
type planner struct {
	kernel  *ir.Kernel
	vector  int // the 32-bit lanes in a vector
	lanes   int // in a batch, unless there is reason for another size
	large   int // see largeLaunch
	tasks   int // see minTasks
	columns columns
}

func newPlanner(k *ir.Kernel, vectorBytes int) planner {
	return planner{kernel: k, vector: vectorBytes / 4, lanes: usualLanes(k, vectorBytes/4), large: largeLaunch, tasks: minTasks(k), columns: walksColumns(k)}
}

// usualLanes returns a good size for k's batches. Two vectors in flight hide much
// of the latency of each other's instructions. One is enough if float64 makes
// two of it, or the kernel is huge.
func usualLanes(k *ir.Kernel, vector int) int {
	if k.UsesSubgroups {
		return kernel.SubgroupSize
	}
	var count [ir.Ref]int
	k.Body.Walk(func(v *ir.Value) { count[v.Type]++ })
	if count[ir.F64] > count[ir.F32] || k.NumValues() > vectorize.Huge {
		return vector
	}
	return 2 * vector
}

// minTasks returns how many tasks a tuner's wider batches must leave, for the cores to share. Even a small grid
// is worth tuning if its threads loop: down a column, or in steps of the grid's size, wide batches read far faster.
func minTasks(k *ir.Kernel) int {
	const usually, perCore = 256, 8
	if k.Body.Contains(func(v *ir.Value) bool { return v.Op == ir.Loop }) {
		return min(perCore*runtime.GOMAXPROCS(0), usually)
	}
	return usually
}

// columns says whether a kernel has accesses in which neighbours along y share a
// cache line and neighbours along x do not, as a transpose has.
type columns struct{ read, written bool }

func walksColumns(k *ir.Kernel) (c columns) {
	const cacheLine = 64
	sums := analysis.Sums{}
	mark := func(axes *[3]bool, factor *ir.Value) {
		for _, term := range sums.Of(factor).Terms {
			if term.X.Op == ir.Global && term.Y == nil {
				axes[term.X.Imm] = true
			}
		}
	}
	k.Body.Walk(func(v *ir.Value) {
		if !v.Op.IsAccess() || v.Obj.Space != ir.Buffer || k.UsesGroups {
			return
		}
		var near, apart [3]bool // by axis
		for _, term := range sums.Of(v.Args[0]).Terms {
			if term.Y == nil && -cacheLine < term.Times && term.Times < cacheLine {
				mark(&near, term.X)
			} else {
				mark(&apart, term.X)
				mark(&apart, cmp.Or(term.Y, term.X))
			}
		}
		if apart[0] && near[1] && !apart[1] {
			c.read, c.written = c.read || v.Op == ir.Load, c.written || v.Op != ir.Load
		}
	})
	return c
}

const (
	// stackHeight is the height of a task that walks columns: enough to use up
	// several cache lines of each, while the lines of all its rows stay cached.
	stackHeight = 32
	// largeLaunch is the number of threads from which tall tasks leave work for
	// all cores, and trying other sizes of batch pays.
	largeLaunch = 1 << 16
	// maxTried is the most values in a kernel for which that is tried.
	maxTried = 4000
	// longRow is how many batches make a row whose two ends, which mostly take
	// the slow way, do not matter.
	longRow = 16
	// maxScalarGroup is the largest group that may run as scalar code, which takes a frame for each thread.
	maxScalarGroup = 256
)

// usual returns the choice for a wide grid. If the kernel uses groups, it must fix their shape.
func (p planner) usual() layoutChoice {
	return p.choose(&exec.Launch{Grid: [3]int{p.lanes, 1, 1}, Group: p.kernel.Group})
}

func (p planner) choose(l *exec.Launch) layoutChoice {
	k, choice := p.kernel, layoutChoice{Layout: vectorize.Layout{Lanes: p.lanes, Task: [3]int{1, 1, 1}}}
	room := l.Grid[0] / longRow // for a batch
	launched := l.Grid[0] * l.Grid[1] * l.Grid[2]
	large := launched >= p.large
	switch {
	case k.UsesGroups && !k.UsesSubgroups && l.Group == [3]int{1, 1, 1}:
		return layoutChoice{Layout: vectorize.Layout{Lanes: 1, Task: l.Group}}
	case k.UsesGroups:
		// A batch that stays within a row is likely to be worth more than a second vector.
		width, threads := l.Group[0], l.Group[0]*l.Group[1]*l.Group[2]
		if !k.UsesSubgroups && width%p.lanes != 0 && (width%p.vector == 0 || threads < p.vector) {
			choice.Lanes = p.vector
		}
		choice.Task, room = l.Group, threads&-threads
	case l.Grid[0] < p.lanes/4:
		// Neighbours along x are mostly neighbours in memory, which makes up for some idle lanes, but not for these.
		axis := 0
		for other, size := range l.Grid {
			if size > l.Grid[axis] {
				axis = other
			}
		}
		choice.Task[axis], room = p.lanes, 0
	case large && p.columns.written && l.Grid[1] >= p.lanes: // columns are much easier to read
		choice.Task, choice.Transposed, room = [3]int{stackHeight, p.lanes, 1}, true, l.Grid[1]/longRow
	case large && (p.columns.read || p.columns.written):
		choice.Task = [3]int{p.lanes, stackHeight, 1}
	default:
		choice.Task[0] = p.lanes
	}
	if large && k.NumValues() <= maxTried && !k.UsesSubgroups {
		for lanes := 2 * choice.Lanes; lanes <= min(room, 2*p.lanes, frame.MaxLanes); lanes *= 2 {
			choice.widest = lanes
		}
	}
	if !k.UsesGroups { // the tuner will see whether a row's ends matter
		room = min(l.Grid[0], launched/choice.Task[1]/p.tasks)
	}
	for lanes := 2 * choice.Lanes; lanes <= min(room, frame.MaxLanes); lanes *= 2 {
		choice.widestRival = lanes
	}
	return choice
}

// isScalar reports whether the loops of a layout are scalar code.
func isScalar(l vectorize.Layout) bool { return l.Lanes == 1 || l.Sifts }

// resized returns a layout like l with another size of batch.
func resized(l vectorize.Layout, lanes int, groups bool) vectorize.Layout {
	switch l.Lanes = lanes; {
	case l.Transposed:
		l.Task[1] = lanes
	case !groups && l.Task[0] > 1:
		l.Task[0] = lanes
	}
	return l
}

func isBarrier(v *ir.Value) bool { return v.Op == ir.Barrier }

// rivals returns the layouts that are worth timing against that of first, the likeliest to win first.
func (c layoutChoice) rivals(p planner, first *program) (layouts []vectorize.Layout) {
	k := p.kernel
	if k.UsesSubgroups || c.Lanes == 1 || k.NumValues() > maxTried || c.Transposed || c.Task[2] > 1 && !k.UsesGroups {
		return nil
	}
	if !first.irregular && c.widestRival == 0 { // there is little to gain, and small launches should cost little
		return nil
	}
	add := func(lanes int) { layouts = append(layouts, resized(first.Layout, lanes, k.UsesGroups)) }
	if first.irregular && c.Task == [3]int{c.Lanes, 1, 1} && vectorize.CanSift(k) {
		add(max(first.Lanes, c.widestRival))
		layouts[0].Sifts = true
	}
	if first.irregular && (!k.UsesGroups || c.Task[0]*c.Task[1]*c.Task[2] <= maxScalarGroup && !k.Body.Contains(isBarrier)) {
		add(1)
	}
	if !k.UsesGroups && c.Task[0] == 1 { // batches do not lie along x, so tasks of other sizes would not line up
		return layouts
	}
	for lanes := 2 * first.Lanes; lanes <= c.widestRival; lanes *= 2 {
		add(lanes)
	}
	for lanes := first.Lanes / 2; lanes >= p.vector; lanes /= 2 {
		add(lanes)
	}
	return layouts
}
