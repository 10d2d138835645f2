package amd64

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

var (
	scalarLoads = [...]opcode{
		ir.MemU8: movzxByte, ir.MemS8: {table: t0F, code: 0xbe},
		ir.MemU16: {table: t0F, code: 0xb7}, ir.MemS16: {table: t0F, code: 0xbf},
		ir.MemI32: moveIn, ir.MemF32: moveIn, ir.MemI64: moveIn.sized(true), ir.MemF64: moveIn.sized(true),
	}
	vectorLoads = [...]opcode{
		ir.MemU8: packed(t38, 0x31), ir.MemS8: packed(t38, 0x21), ir.MemU16: packed(t38, 0x33), ir.MemS16: packed(t38, 0x23),
		ir.MemI32: vmovupsIn, ir.MemF32: vmovupsIn, ir.MemI64: vmovupsIn, ir.MemF64: vmovupsIn,
	}
	scalarStores = [...]opcode{1: storeByte, 2: {prefix: p66, code: 0x89}, 4: moveOut, 8: moveOut.sized(true)}

	vgather    = pair{packed(t38, 0x90), packed(t38, 0x91).sized(true)}
	vpmaskmov  = byW(0x8e)
	vpshufb    = packed(t38, 0x00)
	vpunpckldq = packed(t0F, 0x62)
	vmovqOut   = packed(t0F, 0xd6)
)

const lockPrefix = 0xf0

// address returns the operand of an access. Of the scratch registers, it may need rdx.
func (a *assembler) address(in *lir.Instr) operand {
	base, index := in.Args[0], in.Args[1]
	if index == nil {
		return memory(a.inReg(base, rdx), in.Imm)
	}
	o := memory(a.inReg(base, rax), in.Imm)
	o.index, o.shift = a.inReg(index, rdx), in.Shift
	if o.base == rax {
		a.legacy(lea.sized(true), rdx, o)
		return memory(rdx, 0)
	}
	return o
}

func (a *assembler) access(in *lir.Instr) {
	if in.Op == lir.Gather {
		a.gather(in)
		return
	}
	at, x := a.address(in), in.Args[2]
	switch {
	case in.Op == lir.StoreMasked:
		a.ymm(vpmaskmov.at(x.Type), a.inVector(x, tmp0), a.inVector(in.Args[3], tmp1), at)
	case in.Op == ir.Store && x.Type.IsScalar():
		a.legacy(scalarStores[in.Mem.Size()], a.inReg(x, rax), at)
	case in.Op == ir.Store:
		a.storeLanes(at, a.inVector(x, tmp0), in.Mem.Size())
	case in.Op.IsAtomic():
		a.atomic(in, at)
	case in.Type.IsScalar():
		to := a.operand(in)
		a.legacy(scalarLoads[in.Mem], to.regOr(rax), at)
		a.store(to, to.regOr(rax))
	default:
		to, op := a.operand(in), vectorLoads[in.Mem]
		if in.Op == lir.LoadSplat {
			op = vbroadcast.at(in.Type)
		}
		a.ymm(op, to.regOr(tmp0), 0, at)
		a.storeVector(to, to.regOr(tmp0))
	}
}

// storeLanes stores the low bytes of each of r's lanes, side by side.
func (a *assembler) storeLanes(at operand, r reg, size int) {
	switch size {
	case 1:
		a.ymm(vpshufb, tmp0, r, a.words(0x0c080400))
		a.ymm(vextract, tmp0, 0, tmp1.operand(), 1)
		a.xmm(vpunpckldq, tmp0, tmp0, tmp1.operand())
		a.xmm(vmovqOut, tmp0, 0, at)
	case 2:
		a.ymm(vpshufb, tmp0, r, a.words(0x05040100, 0x0d0c0908))
		a.ymm(vpermq, tmp0, 0, tmp0.operand(), 0b10_00)
		a.xmm(vmovupsOut, tmp0, 0, at)
	default:
		a.storeVector(at, r)
	}
}

// gather needs three different registers, and destroys the mask's.
func (a *assembler) gather(in *lir.Instr) {
	to, at := a.operand(in), memory(a.inReg(in.Args[0], rdx), in.Imm)
	a.loadVector(tmp1, a.operand(in.Args[3]))
	at.index, at.shift = a.inVector(in.Args[1], tmp0), in.Shift
	d := to.regOr(tmp0)
	borrow := d == tmp0 && at.index == tmp0
	if borrow {
		d = 0
		a.storeVector(savedAt(vectors, d), d)
	} else if d == at.index {
		d = tmp0
	}
	a.xmm(binaries[ir.Xor][0], d, d, d.operand()) // or it would wait for d's old value
	a.ymm(vgather.at(in.Type), d, tmp1, at)
	a.storeVector(to, d)
	if borrow {
		a.loadVector(d, savedAt(vectors, d))
	}
}

func (a *assembler) atomic(in *lir.Instr, at operand) {
	wide := in.Type.Wide()
	a.into(rax, in.Args[2])
	switch in.Op {
	case ir.AtomicAdd:
		a.text = append(a.text, lockPrefix)
		a.legacy(opcode{none, t0F, 0xc1, wide}, rax, at)
	case ir.AtomicSwap:
		a.legacy(opcode{code: 0x87, w: wide}, rax, at)
	case ir.AtomicCAS:
		a.legacy(lea.sized(true), rdx, at)
		a.store(savedAt(scalars, rbx), rbx)
		a.into(rbx, in.Args[3])
		a.text = append(a.text, lockPrefix)
		a.legacy(opcode{none, t0F, 0xb1, wide}, rbx, memory(rdx, 0))
		a.load(rbx, savedAt(scalars, rbx))
	default:
		panic(unsupported(in))
	}
	a.store(a.operand(in), rax)
}
