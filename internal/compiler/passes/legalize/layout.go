package legalize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A layout is the sequence of steps into which [flattenBarriers] turns a kernel.
type layout struct {
	steps []*step
	// Where the Breaks and the Continues to each flattened construct lead.
	ends, restarts map[*ir.Value]label
	// escapes marks, by ID, the values that are used outside their segment.
	escapes []bool
}

// A label is a value of a thread's program counter. It names the steps that the
// thread takes in order, up to its next jump.
type label int

const (
	returned label = iota
	entry
)

// A step is a collective operation, the head or the join of a flattened construct,
// or else a segment of ordinary code.
type step struct {
	label label
	value *ir.Value // nil for a segment

	join      bool    // the construct ends here
	otherwise label   // of an If, for the threads that do not go on to its Body
	body      []*step // of a Loop

	code    ir.Region   // of a segment, which needs no jump at its end
	hoisted ir.Region   // what all threads compute before it
	liveOut []*ir.Value // what code defines for later steps
}

func layOut(k *ir.Kernel) *layout {
	b := layoutBuilder{
		layout:     &layout{ends: map[*ir.Value]label{}, restarts: map[*ir.Value]label{}, escapes: make([]bool, k.NumValues())},
		last:       entry,
		collective: make([]bool, k.NumValues()),
		home:       make([]*step, k.NumValues()),
	}
	b.findCollectives(k.Body)
	b.steps = b.region(nil, k.Body, entry)
	for _, s := range b.segments {
		b.hoist(s)
	}
	return b.layout
}

type layoutBuilder struct {
	*layout
	last     label
	segments []*step // all of them, in loops too

	// By ID.
	collective []bool  // it is a collective operation, or holds one
	home       []*step // the segment whose own code defines it
}

func (b *layoutBuilder) findCollectives(r ir.Region) (found bool) {
	for _, v := range r {
		b.collective[v.ID] = v.Op.IsCollective()
		if v.Construct != nil {
			inBody, inElse := b.findCollectives(v.Body), b.findCollectives(v.Else)
			b.collective[v.ID] = inBody || inElse
		}
		found = found || b.collective[v.ID]
	}
	return found
}

func (b *layoutBuilder) newLabel() label {
	b.last++
	return b.last
}

// region appends the steps of r, which begins at the given label.
func (b *layoutBuilder) region(steps []*step, r ir.Region, at label) []*step {
	var segment *step
	for _, v := range r {
		if v.Op == ir.Unreachable || v.Op == ir.Declare {
			continue
		}
		if !b.collective[v.ID] {
			if segment == nil {
				segment = &step{label: at}
				steps, b.segments = append(steps, segment), append(b.segments, segment)
			}
			b.add(segment, v)
			continue
		}
		s := &step{label: at, value: v}
		steps, segment = append(steps, s), nil
		b.use(v, s)
		switch v.Op {
		case ir.Block:
			steps = b.region(steps, v.Body, at)
		case ir.If:
			s.otherwise = b.newLabel()
			steps = b.region(b.region(steps, v.Body, at), v.Else, s.otherwise)
		case ir.Loop:
			b.restarts[v] = b.newLabel()
			s.body = dropLastFence(b.region(nil, v.Body, at))
		default:
			continue
		}
		at = b.newLabel()
		b.ends[v] = at
		steps = append(steps, &step{label: at, value: v, join: true})
	}
	return steps
}

func (b *layoutBuilder) add(segment *step, v *ir.Value) {
	segment.code = append(segment.code, v)
	ir.Region{v}.Walk(func(inner *ir.Value) { b.use(inner, segment) })
	for _, d := range v.Defines() {
		b.home[d.ID] = segment
	}
}

func (b *layoutBuilder) use(v *ir.Value, user *step) {
	for _, a := range v.Args {
		b.escapes[a.ID] = b.escapes[a.ID] || b.home[a.ID] != nil && b.home[a.ID] != user
	}
}

// dropLastFence spares a loop's body its last barrier, if the one that decides
// about the next iteration will do as well.
func dropLastFence(body []*step) []*step {
	for i, s := range slices.Backward(body) {
		if v := s.value; v != nil && v.Op == ir.Barrier && v.Imm == ir.Fence {
			return slices.Delete(body, i, i+1)
		}
		if s.value != nil && !s.join || s.code.Contains(func(v *ir.Value) bool { return v.Op.IsAccess() }) {
			break
		}
	}
	return body
}

// hoist finds what a segment defines for later steps, and moves as much of that as
// is speculable ahead of it. The driver's compiler knows little about a value that
// only some threads compute.
func (b *layoutBuilder) hoist(s *step) {
	movable := map[*ir.Value]bool{}
	stays := func(v *ir.Value) bool { return b.home[v.ID] == s && !movable[v] }
	for _, v := range s.code {
		movable[v] = v.Op.IsSpeculable() && !slices.ContainsFunc(v.Args, stays)
	}
	for _, v := range slices.Backward(s.code) {
		if movable[v] && b.escapes[v.ID] {
			b.use(v, nil)
		}
	}
	var code ir.Region
	for _, v := range s.code {
		if movable[v] && b.escapes[v.ID] {
			s.hoisted = append(s.hoisted, v)
			continue
		}
		code = append(code, v)
		for _, d := range v.Defines() {
			if b.escapes[d.ID] {
				s.liveOut = append(s.liveOut, d)
			}
		}
	}
	s.code = code
}
