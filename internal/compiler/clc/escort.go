package clc

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// Operations that escort adds, and that only this package's printer sees.
const (
	// opStretch is a construct like Block. A Check that fails within it leaves
	// it, with zeros as its results. If Imm is 1, so does a thread that has
	// faulted before.
	opStretch ir.Op = 0x80 + iota
	// opMuster is a barrier after which the group leaves if a thread has faulted.
	opMuster
	// opPoll gives all threads the Bool Args[0] of those that have not faulted.
	// The group leaves if there are none.
	opPoll
	// opDismiss lets a thread leave if it has faulted.
	opDismiss
)

// escort returns a kernel in which a thread that faults still reaches the same
// barriers as the rest of its group, as OpenCL demands.
//
// The collective operations, and the constructs that decide which of them comes
// next, form the kernel's spine. What lies between becomes stretches, which a
// faulted thread skips: so it has no effect, follows no stray address, divides
// by no zero and enters no loop. It finds its way along the spine by values that
// are the same for all threads and harmless to compute, such as loop counters,
// which stay outside the stretches. Where those do not suffice it polls the
// others. Outside the stretches, a failed Check ends the thread at once.
func escort(k *ir.Kernel) *ir.Kernel {
	k = ir.Rewrite(k, nil)
	if !k.UsesGroups {
		return k
	}
	e := &escorter{k: k, uniform: analysis.Uniform(k), notes: make([]note, k.NumValues())}
	e.survey(k.Body, 1)
	e.trace(k.Body, false)
	for e.changed = true; e.changed; {
		e.changed = false
		e.flow(k.Body, false)
	}
	k.Body = e.rewrite(k.Body)
	return k
}

type escorter struct {
	k       *ir.Kernel
	uniform *analysis.Uniformity
	notes   []note // by ID, for the values that k began with
	clock   int    // counts values in program order
	changed bool
}

// A note is what is known about a value, and about all that it holds.
type note struct {
	// From survey.
	collective, checks bool
	depth, reach       int // of a construct, and of the outermost one that a jump in it names
	end, lastUse       int // by the clock
	firstRestart       int // of a loop, by the clock

	// From trace.
	spine bool // a construct of the spine
	tail  bool // no collective operation can follow

	// From flow. A place is exposed if a thread may get there after a fault.
	exposed, exposedEnd, exposedRestart bool
	skipped                             bool      // it goes into a stretch
	polls                               bool      // an If whose condition is lost
	lost                                bool      // a faulted thread may lack its value
	wayOut                              *ir.Value // of a region's last value

	// From rewrite: the result of a stretch that stands for it from then on.
	result *ir.Value
}

func (e *escorter) note(v *ir.Value) *note { return &e.notes[v.ID] }

// together reports whether the whole group reaches v, or none of it.
func (e *escorter) together(v *ir.Value) bool { return e.uniform.Divergence(v) == nil }

// lost reports whether a faulted thread may have another v than the rest.
func (e *escorter) lost(v *ir.Value) bool { return e.note(v).lost || e.uniform.Varying(v) }

// survey notes what each value of r holds. Constructs in r have the given depth.
func (e *escorter) survey(r ir.Region, depth int) {
	for _, v := range r {
		n := e.note(v)
		e.clock++
		for _, a := range v.Args {
			e.note(a).lastUse = e.clock
		}
		n.collective, n.checks, n.depth, n.reach = v.Op.IsCollective(), v.Op == ir.Check, depth, depth
		switch {
		case n.collective && !e.together(v):
			panic("clc: only part of a group may reach a " + v.Op.String())
		case v.Op == ir.Return:
			n.reach = 0
		case v.Op == ir.Break || v.Op == ir.Continue:
			target := e.note(v.Target)
			if n.reach = target.depth; v.Op == ir.Continue && target.firstRestart == 0 {
				target.firstRestart = e.clock
			}
		case v.Construct != nil:
			e.survey(v.Body, depth+1)
			e.survey(v.Else, depth+1)
			for _, inner := range slices.Concat(v.Body, v.Else) {
				in := e.note(inner)
				n.collective, n.checks, n.reach = n.collective || in.collective, n.checks || in.checks, min(n.reach, in.reach)
			}
		}
		n.end = e.clock
	}
}

// trace finds the spine in r. A collective operation may follow r if ahead is set.
func (e *escorter) trace(r ir.Region, ahead bool) {
	for _, v := range slices.Backward(r) {
		n := e.note(v)
		// All ways out of a construct that parts the group lead to the same
		// barrier, so only the others decide anything.
		decides := v.Construct != nil && ahead && n.reach < n.depth && e.together(v.Body[0])
		if n.spine = v.Construct != nil && n.collective || decides; n.spine {
			e.trace(v.Body, ahead || v.Op == ir.Loop)
			e.trace(v.Else, ahead)
		}
		ahead = ahead || n.collective
		n.tail = !ahead || v.Op == ir.Return
	}
}

// flow follows faulted threads through a region of the spine.
func (e *escorter) flow(r ir.Region, exposed bool) {
	for _, v := range r {
		n := e.note(v)
		n.exposed = exposed
		switch {
		case n.tail:
			return
		case v.Op.IsCollective():
			exposed = false
		case n.spine:
			if exposed {
				e.pass(v.Args, v.Params)
				n.polls = v.Op == ir.If && e.lost(v.Args[0])
			}
			e.flow(v.Body, exposed || n.exposedRestart)
			e.flow(v.Else, exposed)
			exposed = n.exposedEnd
		case v.Op.IsJump() && exposed:
			n.wayOut = e.wayOut(r)
			e.arrive(n.wayOut)
		case v.Op == ir.Check && !exposed && e.together(v) && !e.uniform.Varying(v.Args[0]):
			// All threads pass it, or all leave.
		case exposed && v.Op.IsSpeculable() && !e.uniform.Varying(v) && !slices.ContainsFunc(v.Args, e.lost):
			// Faulted threads compute it too.
		case exposed || n.checks:
			exposed, n.skipped = true, true
			for _, d := range v.Defines() {
				e.set(&e.note(d).lost)
			}
		}
	}
}

// arrive notes that faulted threads take a jump.
func (e *escorter) arrive(jump *ir.Value) {
	switch jump.Op {
	case ir.Break:
		e.set(&e.note(jump.Target).exposedEnd)
	case ir.Continue:
		e.set(&e.note(jump.Target).exposedRestart)
	default:
		return
	}
	e.pass(jump.Args, jump.Receivers())
}

func (e *escorter) pass(args, receivers []*ir.Value) {
	for i, r := range receivers {
		if e.lost(args[i]) {
			e.set(&e.note(r).lost)
		}
	}
}

func (e *escorter) set(flag *bool) { *flag, e.changed = true, e.changed || !*flag }

// wayOut returns the jump by which faulted threads leave r. That is its last
// value, unless other threads never get so far. Then any jump will do that part
// of the group takes out of r. Without one, nobody will wait for them.
func (e *escorter) wayOut(r ir.Region) *ir.Value {
	out := r.Jump()
	r.Walk(func(v *ir.Value) {
		if out.Op == ir.Unreachable && v.Op.IsJump() && e.note(v).reach < e.note(out).depth && !e.together(v) {
			out = v
		}
	})
	return out
}
