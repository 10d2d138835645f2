package amd64

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// AVX512 is the instruction set with 512-bit vectors: AVX-512 F, DQ, BW, VL and
// CD, on top of all that [AVX2] needs. A mask has a register of its own kind,
// with a bit for each lane and zeros above.
type AVX512 struct {
	VNNI bool // it may use AVX-512 VNNI
}

const zmmBytes = 64

var avx512Registers = [...][]int32{
	scalars: scalarRegisters,
	vectors: {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
	masks:   {2, 3, 4, 5, 6, 7},
}

// VectorBytes implements [lir.Machine].
func (AVX512) VectorBytes() int { return zmmBytes }

// Class implements [lir.Machine].
func (AVX512) Class(t lir.Type) lir.Class {
	if t.IsMask() {
		return masks
	}
	return AVX2{}.Class(t)
}

// Registers implements [lir.Machine].
func (AVX512) Registers(c lir.Class) []int32 { return avx512Registers[c] }

// Has implements [lir.Machine].
func (m AVX512) Has(op lir.Op, t lir.Type) bool {
	switch op {
	case ir.Mul, ir.ShrS, ir.MinS, ir.MinU, ir.MaxS, ir.MaxU, ir.LtU, ir.Clz,
		ir.SToFloat, ir.UToFloat, ir.FloatToS, ir.FloatToU, lir.Truncate, lir.RsqrtEstimate, lir.PermutePair, lir.LoadMasked, lir.Scatter:
		return true
	case lir.LoadHalves, lir.StoreFirst:
		return false
	default:
		return AVX2(m).Has(op, t)
	}
}

// NewAssembler implements [emit.ISA].
func (AVX512) NewAssembler(labels int) emit.Assembler { return avx512{newAssembler(labels)} }

type avx512 struct{ *assembler }

// Instr implements [emit.Assembler].
func (a avx512) Instr(in *lir.Instr) {
	switch {
	case !usesVectors(in):
		a.general(in)
	case in.Mem != ir.NoMem:
		a.vectorAccess(in)
	case in.Loc.Kind == lir.Nowhere: // a constant that is fetched at each use
	case in.Type.IsScalar():
		to := located(in.Loc)
		a.store(to, a.extract(in, to.regOr(rax)))
	case in.Type.IsMask():
		to := located(in.Loc)
		a.computeMask(in, to.regOr(k0))
		a.storeMask(to, to.regOr(k0))
	default:
		to := located(in.Loc)
		a.storeVector(to, a.computeVector(in, to.regOr(tmp0)))
	}
}

// extract puts First or Bits into the scalar register d.
func (a avx512) extract(in *lir.Instr, d reg) reg {
	if x := in.Args[0]; in.Op == lir.First {
		a.evex(narrowed(vmovdOut.sized(in.Type.Wide())), a.inVector(x, tmp0), 0, d.operand())
	} else {
		a.xmm(kmovToScalar, d, 0, a.inMask(x, k0).operand())
	}
	return d
}

// Branch implements [emit.Assembler].
func (a avx512) Branch(test *lir.Instr, outcome bool, to emit.Label) {
	if !usesVectors(test) {
		a.assembler.Branch(test, outcome, to)
		return
	}
	a.xmm(kortest, a.inMask(test.Args[0], k0), 0, a.inMask(test.Args[1], k1).operand())
	a.jumpIf(conditions[test.Cond]^condition(bit(!outcome)), to)
}

// Move implements [emit.Assembler].
func (a avx512) Move(m lir.Move) {
	switch {
	case m.Type.IsScalar():
		a.moveScalar(m)
	case m.Type.IsMask():
		move(m, k0, k1, a.constMask, a.loadMask, a.storeMask)
	default:
		move(m, tmp0, tmp1, a.constVector, a.loadVector, a.storeVector)
	}
}

// Finish implements [emit.Assembler].
func (a avx512) Finish() emit.Code {
	each := func(vector, mask func(at operand, r reg)) func() {
		return func() {
			for _, r := range avx512Registers[vectors] {
				vector(savedVector(reg(r), zmmBytes), reg(r))
			}
			for _, r := range avx512Registers[masks] { // in the place of a register that is not saved
				mask(savedVector(tmp0, zmmBytes).plus(2*r), reg(r))
			}
		}
	}
	return a.finish(
		each(a.storeVector, a.storeMask),
		each(func(at operand, r reg) { a.loadVector(r, at) }, func(at operand, r reg) { a.loadMask(r, at) }),
	)
}
