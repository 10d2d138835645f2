package kerneltest

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/native"
	"github.com/lockstep-go/lockstep/kernel"
)

// Run calls body once for each thread of the shape. A kernel that uses groups
// needs the shape to give them, even if its directive does, and the grid is
// rounded up to whole ones. Give none to any other kernel.
//
// Groups run one after another, x fastest. The threads of a group take turns
// in the same order, each running up to the next barrier or subgroup operation.
//
// If threads fault, the error is the [*lockstep.FaultError] of the lowest, as on a
// device: a thread that panics ends there, and the rest of its group at the
// next barrier or subgroup operation. Its chain of calls starts in body, so it
// includes that of the kernel.
//
// Once subgroups have gone different ways, a subgroup operation ends only the
// faulted thread's own. A device applies that rule from the start if they can, so
// of two faults in a group it may name a lower, later one.
//
// Floats round to nearest and keep subnormals, as on a device, even if C code in
// the process has changed the thread's mode.
func Run(s lockstep.Shape, body func(kernel.Thread)) error {
	l, err := newLayout(s)
	if err != nil {
		return err
	}
	r := &run{layout: l, body: body}
	if fpmode.Do(r.allGroups); r.fault != nil {
		return r.fault
	}
	return nil
}

func (r *run) allGroups() {
	l := r.layout
	for pos := range points(l.groups) {
		first := l.global(pos, point{})
		if r.fault != nil && before(r.fault.Thread, first) {
			break // no later group can hold a lower fault
		}
		if l.grouped {
			newGroup(r, pos).run()
		} else {
			r.call(&native.State{Global: first, GridSize: l.grid})
		}
	}
}

// global returns the position in the grid of a group's thread.
func (l layout) global(group, local point) (p point) {
	for i := range p {
		p[i] = group[i]*l.group[i] + local[i]
	}
	return p
}

// A run is one call of Run.
type run struct {
	layout
	body  func(kernel.Thread)
	fault *lockstep.FaultError // the lowest so far
}

// leave is the panic that unwinds a thread whose group has faulted.
type leave struct{}

// call runs one thread, and reports whether it returned.
func (r *run) call(s *native.State) (returned bool) {
	defer func() {
		if v := recover(); v != nil && v != (leave{}) {
			r.fail(s.Global, here(), v)
		}
	}()
	r.body(kernel.Thread(native.NewThread(s)))
	return true
}

func (r *run) fail(thread point, at stack, v any) {
	if r.fault == nil || before(thread, r.fault.Thread) {
		r.fault = newFault(thread, at, v)
	}
}
