package guard

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// received bounds all that jumps of one kind give to a Param or Result.
func (p *Prover) received(v *ir.Value, kind ir.Op) bound {
	var all []bound
	for _, jump := range p.jumps[v.Target] {
		if jump.Op == kind {
			all = append(all, p.arrival(jump.Args[slices.Index(jump.Receivers(), v)], p.at[jump]))
		}
	}
	if len(all) == 0 {
		return p.unknown(v.Type)
	}
	for _, b := range all[1:] {
		all[0] = p.union(all[0], b)
	}
	return all[0]
}

// counter bounds a loop's parameter by induction. It assumes that the parameter moves
// in one direction, and bounds the next value on that assumption. The guard then
// verifies the assumption at each launch.
func (p *Prover) counter(v *ir.Value) bound {
	if b, ok := p.assumed[v]; ok {
		return b
	}
	key := query{v, anywhere}
	if b, ok := p.bounds[key]; ok {
		return b
	}
	loop, index := v.Target, slices.Index(v.Target.Params, v)
	first := p.bound(loop.Args[index], p.at[loop])
	step, direction := p.stride(v, index)
	if direction == 0 {
		return p.unknown(v.Type)
	}
	assumed := bound{p.add(node{op: direction, typ: v.Type, args: [3]nodeID{first.node, step}}), first.tightness}
	assumed.rises |= 1 << (6 + v.ID%58)
	if direction == opRising {
		assumed.looseHi = true
	} else {
		assumed.looseLo = true
	}

	// What follows from the assumption must not be remembered beyond it.
	outer := p.bounds
	p.bounds, p.assumed[v] = map[query]bound{}, assumed
	next := p.received(v, ir.Continue)
	p.bounds = outer
	delete(p.assumed, v)

	b := bound{p.add(node{op: opCounter, typ: v.Type, args: [3]nodeID{first.node, assumed.node, next.node}}), first.or(next.tightness)}
	b.rises |= assumed.rises
	p.bounds[key] = b
	return b
}

// anywhere is a dummy scope. It is the key under which bounds caches a counter's range
// over its whole loop, which no condition has narrowed yet.
var anywhere = new(scope)

// stride guesses which way a parameter moves, as opRising or opFalling, and
// returns a node that its steps are multiples of. The direction is zero if there is no guess.
func (p *Prover) stride(v *ir.Value, index int) (step nodeID, direction ir.Op) {
	step = p.constant(1)
	for _, jump := range p.jumps[v.Target] {
		if jump.Op != ir.Continue {
			continue
		}
		next, self := jump.Args[index], p.sums.Of(v)
		switch sum := p.sums.Of(next); contains(sum, self) {
		case 0:
			if (next.Op == ir.ShrS || next.Op == ir.ShrU || next.Op == ir.DivS || next.Op == ir.DivU) && next.Args[0] == v {
				direction = opFalling
			}
		case 1:
			rest := sum.Plus(v.Type, -1, self)
			if direction = opRising; rest.Const < 0 && len(rest.Terms) == 0 || len(rest.Terms) > 0 && rest.Terms[0].Times < 0 {
				direction = opFalling
			}
			if !slices.ContainsFunc(rest.Terms, func(t analysis.Term) bool { return !p.IsUniform(t.X) || t.Y != nil && !p.IsUniform(t.Y) }) {
				step = p.sum(v.Type, rest, nil, nil).node
			}
		default:
			direction = opRising
		}
	}
	return step, direction
}
