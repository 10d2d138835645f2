package ptx

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

// barrier prints a Barrier. A thread that faults simply ends, and barriers do
// not wait for threads that have ended. So a FaultCheck counts those that arrive.
// All of them get the same count, whatever happens after the barrier. Unlike
// bar, the instruction allows that part of a warp is still on its way out.
func (p *printer) barrier(v *ir.Value) {
	if v.Imm&ir.FaultCheck == 0 {
		p.emit("bar.sync", "0")
		return
	}
	threads := p.extended(p.compute("mul.lo.s#", p.compute("mul.lo.s#", p.groupSize(0), p.groupSize(1)), p.groupSize(2)))
	arrived := p.temp(ir.I32, "barrier.red.popc.u32", "0", p.temp(ir.Bool, "mov.pred", "1"))
	p.emit("@" + p.temp(ir.Bool, "setp.ne.u32", arrived, p.temp(ir.I32, "cvt.u32.u64", threads)) + " ret")
}

// subgroup prints a Shuffle or a Ballot. A subgroup is a warp, and a whole one.
func (p *printer) subgroup(v *ir.Value) string {
	const lastLane, allLanes = "31", "0xffffffff"
	x := p.operands(v.Args)
	if v.Op == ir.Ballot {
		return p.temp(ir.I32, "vote.sync.ballot.b32", x[0], allLanes)
	}
	return p.temp(ir.I32, "shfl.sync.idx.b32", x[0], x[1], lastLane, allLanes)
}
