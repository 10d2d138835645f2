package gpu

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// Limits on an iteration that is unrolled: on its values, and on the loads that start early.
// They grow with the registers that a kernel allows itself.
func maxUnrolledSize(k *ir.Kernel) int  { return max(k.Registers, ir.MinRegisters) * 4 }
func maxUnrolledLoads(k *ir.Kernel) int { return max(k.Registers, ir.MinRegisters) / 3 }

// A lookahead says what of a loop's iteration can be done before the earlier ones have run.
type lookahead struct {
	*ir.Value
	effects *analysis.Effects
	stages  map[*ir.Value]stage // of the values in the loop

	exits []exit
	// checks depend on counters alone. They come before all the steps.
	checks []step
	// steps are the loads, and the checks of what those give, in program order.
	steps []step

	blocked bool // by a check that cannot be made early, on which later loads may rely
	refused bool
	late    []*ir.Value // the checks that are made only after loads of later iterations
}

// A stage says how soon a value can be known. Each includes those before it.
type stage uint8

const (
	invariant stage = iota
	counted         // from counters, which are the Params that need no memory
	loaded          // from loads that start early
	carried         // only once the earlier iterations have run
)

// An exit is an If with a branch that leaves the loop.
type exit struct {
	*ir.Value
	stays bool // the condition of the threads that do not take it
}

// A step is a load or a check, and the way to it.
type step struct {
	*ir.Value
	path *path
}

// A path is the conditions under which a point of an iteration is reached, the latest
// first. It is nil if there are none.
type path struct {
	cond  *ir.Value
	truth bool
	outer *path
	stage stage // of all its conditions
}

// unknownPath is that of a point with several ways to it.
var unknownPath = &path{stage: carried}

func (p *path) latest() stage {
	if p == nil {
		return invariant
	}
	return p.stage
}

// isSmallLoop reports whether a loop is small enough to unroll, and holds no other.
func isSmallLoop(k *ir.Kernel, loop *ir.Value) bool {
	size := 0
	return !loop.Contains(func(v *ir.Value) bool {
		size++
		return size > maxUnrolledSize(k) || v.Op == ir.Loop
	})
}

// lookAhead returns nil unless loop has loads from buffers that can start early.
func lookAhead(k *ir.Kernel, loop *ir.Value) *lookahead {
	if next := loop.Body.Jump(); next.Op != ir.Continue || next.Target != loop || !isSmallLoop(k, loop) {
		return nil
	}
	l := &lookahead{Value: loop, effects: analysis.EffectsOf(k, loop.Body), stages: map[*ir.Value]stage{}}
	l.findCounters()
	l.region(loop.Body[:len(loop.Body)-1], nil, map[*ir.Value][]*path{})
	for len(l.steps) > 0 && l.steps[len(l.steps)-1].Op == ir.Check { // no load waits for it
		l.steps = l.steps[:len(l.steps)-1]
	}
	loads, useful := 0, false
	for _, s := range l.steps {
		if s.Op == ir.Load {
			loads, useful = loads+1, useful || s.Obj.Space == ir.Buffer && l.stageOf(s.Args[0]) != invariant
		}
	}
	if l.refused || !useful || loads > maxUnrolledLoads(k) || len(l.exits) == 0 || l.checksBoundCounters() {
		return nil
	}
	return l
}

func (l *lookahead) stageOf(v *ir.Value) stage {
	if v.Precedes(l.Value) {
		return invariant
	}
	if s, ok := l.stages[v]; ok {
		return s
	}
	return carried
}

// classify gives a stage to v if it is harmless on any operands.
func (l *lookahead) classify(v *ir.Value) {
	if v.Op.IsSpeculable() || v.Op.IsDivision() && v.Args[1].Op == ir.Const && v.Args[1].Int() > 0 {
		s := counted
		for _, a := range v.Args {
			s = max(s, l.stageOf(a))
		}
		l.stages[v] = s
	}
}

// findCounters takes all Params for counters, and drops those whose next values turn out to need more.
func (l *lookahead) findCounters() {
	for _, p := range l.Params {
		l.stages[p] = counted
	}
	for changed := true; changed; {
		changed = false
		l.Body.Walk(l.classify)
		for i, p := range l.Params {
			if l.stages[p] == counted && l.stageOf(l.Body.Jump().Args[i]) > counted {
				l.stages[p], changed = carried, true
			}
		}
	}
}

// region finds the exits, checks and steps of r, which is reached by the path at.
// It adds the path of each Break to ends, by target.
func (l *lookahead) region(r ir.Region, at *path, ends map[*ir.Value][]*path) {
	for _, v := range r {
		switch l.classify(v); {
		case v.Construct != nil:
			at = l.construct(v, at, ends)
		case l.isWayOut(v), v.Op == ir.Continue:
			l.refused = true
		case v.Op == ir.Break:
			ends[v.Target] = append(ends[v.Target], at)
		case v.Op == ir.Check:
			l.check(step{v, at})
		case v.Op == ir.Load && !l.blocked && l.effects.Preserves(v.Obj) && max(at.latest(), l.stageOf(v.Args[0])) <= loaded:
			l.steps, l.stages[v] = append(l.steps, step{v, at}), loaded
		}
	}
}

func (l *lookahead) isWayOut(v *ir.Value) bool {
	return v.Leaves(l.Value) || v.Op == ir.Break && v.Target == l.Value
}

// construct returns the path after v.
func (l *lookahead) construct(v *ir.Value, at *path, ends map[*ir.Value][]*path) *path {
	if v.Op == ir.Block {
		l.region(v.Body, at, ends)
	} else {
		cond := v.Args[0]
		for i, r := range [...]ir.Region{v.Else, v.Body} {
			truth, plain := i == 1, !r.Contains(func(v *ir.Value) bool { return v.Construct != nil })
			if other := [...]ir.Region{v.Body, v.Else}[i]; at == nil && plain && l.isWayOut(r.Jump()) && l.stageOf(cond) <= counted {
				l.exits = append(l.exits, exit{v, !truth})
				l.region(other, nil, ends)
				return l.after(v, nil, ends)
			}
		}
		s := max(at.latest(), l.stageOf(cond))
		l.region(v.Body, &path{cond, true, at, s}, ends)
		l.region(v.Else, &path{cond, false, at, s}, ends)
		l.classifyResults(v, ends)
	}
	return l.after(v, at, ends)
}

// classifyResults gives a stage to the results of an If that ends only where its two branches
// do. Each is then a Select, as that of "i < n && x[i] > 0" is once the load has been made.
func (l *lookahead) classifyResults(v *ir.Value, ends map[*ir.Value][]*path) {
	then, otherwise := v.Body.Jump(), v.Else.Jump()
	if len(ends[v]) != 2 || then.Target != v || otherwise.Target != v {
		return
	}
	for i, r := range v.Results {
		l.stages[r] = max(loaded, l.stageOf(v.Args[0]), l.stageOf(then.Args[i]), l.stageOf(otherwise.Args[i]))
	}
}

func (l *lookahead) after(v *ir.Value, before *path, ends map[*ir.Value][]*path) *path {
	switch {
	case !v.Contains(func(jump *ir.Value) bool { return jump.Leaves(v) && !l.isWayOut(jump) }):
		return before
	case len(ends[v]) == 1:
		return ends[v][0]
	default:
		return unknownPath
	}
}

// check decides when a check is made. With a barrier in the loop none can be early, since a
// thread that failed it would go to the second loop without the rest of its group.
func (l *lookahead) check(s step) {
	switch soonest := max(s.path.latest(), l.stageOf(s.Args[0])); {
	case l.effects.Collective || soonest == carried:
		l.late, l.blocked = append(l.late, s.Value), true
	case soonest <= counted:
		l.checks = append(l.checks, s)
	default:
		l.late, l.steps = append(l.late, s.Value), append(l.steps, s)
	}
}

// checksBoundCounters reports whether range analysis may have used a late check to bound a
// counter. It may then have dropped the check of a load in the next iteration, which must
// not start ahead of the late one.
func (l *lookahead) checksBoundCounters() bool {
	ingredients := map[*ir.Value]bool{}
	var add func(v *ir.Value)
	add = func(v *ir.Value) {
		if v.Op != ir.Const && !ingredients[v] {
			if ingredients[v] = true; v.Op.IsPure() {
				for _, a := range v.Args {
					add(a)
				}
			}
		}
	}
	for i, p := range l.Params {
		if l.stages[p] == counted {
			add(l.Body.Jump().Args[i])
		}
	}
	var tells func(v *ir.Value) bool
	tells = func(v *ir.Value) bool {
		looksInto := v.Op == ir.SExt || v.Type == ir.Bool && v.Op.IsArithmetic() && l.stageOf(v) != invariant
		return ingredients[v] || l.stageOf(v) == counted && v.Type != ir.Bool || looksInto && slices.ContainsFunc(v.Args, tells)
	}
	return slices.ContainsFunc(l.late, func(check *ir.Value) bool { return tells(check.Args[0]) })
}
