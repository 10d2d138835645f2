package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A variable is one of the values of the waiters at a depth, or their mask if index is -1.
type variable struct{ depth, index int }

// get returns what a variable holds in s. It is nil if no lane waits for it.
func (g *controlGen) get(s state, c variable) *value {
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

// set changes a variable of waiters that nothing else refers to yet.
func (p *waiters) set(c variable, v *value) {
	if c.index < 0 {
		p.mask = v
	} else {
		p.values[c.index] = v
	}
}

// variables returns the variables at a depth.
func (g *controlGen) variables(depth int) []variable {
	variables := make([]variable, 1+len(g.scopes[depth].receivers))
	for i := range variables {
		variables[i] = variable{depth, i - 1}
	}
	return variables
}

// A phi is a variable that differs between the edges of a merge.
type phi struct {
	variable
	repr
	bounds analysis.Range
	parts  [][]*lir.Instr // by edge
}

// merge joins edges in a new block, and sets the state to what holds after all of them.
func (g *controlGen) merge(edges []edge, heat lir.Heat) {
	merged, phis := g.compareStates(edges)
	for _, e := range edges {
		g.b.Resume(e.block)
		for _, c := range phis {
			c.parts = append(c.parts, g.parts(g.get(e.state, c.variable), c.repr))
		}
	}
	g.b.Join(heat, blocks(edges)...)
	for _, c := range phis {
		parts := make([]*lir.Instr, len(c.parts[0]))
		for i := range parts {
			from := make([]*lir.Instr, len(edges))
			for e := range from {
				from[e] = c.parts[e][i]
			}
			parts[i] = g.b.Phi(from...)
		}
		merged.waiting[c.depth].set(c.variable, g.assemble(c.repr, parts).within(c.bounds))
	}
	g.restore(merged)
}

// compareStates returns what the edges' states have in common, and a phi for each variable that differs.
func (g *controlGen) compareStates(edges []edge) (merged state, phis []*phi) {
	merged = state{facts: facts{allAlive: true, restartable: true}}
	depths := 0
	// What a loop hands over gets new registers. Its old ones would seem to be
	// in use through all the rest of the loop, where they are needed for the next round.
	last := len(g.scopes) - 1
	leavesLoop := slices.ContainsFunc(edges, func(e edge) bool { return e.block.Loop != g.scopes[last].start.Loop })
	for _, e := range edges {
		merged.allAlive, merged.restartable = merged.allAlive && e.allAlive, merged.restartable && e.restartable
		depths = max(depths, len(e.waiting))
	}
	for depth := range depths {
		p := edges[0].at(depth)
		renew := leavesLoop && depth == last
		if renew || slices.ContainsFunc(edges, func(e edge) bool { return e.at(depth) != p }) {
			p = &waiters{values: make([]*value, len(g.scopes[depth].receivers))}
			p.maybeEmpty = slices.ContainsFunc(edges, func(e edge) bool { return e.at(depth) == nil || e.at(depth).maybeEmpty })
			for _, c := range g.variables(depth) {
				p.set(c, g.get(edges[0].state, c))
				if merging := g.phi(c, edges, renew); merging != nil {
					phis = append(phis, merging)
				}
			}
		}
		merged.waiting = append(merged.waiting, p)
	}
	return merged, phis
}

// phi returns nil if a variable is the same on all edges, unless renew asks for new registers.
func (g *controlGen) phi(c variable, edges []edge, renew bool) *phi {
	var merging *phi
	differs := renew && c.index >= 0
	for _, e := range edges {
		v := g.get(e.state, c)
		differs = differs || v != g.get(edges[0].state, c)
		switch {
		case v == nil:
		case merging == nil:
			merging = &phi{variable: c, repr: reprOf(v), bounds: v.bounds}
		default:
			merging.repr, merging.bounds = merging.join(reprOf(v)), merging.bounds.Union(v.bounds)
		}
	}
	if !differs {
		return nil
	}
	return merging
}
