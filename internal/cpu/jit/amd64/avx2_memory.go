package amd64

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

var (
	vpmaskmov  = byW(0x8e)
	vpshufb    = packed(t38, 0x00)
	vpunpckldq = packed(t0F, 0x62)
	vmovqOut   = packed(t0F, 0xd6)
)

func (a avx2) vectorAccess(in *lir.Instr) {
	switch x := in.Args[2]; in.Op {
	case lir.Gather:
		a.gather(in)
	case lir.StoreMasked:
		a.ymm(vpmaskmov.at(x.Type), a.inVector(x, tmp0), a.inVector(in.Args[3], tmp1), a.address(in))
	case lir.LoadHalves:
		to, upper := a.operand(in), *in
		upper.Args[1] = x
		a.xmm(vmovupsIn, to.regOr(tmp0), 0, a.address(in))
		a.ymm(vinsert, to.regOr(tmp0), to.regOr(tmp0), a.address(&upper), 1)
		a.storeVector(to, to.regOr(tmp0))
	case lir.StoreFirst:
		a.xmm(vmovdOut.sized(x.Type.Wide()), a.inVector(x, tmp0), 0, a.address(in))
	case ir.Store:
		a.storeLanes(a.address(in), a.inVector(x, tmp0), in.Mem.Size())
	default:
		to, op := a.operand(in), vmovupsIn
		if in.Op == lir.LoadSplat {
			op = vbroadcast.at(in.Type)
		} else if in.Op == lir.LoadFloat16 {
			op = vcvtph2ps
		} else if in.Mem.Size() < 4 {
			op = extendingLoads[in.Mem]
		}
		a.ymm(op, to.regOr(tmp0), 0, a.address(in))
		a.storeVector(to, to.regOr(tmp0))
	}
}

// storeLanes stores the low bytes of each of r's lanes, side by side.
func (a avx2) storeLanes(at operand, r reg, size int) {
	switch size {
	case 1:
		a.ymm(vpshufb, tmp0, r, a.words(0x0c080400))
		a.ymm(vextract, tmp0, 0, tmp1.operand(), 1)
		a.xmm(vpunpckldq, tmp0, tmp0, tmp1.operand())
		a.xmm(vmovqOut, tmp0, 0, at)
	case 2:
		a.xmm(vmovupsOut, a.lowHalves(tmp0, r), 0, at)
	default:
		a.storeVector(at, r)
	}
}

// lowHalves puts the low 16 bits of each of r's lanes side by side in d, and returns d.
func (a avx2) lowHalves(d, r reg) reg {
	a.ymm(vpshufb, d, r, a.words(0x05040100, 0x0d0c0908))
	a.ymm(vpermq, d, 0, d.operand(), 0b10_00)
	return d
}

// gather needs three different registers, and destroys the mask's.
func (a avx2) gather(in *lir.Instr) {
	to, at := a.operand(in), memory(a.inReg(in.Args[0], rdx), in.Imm)
	a.loadVector(tmp1, a.operand(in.Args[3]))
	at.index, at.shift = a.inVector(in.Args[1], tmp0), in.Shift
	d := to.regOr(tmp0)
	borrow := d == tmp0 && at.index == tmp0
	if borrow {
		d = 0
		a.storeVector(savedVector(d, ymmBytes), d)
	} else if d == at.index {
		d = tmp0
	}
	a.xmm(binaries[ir.Xor][0], d, d, d.operand()) // or it would wait for d's old value
	a.ymm(vgather.at(in.Type), d, tmp1, at)
	a.storeVector(to, d)
	if borrow {
		a.loadVector(d, savedVector(d, ymmBytes))
	}
}
