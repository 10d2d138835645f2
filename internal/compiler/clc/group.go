package clc

import (
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// prepareGroup declares what the kernel's operations on its group need.
func (p *printer) prepareGroup(ops map[ir.Op]bool) {
	rolls, lanes := ops[opMuster] || ops[opPoll], ops[ir.Shuffle] || ops[ir.Ballot]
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
		p.line("local uint lanes[2 * %d];", threads)
	}
	if rolls {
		p.include("muster")
		p.line("local group_roll roll;")
		p.line("clear_roll(&roll);")
	}
}

// collective prints an operation of the whole group, and returns its result, if any.
func (p *printer) collective(v *ir.Value) expr {
	x := p.operands(v.Args)
	switch v.Op {
	case ir.Shuffle:
		return p.constant(ir.I32, atom("subgroup_words(lanes, ++turn, %s)[%s]", x[0], x[1]))
	case ir.Ballot:
		return p.constant(ir.I32, atom("subgroup_ballot(lanes, ++turn, %s)", x[0]))
	case opPoll:
		p.include("poll")
		answer := p.constant(ir.I32, atom("poll_group(&roll, ++turn, fault, %s)", x[0]))
		p.line("if (%s > 1) goto leave;", answer)
		return answer
	case opMuster:
		p.line("if (muster(&roll, ++turn, fault)) goto leave;")
	default:
		p.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);")
	}
	return expr{}
}
