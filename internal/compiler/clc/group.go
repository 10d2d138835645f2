package clc

import (
	"cmp"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// prepareGroup declares the local memory through which threads exchange words.
func (p *printer) prepareGroup() {
	votes := p.k.Body.Contains(func(v *ir.Value) bool { return v.Op == ir.AnyFaulted || v.Op == ir.AnyRepeats })
	lanes := !p.target.Warps && p.k.Body.Contains(func(v *ir.Value) bool { return v.Op.IsSubgroupOp() })
	if votes || lanes {
		p.include("group")
		p.line("uint turn = 0;")
	}
	if lanes {
		p.include("subgroup")
		p.line("local u32 lanes[2 * %d] ALIGNED;", cmp.Or(p.k.Group[0]*p.k.Group[1]*p.k.Group[2], backend.MaxGroupSize))
	}
	if votes {
		p.include("vote")
		p.line("local group_votes votes;")
		p.line("clear_votes(&votes);")
	}
}

// collective prints an operation of a group or a subgroup.
func (p *printer) collective(v *ir.Value) {
	switch x := p.operands(v.Args); {
	case v.Op == ir.Barrier && v.Imm == ir.Fence:
		p.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);")
	case v.Op == ir.AnyFaulted:
		p.define(v, atom("any_faulted(&votes, ++turn, %s)", x[0]))
	case v.Op == ir.AnyRepeats:
		p.define(v, atom("any_repeats(&votes, ++turn, %s)", x[0]))
	case v.Op == ir.BarrierCount:
		p.include("arrivals")
		p.define(v, atom("count_arrivals()"))
	case v.Op == ir.Shuffle && p.target.Warps:
		p.include("warp")
		p.define(v, call("warp_shuffle", x...))
	case v.Op == ir.Ballot && p.target.Warps:
		p.include("warp")
		p.define(v, call("warp_ballot", x...))
	case v.Op == ir.Shuffle && v.Args[0] == p.shuffled:
		p.define(v, atom("subgroup_words(lanes, turn)[%s & 31]", x[1].term()))
	case v.Op == ir.Shuffle:
		p.shuffled = v.Args[0]
		p.define(v, atom("subgroup_shuffle(lanes, ++turn, %s, %s)", x[0], x[1]))
	case v.Op == ir.Ballot:
		p.define(v, atom("subgroup_ballot(lanes, ++turn, %s)", x[0]))
	default:
		p.unknown(v)
	}
}
