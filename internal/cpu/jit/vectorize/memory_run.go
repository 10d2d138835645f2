package vectorize

import (
	"cmp"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A run is loads, or stores, of as many neighbouring elements of a buffer as fill a
// vector: a large struct, or an unrolled piece of a row. If the lanes lie a pitch
// apart, one access for each lane and a transpose serve them all.
//
// A thread that reaches the first makes them all, and cannot tell when: between them
// stand only arithmetic, accesses to other kinds of memory, and between loads other loads.
type run struct {
	members     []*ir.Value // by address
	first, last *ir.Value   // in the kernel's order
}

// maxOpenRuns bounds the rows that findRuns follows at once.
const maxOpenRuns = 16

// findRuns returns the run of each access that is in one.
func findRuns(k *ir.Kernel, sums analysis.Sums, vectorBytes int, excluded map[*ir.Value]bool) map[*ir.Value]*run {
	runs := map[*ir.Value]*run{}
	var open [][]*ir.Value // accesses whose offsets differ by constants
	closeAll := func() {
		for _, accesses := range open {
			splitIntoRuns(accesses, sums, vectorBytes, runs)
		}
		open = nil
	}
	var walk func(r ir.Region)
	walk = func(r ir.Region) {
		for _, v := range r {
			plain := v.Op == ir.Load || v.Op == ir.Store
			switch {
			case v.Construct != nil:
				closeAll()
				walk(v.Body)
				walk(v.Else)
			case plain && v.Obj.Space == ir.Buffer:
				i := slices.IndexFunc(open, func(accesses []*ir.Value) bool {
					w := accesses[0]
					return w.Op == v.Op && w.Obj == v.Obj && w.Mem == v.Mem && slices.Equal(sums.Of(w.Args[0]).Terms, sums.Of(v.Args[0]).Terms)
				})
				if i < 0 {
					if len(open) > 0 && (v.Op == ir.Store || open[0][0].Op == ir.Store || len(open) == maxOpenRuns) {
						closeAll()
					}
					i, open = len(open), append(open, nil)
				}
				open[i] = append(open[i], v)
			case !plain && !v.Op.IsPure() && v.Op != ir.Declare:
				closeAll()
			}
		}
		closeAll()
	}
	walk(k.Body)
	for v, r := range runs {
		if slices.ContainsFunc(r.members, func(m *ir.Value) bool { return excluded[m] }) {
			delete(runs, v)
		}
	}
	return runs
}

// splitIntoRuns adds the runs among accesses whose offsets differ by constants, if no two of them overlap.
func splitIntoRuns(accesses []*ir.Value, sums analysis.Sums, vectorBytes int, runs map[*ir.Value]*run) {
	size := accesses[0].Mem.Size()
	n := vectorBytes / size
	if size < 4 || len(accesses) < n {
		return
	}
	start := func(v *ir.Value) int64 { return sums.Of(v.Args[0]).Const }
	slices.SortFunc(accesses, func(a, b *ir.Value) int { return cmp.Compare(start(a), start(b)) })
	for i, v := range accesses[1:] {
		if start(v)-start(accesses[i]) < int64(size) {
			return
		}
	}
	byID := func(a, b *ir.Value) int { return a.ID - b.ID }
	for len(accesses) >= n {
		if start(accesses[n-1])-start(accesses[0]) != int64(vectorBytes-size) {
			accesses = accesses[1:]
			continue
		}
		members := accesses[:n]
		r := &run{members, slices.MinFunc(members, byID), slices.MaxFunc(members, byID)}
		for _, v := range members {
			runs[v] = r
		}
		accesses = accesses[n:]
	}
}

// A block is a run in the making.
type block struct {
	at      lir.Address // of the first lane's elements
	pitch   *lir.Instr
	columns [][]*lir.Instr // the vectors of each member
}

// blockOf returns the block of an access and the access's place in it, or nil if it
// is in no run, or the run's lanes are not all active and a pitch apart.
func (g *memoryGen) blockOf(v *ir.Value, p memRef) (_ *block, member int) {
	r := g.accesses.runs[v]
	if r == nil {
		return nil, 0
	}
	if member = slices.Index(r.members, v); v == r.first {
		g.blocks[r] = nil
		if g.allOn() && !p.offset.isUniform() && g.wideLoads(p) == nil {
			if offset, pitch := g.spacing(p); pitch != nil {
				at := lir.Address{Base: g.b.Op(ir.Add, p.start.Base, offset), Disp: -int64(member * p.mem.Size())}
				g.blocks[r] = &block{at, pitch, make([][]*lir.Instr, len(r.members))}
			}
		}
	}
	if g.blocks[r] != nil {
		g.log.note(p, Transposed)
	}
	return g.blocks[r], member
}

// loadRun returns the vectors of a load that is part of a block, or nil.
func (g *memoryGen) loadRun(v *ir.Value, p memRef) []*lir.Instr {
	k, member := g.blockOf(v, p)
	if k == nil {
		return nil
	}
	for at := k.at; len(k.columns[member])*len(k.columns) < g.lanes; {
		rows := make([]*lir.Instr, len(k.columns))
		for j := range rows {
			rows[j], at.Base = g.b.Access(ir.Load, p.vectorType(), p.mem, at), g.b.Op(ir.Add, at.Base, k.pitch)
		}
		for j, column := range g.transpose(rows) {
			k.columns[j] = append(k.columns[j], column)
		}
	}
	return k.columns[member]
}

// storeRun adds a store to its block, if it has one, and reports whether it did. The last writes the block.
func (g *memoryGen) storeRun(v *ir.Value, p memRef, x *value) bool {
	k, member := g.blockOf(v, p)
	if k == nil {
		return false
	}
	if k.columns[member] = g.vectors(x); v != g.accesses.runs[v].last {
		return true
	}
	g.flushStores()
	g.restartable = false
	at := k.at
	for i := range k.columns[0] {
		columns := make([]*lir.Instr, len(k.columns))
		for j := range columns {
			columns[j] = k.columns[j][i]
		}
		for _, row := range g.transpose(columns) {
			g.b.Store(p.mem, at, row)
			at.Base = g.b.Op(ir.Add, at.Base, k.pitch)
		}
	}
	return true
}
