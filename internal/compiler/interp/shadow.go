package interp

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A use sums up some accesses to one place, by what they can safely meet. Uses
// form a lattice, and what two threads did is judged by its join.
type use uint8

const (
	unused    use = iota
	reading       // meets reads
	writing       // meets nothing; also a read together with an atomic
	ordering      // atomics that can tell which came first
	commuting     // and up: one for each kind and width of atomic whose result is dropped
)

var reductions = ir.Ops(ir.Op.IsReduction)

// useOf classifies an access. needed says whether anything takes its result.
func useOf(v *ir.Value, needed bool) use {
	switch {
	case v.Op == ir.Load:
		return reading
	case v.Op == ir.Store:
		return writing
	case needed || !v.Op.IsReduction():
		return ordering
	default:
		return commuting + 2*use(slices.Index(reductions, v.Op)) + use(v.Mem.Size()/8)
	}
}

func (u use) join(v use) use {
	switch {
	case u == v || u == unused:
		return v
	case u >= ordering && v >= ordering:
		return ordering
	default:
		return writing
	}
}

// A stamp stands for one thread from one barrier to the next. Each group takes
// a run of them, so comparisons tell how two accesses are related.
type stamp uint64

// workerStamps is how many stamps each worker has to give. A cell has room for
// those of maxWorkers, and zero belongs to none.
const (
	workerStamps = 1 << 44
	maxWorkers   = 255
)

// A clock is where a group stands.
type clock struct {
	start   stamp // the group's first
	phase   stamp // of its first thread, since the last barrier
	several stamp // one past that of its last thread; stands for more than one
}

// tick passes a barrier.
func (c *clock) tick(threads int) {
	c.phase = c.several + 1
	c.several = c.phase + stamp(threads)
}

func (c *clock) owns(s stamp) bool { return c.start <= s && s <= c.several }

// orders reports whether an earlier access stamped s is sure to precede one by me.
func (c *clock) orders(s, me stamp) bool { return s == me || c.start <= s && s < c.phase }

// A cell is the history of one place: the stamp of its latest user, how it has
// been used in the launch, and how since that user's last barrier. That is
// enough to find every race, though not to name the earlier access.
type cell uint64

const useBits = 6

func newCell(s stamp, ever, lately use) cell {
	return cell(s)<<(2*useBits) | cell(ever)<<useBits | cell(lately)
}

func (c cell) stamp() stamp { return stamp(c >> (2 * useBits)) }
func (c cell) ever() use    { return use(c>>useBits) % (1 << useBits) }
func (c cell) lately() use  { return use(c) % (1 << useBits) }

// after returns the cell once me has made an access, and the join of that access
// with those of other threads that nothing orders, or unused if there are none.
func (c cell) after(now *clock, me stamp, u use) (next cell, met use) {
	ever, lately := c.ever().join(u), c.lately().join(u)
	switch s := c.stamp(); {
	case s == me:
		return newCell(me, ever, lately), unused
	case c == 0 || now.orders(s, me):
		return newCell(me, ever, u), unused
	case now.owns(s):
		return newCell(now.several, ever, lately), lately
	default:
		return newCell(0, ever, ever), ever
	}
}
