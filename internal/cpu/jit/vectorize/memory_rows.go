package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A rowWalk is an innermost loop in which each thread may walk along rows of its own.
// While it runs, loads may read some columns ahead although the thread has had
// effects, and stores may wait until they have whole vectors for each row.
//
// Nothing can tell, since the loop neither synchronises nor faults, and is left only
// at its end. Each buffer that it writes has one store, which moves on by one element
// in each round, and is otherwise only read there before it. The code
// assumes that such a buffer overlaps none of the loop's others.
type rowWalk struct {
	written, touched []*ir.Object
}

// findRowWalks returns the rowWalk of each access to a buffer that has one.
func findRowWalks(k *ir.Kernel, sums analysis.Sums) map[*ir.Value]*rowWalk {
	walks := map[*ir.Value]*rowWalk{}
	k.Body.Walk(func(loop *ir.Value) {
		if loop.Op != ir.Loop || loop.Body.Contains(func(v *ir.Value) bool { return v.Op == ir.Loop }) {
			return
		}
		if w, accesses := rowWalkOf(loop, sums); w != nil {
			for _, v := range accesses {
				walks[v] = w
			}
		}
	})
	return walks
}

func rowWalkOf(loop *ir.Value, sums analysis.Sums) (_ *rowWalk, accesses []*ir.Value) {
	inside, simple := map[*ir.Value]bool{loop: true}, true
	loop.Body.Walk(func(v *ir.Value) {
		inside[v] = true
		switch {
		case v.Op.IsJump():
			simple = simple && inside[v.Target] && (v.Op == ir.Break || v == loop.Body.Jump())
		case v.Op == ir.Load || v.Op == ir.Store:
			if v.Obj.Space == ir.Buffer {
				accesses = append(accesses, v)
			}
		case v.Construct == nil && !v.Op.IsPure() && v.Op != ir.Declare:
			simple = false
		}
	})
	if !simple || len(accesses) > maxRowAccesses {
		return nil, nil
	}
	motion := func(x *ir.Value) (moves, byOne bool) {
		return inside[x] || inside[x.Target], x.Op == ir.Param && x.Target == loop && countsUp(x, sums)
	}
	w := &rowWalk{}
	for i, v := range accesses {
		if !slices.Contains(w.touched, v.Obj) {
			w.touched = append(w.touched, v.Obj)
		}
		if v.Op != ir.Store {
			continue
		}
		if !slices.Contains(loop.Body, v) || !stepsByOneElement(sums.Of(v.Args[0]), v.Mem, motion) {
			return nil, nil
		}
		for j, other := range accesses {
			if other != v && other.Obj == v.Obj && (j > i || other.Op != ir.Load || other.Args[0] != v.Args[0] || other.Mem != v.Mem) {
				return nil, nil
			}
		}
		w.written = append(w.written, v.Obj)
	}
	return w, accesses
}

// maxRowAccesses bounds the pairs of buffers that a rowWalk compares.
const maxRowAccesses = 16

// assumeApart reports whether w, which may be nil, can be assumed to write nothing that it reaches another way.
func (g *memoryGen) assumeApart(w *rowWalk) bool {
	if w == nil {
		return false
	}
	b, apart := g.b, g.b.Int(lir.I32, 1)
	before := func(x, y *ir.Object) *lir.Instr {
		return b.Op(ir.LeU, b.Op(ir.Add, g.bufferStart(x).Base, g.bytesIn(x)), g.bufferStart(y).Base)
	}
	for _, x := range w.written {
		for _, y := range w.touched {
			if x != y {
				apart = b.Op(ir.And, apart, b.Op(ir.Or, before(x, y), before(y, x)))
			}
		}
	}
	return g.assume(apart)
}

// heldColumns are the columns that a store in a rowWalk has not yet written.
type heldColumns struct {
	memRef
	pitch   *lir.Instr
	columns lir.Address // in the frame
	// These are in the frame too: the offset of the first column, and the bytes that each row has so far.
	first, filled lir.Address
}

// storeColumn generates a store by way of heldColumns if it can, and reports whether it did.
func (g *memoryGen) storeColumn(v *ir.Value, p memRef, x *value) bool {
	h := g.held[v]
	if h != nil {
		h.pitch = nil // an earlier attempt at the loop set it
	}
	w, size := g.accesses.rowWalks[v], int64(p.mem.Size())
	if w == nil || size < 4 || !g.speculating || !g.allOn() || g.wideLoads(p) != nil || h == nil && len(g.held) == maxCachedColumns {
		return false
	}
	offset, pitch := g.spacing(p)
	if pitch == nil || !isFixed(pitch) || !isFixed(p.start.Base) || !g.assumeApart(w) { // endLoop needs both
		return false
	}
	g.flushStores()
	g.log.note(p, Transposed)
	b, width, zero := g.b, int64(g.machine.VectorBytes()), g.b.Int(lir.I64, 0)
	if h == nil {
		columns := b.Reserve(g.lanes*int(width) + 16)
		h = &heldColumns{columns: columns, first: columns.Plus(int64(g.lanes) * width), filled: columns.Plus(int64(g.lanes)*width + 8)}
		g.held[v] = h
		g.atEntry(func() { b.Store(ir.MemI64, h.filled, zero) })
	}
	h.memRef, h.pitch, g.restartable = p, pitch, false

	filled, column := b.Access(ir.Load, lir.I64, ir.MemI64, h.filled), h.columns
	column.Index = b.OpInt(ir.Mul, filled, int64(g.lanes))
	g.storeVectors(column, g.vectors(x))
	first := b.Op(ir.Sub, offset, filled)
	b.Store(ir.MemI64, h.first, first)
	filled = b.OpInt(ir.And, b.OpInt(ir.Add, filled, size), width-1)
	b.Store(ir.MemI64, h.filled, filled)
	g.unless(b.OpInt(ir.Ne, filled, 0), func() { g.storeRows(h, first) })
	return true
}

// storeRows writes a vector to each lane's row.
func (g *memoryGen) storeRows(h *heldColumns, first *lir.Instr) {
	b, t := g.b, h.vectorType()
	at := lir.Address{Base: b.Op(ir.Add, h.start.Base, first)}
	for i := range g.lanes / g.perVector(t) {
		columns := make([]*lir.Instr, g.perVector(t))
		for j := range columns {
			columns[j] = b.Access(ir.Load, t, h.mem, h.columns.Plus(int64(j*g.lanes*h.mem.Size()+i*g.machine.VectorBytes())))
		}
		for _, row := range g.transpose(columns) {
			b.Store(h.mem, at, row)
			at.Base = b.Op(ir.Add, at.Base, h.pitch)
		}
	}
}

// endLoop generates what follows a loop: it writes the columns that are still held, an element at a time.
func (g *memoryGen) endLoop(loop *ir.Value) {
	for _, v := range loop.Body {
		if h := g.held[v]; h != nil && h.pitch != nil {
			filled := g.b.Access(ir.Load, lir.I64, ir.MemI64, h.filled)
			g.unless(g.b.OpInt(ir.Eq, filled, 0), func() { g.storeRest(h, filled) })
			h.pitch = nil
		}
	}
}

func (g *memoryGen) storeRest(h *heldColumns, filled *lir.Instr) {
	b, zero, size, t := g.b, g.b.Int(lir.I64, 0), int64(h.mem.Size()), h.vectorType().Scalar()
	b.Store(ir.MemI64, h.filled, zero)
	start := b.Op(ir.Add, h.start.Base, b.Access(ir.Load, lir.I64, ir.MemI64, h.first))
	b.Loop()
	lane, row := b.Carry(lir.I64, zero), b.Carry(lir.I64, start)
	b.Loop()
	along, from := b.Carry(lir.I64, zero), h.columns
	from.Index = b.Op(ir.Add, b.OpInt(ir.Mul, along, int64(g.lanes)), lane)
	b.Store(memOf(t), lir.Address{Base: row, Index: along}, b.Access(ir.Load, t, memOf(t), from))
	along = b.OpInt(ir.Add, along, size)
	g.repeatIf(b.Op(ir.LtS, along, filled), along)
	lane = b.OpInt(ir.Add, lane, size)
	g.repeatIf(b.OpInt(ir.LtS, lane, int64(g.lanes)*size), lane, b.Op(ir.Add, row, h.pitch))
}
