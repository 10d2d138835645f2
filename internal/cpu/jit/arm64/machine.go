// Package arm64 encodes the JIT's low-level code for 64-bit Arm processors.
//
// It keeps to ARMv8.0, but for atomics where the processor has better ones. The
// code leaves alone all that Go or the system may look at when a signal
// arrives: R18, R27 to R30, and the stack. It expects FPCR to be zero, which
// rounds to nearest and keeps subnormals, and leaves it so.
//
// Of this module, the package imports only emit, frame, ir and lir.
package arm64

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// NEON is the instruction set with 128-bit vectors.
type NEON struct {
	// LSE allows the atomics of ARMv8.1, which take one instruction instead of a loop.
	LSE bool
}

// The classes of register. A mask is a vector whose lanes are all ones or all zeros.
const (
	scalars lir.Class = iota
	vectors
)

// The registers that are not allocated. The trampoline knows the frame's and the fuel's.
const (
	tmp0, tmp1, tmp2, tmp3 reg = 13, 14, 15, 16 // scratch; the first is also Spare
	far                    reg = 17             // for what does not fit an instruction, and dead after it
	fuelReg                reg = 25
	frameReg               reg = 26
	zero                   reg = 31 // but the stack pointer as an address, or in a sum with an immediate

	vtmp0, vtmp1, vtmp2 reg = 29, 30, 31 // scratch vectors, consecutive for TBL; the first is also Spare
)

const vectorBytes = 16

var allocatable = [...][]int32{
	scalars: {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 19, 20, 21, 22, 23, 24},
	vectors: {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28},
}

// VectorBytes implements [lir.Machine].
func (NEON) VectorBytes() int { return vectorBytes }

// Class implements [lir.Machine].
func (NEON) Class(t lir.Type) lir.Class { return classOf(t) }

func classOf(t lir.Type) lir.Class {
	if t.IsScalar() {
		return scalars
	}
	return vectors
}

// Registers implements [lir.Machine].
func (NEON) Registers(c lir.Class) []int32 { return allocatable[c] }

// Has implements [lir.Machine].
func (NEON) Has(op lir.Op, t lir.Type) bool {
	switch op {
	case lir.Gather, lir.Scatter, lir.StoreFirst, lir.StoreMasked, ir.Popcount:
		return true
	case lir.Permute, ir.MulHiU:
		return !t.Wide()
	case lir.MulWide:
		return t.Wide()
	default:
		return binaries[op].at(t) != 0 || unaries[op].at(t) != 0
	}
}

// Combine implements [emit.ISA].
func (NEON) Combine(*lir.Func) {}

// NewAssembler implements [emit.ISA].
func (n NEON) NewAssembler(labels int) emit.Assembler {
	return &assembler{lse: n.LSE, labels: make([]int, labels+1), pool: map[string]int{}, pause: emit.Label(labels)}
}

// Instr implements [emit.Assembler].
func (a *assembler) Instr(in *lir.Instr) {
	switch {
	case lir.IsControl(in.Op):
		a.control(in)
	case in.Mem != ir.NoMem:
		a.access(in)
	case in.Type.IsScalar():
		a.define(in, a.scalar(in, home(in, tmp0)))
	case in.Loc.Kind != lir.Nowhere:
		a.define(in, a.vector(in, home(in, vtmp0)))
	}
}

// Move implements [emit.Assembler].
func (a *assembler) Move(m lir.Move) {
	class, spare, via := classOf(m.Type), vtmp0, vtmp1
	if class == scalars {
		spare, via = tmp0, tmp1
	}
	resolve := func(l lir.Loc) lir.Loc {
		if l.Kind == lir.Spare {
			return spare.loc()
		}
		return l
	}
	to, from := resolve(m.To), resolve(m.From)
	r := regOr(from, regOr(to, via))
	if from.Kind == lir.Nowhere {
		a.materialize(r, m.Const)
	} else {
		a.load(class, r, from)
	}
	a.store(class, to, r)
}

func unsupported(in *lir.Instr) string {
	return "arm64: no encoding for " + lir.Name(in.Op) + "." + in.Type.String()
}
