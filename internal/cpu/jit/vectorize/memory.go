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

// A place is what the lanes of one access refer to. An active lane's offset is
// inside the object, and an inactive one's is anything.
//
// An inactive lane is never written. It may be read where nobody can tell:
// inside a buffer, and in the padding around all other memory.
type place struct {
	object *ir.Object
	mem    ir.Mem
	start  lir.Address // of the object
	offset *value      // in bytes
}

// locate returns the place of an access.
func (g *gen) locate(v *ir.Value) place {
	o := v.Obj
	p := place{object: o, mem: v.Mem, offset: g.operand(v, 0)}
	if o.Space != ir.Buffer {
		p.offset = p.offset.within(analysis.Range{Hi: int64(max(o.Size-v.Mem.Size(), 0))})
	}
	switch o.Space {
	case ir.Buffer:
		p.start = g.bufferStart(o)
	case ir.Shared:
		p.start = lir.Address{Base: g.fixedField(frame.Shared), Disp: int64(o.Offset)}
	case ir.Table:
		p.start = lir.Address{Base: g.fixedField(frame.Tables), Disp: g.tables[o]}
	case ir.Private: // the lanes' copies of each element lie side by side
		p.start = lir.Address{Base: g.fixedField(frame.Private), Disp: int64(o.Offset * g.Lanes)}
		p.offset = g.integer(ir.Add, g.integerBy(ir.Mul, p.offset, int64(g.Lanes)), g.lanes(v.Mem.Size()))
	}
	return p
}

func (g *gen) bufferStart(o *ir.Object) lir.Address {
	pointer := g.b.Access(lir.Invariant, lir.I64, ir.MemI64, lir.Address{Base: g.fixedField(frame.Buffers), Disp: 8 * int64(o.Index)})
	return lir.Address{Base: g.b.Op(ir.Add, pointer, g.argument(ir.MemI64, int64(o.Offset)))}
}

// bytesIn returns the size of an object, with all the lanes' copies of a private one.
func (g *gen) bytesIn(o *ir.Object) *lir.Instr {
	switch o.Space {
	case ir.Buffer:
		return g.b.OpInt(ir.Mul, g.length(o), int64(o.Size))
	case ir.Private:
		return g.b.Int(lir.I64, int64(o.Size*g.Lanes))
	default:
		return g.b.Int(lir.I64, int64(o.Size))
	}
}

// base returns the address to which a linear or scaled offset adds its spread.
func (p place) base() lir.Address {
	at := p.start.Plus(p.offset.bias)
	at.Index = p.offset.root
	return at
}

// vectorType returns the type of the vectors that p holds.
func (p place) vectorType() lir.Type { return vectorType(p.mem.Type()) }

// steps returns how far each lane lies past the start of its row, or nil if
// that is not constant or the lanes of some vector lie in different rows.
func (g *gen) steps(p place) []int64 {
	flat := p.offset.plane
	if flat == nil {
		return p.offset.steps
	}
	for rows := range slices.Chunk(flat.rows, g.perVector(p.vectorType())) {
		if slices.Min(rows) != slices.Max(rows) {
			return nil
		}
	}
	return flat.steps
}

// row returns the address from which the steps of the ith vector count.
func (g *gen) row(p place, i int) lir.Address {
	at := p.base()
	if flat := p.offset.plane; flat != nil {
		at.Base = g.b.Op(ir.Add, at.Base, g.b.OpInt(ir.Mul, flat.pitch, flat.rows[i*g.perVector(p.vectorType())]))
	}
	return at
}

// stride returns the distance from each element up to the next in its vector, or zero if there is no such thing.
func (g *gen) stride(p place) int64 {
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

// vector returns the address of the first element of the ith vector, in a place that has a stride.
func (g *gen) vector(p place, i int) lir.Address {
	return g.row(p, i).Plus(g.steps(p)[i*g.perVector(p.vectorType())])
}

// indexed returns an address and vectors of 32-bit lanes that index it, or no
// vectors if p's offsets need 64 bits.
func (g *gen) indexed(p place) (lir.Address, []*lir.Instr) {
	switch o := p.offset; {
	case o.form == scaled && o.scale > 0 && 8%o.scale == 0:
		return lir.Address{Base: g.b.Op(ir.Add, p.start.Base, o.root), Shift: uint8(bits.TrailingZeros64(uint64(o.scale))), Disp: p.base().Disp}, o.vectors
	case o.form != packed && o.extent().Within(int32Range):
		return lir.Address{Base: g.b.Op(ir.Add, p.start.Base, o.root), Disp: p.base().Disp}, g.spread(o)
	case o.fits32():
		return p.start, g.low(o)
	default:
		return p.start, nil
	}
}

// indexedAlike is indexed, with lanes as wide as those of p's vectors.
func (g *gen) indexedAlike(p place) (lir.Address, []*lir.Instr) {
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
func (g *gen) addresses(p place) func(lane *lir.Instr) lir.Address {
	if p.offset.isUniform() || p.offset.isSloped() && g.unrolls() {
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
		if offset = g.extended(ir.I64, vectors); p.offset.form != packed && p.offset.extent().Lo >= 0 {
			offset = offset.within(analysis.Range{Hi: math.MaxInt32})
		}
	}
	index := g.reader(0, offset)
	return func(lane *lir.Instr) lir.Address {
		at.Index = index(lane)
		return at
	}
}

// indexBytes returns where the index of p can be read again, a byte for each
// lane. No byte leads out of the object, so even a race there could do no harm.
func (g *gen) indexBytes(p place) (at lir.Address, ok bool) {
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

func (g *gen) load(p place) *value {
	t := p.mem.Type()
	switch {
	case p.offset.isUniform() && t.IsFloat():
		return g.repeated(t, g.b.Access(lir.LoadSplat, p.vectorType(), p.mem, p.base()))
	case p.offset.isUniform():
		return g.uniform(t, g.b.Access(ir.Load, scalarType(t), p.mem, p.base()))
	}
	windows := g.windows(p)
	if windows == nil {
		return g.pack(t, g.readNear(p))
	}
	read := func() []*lir.Instr {
		return g.each(p.vectorType(), func(i int) *lir.Instr { return g.readWindow(p, g.row(p, i), windows[i]) })
	}
	inside := g.readable(p, windows)
	if inside.Is(1) || g.mask.is(1) && g.assume(inside) {
		return g.pack(t, read())
	}
	return g.pack(t, g.either(inside, read, func() []*lir.Instr { return g.gather(p) }))
}

// activeMasks returns the active lanes, as masks for vectors of type t.
func (g *gen) activeMasks(t lir.Type) []*lir.Instr { return g.masksFor(t, g.vectors(g.activeLanes())) }

// gather loads the active lanes, wherever they are.
func (g *gen) gather(p place) []*lir.Instr {
	if vectors := g.lookUp(p); vectors != nil {
		return vectors
	}
	t, whole := p.vectorType(), p.mem.Size() >= 4
	if g.stride(p) == int64(p.mem.Size()) && g.machine.Has(lir.LoadMasked, t) {
		masks := g.activeMasks(t)
		return g.each(t, func(i int) *lir.Instr { return g.b.Access(lir.LoadMasked, t, p.mem, g.vector(p, i), nil, masks[i]) })
	}
	at, index := g.indexedAlike(p)
	if !g.machine.Has(lir.Gather, t) || !whole && p.object.Space == ir.Buffer || index == nil {
		address := g.addresses(p)
		return g.collect(t, func(lane *lir.Instr) *lir.Instr { return g.b.Access(ir.Load, t.Scalar(), p.mem, address(lane)) })
	}
	masks := g.activeMasks(t)
	return g.each(t, func(i int) *lir.Instr {
		at.Index = index[i]
		return g.element(p.mem, g.b.Access(lir.Gather, t, memOf(t), at, nil, masks[i]), func(int) int64 { return 0 })
	})
}

func (g *gen) store(p place, x *value) {
	g.clean = g.clean && p.object.Space == ir.Private
	if g.putOff(p, x) {
		return
	}
	switch g.flush(); {
	case p.offset.isUniform() && x.isUniform():
		g.b.Store(p.mem, p.base(), g.scalar(x))
	case g.stride(p) == int64(p.mem.Size()):
		g.storeContiguous(p, x)
	default:
		g.scatter(p, x)
	}
}

// scatter stores the active lanes, wherever they go.
func (g *gen) scatter(p place, x *value) {
	// Single stores are as fast, where each has a fixed distance from the first.
	if t := p.vectorType(); p.mem.Size() >= 4 && g.machine.Has(lir.Scatter, t) && (p.offset.form != linear || !g.unrolls()) {
		if at, index := g.indexedAlike(p); index != nil {
			xs := g.vectors(x)
			for i, mask := range g.activeMasks(t) {
				at.Index = index[i]
				g.b.Access(lir.Scatter, lir.Void, p.mem, at, xs[i], mask)
			}
			return
		}
	}
	address, element := g.addresses(p), g.reader(1, x)
	g.eachLane(func(lane *lir.Instr) func() {
		at, x := address(lane), element(lane)
		return func() { g.b.Store(p.mem, at, x) }
	})
}

// storeWhole stores vectors side by side.
func (g *gen) storeWhole(p place, xs []*lir.Instr) {
	for i, x := range xs {
		g.b.Store(p.mem, g.vector(p, i), x)
	}
}

func (g *gen) storeContiguous(p place, x *value) {
	b, space, t, xs := g.b, p.object.Space, p.vectorType(), g.vectors(x)
	// No other goroutine sees shared or private memory, so old values can be written back.
	blends := space != ir.Buffer && p.offset.form == linear && p.offset.span() < frame.Pad
	blend := func(mask *value) {
		for i, m := range g.masksFor(t, g.vectors(mask)) {
			b.Store(p.mem, g.vector(p, i), b.Select(m, xs[i], b.Access(ir.Load, t, p.mem, g.vector(p, i))))
		}
	}
	cheapMasks := g.machine.Has(lir.LoadMasked, t)
	some := func() {
		switch {
		case blends:
			blend(g.activeLanes())
		case p.mem.Size() >= 4 && g.machine.Has(lir.StoreMasked, t) || cheapMasks:
			for i, mask := range g.activeMasks(t) {
				b.Access(lir.StoreMasked, lir.Void, p.mem, g.vector(p, i), xs[i], mask)
			}
		default:
			g.scatter(p, x)
		}
	}
	// Where all lanes have one index, a dead one's private element is its own to spoil.
	own := blends && space == ir.Private && p.offset.span() == int64((g.Lanes-1)*p.mem.Size())
	switch {
	case g.allOn() || own && g.mask.is(1):
		g.storeWhole(p, xs)
	case own || blends && g.intact:
		blend(g.mask)
	case g.intact && cheapMasks:
		some()
	default:
		g.ifElse(b.Op(ir.Eq, g.active(g.mask), g.allLanes()), func() { g.storeWhole(p, xs) }, some)
	}
}
