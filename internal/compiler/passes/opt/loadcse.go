package opt

import (
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// ReuseLoads replaces a load by what was last loaded from or stored to the same address,
// if the thread cannot have changed that memory in between. No other thread can have,
// short of a barrier or a race.
func ReuseLoads(k *ir.Kernel) *ir.Kernel {
	r := reuser{last: map[location]loaded{}, written: map[*ir.Object]int{}, same: map[*ir.Value]*ir.Value{}}
	r.region(k.Body)
	return passes.Simplify(k, func(c *ir.Copier, v *ir.Value) bool {
		earlier := r.same[v]
		if earlier != nil {
			c.Set(v, c.Get(earlier))
		}
		return earlier != nil
	})
}

type location struct {
	obj    *ir.Object
	mem    ir.Mem
	offset *ir.Value
}

type loaded struct {
	value *ir.Value
	time  int
}

type reuser struct {
	time    int
	last    map[location]loaded // the visible loads and stores
	written map[*ir.Object]int  // when, by [analysis.AliasClass]
	fenced  int                 // when any memory may last have changed
	same    map[*ir.Value]*ir.Value
}

func (r *reuser) region(region ir.Region) {
	var added []location
	for _, v := range region {
		r.time++
		switch {
		case v.Op == ir.Load:
			at := location{v.Obj, v.Mem, v.Args[0]}
			if l := r.last[at]; l.value != nil && l.time >= max(r.fenced, r.written[analysis.AliasClass(v.Obj)]) {
				r.same[v] = l.value
			} else {
				r.last[at], added = loaded{v, r.time}, append(added, at)
			}
		case v.Op.Writes():
			r.written[analysis.AliasClass(v.Obj)] = r.time
			if v.Op == ir.Store && v.Mem.Size() >= 4 { // a smaller one truncates
				at := location{v.Obj, v.Mem, v.Args[0]}
				r.last[at], added = loaded{v.Args[1], r.time}, append(added, at)
			}
		case v.Op.Fences() || v.Op == ir.Loop: // the walk has yet to see a loop's stores
			r.fenced = r.time
		}
		if v.Construct != nil {
			r.region(v.Body)
			r.region(v.Else)
		}
	}
	for _, at := range added {
		delete(r.last, at)
	}
}
