package vectorize

import (
	"math"
	"math/bits"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// An addressGen works out the addresses of accesses.
type addressGen struct {
	*arithGen
	accesses *accessPlan
	log      *accessLog
}

// A memRef is what the lanes of one access refer to. An active lane's offset is
// inside the object, and an inactive one's is anything.
//
// An inactive lane is never written. It may be read where nobody can tell:
// inside a buffer, and in the padding around all other memory.
type memRef struct {
	object *ir.Object
	mem    ir.Mem
	start  lir.Address // of the object
	offset *value      // in bytes
	source *ir.Value   // the access in the kernel, if it is one
}

// locate returns what an access refers to.
func (g *addressGen) locate(v *ir.Value) memRef {
	o := v.Obj
	p := memRef{object: o, mem: v.Mem, offset: g.operand(v, 0), source: v}
	g.log.start(v)
	if o.Space != ir.Buffer {
		p.offset = p.offset.within(analysis.Range{Hi: int64(max(o.Size-v.Mem.Size(), 0))})
	}
	switch o.Space {
	case ir.Buffer:
		p.start = g.bufferStart(o)
	case ir.Shared:
		p.start = lir.Address{Base: g.loadFixedHeader(frame.Shared), Disp: int64(o.Offset)}
	case ir.Table:
		p.start = lir.Address{Base: g.loadFixedHeader(frame.Tables), Disp: g.accesses.tableOffsets[o]}
	case ir.Private: // the lanes' copies of each element lie side by side
		p.start = lir.Address{Base: g.loadFixedHeader(frame.Private), Disp: int64(o.Offset * g.lanes)}
		p.offset = g.integer(ir.Add, g.integerBy(ir.Mul, p.offset, int64(g.lanes)), g.laneNumbers(v.Mem.Size()))
	}
	return p
}

func (g *addressGen) bufferStart(o *ir.Object) lir.Address {
	pointer := g.b.Access(lir.Invariant, lir.I64, ir.MemI64, lir.Address{Base: g.loadFixedHeader(frame.Buffers), Disp: 8 * int64(o.Index)})
	return lir.Address{Base: g.b.Op(ir.Add, pointer, g.argument(ir.MemI64, int64(o.Offset)))}
}

// bytesIn returns the size of an object, with all the lanes' copies of a private one.
func (g *addressGen) bytesIn(o *ir.Object) *lir.Instr {
	switch o.Space {
	case ir.Buffer:
		return g.b.OpInt(ir.Mul, g.length(o), int64(o.Size))
	case ir.Private:
		return g.b.Int(lir.I64, int64(o.Size*g.lanes))
	default:
		return g.b.Int(lir.I64, int64(o.Size))
	}
}

// base returns the address to which a linear or scaled offset adds each lane's own part.
func (p memRef) base() lir.Address {
	at := p.start.Plus(p.offset.bias)
	at.Index = p.offset.root
	return at
}

// vectorType returns the type of the vectors that p holds.
func (p memRef) vectorType() lir.Type { return vectorType(p.mem.Type()) }

// steps returns how far each lane lies past the start of its row, or nil if
// that is not constant or the lanes of some vector lie in different rows.
func (g *addressGen) steps(p memRef) []int64 {
	rowwise := p.offset.pitched
	if rowwise == nil {
		return p.offset.steps
	}
	for rows := range slices.Chunk(rowwise.rows, g.perVector(p.vectorType())) {
		if slices.Min(rows) != slices.Max(rows) {
			return nil
		}
	}
	return rowwise.steps
}

// row returns the address from which the steps of the ith vector count.
func (g *addressGen) row(p memRef, i int) lir.Address {
	at := p.base()
	if rowwise := p.offset.pitched; rowwise != nil {
		at.Base = g.b.Op(ir.Add, at.Base, g.b.OpInt(ir.Mul, rowwise.pitch, rowwise.rows[i*g.perVector(p.vectorType())]))
	}
	return at
}

// stride returns the distance from each element up to the next in its vector, or zero if that varies.
func (g *addressGen) stride(p memRef) int64 {
	steps := g.steps(p)
	if steps == nil {
		return 0
	}
	stride, n := steps[1]-steps[0], g.perVector(p.vectorType())
	for lane, step := range steps {
		if lane%n > 0 && step != steps[lane-1]+stride {
			return 0
		}
	}
	return stride
}

// vector returns the address of the first element of the ith vector, if p has a stride.
func (g *addressGen) vector(p memRef, i int) lir.Address {
	return g.row(p, i).Plus(g.steps(p)[i*g.perVector(p.vectorType())])
}

// indexed returns an address and vectors of 32-bit lanes that index it, or no
// vectors if p's offsets need 64 bits.
func (g *addressGen) indexed(p memRef) (lir.Address, []*lir.Instr) {
	switch o := p.offset; {
	case o.form == scaled && o.scale > 0 && 8%o.scale == 0:
		return lir.Address{Base: g.b.Op(ir.Add, p.start.Base, o.root), Shift: uint8(bits.TrailingZeros64(uint64(o.scale))), Disp: p.base().Disp}, o.vectors
	case o.form != packed && o.laneOffsetRange().Within(int32Range):
		return lir.Address{Base: g.b.Op(ir.Add, p.start.Base, o.root), Disp: p.base().Disp}, g.laneOffsets(o)
	case o.fits32():
		return p.start, g.low(o)
	default:
		return p.start, nil
	}
}

// indexedAlike is indexed, with lanes as wide as those of p's vectors.
func (g *addressGen) indexedAlike(p memRef) (lir.Address, []*lir.Instr) {
	switch at, index := g.indexed(p); {
	case !p.vectorType().Wide():
		return at, index
	case index == nil:
		return at, g.vectors(p.offset)
	default:
		return at, g.widen(ir.SExt, index)
	}
}

// addresses returns a function that gives the address of a lane. It takes the first row of scratch.
func (g *addressGen) addresses(p memRef) func(lane *lir.Instr) lir.Address {
	if p.offset.isUniform() || p.offset.hasSteps() && g.unrolls() {
		return func(lane *lir.Instr) lir.Address { return p.base().Plus(p.offset.step(int(lane.Imm))) }
	}
	at, vectors := g.indexed(p)
	if bytes, ok := g.indexBytes(p); ok {
		return func(lane *lir.Instr) lir.Address {
			at.Index = g.b.Access(ir.Load, lir.I64, ir.MemU8, lir.Address{Base: bytes.Base, Index: lane, Disp: bytes.Disp})
			return at
		}
	}
	offset := p.offset
	if vectors != nil {
		if offset = g.extended(ir.I64, vectors); p.offset.form != packed && p.offset.laneOffsetRange().Lo >= 0 {
			offset = offset.within(analysis.Range{Hi: math.MaxInt32})
		}
	}
	index := g.laneReader(0, offset)
	return func(lane *lir.Instr) lir.Address {
		at.Index = index(lane)
		return at
	}
}

// indexBytes returns where the index of p can be read again, a byte for each
// lane. No byte leads out of the object, so even a race there could do no harm.
func (g *addressGen) indexBytes(p memRef) (at lir.Address, ok bool) {
	o := p.offset
	if o.form != scaled || p.object.Space != ir.Shared || !o.root.Is(0) || o.scale != int64(p.mem.Size()) ||
		o.bias < 0 || o.bias+o.scale<<8 > int64(p.object.Size) {
		return at, false
	}
	first := o.vectors[0]
	for i, x := range o.vectors {
		if x.Op != ir.Load || x.Mem != ir.MemU8 || x.Args != first.Args || x.Shift != 0 ||
			x.Imm != first.Imm+int64(i*g.perVector(lir.V32)) || !g.b.IsFresh(x) {
			return at, false
		}
	}
	if at = (lir.Address{Base: first.Args[0], Disp: first.Imm}); first.Args[1] != nil {
		at.Base = g.b.Op(ir.Add, at.Base, first.Args[1])
	}
	return at, true
}

// isFixed reports whether in is the same in all tasks.
func isFixed(in *lir.Instr) bool { return in.Block == nil || in.Block.Loop == nil }
