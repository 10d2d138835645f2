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
	prefetcht0, prefetchw = opcode{table: t0F, code: 0x18}, opcode{table: t0F, code: 0x0d}

	scalarStores = [...]opcode{1: storeByte, 2: {prefix: p66, code: 0x89}, 4: moveOut, 8: moveOut.sized(true)}
)

const lockPrefix = 0xf0

// address returns the operand of an access. Of the scratch registers, it may need rdx.
func (a *assembler) address(in *lir.Instr) operand {
	base, index := in.Args[0], in.Args[1]
	if index == nil {
		return memory(a.inReg(base, rdx), in.Imm)
	}
	scratch := rax
	if index.Loc.Kind == lir.Register {
		scratch = rdx
	}
	o := memory(a.inReg(base, scratch), in.Imm)
	o.index, o.shift = a.inReg(index, rdx), in.Shift
	if o.base == rax {
		a.legacy(lea.sized(true), rdx, o)
		return memory(rdx, 0)
	}
	return o
}

func (a *assembler) access(in *lir.Instr) {
	switch at := a.address(in); {
	case in.Op == ir.Store:
		a.legacy(scalarStores[in.Mem.Size()], a.inReg(in.Args[2], rax), at)
	case in.Op == lir.Prefetch:
		a.legacy(prefetcht0, 1, at)
	case in.Op == lir.PrefetchStore:
		a.legacy(prefetchw, 1, at)
	case in.Op == lir.Accumulate && isImm32(in.Args[2]):
		a.immediate(ir.Add, in.Args[2].Type.Wide(), at, in.Args[2].Imm)
	case in.Op == lir.Accumulate:
		a.legacy(opcode{code: 0x01, w: in.Args[2].Type.Wide()}, a.inReg(in.Args[2], rax), at)
	case in.Op.IsAtomic():
		a.atomic(in, at)
	default:
		to, op := a.operand(in), scalarLoads[in.Mem]
		if in.Op == lir.LoadSigned {
			op = movsxd
		}
		a.legacy(op, to.regOr(rax), at)
		a.store(to, to.regOr(rax))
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
		a.store(savedScalar(rbx), rbx)
		a.into(rbx, in.Args[3])
		a.text = append(a.text, lockPrefix)
		a.legacy(opcode{none, t0F, 0xb1, wide}, rbx, memory(rdx, 0))
		a.load(rbx, savedScalar(rbx))
	default:
		panic(unsupported(in))
	}
	a.store(a.operand(in), rax)
}
