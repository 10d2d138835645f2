package passes

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// DCE eliminates dead code, in place: all that no effect depends on, and the Params
// and Results that can only receive one value.
func DCE(k *ir.Kernel) *ir.Kernel {
	p := eliminator{
		jumps: k.Body.Jumps(), same: make([]*ir.Value, k.NumValues()), index: make([]int, k.NumValues()),
		parent: make([]*ir.Value, k.NumValues()), live: make([]bool, k.NumValues()), objects: map[*ir.Object]bool{},
	}
	for p.forward(k.Body) {
	}
	p.findRoots(k.Body, nil)
	for len(p.work) > 0 {
		v := p.work[len(p.work)-1]
		p.work = p.work[:len(p.work)-1]
		p.follow(v)
	}
	k.Body = p.sweep(k.Body)
	return k
}

type eliminator struct {
	jumps   map[*ir.Value][]*ir.Value
	same    []*ir.Value // by ID: the value that replaces a Param or Result
	index   []int       // by ID: the index of a Param or Result
	parent  []*ir.Value // by ID: the enclosing construct
	live    []bool
	objects map[*ir.Object]bool // live ones
	work    []*ir.Value
}

func (p *eliminator) find(v *ir.Value) *ir.Value {
	if p.same[v.ID] == nil {
		return v
	}
	p.same[v.ID] = p.find(p.same[v.ID])
	return p.same[v.ID]
}

// sources calls f on each value that phi, a Param or Result, may receive.
func (p *eliminator) sources(phi *ir.Value, f func(*ir.Value)) {
	i, from := p.index[phi.ID], ir.Break
	if phi.Op == ir.Param {
		from = ir.Continue
		f(p.find(phi.Target.Args[i]))
	}
	for _, j := range p.jumps[phi.Target] {
		if j.Op == from {
			f(p.find(j.Args[i]))
		}
	}
}

// forward finds the Params and Results with a single source from outside their
// construct, and reports whether there were new ones.
func (p *eliminator) forward(r ir.Region) (changed bool) {
	for _, v := range r {
		if v.Construct == nil {
			continue
		}
		changed = p.forward(v.Body) || changed
		changed = p.forward(v.Else) || changed
		for _, phis := range [][]*ir.Value{v.Params, v.Results} {
			for i, phi := range phis {
				if p.index[phi.ID] = i; p.same[phi.ID] == nil {
					p.same[phi.ID] = p.soleSource(phi)
					changed = changed || p.same[phi.ID] != nil
				}
			}
		}
	}
	return changed
}

func (p *eliminator) soleSource(phi *ir.Value) *ir.Value {
	var sole *ir.Value
	several := false
	p.sources(phi, func(s *ir.Value) {
		if s != phi {
			sole, several = s, several || sole != nil && sole != s
		}
	})
	// A builder numbers values in order, so those inside have higher IDs.
	if several || sole == nil || sole.Op != ir.Const && sole.ID > phi.Target.ID {
		return nil
	}
	return sole
}

func (p *eliminator) findRoots(r ir.Region, parent *ir.Value) {
	for _, v := range r {
		p.parent[v.ID] = parent
		if v.Op.HasEffect() {
			p.mark(v)
		}
		if v.Construct != nil {
			p.findRoots(v.Body, v)
			p.findRoots(v.Else, v)
		}
	}
}

func (p *eliminator) mark(v *ir.Value) {
	if v != nil && !p.live[v.ID] {
		p.live[v.ID], p.work = true, append(p.work, v)
	}
}

// follow marks what the live value v needs.
func (p *eliminator) follow(v *ir.Value) {
	p.mark(p.parent[v.ID])
	if v.Obj != nil {
		p.objects[v.Obj] = true
	}
	if v.Construct != nil {
		for _, j := range p.jumps[v] {
			p.mark(j)
		}
	}
	switch {
	case v.Op == ir.Param || v.Op == ir.Result:
		p.mark(v.Target)
		p.sources(v, p.mark)
	case v.Op != ir.Loop && !v.Op.IsJump():
		for _, a := range v.Args {
			p.mark(p.find(a))
		}
	}
}

func (p *eliminator) sweep(r ir.Region) ir.Region {
	kept := r[:0]
	for _, v := range r {
		if !p.live[v.ID] && v.Op != ir.Unreachable && (v.Op != ir.Declare || !p.objects[v.Obj]) {
			continue
		}
		switch v.Op {
		case ir.Loop:
			v.Args = p.liveArgs(v.Args, v.Params)
		case ir.Break, ir.Continue:
			v.Args = p.liveArgs(v.Args, v.Receivers())
		default:
			v.Args = p.liveArgs(v.Args, nil)
		}
		if v.Construct != nil {
			v.Body, v.Else = p.sweep(v.Body), p.sweep(v.Else)
			dead := func(phi *ir.Value) bool { return !p.live[phi.ID] }
			v.Params, v.Results = slices.DeleteFunc(v.Params, dead), slices.DeleteFunc(v.Results, dead)
		}
		kept = append(kept, v)
	}
	return kept
}

// liveArgs returns what stands for args, less those meant for dead receivers.
func (p *eliminator) liveArgs(args, receivers []*ir.Value) []*ir.Value {
	if receivers == nil && !slices.ContainsFunc(args, func(a *ir.Value) bool { return p.same[a.ID] != nil }) {
		return args
	}
	out := make([]*ir.Value, 0, len(args))
	for i, a := range args {
		if receivers == nil || p.live[receivers[i].ID] {
			out = append(out, p.find(a))
		}
	}
	return out
}
