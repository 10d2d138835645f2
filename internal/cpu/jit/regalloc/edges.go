package regalloc

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// enter sets the state at the start of b, and has the jumps so far lead to it.
func (a *allocator) enter(b *lir.Block) {
	preds := a.preds[b.Index]
	var hottest *lir.Block
	for _, p := range preds {
		if hottest == nil || p.Heat <= hottest.Heat {
			hottest = p
		}
	}
	for i := range a.now {
		r := &a.now[i]
		if r.value, r.next = nil, 0; hottest == nil {
			continue
		}
		if old := a.exits[hottest.Index][i]; old.value != nil && old.value.isLiveInto(a.time) {
			r.value, r.dirty = old.value, old.dirty
		}
	}
	if hottest == nil || hottest.End.Op != lir.Jump {
		return
	}
	if b.Loop != nil && b.Loop.Header == b {
		a.prepareLoop(b.Loop)
	} else {
		a.assignParams(b, hottest, false)
	}
	for _, p := range b.Params {
		v := a.of[p.ID]
		if v.hint = a.now.holding(v); v.hint != nil {
			p.Loc = v.hint.loc()
		} else {
			p.Loc = a.slots.of(v)
		}
	}
	a.entries[b.Index] = slices.Clone(a.now)
	for _, p := range preds {
		a.connect(p, b)
	}
}

// assignParams gives free registers to the parameters of b, if possible those
// that the jump from a block has them in. Unless eager, it loads none from a slot.
func (a *allocator) assignParams(b, from *lir.Block, eager bool) {
	var rest []*interval
	for i, p := range b.Params {
		v, out := a.of[p.ID], from.Outs[i]
		if out == nil || out.Block == nil {
			rest = append(rest, v)
			continue
		}
		given := a.of[out.ID]
		switch n := slices.IndexFunc(a.exits[from.Index], func(r register) bool { return r.value == given }); {
		case n >= 0 && a.now[n].value == nil:
			a.now[n].value, a.now[n].dirty = v, true
		case n >= 0 || eager || given.bundle != v.bundle || v.bundle == nil:
			rest = append(rest, v)
		}
	}
	for _, v := range rest {
		a.assignFree(v, true)
	}
}

// assignFree gives v a free register, if there is one.
func (a *allocator) assignFree(v *interval, dirty bool) {
	class := a.machine.Class(v.Type)
	if i := slices.IndexFunc(a.now, func(r register) bool { return r.class == class && r.value == nil }); i >= 0 {
		a.now[i].value, a.now[i].dirty = v, dirty
	}
}

// prepareLoop sets the state at the start of each round. Values from outside
// get the registers that the loop's own leave over, the most used first.
func (a *allocator) prepareLoop(loop *lir.Loop) {
	if a.switchesIn(a.during(loop)) {
		for i := range a.now {
			a.now[i].value = nil
		}
		return
	}
	room := map[lir.Class]int{}
	for class, pressure := range a.pressures {
		most := 0
		for _, b := range a.f.Blocks[loop.Header.Index : loop.Last.Index+1] {
			if b.Heat <= loop.Header.Heat {
				most = max(most, pressure[b.Index].most-pressure[loop.Header.Index].into)
			}
		}
		room[class] = len(a.machine.Registers(class)) - most
	}
	weights := a.invariants(loop)
	for _, r := range a.now {
		if r.value != nil {
			weights[r.value] += 0
		}
	}
	kept := slices.SortedFunc(maps.Keys(weights), func(x, y *interval) int { return cmp.Or(cmp.Compare(weights[y], weights[x]), x.ID-y.ID) })
	kept = slices.DeleteFunc(kept, func(v *interval) bool {
		class := a.machine.Class(v.Type)
		room[class]--
		return room[class] < 0
	})
	// What may lose its register in the loop is spilled once, here.
	mayBail := a.f.Fallback != nil && loop.Header.Index <= a.f.Fallback.Dominator().Index
	for i := range a.now {
		r := &a.now[i]
		if r.dirty = r.dirty && room[r.class] >= 0 && !mayBail; !slices.Contains(kept, r.value) {
			r.value = nil
		}
	}
	a.assignParams(loop.Header, loop.Preheader(), true)
	for _, v := range kept {
		if a.now.holding(v) == nil {
			a.assignFree(v, false)
		}
	}
}

// invariants returns how often the usual path through a loop uses each value from outside.
func (a *allocator) invariants(loop *lir.Loop) map[*interval]float64 {
	weights := map[*interval]float64{}
	for _, b := range a.f.Blocks[loop.Header.Index : loop.Last.Index+1] {
		if b.Heat > loop.Header.Heat {
			continue
		}
		frequency := b.Frequency()
		count := func(in *lir.Instr) {
			for _, x := range in.Operands() {
				if x != nil && x.Block != nil && x.Block.Index < loop.Header.Index {
					weights[a.of[x.ID]] += frequency
				}
			}
		}
		for _, in := range b.Instrs {
			count(in)
		}
		count(b.End)
	}
	return weights
}

// connect gives a jump the moves that lead to the state at the start of its target.
func (a *allocator) connect(jump, to *lir.Block) {
	exit, entry := a.exits[jump.Index], a.entries[to.Index]
	var wanted []lir.Move
	move := func(loc lir.Loc, x *lir.Instr) {
		var from lir.Loc
		if x.Block != nil {
			v := a.of[x.ID]
			if r := exit.holding(v); r != nil && (r.dirty || loc.Kind == lir.Register || loc != a.slots.of(v)) {
				from = r.loc()
			} else {
				from = a.slots.of(v)
			}
		}
		if from != loc {
			wanted = append(wanted, lir.Move{Type: x.Type, To: loc, From: from, Const: x})
		}
	}
	for i, out := range jump.Outs {
		if out != nil {
			move(to.Params[i].Loc, out)
		}
	}
	for i := range entry {
		if v := entry[i].value; v != nil && v.Block != to {
			move(entry[i].loc(), v.Instr)
		}
		if v := exit[i].value; v != nil && exit[i].dirty && v.isLiveInto(a.starts[to.Index]) {
			if r := entry.holding(v); r == nil || !r.dirty {
				move(a.slots.of(v), v.Instr)
			}
		}
	}
	jump.Moves = sequentialize(wanted, a.machine)
}
