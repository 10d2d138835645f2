package legalize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A serialPlan cuts a kernel into segments for [serializeGroups], and says what passes between them.
// Here the group of a kernel that uses none is one row of threads.
type serialPlan struct {
	*analysis.Uniformity
	k          *ir.Kernel
	segments   map[*ir.Value]*segment // by their ends
	replicated map[*ir.Object]bool    // private objects that last from one segment to another

	// By ID.
	together []bool     // it is a barrier, or a construct that the whole group goes through together
	home     []*segment // the segment that defines it, if any
	cost     []int      // the operations that recompute it from positions and uniform values; zero if none can
	kept     []bool     // a later segment reads it from a variable or an array

	users   map[*ir.Object]*segment // of private objects
	strides strides
}

// A segment is code that one thread runs after another.
type segment struct {
	code      ir.Region
	end       *ir.Value   // what follows: a barrier, a construct or a jump, for the whole group
	inputs    []*ir.Value // what it needs of earlier segments, operands first
	perThread bool        // if not, all threads do the same, so that one is enough
	parallel  bool        // the vectoriser is to be told that threads are independent
}

// maxRecomputed is the most operations that are repeated to spare a value its array. A
// vectoriser can follow an address that is recomputed, and must gather from any other.
const maxRecomputed = 32

// planSerial plans a kernel whose only collective operations are barriers. With interchange,
// it also takes the loops that [findInterchanges] names out of the loops over threads.
// It returns nil if threads may disagree on the way from one segment to the next.
func planSerial(k *ir.Kernel, interchange bool) *serialPlan {
	n := k.NumValues()
	p := &serialPlan{
		Uniformity: analysis.UniformInSerial(k), k: k,
		segments: map[*ir.Value]*segment{}, replicated: map[*ir.Object]bool{}, users: map[*ir.Object]*segment{},
		together: make([]bool, n), home: make([]*segment, n), cost: make([]int, n), kept: make([]bool, n),
	}
	p.strides = strides{p.Uniformity, map[*ir.Value]stride{}}
	var loops map[*ir.Value]bool
	if interchange {
		loops = findInterchanges(k, p.strides)
	}
	p.markAround(k.Body, func(v *ir.Value) bool { return v.Op == ir.Barrier || loops[v] })
	if !p.markJumps(k.Body, &ir.Value{Op: ir.Return}) {
		return nil
	}
	p.cut(k.Body, false)
	return p
}

// markAround marks the values that match, and the constructs around them. It reports whether r has any.
func (p *serialPlan) markAround(r ir.Region, matches func(*ir.Value) bool) (found bool) {
	for _, v := range r {
		p.together[v.ID] = matches(v)
		if v.Construct != nil {
			inBody, inElse := p.markAround(v.Body, matches), p.markAround(v.Else, matches)
			p.together[v.ID] = p.together[v.ID] || inBody || inElse
		}
		found = found || p.together[v.ID]
	}
	return found
}

// markJumps also marks the constructs of r that can jump out of their segments, other than to
// where the last one ends with exit. It reports whether all marked branches are uniform.
func (p *serialPlan) markJumps(r ir.Region, exit *ir.Value) bool {
	for _, v := range slices.Backward(r) {
		strays := func(jump *ir.Value) bool {
			return jump.Leaves(v) && (exit == nil || jump.Op != exit.Op || jump.Target != exit.Target)
		}
		if !p.together[v.ID] && !v.Contains(strays) {
			continue
		}
		p.together[v.ID], exit = true, nil
		if v.Op == ir.If && (p.Varying(v.Args[0]) || !p.markJumps(v.Else, v.Else.Jump())) || v.Construct != nil && !p.markJumps(v.Body, v.Body.Jump()) {
			return false
		}
	}
	return true
}

// cut makes the segments of a region that the group runs together.
func (p *serialPlan) cut(r ir.Region, inLoop bool) {
	start := 0
	for i, v := range r {
		if !p.together[v.ID] && !v.Op.IsJump() {
			continue
		}
		p.segments[v] = p.newSegment(r[start:i], v, inLoop)
		if start = i + 1; v.Construct != nil {
			p.cut(v.Body, inLoop || v.Op == ir.Loop)
			p.cut(v.Else, inLoop)
		}
	}
}

func (p *serialPlan) newSegment(code ir.Region, end *ir.Value, inLoop bool) *segment {
	s := &segment{code: code, end: end, parallel: needsParallel(p.k, code, p.strides)}
	for _, v := range code {
		p.cost[v.ID] = p.costOf(v)
	}
	taken := map[*ir.Value]bool{}
	var need func(v *ir.Value)
	need = func(v *ir.Value) {
		if v.Op == ir.Const || p.home[v.ID] == s || taken[v] {
			return
		}
		if taken[v], p.kept[v.ID] = true, !p.recomputed(v); p.recomputed(v) {
			for _, a := range v.Args {
				need(a)
			}
		}
		s.inputs = append(s.inputs, v)
	}
	use := func(v *ir.Value) {
		for _, a := range v.Args {
			need(a)
		}
		varies := p.Varying(v) || slices.ContainsFunc(v.Args, p.Varying) || slices.ContainsFunc(receivers(v), p.Varying)
		s.perThread = s.perThread || varies && !p.recomputed(v)
	}
	code.Walk(func(v *ir.Value) {
		if p.home[v.ID] = s; v.Construct != nil {
			for _, d := range slices.Concat(v.Params, v.Results) {
				p.home[d.ID] = s
			}
		}
	})
	code.Walk(func(v *ir.Value) {
		use(v)
		private := v.Op.IsAccess() && v.Obj.Space == ir.Private
		if s.perThread = s.perThread || private || v.Op == ir.SetVar; private {
			earlier := p.users[v.Obj]
			p.users[v.Obj], p.replicated[v.Obj] = s, p.replicated[v.Obj] || inLoop || earlier != nil && earlier != s
		}
	})
	// Under uniform control a varying result may come from uniform values alone.
	for _, v := range code {
		s.perThread = s.perThread || v.Construct != nil && slices.ContainsFunc(v.Results, p.Varying)
	}
	if end.Op == ir.If {
		p.kept[end.Args[0].ID] = true
	} else {
		use(end)
	}
	return s
}

func (p *serialPlan) recomputed(v *ir.Value) bool { return p.cost[v.ID] > 0 }

func (p *serialPlan) costOf(v *ir.Value) int {
	if !p.Varying(v) || !v.Op.IsSpeculable() || !v.Type.IsInt() && v.Type != ir.Bool {
		return 0
	}
	cost := 1
	for _, a := range v.Args {
		if cost += p.cost[a.ID]; cost > maxRecomputed || p.Varying(a) && !p.recomputed(a) {
			return 0
		}
	}
	return cost
}

// receivers returns what takes the operands of a jump, or of the entry of a loop.
func receivers(v *ir.Value) []*ir.Value {
	switch v.Op {
	case ir.Loop:
		return v.Params
	case ir.Break, ir.Continue:
		return v.Receivers()
	default:
		return nil
	}
}
