package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A memoryGen generates loads and stores, each in the cheapest way that its
// addresses allow. It is used through loadOp, storeOp, shuffle, endLoop and flushStores.
type memoryGen struct {
	*addressGen
	pending    []pendingStore             // see flushStores
	columns    map[*ir.Value]lir.Address  // see loadColumn
	quads      map[*quad][]*lir.Instr     // see loadField
	blocks     map[*run]*block            // see blockOf
	held       map[*ir.Value]*heldColumns // by store
	prefetched map[lir.Address]bool       // with Disp in cache lines
}

func newMemoryGen(g *addressGen) *memoryGen {
	return &memoryGen{
		addressGen: g, columns: map[*ir.Value]lir.Address{}, held: map[*ir.Value]*heldColumns{},
		quads: map[*quad][]*lir.Instr{}, blocks: map[*run]*block{}, prefetched: map[lir.Address]bool{},
	}
}

// loadOp generates a Load, and returns its result.
func (g *memoryGen) loadOp(v *ir.Value, inLoop bool) *value {
	p := g.locate(v)
	if vectors := g.loadColumn(v, p); vectors != nil {
		return g.pack(v.Type, vectors)
	}
	if vectors := g.loadRun(v, p); vectors != nil {
		return g.pack(v.Type, vectors)
	}
	if vectors := g.loadField(v, p); vectors != nil {
		return g.pack(v.Type, vectors)
	}
	if !inLoop {
		g.prefetch(lir.Prefetch, v, p)
	} else if g.accesses.betweenBarriers[v] {
		g.prefetchNextRound(p)
	}
	return g.load(p)
}

// storeOp generates a Store, or leaves it for flushStores.
func (g *memoryGen) storeOp(v *ir.Value, inLoop bool) {
	p := g.locate(v)
	if !inLoop {
		g.prefetch(lir.PrefetchStore, v, p)
	}
	if x := g.operand(v, 1); !g.storeColumn(v, p, x) && !g.storeRun(v, p, x) {
		g.store(p, x)
	}
}

func (g *memoryGen) load(p memRef) *value {
	t := p.mem.Type()
	if p.offset.isUniform() {
		if g.log.note(p, Uniform); t.IsFloat() {
			return g.repeated(t, g.b.Access(lir.LoadSplat, p.vectorType(), p.mem, p.base()))
		}
		return g.uniform(t, g.b.Access(ir.Load, scalarType(t), p.mem, p.base()))
	}
	wideLoads := g.wideLoads(p)
	if wideLoads == nil {
		return g.pack(t, g.loadClustered(p))
	}
	read := func() []*lir.Instr {
		return g.each(p.vectorType(), func(i int) *lir.Instr { return g.loadWide(p, g.row(p, i), wideLoads[i]) })
	}
	inside := g.readable(p, wideLoads)
	if inside.Is(1) || g.mask.is(1) && g.assume(inside) {
		return g.pack(t, read())
	}
	return g.pack(t, g.either(inside, read, func() []*lir.Instr { return g.gather(p) }))
}

// gather loads the active lanes, wherever they are.
func (g *memoryGen) gather(p memRef) []*lir.Instr {
	if vectors := g.lookUp(p); vectors != nil {
		return vectors
	}
	t, whole := p.vectorType(), p.mem.Size() >= 4
	if g.stride(p) == int64(p.mem.Size()) && g.machine.Has(lir.LoadMasked, t) {
		g.log.note(p, Contiguous)
		masks := g.activeMasks(t)
		return g.each(t, func(i int) *lir.Instr { return g.b.Access(lir.LoadMasked, t, p.mem, g.vector(p, i), nil, masks[i]) })
	}
	at, index := g.indexedAlike(p)
	if !g.machine.Has(lir.Gather, t) || !whole && p.object.Space == ir.Buffer || index == nil {
		g.log.note(p, GatherByLane)
		address := g.addresses(p)
		return g.collect(t, func(lane *lir.Instr) *lir.Instr { return g.b.Access(ir.Load, t.Scalar(), p.mem, address(lane)) })
	}
	g.log.note(p, Gather)
	masks := g.activeMasks(t)
	return g.each(t, func(i int) *lir.Instr {
		at.Index = index[i]
		return g.element(p.mem, g.b.Access(lir.Gather, t, memOf(t), at, nil, masks[i]), func(int) int64 { return 0 })
	})
}

func (g *memoryGen) store(p memRef, x *value) {
	g.restartable = g.restartable && p.object.Space == ir.Private
	if g.deferStore(p, x) {
		return
	}
	switch g.flushStores(); {
	case p.offset.isUniform(): // if x differs, one lane is active, as where a leader stores a reduction, or else they race
		if g.log.note(p, Uniform); x.isUniform() && x.typ.IsFloat() && g.machine.Has(lir.StoreFirst, p.vectorType()) {
			g.b.Access(lir.StoreFirst, lir.Void, p.mem, p.base(), x.vectors[0])
		} else {
			g.b.Store(p.mem, p.base(), g.lastActive(x))
		}
	case g.stride(p) == int64(p.mem.Size()):
		g.storeContiguous(p, x)
	default:
		g.scatter(p, x)
	}
}

// scatter stores the active lanes, wherever they go.
func (g *memoryGen) scatter(p memRef, x *value) {
	// Single stores are as fast, where each has a fixed distance from the first.
	if t := p.vectorType(); p.mem.Size() >= 4 && g.machine.Has(lir.Scatter, t) && (p.offset.form != linear || !g.unrolls()) {
		if at, index := g.indexedAlike(p); index != nil {
			g.log.note(p, Scatter)
			xs := g.vectors(x)
			for i, mask := range g.activeMasks(t) {
				at.Index = index[i]
				g.b.Access(lir.Scatter, lir.Void, p.mem, at, xs[i], mask)
			}
			return
		}
	}
	g.log.note(p, ScatterByLane)
	address, element := g.addresses(p), g.laneReader(1, x)
	g.eachLane(func(lane *lir.Instr) func() {
		at, x := address(lane), element(lane)
		return func() { g.b.Store(p.mem, at, x) }
	})
}

// storeWhole stores vectors side by side.
func (g *memoryGen) storeWhole(p memRef, xs []*lir.Instr) {
	for i, x := range xs {
		g.b.Store(p.mem, g.vector(p, i), x)
	}
}

func (g *memoryGen) storeContiguous(p memRef, x *value) {
	b, space, t, xs := g.b, p.object.Space, p.vectorType(), g.vectors(x)
	// No other goroutine sees shared or private memory, so old values can be written back.
	blends := space != ir.Buffer && p.offset.form == linear && p.offset.maxStep() < frame.Pad
	blend := func(mask *value) {
		for i, m := range g.masksFor(t, g.vectors(mask)) {
			b.Store(p.mem, g.vector(p, i), b.Select(m, xs[i], b.Access(ir.Load, t, p.mem, g.vector(p, i))))
		}
	}
	cheapMasks := g.machine.Has(lir.LoadMasked, t)
	masked := p.mem.Size() >= 4 && g.machine.Has(lir.StoreMasked, t) || cheapMasks
	if blends || masked || g.mask.is(1) {
		g.log.note(p, Contiguous)
	} else {
		g.log.note(p, WholeOrLanes)
	}
	some := func() {
		switch {
		case blends:
			blend(g.activeLanes())
		case masked:
			for i, mask := range g.activeMasks(t) {
				b.Access(lir.StoreMasked, lir.Void, p.mem, g.vector(p, i), xs[i], mask)
			}
		default:
			g.scatter(p, x)
		}
	}
	// Where all lanes have one index, a dead lane's private element may be overwritten.
	own := blends && space == ir.Private && p.offset.maxStep() == int64((g.lanes-1)*p.mem.Size())
	switch {
	case g.allOn() || own && g.mask.is(1):
		g.storeWhole(p, xs)
	case own || blends && g.allAlive:
		blend(g.mask)
	case g.allAlive && cheapMasks:
		some()
	default:
		g.ifElse(b.Op(ir.Eq, g.active(g.mask), g.allLanes()), func() { g.storeWhole(p, xs) }, some)
	}
}
