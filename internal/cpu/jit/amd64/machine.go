// Package amd64 encodes the JIT's low-level code for x86-64 processors.
//
// [AVX2] and [AVX512] share all scalar code and control flow. Every vector
// instruction has a VEX or EVEX encoding: a single legacy SSE instruction
// among them can slow a loop several times.
//
// Of this module, the package imports only emit, frame, ir and lir.
package amd64

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// The classes of register.
const (
	scalars lir.Class = iota
	vectors
	masks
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

var scalarRegisters = []int32{1, 3, 6, 7, 8, 9, 10, 11, 12, 13, 14}

func newAssembler(labels int) *assembler {
	return &assembler{labels: make([]int, labels+1), pool: map[string]int{}, pause: emit.Label(labels)}
}

// general encodes an instruction that has nothing to do with vectors.
func (a *assembler) general(in *lir.Instr) {
	switch {
	case lir.IsControl(in.Op):
		a.control(in)
	case in.Mem != ir.NoMem:
		a.access(in)
	default:
		a.scalar(in)
	}
}

func (a *assembler) moveScalar(m lir.Move) { move(m, rax, rdx, a.loadConst, a.load, a.store) }

// move encodes a move within any class, given its scratch registers and its instructions.
func move(m lir.Move, spare, via reg, loadConst func(reg, *lir.Instr) reg, load func(reg, operand) reg, store func(operand, reg)) {
	to, from := spare.operand(), spare.operand()
	if m.To.Kind != lir.Spare {
		to = located(m.To)
	}
	switch m.From.Kind {
	case lir.Nowhere:
		from = loadConst(to.regOr(via), m.Const).operand()
	case lir.Register, lir.Slot:
		from = located(m.From)
	}
	store(to, load(to.regOr(from.regOr(via)), from))
}

func unsupported(in *lir.Instr) string {
	return "amd64: no encoding for " + lir.Name(in.Op) + "." + in.Type.String()
}
