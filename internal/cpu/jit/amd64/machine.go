// Package amd64 encodes the JIT's low-level code for x86-64 processors.
//
// Every vector instruction has a VEX encoding: a single legacy SSE instruction
// among them can slow a loop several times.
//
// Of this module, the package imports only emit, frame, ir and lir.
package amd64

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// AVX2 is the instruction set with 256-bit vectors. It needs FMA, BMI1, BMI2,
// LZCNT and POPCNT as well.
type AVX2 struct{}

// The classes of register. A mask is a vector whose lanes are all ones or all zeros.
const (
	scalars lir.Class = iota
	vectors
)

// The registers that are not allocated. The trampoline knows the frame's and the fuel's.
const (
	rax      reg = 0 // scratch, and Spare
	rdx      reg = 2 // scratch
	rbx      reg = 3 // allocated, but borrowed once
	rsp      reg = 4
	frameReg reg = 5
	fuelReg  reg = 15

	tmp0 reg = 14 // scratch vector, and Spare
	tmp1 reg = 15 // scratch vector
)

const vectorBytes = 32

var allocatable = [...][]int32{
	scalars: {1, 3, 6, 7, 8, 9, 10, 11, 12, 13, 14},
	vectors: {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13},
}

// Name implements [emit.ISA].
func (AVX2) Name() string { return "AVX2" }

// VectorBytes implements [lir.Machine].
func (AVX2) VectorBytes() int { return vectorBytes }

// Class implements [lir.Machine].
func (AVX2) Class(t lir.Type) lir.Class {
	if t.IsScalar() {
		return scalars
	}
	return vectors
}

// Registers implements [lir.Machine].
func (AVX2) Registers(c lir.Class) []int32 { return allocatable[c] }

// Has implements [lir.Machine].
func (AVX2) Has(op lir.Op, t lir.Type) bool {
	switch op {
	case lir.Gather, lir.StoreMasked, lir.Permute:
		return true
	default:
		return op < lir.Op(len(binaries)) && binaries[op].at(t).code != 0
	}
}

// NewAssembler implements [emit.ISA].
func (AVX2) NewAssembler(labels int) emit.Assembler {
	return &assembler{labels: make([]int, labels+1), pool: map[string]int{}, pause: emit.Label(labels)}
}

// Instr implements [emit.Assembler].
func (a *assembler) Instr(in *lir.Instr) {
	switch {
	case in.Op >= lir.Pause || in.Op == ir.Return:
		a.control(in)
	case in.Mem != ir.NoMem:
		a.access(in)
	case in.Type.IsScalar():
		a.scalar(in)
	default:
		a.vector(in)
	}
}

// Move implements [emit.Assembler].
func (a *assembler) Move(m lir.Move) {
	spare, via, load, store := tmp0, tmp1, a.loadVector, a.storeVector
	if m.Type.IsScalar() {
		spare, via, load, store = rax, rdx, a.load, a.store
	}
	to, from := spare.operand(), spare.operand()
	if m.To.Kind != lir.Spare {
		to = located(m.To)
	}
	switch {
	case m.From.Kind == lir.Nowhere && m.Type.IsScalar():
		from = a.loadConst(to.regOr(via), m.Const).operand()
	case m.From.Kind == lir.Nowhere:
		from = a.operand(m.Const)
	case m.From.Kind != lir.Spare:
		from = located(m.From)
	}
	store(to, load(to.regOr(from.regOr(via)), from))
}

func unsupported(in *lir.Instr) string {
	return "amd64: no encoding for " + lir.Name(in.Op) + "." + in.Type.String()
}
