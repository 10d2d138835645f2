package clc

import (
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A plan is a kernel in a form where no barrier stands under a condition.
//
// OpenCL demands that all threads of a group reach the same barriers, also those
// that have faulted. And PoCL miscompiles barriers under conditions, or takes
// exponential time over them. So the constructs that hold collective operations
// are laid out flat, as steps that every thread walks through. A thread knows
// the place that it is at or has jumped to, and skips the code of other places.
// A loop goes round again if any thread has asked it to.
//
// A thread that has faulted or returned is at no place. So it has no effect,
// follows no stray address, divides by no zero and keeps no loop going.
type plan struct {
	steps     []*step
	stretches []*step // all of them, in loops too
	// The places where the jumps to flattened constructs lead.
	ends, restarts map[*ir.Value]place
	places         place
}

// isPlain reports whether the kernel is one stretch.
func (p *plan) isPlain() bool { return len(p.steps) == 1 && p.steps[0].value == nil }

// A place is a line of code that threads run through in order, up to a jump.
type place int

const (
	nowhere place = iota
	start
)

// A step is a collective operation, the head of a flattened construct, or else
// a stretch of ordinary code.
type step struct {
	place place
	value *ir.Value // nil for a stretch

	otherwise place   // of an If, for threads that do not go on to its Body
	body      []*step // of a Loop

	code   ir.Region   // of a stretch, which needs no jump at its end
	ahead  ir.Region   // what all threads compute before it
	leaves []*ir.Value // what code defines for later steps
}

// planFor returns the plan for k. That is one stretch, with any collective
// operations in it, if no faulted thread reaches those and the target can be trusted.
func planFor(k *ir.Kernel, target backend.OpenCLTarget) *plan {
	nested := target.NestedBarriers
	k.Body.Walk(func(v *ir.Value) { nested = nested && !isFaultCheck(v) })
	if !nested {
		return flatten(k)
	}
	all := []*step{{place: start, code: k.Body}}
	return &plan{steps: all, stretches: all}
}

// flatten returns a flat plan for k. Without collective operations that is one stretch.
func flatten(k *ir.Kernel) *plan {
	f := flattener{
		plan:       &plan{ends: map[*ir.Value]place{}, restarts: map[*ir.Value]place{}, places: start},
		collective: make([]bool, k.NumValues()),
		home:       make([]*step, k.NumValues()),
		shared:     make([]bool, k.NumValues()),
	}
	f.findCollectives(k.Body)
	f.steps = f.region(nil, k.Body, start)
	for _, s := range f.stretches {
		f.export(s)
	}
	return f.plan
}

type flattener struct {
	*plan

	// By ID.
	collective []bool  // it is a collective operation, or holds one
	home       []*step // the stretch whose own code defines it
	shared     []bool  // it is used outside its home
}

func (f *flattener) findCollectives(r ir.Region) (found bool) {
	for _, v := range r {
		f.collective[v.ID] = v.Op.IsCollective()
		if v.Construct != nil {
			inBody, inElse := f.findCollectives(v.Body), f.findCollectives(v.Else)
			f.collective[v.ID] = inBody || inElse
		}
		found = found || f.collective[v.ID]
	}
	return found
}

func (f *flattener) newPlace() place {
	f.places++
	return f.places
}

// region appends the steps of r, which begins at the given place.
func (f *flattener) region(steps []*step, r ir.Region, at place) []*step {
	var stretch *step
	for _, v := range r {
		if v.Op == ir.Unreachable || v.Op == ir.Declare {
			continue
		}
		if !f.collective[v.ID] {
			if stretch == nil {
				stretch = &step{place: at}
				steps, f.stretches = append(steps, stretch), append(f.stretches, stretch)
			}
			stretch.code = append(stretch.code, v)
			ir.Region{v}.Walk(func(inner *ir.Value) { f.use(inner, stretch) })
			for _, d := range v.Defines() {
				f.home[d.ID] = stretch
			}
			continue
		}
		s := &step{place: at, value: v}
		steps, stretch = append(steps, s), nil
		f.use(v, s)
		switch v.Op {
		case ir.Block:
			steps = f.region(steps, v.Body, at)
		case ir.If:
			s.otherwise = f.newPlace()
			steps = f.region(f.region(steps, v.Body, at), v.Else, s.otherwise)
		case ir.Loop:
			f.restarts[v] = f.newPlace()
			s.body = dropLastFence(f.region(nil, v.Body, at))
		default:
			continue
		}
		at = f.newPlace()
		f.ends[v] = at
	}
	return steps
}

func (f *flattener) use(v *ir.Value, user *step) {
	for _, a := range v.Args {
		f.shared[a.ID] = f.shared[a.ID] || f.home[a.ID] != nil && f.home[a.ID] != user
	}
}

// dropLastFence spares a loop's body its last barrier, if the one that decides
// about the next round will do as well.
func dropLastFence(body []*step) []*step {
	for i, s := range slices.Backward(body) {
		if v := s.value; v != nil && v.Op == ir.Barrier && v.Imm == ir.Fence {
			return slices.Delete(body, i, i+1)
		}
		busy := s.value != nil
		s.code.Walk(func(v *ir.Value) { busy = busy || v.Op.IsAccess() })
		if busy {
			break
		}
	}
	return body
}

// export finds what a stretch leaves for later steps. As much of that as is
// harmless moves ahead of it, since the driver's compiler knows little about a
// value that only some threads compute.
func (f *flattener) export(s *step) {
	free := map[*ir.Value]bool{}
	for _, v := range s.code {
		free[v] = v.Op.IsSpeculable() && !slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return f.home[a.ID] == s && !free[a] })
	}
	for _, v := range slices.Backward(s.code) {
		if free[v] && f.shared[v.ID] {
			f.use(v, nil)
		}
	}
	var code ir.Region
	for _, v := range s.code {
		if free[v] && f.shared[v.ID] {
			s.ahead = append(s.ahead, v)
			continue
		}
		code = append(code, v)
		for _, d := range v.Defines() {
			if f.shared[d.ID] {
				s.leaves = append(s.leaves, d)
			}
		}
	}
	s.code = code
}
