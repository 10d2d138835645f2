package legalize

import (
	"maps"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// Limits on asynchronous copies: how many a kernel has, and how many barriers one stays in flight for.
const maxCopies, maxCopyAge = 256, 8

// pipelineCopies makes asynchronous the copies from buffers into a ring: a shared array of 2, 4 or 8
// elements, of which a loop chooses (n+c) & mask, where n counts its iterations. They then take no
// registers, and the thread computes on other elements meanwhile.
//
// A copy stays in flight until the last barrier ahead of anything that may touch its bytes. If no
// barrier comes between the two, it stays a load and a store.
func pipelineCopies(k *ir.Kernel) *ir.Kernel {
	if !k.UsesGroups || k.MayFault() { // a thread must not end with copies in flight
		return k
	}
	f := copyFlow{
		sources: findCopies(k), deadline: map[*ir.Value]int{}, waits: map[*ir.Value]bool{},
		out: map[*ir.Value]flights{}, back: map[*ir.Value]flights{},
	}
	if len(f.sources) == 0 || len(f.sources) > maxCopies {
		return k
	}
	f.rings = findRings(k)
	for f.changed = true; f.changed; {
		f.changed = false
		f.region(k.Body, flights{})
	}
	maps.DeleteFunc(f.deadline, func(_ *ir.Value, age int) bool { return age == 0 })
	if len(f.deadline) == 0 {
		return k
	}
	// Each Await closes a batch, so a copy's age is its batch's place from the newest.
	unfinished := slices.Min(slices.Collect(maps.Values(f.deadline))) - 1
	return passes.DCE(ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		switch load := f.sources[v]; {
		case f.deadline[v] > 0:
			from := c.Emit(ir.Value{Op: ir.Pointer, Type: ir.I64, Obj: load.Obj, Args: c.GetAll(load.Args)})
			c.Emit(ir.Value{Op: ir.AsyncCopy, Mem: v.Mem, Obj: v.Obj, Args: []*ir.Value{c.Get(v.Args[0]), from}})
			return true
		case f.waits[v] && v.Op == ir.Barrier:
			c.Emit(ir.Value{Op: ir.Await, Imm: uint64(unfinished)})
		case f.waits[v]:
			c.Emit(ir.Value{Op: ir.Await})
		}
		return false
	}))
}

// findCopies returns the load for each store to shared memory of what a buffer still holds.
func findCopies(k *ir.Kernel) map[*ir.Value]*ir.Value {
	sources := map[*ir.Value]*ir.Value{}
	var visit func(r ir.Region)
	visit = func(r ir.Region) {
		fresh := map[*ir.Value]bool{}
		for _, v := range r {
			switch {
			case v.Op == ir.Load:
				fresh[v] = v.Obj.Space == ir.Buffer
			case v.Op == ir.Store && v.Obj.Space == ir.Shared:
				if load := unpacked(v.Args[1]); fresh[load] && load.Mem == v.Mem && v.Mem.Size() >= 4 {
					sources[v] = load
				}
			case v.Construct != nil:
				visit(v.Body)
				visit(v.Else)
				clear(fresh)
			case v.Op.HasEffect():
				clear(fresh)
			}
		}
	}
	visit(k.Body)
	return sources
}

// unpacked returns the vector whose words v packs in their order, or else v.
func unpacked(v *ir.Value) *ir.Value {
	if v.Op != ir.Pack {
		return v
	}
	word := 0
	for _, part := range v.Args {
		if part.Op != ir.Extract || int(part.Imm) != word || part.Args[0] != v.Args[0].Args[0] {
			return v
		}
		word += part.Type.Bits() / 32
	}
	return v.Args[0].Args[0]
}

// A flight is a copy that a thread may have started.
type flight struct {
	store  *ir.Value
	slot        // in terms of the counter's present value
	age    int  // the barriers since
	looped bool // an iteration has ended since, so the values in its offset may have changed
}

type flights map[flight]bool

// after returns what change makes of each flight.
func (all flights) after(change func(*flight)) flights {
	out := flights{}
	for f := range all {
		change(&f)
		out[f] = true
	}
	return out
}

// copyFlow finds how long each copy can stay in flight.
type copyFlow struct {
	sources   map[*ir.Value]*ir.Value
	rings     map[*ir.Value]ringAccess
	out, back map[*ir.Value]flights // by construct: at a Break, and at a Continue
	changed   bool

	deadline map[*ir.Value]int  // by store: the age by which it must have finished
	waits    map[*ir.Value]bool // the barriers and returns that a flight reaches
}

func (c *copyFlow) region(r ir.Region, now flights) {
	for _, v := range r {
		switch {
		case v.Op.IsAccess():
			c.land(now, func(f flight) bool { return c.conflicts(f, v) })
			if a, ok := c.rings[v]; ok && c.sources[v] != nil {
				now[flight{store: v, slot: a.slot}] = true
			}
		case v.Op == ir.Barrier:
			c.waits[v] = len(now) > 0
			now = now.after(func(f *flight) { f.age++ })
			c.land(now, func(f flight) bool { return f.age == maxCopyAge })
		case v.Op == ir.Return:
			c.waits[v] = len(now) > 0
		case v.Construct != nil:
			entering := now.after(func(f *flight) {
				if f.counter != nil && f.counter.Target == v { // the count starts again
					f.slot = slot{}
				}
			})
			maps.Copy(entering, c.back[v])
			c.region(v.Body, entering)
			c.region(v.Else, now)
			now = flights{}
			maps.Copy(now, c.out[v])
		case v.Op == ir.Break:
			c.join(c.out, v.Target, now)
		case v.Op == ir.Continue:
			c.join(c.back, v.Target, now.after(func(f *flight) {
				if f.looped = true; f.counter != nil && f.counter.Target == v.Target {
					f.ahead = (f.ahead - 1) & f.mask
				}
			}))
		}
	}
}

func (c *copyFlow) join(at map[*ir.Value]flights, construct *ir.Value, more flights) {
	if at[construct] == nil {
		at[construct] = flights{}
	}
	before := len(at[construct])
	maps.Copy(at[construct], more)
	c.changed = c.changed || len(at[construct]) > before
}

// land ends the flights that match.
func (c *copyFlow) land(now flights, matches func(flight) bool) {
	for f := range now {
		if matches(f) {
			if age, ok := c.deadline[f.store]; !ok || f.age < age {
				c.deadline[f.store] = f.age
			}
			delete(now, f)
		}
	}
}

// conflicts reports whether f must have finished ahead of an access: by the thread
// itself, or after a barrier by any of its group.
func (c *copyFlow) conflicts(f flight, v *ir.Value) bool {
	if v.Obj != f.store.Obj {
		return v.Op.Writes() && analysis.AliasClass(v.Obj) == analysis.AliasClass(c.sources[f.store].Obj)
	}
	a, ok := c.rings[v]
	copied := c.rings[f.store]
	switch {
	case !ok || a.counter != f.counter:
		return true
	case a.ahead != f.ahead || a.bytes.Hi < copied.bytes.Lo || copied.bytes.Hi < a.bytes.Lo:
		return false
	case f.age > 0 || f.looped:
		return true
	}
	gap := a.offset.Plus(ir.I64, -1, copied.offset)
	return len(gap.Terms) > 0 || -int64(v.Mem.Size()) < gap.Const && gap.Const < int64(f.store.Mem.Size())
}
