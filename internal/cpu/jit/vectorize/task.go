package vectorize

import (
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// storeForFaults sets a field that is needed only after a fault.
func (g *kernelGen) storeForFaults(offset int64, x *lir.Instr) {
	if g.mayFault {
		g.storeHeader(offset, x)
	}
}

// tasks generates a loop over rows of tasks, around one
// along the row. What is the same for a row, or for the launch, is thus
// computed once.
func (g *kernelGen) tasks() {
	b, zero := g.b, g.b.Int(lir.I64, 0)
	b.Loop()
	first, y, z := g.loadHeader(frame.Task), g.loadHeader(frame.Task+8), g.loadHeader(frame.Task+16)
	left := g.loadHeader(frame.Left)
	end := g.op(ir.MinS, g.loadFixedHeader(frame.Tasks), b.Op(ir.Add, first, left))
	g.storeHeader(frame.Left, b.Op(ir.Sub, b.Op(ir.Add, first, left), end))

	b.Loop()
	x := b.Carry(lir.I64, first)
	if g.lanes > 1 { // scalar code leaves that to its faults
		g.storeForFaults(frame.Task, x)
	}
	if at := [3]*lir.Instr{x, y, z}; g.k.UsesGroups || g.Batches() == 1 {
		g.task(at, g.loadFixedHeader(frame.Batch))
	} else {
		g.batchLoop(at)
	}
	x = b.OpInt(ir.Add, x, 1)
	g.repeatIf(b.Op(ir.LtS, x, end), x)

	y = b.OpInt(ir.Add, g.loadHeader(frame.Task+8), 1)
	wraps := b.Op(ir.Eq, y, g.loadFixedHeader(frame.Tasks+8))
	g.storeHeader(frame.Task, zero)
	g.storeHeader(frame.Task+8, b.Select(wraps, zero, y))
	g.storeHeader(frame.Task+16, b.Op(ir.Add, g.loadHeader(frame.Task+16), b.Convert(ir.ZExt, lir.I64, wraps)))
	g.repeatIf(b.Op(ir.Ne, g.loadHeader(frame.Left), zero))
}

// batchLoop generates a loop over the batches of a task that is no group.
func (g *kernelGen) batchLoop(at [3]*lir.Instr) {
	b, axis := g.b, g.axes()[1]
	height, side := int64(g.Task[axis]), g.argument(ir.MemI64, backend.BlockGrid+8*int64(axis))
	rows := g.by(ir.MinS, b.Op(ir.Sub, side, b.OpInt(ir.Mul, at[axis], height)), height)
	b.Loop()
	batch := b.Carry(lir.I64, b.Int(lir.I64, 0))
	g.storeForFaults(frame.Batch, batch)
	g.task(at, batch)
	batch = b.OpInt(ir.Add, batch, 1)
	g.repeatIf(b.Op(ir.LtS, batch, rows), batch)
}

// task generates one batch's part in the task at a position.
func (g *kernelGen) task(at [3]*lir.Instr, batch *lir.Instr) {
	b := g.b
	general := func() []*lir.Block {
		threads := g.by(ir.MinS, g.coordinates(at, batch), int64(g.lanes))
		return g.version(false, b.Op(ir.ShrU, b.Int(lir.I64, -1), b.Op(ir.Sub, b.Int(lir.I64, 64), threads)))
	}
	var ends []*lir.Block
	switch {
	case g.lanes == 1:
		g.control.locate = func() *lir.Instr {
			g.storeHeader(frame.Task, at[0])
			return g.allLanes()
		}
		ends = g.thread(at, batch)
	case g.k.NumValues() > Huge || g.threads() < g.lanes:
		ends = general()
	default:
		b.MarkStart()
		b.BailUnless(b.Op(ir.LeS, b.Int(lir.I64, int64(g.lanes)), g.coordinates(at, batch)))
		ends = g.version(true, g.allLanes())
		if b.StartFallback() {
			ends = append(ends, general()...)
		}
	}
	b.Join(lir.Hot, ends...)
	if g.k.UsesGroups {
		g.barrier(0)
	} else if g.sieve != nil {
		g.runLeftOver(at)
	}
	b.Emit(lir.Instr{Op: lir.Poll})
}

// thread generates scalar code for a batch of one lane, and returns the blocks in
// which it ends. Every value is uniform, so there is nothing to assume.
func (g *kernelGen) thread(at [3]*lir.Instr, batch *lir.Instr) []*lir.Block {
	g.coordinates(at, batch)
	return g.version(false, g.allLanes())
}

// Huge is the number of values above which more code, such as a second version,
// is not worth the time that it takes to compile.
const Huge = 20_000

// version generates the kernel's body for the given lanes, and returns the
// blocks in which it ends.
func (g *kernelGen) version(speculating bool, alive *lir.Instr) []*lir.Block {
	if g.mayFault && g.lanes > 1 || alive != g.allLanes() {
		g.storeHeader(frame.Alive, alive)
	}
	if g.sieve != nil {
		g.b.Store(ir.MemI64, g.sieve.leftOver, g.b.Int(lir.I64, 0))
	}
	g.startBatch(speculating, facts{allAlive: alive == g.allLanes(), restartable: true})
	defer g.memory.log.endVersion()
	return g.control.body()
}

// coordinates sets g.coords. It returns the number of threads in the batch, or
// some greater number if that is all its lanes.
func (g *kernelGen) coordinates(task [3]*lir.Instr, number *lir.Instr) *lir.Instr {
	b := g.b
	batch := g.uniform(ir.I64, number).within(analysis.Range{Hi: int64(g.Batches() - 1)})
	index, threads := g.laneNumbers(1), b.Int(lir.I64, int64(g.lanes))
	if g.Batches() > 1 {
		index = g.lanesOf(batch)
	}
	if g.threads()%g.lanes != 0 {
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
		case n%g.lanes == 0 && !index.isUniform(): // a batch lies within a row
			perRow := g.constant(ir.I64, int64(n/g.lanes))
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
func (g *kernelGen) lanesOf(n *value) *value {
	return g.integer(ir.Add, g.integerBy(ir.Mul, n, int64(g.lanes)), g.laneNumbers(1))
}

func (g *kernelGen) launchValue(v *ir.Value) *value {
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
	default: // a position, or the group's size
		return g.coords[v.Op][v.Imm]
	}
}
