package lower

import (
	"cmp"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// pointsTo holds the objects that each Ref value may name, and those that the
// references stored in each object may name. Both are in order of ID.
type pointsTo struct {
	values  [][]*ir.Object
	content map[*ir.Object][]*ir.Object
	grew    bool
}

func findPointsTo(k *ir.Kernel) *pointsTo {
	p := &pointsTo{values: make([][]*ir.Object, k.NumValues()), content: map[*ir.Object][]*ir.Object{}}
	for p.grew = true; p.grew; {
		p.grew = false
		k.Body.Walk(p.visit)
	}
	return p
}

func (p *pointsTo) of(ref *ir.Value) []*ir.Object {
	if ref.Op == ir.Const && ref.Obj != nil {
		return []*ir.Object{ref.Obj}
	}
	return p.values[ref.ID]
}

// targets returns the objects that an access may touch.
func (p *pointsTo) targets(access *ir.Value) []*ir.Object {
	if access.Obj != nil {
		return []*ir.Object{access.Obj}
	}
	return p.of(access.Args[len(access.Args)-1])
}

func (p *pointsTo) visit(v *ir.Value) {
	flow := func(from, to []*ir.Value) {
		for i, ref := range to {
			if ref.Type == ir.Ref {
				p.values[ref.ID] = p.union(p.values[ref.ID], p.of(from[i]))
			}
		}
	}
	switch {
	case v.Op == ir.Loop:
		flow(v.Args, v.Params)
	case v.Op == ir.Break || v.Op == ir.Continue:
		flow(v.Args, v.Receivers())
	case v.Op == ir.Load && v.Mem == ir.MemRef:
		for _, o := range p.targets(v) {
			p.values[v.ID] = p.union(p.values[v.ID], p.content[o])
		}
	case v.Op == ir.Store && v.Mem == ir.MemRef:
		for _, o := range p.targets(v) {
			p.content[o] = p.union(p.content[o], p.of(v.Args[1]))
		}
	}
}

func (p *pointsTo) union(set, more []*ir.Object) []*ir.Object {
	for _, o := range more {
		if i, found := slices.BinarySearchFunc(set, o, func(a, b *ir.Object) int { return cmp.Compare(a.ID, b.ID) }); !found {
			set, p.grew = slices.Insert(set, i, o), true
		}
	}
	return set
}
