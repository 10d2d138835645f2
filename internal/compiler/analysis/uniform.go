// Package analysis finds facts about a kernel without changing it.
//
// Of this module, it imports only backend, kernel and ir.
package analysis

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// Uniformity says what is the same for all the threads of a group. It assumes
// that the kernel is free of races, so that loads from one address agree, and
// it takes no account of faults.
type Uniformity struct {
	varying []bool
	cause   []*ir.Value
}

// Varying reports whether the threads that reach v may disagree on its value.
func (u *Uniformity) Varying(v *ir.Value) bool { return u.varying[v.ID] }

// Divergence returns an If whose condition may keep some threads of a group
// from v while others reach it, or nil if there is none.
func (u *Uniformity) Divergence(v *ir.Value) *ir.Value { return u.cause[v.ID] }

func (u *Uniformity) anyVarying(values []*ir.Value) bool {
	return slices.ContainsFunc(values, u.Varying)
}

// Uniform analyses k.
func Uniform(k *ir.Kernel) *Uniformity {
	if k.UsesSubgroups {
		return uniformByParts(k)
	}
	return uniform(k, variesInGroup)
}

// UniformAlongX is Uniform for the threads of one row of the grid, in a kernel
// without groups.
func UniformAlongX(k *ir.Kernel) *Uniformity {
	return uniform(k, func(u *Uniformity, v *ir.Value) bool {
		if v.Op.IsCoordinate() {
			return v.Op == ir.Global && v.Imm == 0
		}
		return variesInGroup(u, v)
	})
}

// UniformInSerial is Uniform for a legalized kernel whose threads are to run one after
// another. For a kernel without groups it is about those of one row.
func UniformInSerial(k *ir.Kernel) *Uniformity {
	return uniform(k, func(u *Uniformity, v *ir.Value) bool {
		if v.Op == ir.LocalID {
			return k.UsesGroups || v.Imm == 0
		}
		return v.Op == ir.Load && (v.Obj.Space == ir.Private || v.Obj.Space == ir.Record) || variesInGroup(u, v)
	})
}

// A rule says whether an instruction's result differs within some set of threads,
// given what is known of its operands. Private memory is not its concern.
type rule func(*Uniformity, *ir.Value) bool

func variesInGroup(u *Uniformity, v *ir.Value) bool { return v.Op.IsVarying() || u.anyVarying(v.Args) }

func uniform(k *ir.Kernel, varies rule) *Uniformity {
	n := k.NumValues()
	w := uniformWalk{
		Uniformity:     &Uniformity{varying: make([]bool, n), cause: make([]*ir.Value, n)},
		varies:         varies,
		depth:          make([]int, n),
		divergentExits: map[*ir.Value]*ir.Value{},
		objects:        map[*ir.Object]bool{},
	}
	for w.changed = true; w.changed; {
		w.changed, w.open, w.splits = false, []*ir.Value{nil}, nil
		w.region(k.Body)
	}
	return w.Uniformity
}

// A split is a point where the threads of a group diverge. They reconverge at the end
// of the open construct at depth until, where depth 0 is the kernel.
type split struct {
	cause *ir.Value
	until int
}

type uniformWalk struct {
	*Uniformity
	varies         rule
	changed        bool
	open           []*ir.Value             // enclosing constructs, by depth
	depth          []int                   // of each construct, by ID
	splits         []split                 // in force, at most one for each depth
	divergentExits map[*ir.Value]*ir.Value // loops that threads leave at different times, and why
	objects        map[*ir.Object]bool     // private objects whose content varies
}

func (w *uniformWalk) vary(values ...*ir.Value) {
	for _, v := range values {
		w.changed = w.changed || !w.varying[v.ID]
		w.varying[v.ID] = true
	}
}

func (w *uniformWalk) region(r ir.Region) {
	for _, v := range r {
		if len(w.splits) > 0 {
			w.cause[v.ID] = w.splits[0].cause
		}
		switch {
		case v.Construct != nil:
			w.construct(v)
		case v.Op.IsJump():
			w.jump(v)
		default:
			w.instruction(v)
		}
	}
}

func (w *uniformWalk) instruction(v *ir.Value) {
	varying := w.varies(w.Uniformity, v)
	if v.Op.IsAccess() && v.Obj.Space == ir.Private {
		if v.Op.Writes() && (varying || len(w.splits) > 0) && !w.objects[v.Obj] {
			w.objects[v.Obj], w.changed = true, true
		}
		varying = varying || w.objects[v.Obj]
	}
	if varying {
		w.vary(v)
	}
}

func (w *uniformWalk) construct(v *ir.Value) {
	depth := len(w.open)
	w.depth[v.ID], w.open = depth, append(w.open, v)
	switch {
	case v.Op == ir.If && w.varying[v.Args[0].ID]:
		w.split(split{v, depth})
	case v.Op == ir.Loop:
		w.pass(v.Args, v.Params)
		if cause := w.divergentExits[v]; cause != nil {
			w.split(split{cause, depth})
		}
	}
	before := len(w.splits)
	w.region(v.Body)
	// Divergence in one branch does not affect the threads in the other.
	inBody := w.splits[before:]
	w.splits = w.splits[:before:before]
	w.region(v.Else)
	for _, s := range inBody {
		w.split(s)
	}
	kept := w.splits[:0:0]
	for _, s := range w.splits {
		if s.until < depth {
			kept = append(kept, s)
		}
	}
	w.splits, w.open = kept, w.open[:depth]
}

func (w *uniformWalk) split(s split) {
	for _, old := range w.splits {
		if old.until == s.until {
			return
		}
	}
	w.splits = append(w.splits, s)
}

func (w *uniformWalk) jump(v *ir.Value) {
	if v.Op == ir.Unreachable {
		return
	}
	target := 0
	if v.Op != ir.Return {
		target = w.depth[v.Target.ID]
		w.pass(v.Args, v.Receivers())
	}
	innermost := split{until: -1}
	for _, s := range w.splits {
		if s.until > innermost.until {
			innermost = s
		}
	}
	if innermost.until < target {
		return // all threads that entered the target take this jump
	}
	w.split(split{innermost.cause, target})
	if v.Op != ir.Return {
		w.vary(v.Receivers()...)
	}
	// The loops that only some threads leave here go on with the rest.
	for depth := max(target, 1); depth <= innermost.until; depth++ {
		c := w.open[depth]
		if c.Op == ir.Loop && w.divergentExits[c] == nil && (depth > target || v.Op == ir.Break) {
			w.divergentExits[c], w.changed = innermost.cause, true
		}
	}
}

func (w *uniformWalk) pass(args, receivers []*ir.Value) {
	for i, a := range args {
		if w.varying[a.ID] {
			w.vary(receivers[i])
		}
	}
}
