package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A shape is how a value is passed from block to block. Shapes form a lattice:
// a scalar with some steps, below vectors of 32-bit lanes, below any vectors.
type shape struct {
	typ    ir.Type
	single bool    // one register serves all lanes
	steps  []int64 // if single
	narrow bool    // the integer fits 32 bits
}

func shapeOf(v *value) shape {
	s := shape{typ: v.typ, narrow: v.typ.IsInt() && v.fits32()}
	if v.isUniform() || v.isSloped() && v.typ != ir.Bool {
		s.single, s.steps = true, v.steps
	}
	return s
}

// join returns the least shape above s and t.
func (s shape) join(t shape) shape {
	s.single = s.single && t.single && slices.Equal(s.steps, t.steps)
	s.narrow = s.narrow && t.narrow
	return s
}

// registers returns the type of the registers that s takes, and their number.
func (g *gen) registers(s shape) (lir.Type, int) {
	t := vectorType(s.typ)
	switch {
	case s.single && s.typ.IsFloat():
		return t, 1
	case s.single:
		return scalarType(s.typ), 1
	case s.narrow:
		t = lir.V32
	}
	return t, g.Lanes / g.perVector(t)
}

// parts returns the registers that pass v in shape s. If v is nil, so are they.
func (g *gen) parts(v *value, s shape) []*lir.Instr {
	switch _, n := g.registers(s); {
	case v == nil:
		return make([]*lir.Instr, n)
	case s.single && s.typ.IsFloat():
		return v.vectors[:1]
	case s.single:
		return []*lir.Instr{g.scalar(v)}
	case s.narrow:
		return g.low(v)
	default:
		return g.vectors(v)
	}
}

// assemble undoes parts.
func (g *gen) assemble(s shape, parts []*lir.Instr) *value {
	switch {
	case s.single && s.typ.IsFloat():
		return g.repeated(s.typ, parts[0])
	case s.single:
		return g.rebased(&value{typ: s.typ, steps: s.steps}, parts[0])
	case s.narrow:
		return g.extended(s.typ, parts)
	default:
		return g.pack(s.typ, parts)
	}
}

// A cell is one of the values of the party at a depth, or its mask if index is -1.
type cell struct{ depth, index int }

// get returns what a cell holds in s. It is nil if no lane waits for it.
func (g *gen) get(s state, c cell) *value {
	switch p := s.at(c.depth); {
	case p == nil && c.index < 0:
		return g.no
	case p == nil:
		return nil
	case c.index < 0:
		return p.mask
	default:
		return p.values[c.index]
	}
}

// set changes a cell of a party that nothing else refers to yet.
func (p *party) set(c cell, v *value) {
	if c.index < 0 {
		p.mask = v
	} else {
		p.values[c.index] = v
	}
}

// cells returns the cells at a depth.
func (g *gen) cells(depth int) []cell {
	cells := make([]cell, 1+len(g.scopes[depth].receivers))
	for i := range cells {
		cells[i] = cell{depth, i - 1}
	}
	return cells
}

// A column is a cell that differs between the edges of a merge.
type column struct {
	cell
	shape
	bounds analysis.Range
	parts  [][]*lir.Instr // by edge
}

// merge joins edges in a new block, and sets the state to what holds after all of them.
func (g *gen) merge(edges []edge, heat lir.Heat) {
	merged, columns := g.compareStates(edges)
	for _, e := range edges {
		g.b.Resume(e.block)
		for _, c := range columns {
			c.parts = append(c.parts, g.parts(g.get(e.state, c.cell), c.shape))
		}
	}
	g.b.Join(heat, blocks(edges)...)
	for _, c := range columns {
		parts := make([]*lir.Instr, len(c.parts[0]))
		for i := range parts {
			from := make([]*lir.Instr, len(edges))
			for e := range from {
				from[e] = c.parts[e][i]
			}
			parts[i] = g.b.Phi(from...)
		}
		merged.waiting[c.depth].set(c.cell, g.assemble(c.shape, parts).within(c.bounds))
	}
	g.state = merged
}

// compareStates returns what the edges' states have in common, and the columns that are left to fill in.
func (g *gen) compareStates(edges []edge) (merged state, columns []*column) {
	merged = state{intact: true, clean: true}
	depths := 0
	// What a loop hands over gets new registers. Its old ones would seem to be
	// in use through all the rest of the loop, where they are needed for the next round.
	last := len(g.scopes) - 1
	leavesLoop := slices.ContainsFunc(edges, func(e edge) bool { return e.block.Loop != g.scopes[last].start.Loop })
	for _, e := range edges {
		merged.intact, merged.clean = merged.intact && e.intact, merged.clean && e.clean
		depths = max(depths, len(e.waiting))
	}
	for depth := range depths {
		p := edges[0].at(depth)
		renew := leavesLoop && depth == last
		if renew || slices.ContainsFunc(edges, func(e edge) bool { return e.at(depth) != p }) {
			p = &party{values: make([]*value, len(g.scopes[depth].receivers))}
			p.unsure = slices.ContainsFunc(edges, func(e edge) bool { return e.at(depth) == nil || e.at(depth).unsure })
			for _, c := range g.cells(depth) {
				p.set(c, g.get(edges[0].state, c))
				if col := g.column(c, edges, renew); col != nil {
					columns = append(columns, col)
				}
			}
		}
		merged.waiting = append(merged.waiting, p)
	}
	return merged, columns
}

// column returns nil if a cell is the same on all edges, unless it is to be renewed.
func (g *gen) column(c cell, edges []edge, renew bool) *column {
	var col *column
	differs := renew && c.index >= 0
	for _, e := range edges {
		v := g.get(e.state, c)
		differs = differs || v != g.get(edges[0].state, c)
		switch {
		case v == nil:
		case col == nil:
			col = &column{cell: c, shape: shapeOf(v), bounds: v.bounds}
		default:
			col.shape, col.bounds = col.join(shapeOf(v)), col.bounds.Union(v.bounds)
		}
	}
	if !differs {
		return nil
	}
	return col
}
