package amd64

import (
	"encoding/binary"
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// AVX2 is the instruction set with 256-bit vectors. It needs FMA, F16C, BMI1, BMI2,
// LZCNT and POPCNT as well. A mask is a vector whose lanes are all ones or all zeros.
type AVX2 struct {
	VNNI bool // it may use AVX-VNNI
}

const ymmBytes = 32

var avx2Registers = [...][]int32{
	scalars: scalarRegisters,
	vectors: {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13},
}

// VectorBytes implements [lir.Machine].
func (AVX2) VectorBytes() int { return ymmBytes }

// Class implements [lir.Machine].
func (AVX2) Class(t lir.Type) lir.Class {
	if t.IsScalar() {
		return scalars
	}
	return vectors
}

// Registers implements [lir.Machine].
func (AVX2) Registers(c lir.Class) []int32 { return avx2Registers[c] }

// Has implements [lir.Machine].
func (m AVX2) Has(op lir.Op, t lir.Type) bool {
	switch op {
	case ir.Dot4Mixed:
		return m.VNNI
	case lir.DotBytes, lir.DotHalves:
		return true
	case lir.Gather, lir.LoadHalves, lir.StoreFirst, lir.StoreMasked, lir.Permute, lir.Accumulate, lir.Prefetch, lir.PrefetchStore:
		return true
	default:
		return binaries[op].at(t).code != 0
	}
}

// Combine implements [emit.ISA].
func (AVX2) Combine(*lir.Func) {}

// NewAssembler implements [emit.ISA].
func (AVX2) NewAssembler(labels int) emit.Assembler { return avx2{newAssembler(labels)} }

type avx2 struct{ *assembler }

// Instr implements [emit.Assembler].
func (a avx2) Instr(in *lir.Instr) {
	switch x := in.Args[0]; {
	case !usesVectors(in):
		a.general(in)
	case in.Mem != ir.NoMem:
		a.vectorAccess(in)
	case in.Op == lir.First:
		to := a.operand(in)
		a.xmm(vmovdOut.sized(in.Type.Wide()), a.inVector(x, tmp0), 0, to.regOr(rax).operand())
		a.store(to, to.regOr(rax))
	case in.Op == lir.Bits:
		to := a.operand(in)
		a.ymm(vmovmsk.at(x.Type), to.regOr(rax), 0, a.inVector(x, tmp0).operand())
		a.store(to, to.regOr(rax))
	default:
		a.vector(in)
	}
}

// Move implements [emit.Assembler].
func (a avx2) Move(m lir.Move) {
	if m.Type.IsScalar() {
		a.moveScalar(m)
	} else {
		move(m, tmp0, tmp1, func(r reg, c *lir.Instr) reg { return a.loadVector(r, a.operand(c)) }, a.loadVector, a.storeVector)
	}
}

// Finish implements [emit.Assembler].
func (a avx2) Finish() emit.Code {
	return a.finish(func() {
		for _, r := range avx2Registers[vectors] {
			a.storeVector(savedVector(reg(r), ymmBytes), reg(r))
		}
	}, func() {
		for _, r := range avx2Registers[vectors] {
			a.loadVector(reg(r), savedVector(reg(r), ymmBytes))
		}
	})
}

// words returns a vector constant that repeats the given 32-bit lanes.
func (a avx2) words(lanes ...uint32) operand {
	var data []byte
	for _, w := range lanes {
		data = binary.LittleEndian.AppendUint32(data, w)
	}
	return a.constant(strings.Repeat(string(data), ymmBytes/len(data)))
}
