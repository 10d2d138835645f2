package amd64

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// The scratch masks.
const (
	k0 reg = 0 // also Spare; it cannot pick the lanes of an instruction
	k1 reg = 1
)

// bySize returns an instruction for masks of 16 bits and of 8.
func bySize(code uint8) pair { return pair{{none, t0F, code, false}, packed(t0F, code)} }

var (
	kmovIn, kmovOut = bySize(0x90), bySize(0x91)
	kmovToScalar    = bySize(0x93)[0]
	knot, kxnor     = bySize(0x44), bySize(0x46)
	kortest         = bySize(0x98)[0]
	kunpckbw        = packed(t0F, 0x4b)
	kshiftrw        = packed(t3A, 0x30).sized(true)
	vpcmp, vpcmpu   = pair{packed(t3A, 0x1f)}, pair{packed(t3A, 0x1e)}

	maskLogic = [...]pair{ir.And: bySize(0x41), lir.AndNot: bySize(0x42), ir.Or: bySize(0x45), ir.Xor: bySize(0x47)}

	// comparisons holds each instruction, with its mode for x and y, and for y and x.
	comparisons = [...]struct {
		pair
		mode, mirrored byte
	}{
		ir.Eq: {vpcmp, 0, 0}, ir.LtS: {vpcmp, 1, 6}, ir.LtU: {vpcmpu, 1, 6},
		ir.FEq: {vcmp, modes[ir.FEq], modes[ir.FEq]}, ir.FNe: {vcmp, modes[ir.FNe], modes[ir.FNe]},
		ir.FLt: {vcmp, modes[ir.FLt], floatAbove}, ir.FLe: {vcmp, modes[ir.FLe], floatAtLeast},
	}
)

// Modes of vcmp that do not hold for a NaN.
const floatAtLeast, floatAbove = 0x1d, 0x1e

// opposite is the bit that negates any mode.
const opposite = 4

func (a avx512) loadMask(k reg, o operand) reg {
	if !o.is(k) {
		a.xmm(kmovIn[0], k, 0, o)
	}
	return k
}

func (a avx512) storeMask(o operand, k reg) {
	if o.kind == inRegister {
		a.loadMask(o.base, k.operand())
	} else {
		a.xmm(kmovOut[0], k, 0, o)
	}
}

func (a avx512) constMask(k reg, c *lir.Instr) reg {
	switch {
	case c.Filled(0):
		a.ymm(maskLogic[ir.Xor][0], k, k0, k0.operand())
	case c.Filled(-1):
		a.ymm(kxnor.at(c.Type), k, k0, k0.operand())
	default:
		var bits uint16
		for lane, size := 0, c.Type.Bits()/8; lane*size < len(c.Data); lane++ {
			bits |= uint16(c.Data[lane*size]&1) << lane
		}
		a.loadMask(k, a.constant(string([]byte{byte(bits), byte(bits >> 8)})))
	}
	return k
}

// inMask returns the register that holds a mask: its own, or else scratch.
func (a avx512) inMask(v *lir.Instr, scratch reg) reg {
	if v.Loc.Kind == lir.Nowhere {
		return a.constMask(scratch, v)
	}
	o := located(v.Loc)
	return a.loadMask(o.regOr(scratch), o)
}

func (a avx512) computeMask(in *lir.Instr, d reg) {
	x, y, t := in.Args[0], in.Args[1], in.Type
	switch in.Op {
	case ir.Const:
		a.constMask(d, in)
	case ir.Not:
		a.xmm(knot.at(t), d, 0, a.inMask(x, k0).operand())
	case ir.And, ir.Or, ir.Xor, lir.AndNot: // the processor negates its first operand
		a.ymm(maskLogic[in.Op].at(t), d, a.inMask(y, k1), a.inMask(x, k0).operand())
	case ir.Narrow:
		a.ymm(kunpckbw, d, a.inMask(y, k1), a.inMask(x, k0).operand())
	case ir.SExt:
		if from := a.inMask(x, k0).operand(); in.Imm == 0 {
			a.xmm(kmovIn[1], d, 0, from)
		} else {
			a.vex(kshiftrw, 0, d, 0, from, []byte{8})
		}
	case ir.Eq, ir.LtS, ir.LtU, ir.FEq, ir.FNe, ir.FLt, ir.FLe:
		c := comparisons[in.Op]
		if x.Loc.Kind != lir.Register {
			x, y, c.mode = y, x, c.mirrored
		}
		op := lanewise(c.pair, t)
		if within := in.Args[3]; within != nil {
			op = op.merged(a.inMask(within, k1))
		}
		a.apply(op, d, a.inVector(x, tmp0), y, c.mode^byte(in.Imm)*opposite)
	default:
		panic(unsupported(in))
	}
}
