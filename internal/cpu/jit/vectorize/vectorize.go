// Package vectorize turns what one thread does into what a batch of threads
// does, one to a lane.
//
// # Values
//
// It walks the kernel once, and keeps each value in the cheapest form that it
// knows to be right: see [value]. Indexes mostly stay scalars plus a constant
// for each lane, so that one comparison checks all lanes and one load serves them.
//
// # Speculation
//
// Much more is true of nearly every batch than can be proved: all lanes hold
// threads, x < w comes out the same for all of them, min(x+1, w-1) is x+1. So
// the kernel is generated twice. The first version assumes such things, and
// guards each assumption with a scalar test. If one fails, the batch starts
// again in the second version, which assumes nothing. That is sound because no
// guard follows an effect: one that would is moved to the start, if its
// operands allow, and otherwise the assumption is not made.
//
// # Control flow
//
// Lanes that jump while others still have work to do wait at the jump's
// target: see [state]. Code runs only if at least one of its lanes is active,
// so whatever is uniform can be done once, without a mask.
//
// # Memory
//
// Elements that lie together are read as a [window], and fields are written as
// whole records. Columns are read through a transpose, and the last atomics of a
// thread go to a [tally]. Only what is left is gathered, or done lane by lane.
//
// Of this module, the package imports only analysis, backend, frame, ir and lir.
package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// gen holds the state of generation.
type gen struct {
	b       *lir.Builder
	machine lir.Machine
	k       *ir.Kernel
	Layout
	ranges                   *analysis.Bounds
	sums                     analysis.Sums
	used, indexes, slowRoots []bool             // by ID
	checked                  bool               // some thread may fault
	creeps                   map[*ir.Value]bool // see creepingLoads
	lastAtomics              []*ir.Value

	tables  map[*ir.Object]int64
	kept    map[*ir.Value]lir.Address // see readColumn
	tallies []tally

	coords  map[ir.Op][3]*value
	values  []*value // by ID
	depths  []int    // by ID: that of a construct's scope
	yes, no *value

	prefetched  map[lir.Address]bool // with Disp in cache lines
	speculating bool
	plans       map[*ir.Value]*plan // by loop
	nest        nest
	scopes      []*scope
	faults      int // how many places can fault, so far
	unrolled    int // lanes whose work has been spelled out
	fields      []field
	mask        *value // the lanes that control flow has led here, faulted or not
	state
}

// Kernel returns the code of k for a layout, and the tables that the code
// expects its frame to point to.
func Kernel(k *ir.Kernel, layout Layout, m lir.Machine) (*lir.Func, []byte) {
	n := k.NumValues()
	g := &gen{
		b: lir.NewBuilder(m.VectorBytes()), machine: m, k: k, Layout: layout, ranges: analysis.Ranges(k),
		used: make([]bool, n), indexes: indexArithmetic(k), slowRoots: slowRoots(k), prefetched: map[lir.Address]bool{},
		sums: analysis.Sums{}, tables: map[*ir.Object]int64{}, kept: map[*ir.Value]lir.Address{},
		values: make([]*value, n), depths: make([]int, n),
	}
	g.b.MasksOperations = m.Class(lir.M32) != m.Class(lir.V32)
	g.yes, g.no = g.constant(ir.Bool, 1), g.constant(ir.Bool, 0)
	k.Body.Walk(func(v *ir.Value) {
		g.checked = g.checked || v.Op == ir.Check
		for _, a := range v.Args {
			g.used[a.ID] = true
		}
	})
	g.creeps, g.lastAtomics = creepingLoads(k, layout, g.sums), lastAtomics(k, g.used)
	var tables []byte
	for _, o := range k.Objects {
		if o.Space == ir.Table {
			g.tables[o] = int64(len(tables))
			tables = append(append(tables, o.Data...), make([]byte, -len(o.Data)&7)...)
		}
	}
	g.startTallies()
	g.tasks()
	g.applyTallies()
	g.b.Return()
	return g.b.Finish(), tables
}

// region generates r. The builder is left in a block that has been given away.
func (g *gen) region(r ir.Region) {
	for _, v := range r {
		if !v.Op.IsPure() && v.Op != ir.Store && v.Op != ir.Check {
			g.flush()
		}
		switch {
		case v.Op.IsJump():
			g.jump(v, g.handOver(v, g.mask), false)
		case v.Construct != nil:
			if !g.construct(v) {
				return
			}
		case v.Type == ir.Void:
			g.statement(v)
		default:
			if x := g.expression(v); x != nil {
				g.values[v.ID] = x.within(g.ranges.Of(v))
			}
		}
	}
}

func (g *gen) value(v *ir.Value) *value {
	if v.Op == ir.Const {
		return g.constant(v.Type, v.Int())
	}
	return g.values[v.ID]
}

// operand returns an operand of v, with all that is known of it there.
func (g *gen) operand(v *ir.Value, i int) *value {
	return g.value(v.Args[i]).within(g.ranges.Operand(v, i))
}

func (g *gen) statement(v *ir.Value) {
	switch v.Op {
	case ir.Store:
		p := g.locate(v)
		g.prefetch(lir.PrefetchStore, v, p)
		g.store(p, g.operand(v, 1))
	case ir.Check:
		g.check(g.value(v.Args[0]), int64(v.Imm))
	case ir.Barrier:
		g.wait(int64(v.Imm))
	case ir.Declare:
	default:
		panic("vectorize: unexpected " + v.Op.String())
	}
}

// expression returns the value of v, or nil if v is an atomic and nothing uses it.
func (g *gen) expression(v *ir.Value) *value {
	switch op := v.Op; {
	case op.IsLaunchConstant() || op.IsCoordinate():
		return g.launchValue(v)
	case op == ir.Load:
		p := g.locate(v)
		if column := g.readColumn(v, p); column != nil {
			return g.pack(v.Type, column)
		}
		g.prefetch(lir.Prefetch, v, p)
		return g.load(p)
	case op.IsAtomic():
		return g.atomic(v)
	case op == ir.Shuffle:
		return g.shuffle(g.operand(v, 0), g.operand(v, 1))
	case op == ir.Ballot:
		return g.uniform(ir.I32, g.b.Convert(ir.Narrow, lir.I32, g.bits(g.value(v.Args[0]))))
	}
	args := make([]*value, len(v.Args))
	for i := range args {
		args[i] = g.operand(v, i)
	}
	switch op, x := v.Op, args[0]; {
	case op == ir.Select:
		return g.choose(x, args[1], args[2], g.ranges.Of(v))
	case op.IsConversion():
		return g.convert(op, v.Type, x)
	case op == ir.Not:
		return g.not(x)
	case x.typ == ir.Bool:
		return g.logic(op, x, args[1])
	case op == ir.Sqrt && g.slowRoots[v.ID]:
		return g.root(x)
	case x.typ.IsFloat():
		return g.float(op, args...)
	case op.IsComparison():
		return g.compare(op, x, args[1])
	case g.indexes[v.ID]:
		return g.index(op, x, args[1])
	default:
		return g.integer(op, x, args[len(args)-1])
	}
}
