package regalloc

import (
	"cmp"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A bundle is values that meet at parameters and are never alive together. They
// share a slot, so that a jump need not copy them from one to another.
type bundle struct {
	values []*interval // in order
	slot   lir.Loc     // Nowhere until one of them needs it
}

// maxBundle bounds the values in a bundle, and so the cost of merging two.
const maxBundle = 64

// slots hands out the frame.
type slots struct {
	machine lir.Machine
	size    int
	byClass map[lir.Class][]slot
}

type slot struct{ offset, takenUntil int }

// newSlots bundles parameters with what jumps give them, frequent jumps first.
func newSlots(f *lir.Func, l *liveness, m lir.Machine) *slots {
	jumps := slices.DeleteFunc(slices.Clone(f.Blocks), func(b *lir.Block) bool { return len(b.Outs) == 0 })
	slices.SortStableFunc(jumps, func(a, b *lir.Block) int { return cmp.Compare(b.Frequency(), a.Frequency()) })
	for _, b := range jumps {
		for i, out := range b.Outs {
			if out != nil && out.Op != ir.Const && out.Block != nil {
				merge(bundleOf(l.of[out.ID]), bundleOf(l.of[b.Succs[0].Params[i].ID]))
			}
		}
	}
	return &slots{m, f.FrameSize, map[lir.Class][]slot{}}
}

func bundleOf(v *interval) *bundle {
	if v.bundle == nil {
		v.bundle = &bundle{values: []*interval{v}}
	}
	return v.bundle
}

// merge makes one bundle of two, unless they overlap.
func merge(a, b *bundle) {
	if a == b || len(a.values)+len(b.values) > maxBundle {
		return
	}
	values := slices.Concat(a.values, b.values)
	slices.SortFunc(values, func(x, y *interval) int { return x.from - y.from })
	for i, v := range values[1:] {
		if values[i].to >= v.from {
			return
		}
	}
	a.values = values
	for _, v := range b.values {
		v.bundle = a
	}
}

// of returns where v is when it is in no register.
func (s *slots) of(v *interval) lir.Loc {
	if v.Op == ir.Const {
		return lir.Loc{}
	}
	b := bundleOf(v)
	if b.slot.Kind == lir.Slot {
		return b.slot
	}
	class, bytes := s.machine.Class(v.Type), s.machine.VectorBytes()
	if v.Type.IsScalar() {
		bytes = 8
	}
	i := slices.IndexFunc(s.byClass[class], func(old slot) bool { return old.takenUntil < b.values[0].from })
	if i < 0 {
		i = len(s.byClass[class])
		for range frame.Align / bytes {
			s.byClass[class], s.size = append(s.byClass[class], slot{offset: s.size}), s.size+bytes
		}
	}
	free := &s.byClass[class][i]
	free.takenUntil, b.slot = b.values[len(b.values)-1].to, lir.Loc{Kind: lir.Slot, N: int32(free.offset)}
	return b.slot
}
