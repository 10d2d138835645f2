package gpu

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

const (
	widest = 16 // bytes in one access
	// maxOpenWindows bounds the windows that wait for more accesses at one time.
	maxOpenWindows = 64
)

// A window holds loads, or else stores, that fall in the same 16 aligned bytes. The
// loads can all be done where the first stands, and the stores where the last does.
type window struct {
	windowKey
	members []member // in program order
	// clobbered holds the bytes that no further member may touch: those stored to
	// since the window opened.
	clobbered byteSet
	// crossed holds the buffers that must be disjoint from all written ones if another
	// member is to join.
	crossed []*ir.Object
}

type windowKey struct {
	op    ir.Op
	obj   *ir.Object
	base  *base
	start int64 // from base
}

// A member is an access in a window.
type member struct {
	*ir.Value
	at int // from the window's start
	// unwritten holds the buffers that no store may change, if it is to merge with the earlier members.
	unwritten []*ir.Object
}

// A byteSet has a bit for each byte of a window.
type byteSet uint16

func byteRange(at, n int) byteSet { return byteSet((1<<n - 1) << at) }

func (m member) bytes() byteSet { return byteRange(m.at, m.Mem.Size()) }

// findWindows sorts the loads and stores of k into windows.
func findWindows(k *ir.Kernel) []*window {
	f := windowFinder{addresses: newAddresses(), written: map[*ir.Object]bool{}, depth: make([]int, k.NumValues())}
	k.Body.Walk(func(v *ir.Value) {
		if v.Op.Writes() {
			f.written[v.Obj] = true
		}
	})
	f.region(k.Body, 0)
	return f.windows
}

type windowFinder struct {
	addresses addresses
	written   map[*ir.Object]bool
	depth     []int // by ID: of the region in which a construct stands
	windows   []*window
}

// effects says what may not move across some code.
type effects struct {
	loads  bool // no store may
	fences bool // no access may
	exit   int  // the least depth that a jump leads to
}

func (f *windowFinder) region(r ir.Region, depth int) effects {
	var open []*window
	all := effects{exit: depth}
	for _, v := range r {
		e := effects{exit: depth}
		switch {
		case (v.Op == ir.Load || v.Op == ir.Store) && v.Obj.Space != ir.Private:
			open = f.access(open, v)
			all.loads, all.fences = true, all.fences || v.Op == ir.Store
		case v.Op.HasEffect() && v.Op != ir.Store && v.Construct == nil:
			e.fences = true
		case v.Op == ir.Break || v.Op == ir.Continue:
			e.exit = f.depth[v.Target.ID]
		case v.Construct != nil:
			f.depth[v.ID] = depth
			e = f.region(v.Body, depth+1).and(f.region(v.Else, depth+1))
		}
		if e.fences || e.exit < depth {
			open = nil
		} else if e.loads {
			open = slices.DeleteFunc(open, func(w *window) bool { return w.op == ir.Store })
		}
		all = all.and(e)
	}
	return all
}

func (e effects) and(other effects) effects {
	return effects{e.loads || other.loads, e.fences || other.fences, min(e.exit, other.exit)}
}

// access puts v into a window, and returns those that are open after it.
func (f *windowFinder) access(open []*window, v *ir.Value) []*window {
	base, distance := f.addresses.of(v.Args[0])
	key := windowKey{v.Op, v.Obj, base, distance &^ (widest - 1)}
	m := member{Value: v, at: int(distance - key.start)}
	// Its constant is misaligned only if its base makes up for that.
	aligned := m.at%v.Mem.Size() == 0
	open = slices.DeleteFunc(open, func(w *window) bool {
		if aligned && w.obj == key.obj && w.base == key.base {
			return w.start == key.start && w.clobbered&m.bytes() != 0 && (w.op == ir.Store || v.Op == ir.Load)
		}
		return !f.canCross(w, v)
	})
	if !aligned {
		return open
	}
	i := slices.IndexFunc(open, func(w *window) bool { return w.windowKey == key })
	if i < 0 {
		open = append(open[max(len(open)+1-maxOpenWindows, 0):], &window{windowKey: key})
		i, f.windows = len(open)-1, append(f.windows, open[len(open)-1])
	}
	w := open[i]
	open = append(slices.Delete(open, i, i+1), w) // so that the one that has waited longest is the first to go
	m.unwritten = w.crossed
	w.members = append(w.members, m)
	if v.Op == ir.Store {
		w.clobbered |= m.bytes()
		// The earlier stores sink to here, so no load may be hoisted above them.
		key.op = ir.Load
		for _, loads := range open {
			if loads.windowKey == key {
				loads.clobbered |= w.clobbered
			}
		}
	}
	return open
}

// canCross reports whether w's members can move across an access at an unknown
// distance from them.
func (f *windowFinder) canCross(w *window, v *ir.Value) bool {
	read := v.Obj
	switch {
	case analysis.AliasClass(w.obj) != analysis.AliasClass(v.Obj) || w.op == ir.Load && v.Op == ir.Load:
		return true
	case w.op == ir.Load:
		read = w.obj
	}
	if !f.written[read] && !slices.Contains(w.crossed, read) {
		w.crossed = append(w.crossed, read)
	}
	return !f.written[read]
}
