package vectorize

import (
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A Layout says how threads are dealt to batches and tasks. Tasks tile the
// grid, x fastest.
//
// If the kernel uses groups, a task is a group. Its batches hold consecutive
// threads, x fastest, and take turns from one barrier to the next. Otherwise
// the threads of a batch are consecutive along an axis, and a task is one batch,
// or a stack of them that run one after the other.
type Layout struct {
	// Lanes is the size of a batch: a power of two that fills whole vectors of
	// 32-bit lanes. It is 32 if the kernel uses subgroups.
	Lanes int
	// Task is the size of a task.
	Task [3]int
	// Turned numbers the threads of a task y fastest, then x. It needs no groups.
	Turned bool
}

// axes returns the axes in the order in which a task's threads are numbered.
func (l Layout) axes() [3]int {
	if l.Turned {
		return [3]int{1, 0, 2}
	}
	return [3]int{0, 1, 2}
}

// Batches returns the number of batches in a task.
func (l Layout) Batches() int { return (l.threads() + l.Lanes - 1) / l.Lanes }

func (l Layout) threads() int { return l.Task[0] * l.Task[1] * l.Task[2] }

// Position returns where in the grid a thread of a task is.
func (l Layout) Position(task [3]int64, thread int) (pos [3]int) {
	for _, axis := range l.axes() {
		size := l.Task[axis]
		pos[axis], thread = int(task[axis])*size+thread%size, thread/size
	}
	return pos
}

func (g *gen) field(offset int64) *lir.Instr {
	return g.b.Access(ir.Load, lir.I64, ir.MemI64, g.b.InFrame(offset))
}

func (g *gen) fixedField(offset int64) *lir.Instr {
	return g.b.Access(lir.Invariant, lir.I64, ir.MemI64, g.b.InFrame(offset))
}

func (g *gen) setField(offset int64, x *lir.Instr) {
	g.b.Store(memOf(x.Type), g.b.InFrame(offset), x)
}

// record sets a field that is needed only after a fault.
func (g *gen) record(offset int64, x *lir.Instr) {
	if g.checked {
		g.setField(offset, x)
	}
}

// argument returns a scalar of the argument block.
func (g *gen) argument(mem ir.Mem, offset int64) *lir.Instr {
	return g.b.Access(lir.Invariant, scalarType(mem.Type()), mem, lir.Address{Base: g.fixedField(frame.Block), Disp: offset})
}

// atEntry generates some straight code at the start of the function.
func (g *gen) atEntry(generate func()) {
	here := g.b.Here()
	g.b.Resume(g.b.Blocks[0])
	generate()
	g.b.Resume(here)
}

// tasks generates a loop over rows of tasks, around one
// along the row. What is the same for a row, or for the launch, is thus
// computed once.
func (g *gen) tasks() {
	b, zero := g.b, g.b.Int(lir.I64, 0)
	b.Loop()
	first, y, z := g.field(frame.Task), g.field(frame.Task+8), g.field(frame.Task+16)
	left := g.field(frame.Left)
	end := g.op(ir.MinS, g.fixedField(frame.Tasks), b.Op(ir.Add, first, left))
	g.setField(frame.Left, b.Op(ir.Sub, b.Op(ir.Add, first, left), end))

	b.Loop()
	x := b.Carry(lir.I64, first)
	g.record(frame.Task, x)
	if at := [3]*lir.Instr{x, y, z}; g.k.UsesGroups || g.Batches() == 1 {
		g.task(at, g.fixedField(frame.Batch))
	} else {
		g.stack(at)
	}
	x = b.OpInt(ir.Add, x, 1)
	g.repeatIf(b.Op(ir.LtS, x, end), x)

	y = b.OpInt(ir.Add, g.field(frame.Task+8), 1)
	wraps := b.Op(ir.Eq, y, g.fixedField(frame.Tasks+8))
	g.setField(frame.Task, zero)
	g.setField(frame.Task+8, b.Select(wraps, zero, y))
	g.setField(frame.Task+16, b.Op(ir.Add, g.field(frame.Task+16), b.Convert(ir.ZExt, lir.I64, wraps)))
	g.repeatIf(b.Op(ir.Ne, g.field(frame.Left), zero))
}

// stack generates a loop over the batches of a task that is no group.
func (g *gen) stack(at [3]*lir.Instr) {
	b, axis := g.b, g.axes()[1]
	height, side := int64(g.Task[axis]), g.argument(ir.MemI64, backend.BlockGrid+8*int64(axis))
	rows := g.by(ir.MinS, b.Op(ir.Sub, side, b.OpInt(ir.Mul, at[axis], height)), height)
	b.Loop()
	batch := b.Carry(lir.I64, b.Int(lir.I64, 0))
	g.record(frame.Batch, batch)
	g.task(at, batch)
	batch = b.OpInt(ir.Add, batch, 1)
	g.repeatIf(b.Op(ir.LtS, batch, rows), batch)
}

// repeatIf ends the innermost loop with a test for another round.
func (g *gen) repeatIf(cond *lir.Instr, next ...*lir.Instr) {
	heat := g.heat()
	again, done := g.b.Fork(cond)
	g.b.Start(again, heat)
	g.b.Repeat(next...)
	g.b.EndLoop()
	g.b.Start(done, heat)
}

// task generates one batch's part in the task at a position.
func (g *gen) task(at [3]*lir.Instr, batch *lir.Instr) {
	b := g.b
	general := func() []*lir.Block {
		threads := g.by(ir.MinS, g.coordinates(at, batch), int64(g.Lanes))
		return g.version(false, b.Op(ir.ShrU, b.Int(lir.I64, -1), b.Op(ir.Sub, b.Int(lir.I64, 64), threads)))
	}
	var ends []*lir.Block
	if g.k.NumValues() > Huge || g.threads() < g.Lanes {
		ends = general()
	} else {
		b.MarkStart()
		b.Guard(b.Op(ir.LeS, b.Int(lir.I64, int64(g.Lanes)), g.coordinates(at, batch)))
		ends = g.version(true, g.allLanes())
		if b.StartFallback() {
			ends = append(ends, general()...)
		}
	}
	b.Join(lir.Hot, ends...)
	if g.k.UsesGroups {
		g.wait(0)
	}
	b.Emit(lir.Instr{Op: lir.Poll})
}

// Huge is the number of values above which more code, such as a second version,
// is not worth the time that it takes to compile.
const Huge = 20_000

// version generates the kernel's body for the given lanes, and returns the
// blocks in which it ends.
func (g *gen) version(speculating bool, alive *lir.Instr) []*lir.Block {
	if g.checked || alive != g.allLanes() {
		g.setField(frame.Alive, alive)
	}
	g.speculating, g.plans, g.unrolled = speculating, map[*ir.Value]*plan{}, 0
	g.mask, g.state = g.yes, state{intact: alive == g.allLanes(), clean: true}
	end, start := g.open(nil), g.b.Here()
	g.region(g.k.Body)
	g.scopes = nil
	if len(end.sure) == 0 { // an endless kernel: what follows still needs a place in the graph
		return []*lir.Block{g.b.Unreachable(start)}
	}
	return blocks(end.sure)
}

// coordinates sets g.coords. It returns the number of threads in the batch, or
// some greater number if that is all its lanes.
func (g *gen) coordinates(task [3]*lir.Instr, number *lir.Instr) *lir.Instr {
	b := g.b
	batch := g.uniform(ir.I64, number).within(analysis.Range{Hi: int64(g.Batches() - 1)})
	index, threads := g.lanes(1), b.Int(lir.I64, int64(g.Lanes))
	if g.Batches() > 1 {
		index = g.lanesOf(batch)
	}
	if g.threads()%g.Lanes != 0 {
		threads = b.Op(ir.Sub, b.Int(lir.I64, int64(g.threads())), g.scalar(index))
	}
	var global, local, group, size [3]*value
	outer := g.threads()
	for _, axis := range g.axes() {
		n := g.Task[axis]
		size[axis] = g.constant(ir.I64, int64(n))
		switch outer /= n; {
		case n == 1:
			local[axis] = g.constant(ir.I64, 0)
		case outer == 1:
			local[axis] = index
		case n%g.Lanes == 0 && !index.isUniform(): // a batch lies within a row
			perRow := g.constant(ir.I64, int64(n/g.Lanes))
			local[axis], index = g.lanesOf(g.integer(ir.RemU, batch, perRow)), g.integer(ir.DivU, batch, perRow)
		default:
			local[axis], index = g.integer(ir.RemU, index, size[axis]), g.integer(ir.DivU, index, size[axis])
		}
		local[axis] = local[axis].within(analysis.Range{Hi: int64(n - 1)})
		group[axis] = g.uniform(ir.I64, task[axis])
		global[axis] = g.integer(ir.Add, g.integer(ir.Mul, group[axis], size[axis]), local[axis])
		if !g.k.UsesGroups && !local[axis].isUniform() {
			threads = b.Op(ir.Sub, g.argument(ir.MemI64, backend.BlockGrid+8*int64(axis)), g.scalar(global[axis]))
		}
	}
	g.coords = map[ir.Op][3]*value{ir.Global: global, ir.Local: local, ir.Group: group, ir.GroupSize: size}
	return threads
}

// lanesOf returns the numbers of the threads in the nth batch of a line.
func (g *gen) lanesOf(n *value) *value {
	return g.integer(ir.Add, g.integerBy(ir.Mul, n, int64(g.Lanes)), g.lanes(1))
}

func (g *gen) launchValue(v *ir.Value) *value {
	switch v.Op {
	case ir.Arg:
		x := g.argument(v.Mem, int64(v.Imm))
		if v.Type.IsFloat() {
			return g.repeated(v.Type, g.splat(x))
		}
		return g.uniform(v.Type, x)
	case ir.Len:
		return g.uniform(ir.I64, g.length(v.Obj))
	case ir.GridSize:
		return g.uniform(ir.I64, g.argument(ir.MemI64, backend.BlockGrid+8*int64(v.Imm)))
	default:
		return g.coords[v.Op][v.Imm]
	}
}

// length returns the number of elements in a buffer.
func (g *gen) length(buffer *ir.Object) *lir.Instr {
	return g.argument(ir.MemI64, int64(buffer.Offset)+8)
}

// wait lets the other batches of the group catch up, at a barrier with the
// given flags or at the end.
func (g *gen) wait(flags int64) {
	g.clean = false
	g.setField(frame.Waits, g.b.Int(lir.I32, flags))
	g.b.Emit(lir.Instr{Op: lir.Switch})
}
