package clc

import (
	"fmt"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// prepareGroup declares what the steps of the plan need.
func (p *printer) prepareGroup() {
	rolls, lanes := len(p.plan.restarts) > 0, false
	p.k.Body.Walk(func(v *ir.Value) {
		rolls = rolls || isFaultCheck(v)
		lanes = lanes || v.Op == ir.Shuffle || v.Op == ir.Ballot
	})
	if !p.plan.isPlain() {
		p.line("uint at = %d; // the place in the code that the thread has got to, or %d once it has ended", start, nowhere)
	}
	if rolls || lanes {
		p.include("group")
		p.line("uint turn = 0;")
	}
	if lanes {
		threads := p.k.Group[0] * p.k.Group[1] * p.k.Group[2]
		if threads == 0 {
			threads = backend.MaxGroupSize
		}
		p.include("subgroup")
		p.line("local u32 lanes[2 * %d] ALIGNED;", threads)
	}
	if rolls {
		p.include("roll")
		p.line("local group_roll roll;")
		p.line("clear_roll(&roll);")
	}
}

func (p *printer) steps(steps []*step) {
	for _, s := range steps {
		switch {
		case s.value == nil:
			p.stretch(s)
		case s.value.Construct != nil:
			p.head(s)
		case isFaultCheck(s.value):
			p.line("if (any_faulted(&roll, ++turn, fault) && at == %d) at = %d;", s.place, nowhere)
		default:
			p.collective(s.value)
		}
	}
}

func (p *printer) stretch(s *step) {
	p.region(s.ahead, nil)
	p.declare(s.leaves)
	p.last = s == p.plan.steps[len(p.plan.steps)-1]
	p.skip = p.newName("skip").text
	switch {
	case p.plan.isPlain():
		p.region(s.code, nil)
	case len(s.code) > 0:
		p.nested(fmt.Sprintf("if (at == %d) {", s.place), s.code, nil)
		p.line("}")
	}
	p.label(p.skip)
}

// head prints the head of a flattened construct, and a loop's steps too.
func (p *printer) head(s *step) {
	v := s.value
	p.declare(v.Results)
	switch v.Op {
	case ir.If:
		p.line("if (at == %d && !%s) at = %d;", s.place, p.operand(v.Args[0]).term(), s.otherwise)
	case ir.Loop:
		p.enter(v)
		p.line("do {")
		p.depth++
		p.line("if (at == %d) at = %d;", p.plan.restarts[v], s.place)
		p.steps(s.body)
		p.depth--
		p.line("} while (any_repeats(&roll, ++turn, at == %d));", p.plan.restarts[v])
	}
}

// collective prints an operation of the whole group, other than a FaultCheck. As a
// step it also runs when the group is at another place, and then comes to nothing.
func (p *printer) collective(v *ir.Value) {
	switch x := p.operands(v.Args); v.Op {
	case ir.Shuffle:
		p.define(v, atom("subgroup_shuffle(lanes, ++turn, %s, %s)", x[0], x[1]))
	case ir.Ballot:
		p.define(v, atom("subgroup_ballot(lanes, ++turn, %s)", x[0]))
	default:
		p.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);")
	}
}

func isFaultCheck(v *ir.Value) bool { return v.Op == ir.Barrier && v.Imm&ir.FaultCheck != 0 }
