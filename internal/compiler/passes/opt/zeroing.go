package opt

import (
	"maps"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// dropZeroing is dead store elimination for the zeroing of shared memory, with which a
// kernel begins. An object needs none if the group fills it before anything reads it. If
// none does, the barrier after the zeroing goes too.
func dropZeroing(k *ir.Kernel) *ir.Kernel {
	end := slices.IndexFunc(k.Body, func(v *ir.Value) bool { return v.Op == ir.Barrier })
	if end < 0 || k.SharedBytes == 0 || k.Group == [3]int{} || k.Body[:end].Contains(func(v *ir.Value) bool {
		return v.Op.IsCollective() || v.Op.MayFault() || v.Op.IsAccess() && (v.Op != ir.Store || v.Obj.Space != ir.Shared)
	}) {
		return k
	}
	f := fillWalk{group: k.Group, sums: analysis.Sums{}, needsZeros: map[*ir.Object]bool{}}
	f.region(k.Body[end+1:], fillState{})
	dead := map[*ir.Value]bool{k.Body[end]: true}
	k.Body[:end].Walk(func(v *ir.Value) {
		if v.Op == ir.Store {
			dead[v], dead[k.Body[end]] = !f.needsZeros[v.Obj], dead[k.Body[end]] && !f.needsZeros[v.Obj]
		}
	})
	return passes.Simplify(k, func(_ *ir.Copier, v *ir.Value) bool { return dead[v] })
}

// A localStore is a store to shared memory at an offset that is linear in the thread's
// place in its group.
type localStore struct {
	obj         *ir.Object
	start, size int64
	steps       [3]int64 // from one thread to the next, along each axis
}

// A fillState holds the stores that every thread has made on its way to some point, and
// for each whether a barrier has followed.
type fillState map[localStore]bool

// maxFillStores bounds the stores in a fillState.
const maxFillStores = 64

type fillWalk struct {
	group      [3]int
	sums       analysis.Sums
	needsZeros map[*ir.Object]bool
}

// region walks r, and adds what it stores to state.
func (f *fillWalk) region(r ir.Region, state fillState) {
	filled := map[*ir.Object]bool{}
	for _, v := range r {
		switch {
		case v.Construct != nil:
			f.construct(v, state)
		case v.Op == ir.Barrier && v.Imm&ir.Fence != 0:
			for s := range state {
				state[s] = true
			}
		case !v.Op.IsAccess() || v.Obj.Space != ir.Shared || f.needsZeros[v.Obj] || filled[v.Obj]:
		case v.Op.Reads():
			filled[v.Obj] = f.covers(state, v.Obj)
			f.needsZeros[v.Obj] = !filled[v.Obj]
		default:
			if s, ok := f.localStore(v); ok && !state[s] && len(state) < maxFillStores {
				state[s] = false
			}
		}
	}
}

// construct keeps only what both branches of a plain If store.
func (f *fillWalk) construct(v *ir.Value, state fillState) {
	then, otherwise := maps.Clone(state), maps.Clone(state)
	f.region(v.Body, then)
	f.region(v.Else, otherwise)
	early := func(jump *ir.Value) bool { return jump.Target == v && jump != v.Body.Jump() && jump != v.Else.Jump() }
	if v.Op == ir.If && !v.Contains(func(x *ir.Value) bool { return x.Op == ir.Break && early(x) }) {
		for s, fenced := range then {
			if alsoFenced, both := otherwise[s]; both {
				state[s] = fenced && alsoFenced
			}
		}
	}
}

func (f *fillWalk) localStore(v *ir.Value) (localStore, bool) {
	sum := f.sums.Of(v.Args[0])
	s := localStore{obj: v.Obj, start: sum.Const, size: int64(v.Mem.Size())}
	for _, t := range sum.Terms {
		if t.X.Op != ir.Local || t.Y != nil {
			return s, false
		}
		s.steps[t.X.Imm] += t.Times
	}
	return s, true
}

// covers reports whether the stores that a barrier has followed fill o.
func (f *fillWalk) covers(state fillState, o *ir.Object) bool {
	stored := make([]bool, o.Size)
	for s, fenced := range state {
		if !fenced || s.obj != o {
			continue
		}
		for thread := range f.group[0] * f.group[1] * f.group[2] {
			at := s.start
			for axis, side := range f.group {
				at, thread = at+s.steps[axis]*int64(thread%side), thread/side
			}
			if at >= 0 && at <= int64(o.Size)-s.size {
				for i := range s.size {
					stored[at+i] = true
				}
			}
		}
	}
	return !slices.Contains(stored, false)
}
