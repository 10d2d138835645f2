package legalize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// flattenBarriers takes the collective operations out of all branches, so that
// every thread of a group reaches each, a faulted one too. Convergent barriers need
// that only if a faulted thread can be on its way to one, or if they emulate the
// operations of subgroups that diverge.
//
// The constructs that hold collective operations become a sequence of steps that
// all threads go through. Each thread has a program counter, and skips the
// segments of code whose label it is not at. A loop repeats while any thread asks
// it to: any of the group, or of the warp if it holds no barrier. A thread that
// has faulted or returned is at no label in the kernel's own code. So it has no
// effect, follows no stray address, divides by no zero and keeps no loop going.
func flattenBarriers(k *ir.Kernel, t Target) *ir.Kernel {
	if !mustFlatten(k, t) {
		return k
	}
	f := flattener{layout: layOut(k), vars: newVariables(k), faultExit: faultExit(k), warps: t.Warps}
	f.pc = f.vars.add(ir.I32)
	out := k.Blank()
	ir.Build(out, func(b *ir.Builder) {
		f.Copier = b.Copier(k, f.rewriteJump)
		f.goTo(entry)
		tail := len(f.steps)
		for f.steps[tail-1].value == nil || f.steps[tail-1].join {
			tail--
		}
		f.emit(f.steps[:tail])
		f.mayReturn = true
		f.emit(f.steps[tail:])
	})
	return out
}

func mustFlatten(k *ir.Kernel, t Target) bool {
	if t.Barriers == Unconditional || k.SubgroupsDiverge && !t.Warps {
		return k.Body.Contains(func(v *ir.Value) bool { return v.Op.IsCollective() })
	}
	return t.Barriers == Convergent && k.Body.Contains(checksFaults)
}

type flattener struct {
	*ir.Copier
	*layout
	vars      *variables
	pc        variable
	faultExit *ir.Value
	warps     bool

	segment   *ir.Value // the If around the segment that is being copied
	mayReturn bool      // no collective operation follows
}

func (f *flattener) constant(l label) *ir.Value { return f.Int(ir.I32, int64(l)) }

// at returns whether the thread is at a label.
func (f *flattener) at(l label) *ir.Value { return f.Op(ir.Eq, f.pc.get(f.Builder), f.constant(l)) }

func (f *flattener) goTo(l label) { f.pc.set(f.Builder, f.constant(l)) }

// goToIf moves the threads at one label for which cond holds to another.
func (f *flattener) goToIf(cond *ir.Value, from, to label) {
	f.If(f.Op(ir.And, f.at(from), cond), func(*ir.Value) { f.goTo(to) }, nil)
}

// anyAt returns whether a thread is at a label: one of the subgroup, or else one of the
// group, which takes the given vote.
func (f *flattener) anyAt(vote ir.Op, l label, ofSubgroup bool) *ir.Value {
	if ofSubgroup {
		return f.OpInt(ir.Ne, ballot(f.Builder, f.at(l)), 0)
	}
	return f.Convert(vote, ir.Bool, f.at(l))
}

func (f *flattener) emit(steps []*step) {
	for _, s := range steps {
		if s.value == nil {
			f.emitSegment(s)
			continue
		}
		f.Pos = s.value.Pos
		switch v := s.value; {
		case s.join:
			f.vars.read(f.Copier, v.Results)
		case v.Construct != nil:
			f.emitHead(s)
		case checksFaults(v) && f.faultExit != nil:
			f.goToIf(f.anyAt(ir.AnyFaulted, f.ends[f.faultExit], v.Op == ir.SubgroupCheck), s.label, returned)
		case v.Op == ir.Barrier:
			f.Emit(ir.Value{Op: ir.Barrier, Imm: ir.Fence})
		case v.Op == ir.SubgroupCheck: // nothing can fault
		default: // threads at other labels take part, and ignore the result
			f.Copy(v)
		}
	}
}

func (f *flattener) emitHead(s *step) {
	v := s.value
	f.clear(v.Results)
	switch v.Op {
	case ir.If:
		f.goToIf(f.Op(ir.Not, f.Get(v.Args[0])), s.label, s.otherwise)
	case ir.Loop:
		f.vars.assign(f.Copier, v.Params, v.Args)
		f.Loop(nil, func(self *ir.Value) {
			f.If(f.at(f.restarts[v]), func(*ir.Value) { f.goTo(s.label) }, nil)
			f.vars.read(f.Copier, v.Params)
			f.emit(s.body)
			hasBarrier := v.Body.Contains(func(v *ir.Value) bool { return v.Op == ir.Barrier })
			f.If(f.anyAt(ir.AnyRepeats, f.restarts[v], f.warps && !hasBarrier), nil, func(*ir.Value) { f.Break(self) })
		})
	}
}

func (f *flattener) emitSegment(s *step) {
	f.Region(s.hoisted)
	if len(s.code) == 0 {
		return
	}
	f.clear(s.liveOut)
	f.If(f.at(s.label), func(self *ir.Value) {
		f.segment = self
		for i, v := range s.code {
			f.Region(s.code[i : i+1])
			for _, d := range v.Defines() {
				if f.escapes[d.ID] && f.Reachable() {
					f.vars.of(d).set(f.Builder, f.Get(d))
				}
			}
		}
	}, nil)
	f.vars.read(f.Copier, s.liveOut)
}

// clear zeroes the variables of values that only some threads will set. Otherwise
// they would seem to live from one iteration of a loop to the next.
func (f *flattener) clear(old []*ir.Value) {
	for _, v := range old {
		if v.Type.IsVector() {
			words := slices.Repeat([]*ir.Value{f.Zero(ir.I32)}, v.Type.Bits()/32)
			f.vars.of(v).set(f.Builder, f.Emit(ir.Value{Op: ir.Pack, Type: v.Type, Args: words}))
		} else {
			f.vars.of(v).set(f.Builder, f.Zero(v.Type))
		}
	}
}

// rewriteJump has a jump out of a segment set the program counter instead.
func (f *flattener) rewriteJump(c *ir.Copier, v *ir.Value) bool {
	end, flattened := f.ends[v.Target]
	switch {
	case v.Op == ir.Return && !f.mayReturn:
		f.goTo(returned)
	case v.Op == ir.Break && flattened:
		f.vars.assign(c, v.Receivers(), v.Args)
		f.goTo(end)
	case v.Op == ir.Continue && flattened:
		f.vars.assign(c, v.Receivers(), v.Args)
		f.goTo(f.restarts[v.Target])
	default:
		return false
	}
	c.Break(f.segment)
	return true
}
