package ptx

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

// collective prints an operation of a group or a subgroup, and returns its result, if
// any. A subgroup is a whole warp. Its operations do not wait for threads that have
// exited, and those vote false.
func (p *printer) collective(v *ir.Value) string {
	const lastLane, allLanes = "31", "0xffffffff"
	switch x := p.operands(v.Args); {
	case v.Op == ir.Barrier && v.Imm == ir.Fence:
		p.emit("bar.sync", "0")
		return ""
	case v.Op == ir.BarrierCount:
		// Part of the warp may be still on its way out. The unaligned barrier.red would allow
		// that by itself, but miscounts on sm_90 when lanes reach it apart, as they do in the
		// conformance case parallel/each/exact/sum/float64.
		p.emit("bar.warp.sync", allLanes)
		return p.temp(ir.I32, "bar.red.popc.u32", "0", p.temp(ir.Bool, "mov.pred", "1"))
	case v.Op == ir.AnyFaulted || v.Op == ir.AnyRepeats:
		return p.temp(ir.Bool, "bar.red.or.pred", "0", x[0])
	case v.Op == ir.Shuffle:
		return p.temp(ir.I32, "shfl.sync.idx.b32", x[0], x[1], lastLane, allLanes)
	case v.Op == ir.Ballot:
		return p.temp(ir.I32, "vote.sync.ballot.b32", x[0], allLanes)
	case v.Op == ir.MMA:
		return p.mma(v)
	default:
		return p.unknown(v)
	}
}
