package guard

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A bound is a node that holds a value at some point of a kernel.
type bound struct {
	node nodeID
	tightness
}

// A query is a value in a scope.
type query struct {
	v *ir.Value
	s *scope
}

// Limits that keep the time linear in a kernel's size. Past them, a value may
// be anything.
const (
	maxQueries    = 1 << 15
	maxConditions = 48 // the latest of a scope are looked at
)

func (p *Prover) unknown(t ir.Type) bound {
	return bound{p.add(node{op: opAnything, typ: t}), fromData}
}

func (p *Prover) number(n int64) bound { return bound{node: p.constant(n)} }

// bound returns a node for what v may be in the threads that reach s.
func (p *Prover) bound(v *ir.Value, s *scope) bound {
	b, ok := p.bounds[query{v, s}]
	switch {
	case ok:
		return b
	case v.Op == ir.Const && !v.Type.IsFloat():
		return p.number(v.Int())
	case v.Type.IsFloat() || p.queries > maxQueries:
		return p.unknown(v.Type)
	}
	if p.queries++; v.Type == ir.Bool {
		b = p.definition(v, s)
	} else {
		b = p.sum(v.Type, p.sums.Of(v), s, v)
	}
	const huge = 1 << 40
	typical := p.typical[b.node]
	b.looseLo, b.looseHi = b.looseLo || typical.Lo < -huge, b.looseHi || typical.Hi > huge
	p.bounds[query{v, s}] = b
	return b
}

// definition bounds v by how it is computed.
func (p *Prover) definition(v *ir.Value, s *scope) bound {
	switch {
	case v.Op == ir.Arg:
		return bound{node: p.add(node{op: ir.Arg, typ: v.Type, mem: v.Mem, imm: int64(v.Imm)})}
	case v.Op == ir.Len:
		return bound{node: p.length(v.Obj)}
	case v.Op.IsCoordinate():
		return p.coordinate(v.Op, int(v.Imm))
	case v.Op == ir.Load && v.Mem.Size() < 4:
		r := analysis.OfMem(v.Mem)
		return bound{p.op(ir.Add, v.Type, v.Type, p.op(opBelow, 0, 0, p.constant(r.Hi-r.Lo+1), 0), p.constant(r.Lo)), fromData}
	case v.Op == ir.Select:
		return p.union(p.arrival(v.Args[1], p.given(s, v.Args[0], true, 0)), p.arrival(v.Args[2], p.given(s, v.Args[0], false, 0)))
	case v.Op == ir.Result:
		return p.received(v, ir.Break)
	case v.Op == ir.Param && v.Type.IsInt():
		return p.counter(v)
	case !v.Op.IsArithmetic() || v.Args[0].Type.IsFloat() || len(v.Args) > 2:
		return p.unknown(v.Type)
	}
	x, y := p.bound(v.Args[0], s), bound{}
	if len(v.Args) > 1 {
		y = p.bound(v.Args[1], s)
	}
	return bound{p.add(node{op: v.Op, typ: v.Type, from: v.Args[0].Type, args: [3]nodeID{x.node, y.node}}), x.of(v, y.tightness)}
}

func (p *Prover) coordinate(op ir.Op, axis int) bound {
	arithmetic := func(op ir.Op, x, y nodeID) nodeID { return p.op(op, ir.I64, ir.I64, x, y) }
	parts := func(n, each nodeID) nodeID {
		return arithmetic(ir.DivS, arithmetic(ir.Add, n, arithmetic(ir.Sub, each, p.constant(1))), each)
	}
	grid := p.add(node{op: ir.GridSize, typ: ir.I64, imm: int64(axis)})
	size := p.constant(int64(p.k.Group[axis]))
	if size == 0 {
		size = p.add(node{op: ir.GroupSize, typ: ir.I64, imm: int64(axis)})
	}
	local, group := uint64(1)<<axis, uint64(8)<<axis
	count, sources := grid, local|group
	switch {
	case op == ir.GridSize:
		return bound{node: grid}
	case op == ir.GroupSize:
		return bound{node: size}
	case op == ir.Local:
		count, sources = size, local
	case op == ir.Group:
		count, sources = parts(grid, size), group
	case p.k.UsesGroups:
		count = arithmetic(ir.Mul, parts(grid, size), size)
	case axis == 0 && p.k.Coarsening > 1:
		count = parts(grid, p.constant(int64(p.k.Coarsening)))
	}
	return bound{p.op(opBelow, 0, 0, count, 0), tightness{rises: sources}}
}

func (p *Prover) union(a, b bound) bound {
	return bound{p.op(opUnion, 0, 0, a.node, b.node), a.or(b.tightness)}
}

// arrival is like bound, but the range is empty in a launch in which no thread reaches
// s.
func (p *Prover) arrival(v *ir.Value, s *scope) bound {
	b := p.bound(v, s)
	return bound{p.reaching(b.node, s), b.tightness}
}

// reaching returns a node like x that is empty in a launch whose arguments keep all
// threads out of s.
func (p *Prover) reaching(x nodeID, s *scope) nodeID {
	for n := 0; s != nil && n < maxConditions; s, n = s.outer, n+1 {
		if p.IsUniform(s.cond) {
			cmp := ir.Eq
			if s.truth {
				cmp = ir.Ne
			}
			entry := p.add(node{op: opLeft, cmp: cmp, args: [3]nodeID{p.bound(s.cond, nil).node}})
			x = p.op(opIf, 0, 0, x, entry)
		}
	}
	return x
}

// IsUniform reports whether v is integer arithmetic on arguments and sizes alone.
func (p *Prover) IsUniform(v *ir.Value) bool {
	is, ok := p.uniforms[v]
	if !ok {
		is = v.Op == ir.Const || v.Op.IsArithmetic() || v.Op.IsLaunchConstant()
		is = is && !v.Type.IsFloat() && !slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return !p.IsUniform(a) })
		p.uniforms[v] = is
	}
	return is
}
