package amd64

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

var (
	vscatter = pair{packed(t38, 0xa0), packed(t38, 0xa1)}

	// truncatingStores store the low bytes of 32-bit lanes, side by side.
	truncatingStores = [...]opcode{1: {pF3, t38, 0x31, false}, 2: {pF3, t38, 0x33, false}}
)

func (a avx512) vectorAccess(in *lir.Instr) {
	x, size := in.Args[2], in.Mem.Size()
	switch in.Op {
	case lir.Gather:
		a.gather(in)
	case lir.Scatter:
		at := a.eachLane(in)
		a.evex(lanewise(vscatter, x.Type).touching(size).merged(k1), a.inVector(x, tmp0), at.index&16, at)
	case ir.Store, lir.StoreMasked:
		op := lanewise(vmovdquOut, x.Type)
		if size < 4 {
			op = whole(truncatingStores[size]).touching(zmmBytes / 4 * size)
		}
		if in.Op == lir.StoreMasked {
			op = op.merged(a.inMask(in.Args[3], k1))
		}
		a.evex(op, a.inVector(x, tmp0), 0, a.address(in))
	default:
		to, op := located(in.Loc), lanewise(vmovdquIn, in.Type)
		if in.Op == lir.LoadSplat {
			op = lanewise(vbroadcast, in.Type).touching(size)
		} else if in.Op == lir.LoadFloat16 {
			op = whole(vcvtph2ps).touching(zmmBytes / 2)
		} else if size < 4 {
			op = whole(extendingLoads[in.Mem]).touching(zmmBytes / 4 * size)
		}
		if in.Op == lir.LoadMasked {
			op = op.zeroed(a.inMask(in.Args[3], k1))
		}
		a.evex(op, to.regOr(tmp0), 0, a.address(in))
		a.storeVector(to, to.regOr(tmp0))
	}
}

// eachLane returns the operand of a gather or a scatter, whose index may take
// tmp1. It copies the mask to k1, since the instruction destroys it.
func (a avx512) eachLane(in *lir.Instr) operand {
	if mask := in.Args[3]; mask.Filled(-1) {
		a.constMask(k1, mask)
	} else {
		a.loadMask(k1, a.inMask(mask, k1).operand())
	}
	at := memory(a.inReg(in.Args[0], rdx), in.Imm)
	at.index, at.shift = a.inVector(in.Args[1], tmp1), in.Shift
	return at
}

func (a avx512) gather(in *lir.Instr) {
	to, at := located(in.Loc), a.eachLane(in)
	d := to.regOr(tmp0)
	if d == at.index { // which the processor forbids
		d = tmp0
	}
	a.clear(d) // or it would wait for d's old value
	a.evex(lanewise(vgather, in.Type).touching(in.Type.Bits()/8).merged(k1), d, at.index&16, at)
	a.storeVector(to, d)
}
