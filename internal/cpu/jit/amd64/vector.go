package amd64

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A pair is an instruction for lanes of 32 bits, and for lanes of 64.
type pair [2]opcode

func (p pair) at(t lir.Type) opcode { return p[bit(t.Wide())] }

func packed(table, code uint8) opcode { return opcode{p66, table, code, false} }
func float(code uint8) pair           { return pair{{none, t0F, code, false}, packed(t0F, code)} }
func bitwise(code uint8) pair         { return pair{packed(t0F, code), packed(t0F, code)} }
func byW(code uint8) pair             { return pair{packed(t38, code), packed(t38, code).sized(true)} }

// binaries holds the instructions that compute x op y, if there are any.
var binaries = [256]pair{
	ir.Add: {packed(t0F, 0xfe), packed(t0F, 0xd4)}, ir.Sub: {packed(t0F, 0xfa), packed(t0F, 0xfb)},
	ir.Mul: {packed(t38, 0x40)}, lir.MulWide: {1: packed(t0F, 0xf4)},
	ir.And: bitwise(0xdb), ir.Or: bitwise(0xeb), ir.Xor: bitwise(0xef), lir.AndNot: bitwise(0xdf),
	ir.Shl: byW(0x47), ir.ShrU: byW(0x45), ir.ShrS: {packed(t38, 0x46)},
	ir.MinS: {packed(t38, 0x39)}, ir.MinU: {packed(t38, 0x3b)},
	ir.MaxS: {packed(t38, 0x3d)}, ir.MaxU: {packed(t38, 0x3f)},
	ir.FAdd: float(0x58), ir.FSub: float(0x5c), ir.FMul: float(0x59), ir.FDiv: float(0x5e),
	ir.Eq: {packed(t0F, 0x76), packed(t38, 0x29)}, ir.LtS: {packed(t0F, 0x66), packed(t38, 0x37)},
	lir.Permute: {packed(t38, 0x36)},
}

var (
	vmovupsIn, vmovupsOut = opcode{none, t0F, 0x10, false}, opcode{none, t0F, 0x11, false}
	vmovdIn, vmovdOut     = packed(t0F, 0x6e), packed(t0F, 0x7e)
	vbroadcast            = pair{packed(t38, 0x58), packed(t38, 0x59)}
	vcmp                  = float(0xc2)
	vsqrt                 = float(0x51)
	vround                = pair{packed(t3A, 0x08), packed(t3A, 0x09)}
	vshift                = pair{packed(t0F, 0x72), packed(t0F, 0x73)}
	vcvtdq2ps             = opcode{none, t0F, 0x5b, false}
	vcvttps2dq            = opcode{pF3, t0F, 0x5b, false}
	vcvtpd2ps             = packed(t0F, 0x5a)
	vcvtph2ps, vcvtps2ph  = packed(t38, 0x13), packed(t3A, 0x1d)
	vgather               = pair{packed(t38, 0x90), packed(t38, 0x91).sized(true)}

	// dots work on parts of lanes, so AVX-512 can neither mask nor broadcast them as it does binaries.
	dots = [...]opcode{ir.Dot4Mixed: packed(t38, 0x50), lir.DotBytes: packed(t38, 0x04), lir.DotHalves: packed(t0F, 0xf5)}

	// extendingLoads fill 32-bit lanes from smaller elements.
	extendingLoads = [...]opcode{
		ir.MemU8: packed(t38, 0x31), ir.MemS8: packed(t38, 0x21), ir.MemU16: packed(t38, 0x33), ir.MemS16: packed(t38, 0x23),
	}

	// widenings convert half a vector to 64-bit lanes.
	widenings = [...]opcode{
		ir.SExt: packed(t38, 0x25), ir.ZExt: packed(t38, 0x35),
		ir.SToFloat: {pF3, t0F, 0xe6, false}, ir.FloatConv: {none, t0F, 0x5a, false},
	}

	// modes holds what tells apart the operations that share an opcode.
	modes = [...]byte{
		ir.FEq: 0x00, ir.FNe: 0x04, ir.FLt: 0x11, ir.FLe: 0x12,
		ir.RoundEven: 8, ir.Floor: 9, ir.Ceil: 10, ir.Trunc: 11,
		ir.Shl: 6, ir.ShrU: 2, ir.ShrS: 4,
	}
)

// toNearest is the mode of vcvtps2ph that rounds ties to even.
const toNearest = 0

// fmaForm picks the form of a fused multiply-add that overwrites whichever operand is
// already in d. It returns the operands in the form's order. The first must be put into d.
func fmaForm(in *lir.Instr, d reg) (op opcode, first, second, third *lir.Instr) {
	const form132, form213, form231 = 0x98, 0xa8, 0xb8
	x, y, z := in.Args[0], in.Args[1], in.Args[2]
	if isIn(y, d) || x.Loc.Kind != lir.Register {
		x, y = y, x
	}
	switch {
	case !isIn(x, d) || isIn(z, d):
		return byW(form231).at(in.Type), z, x, y
	case z.Loc.Kind == lir.Register:
		return byW(form132).at(in.Type), x, z, y
	default:
		return byW(form213).at(in.Type), x, y, z
	}
}

// startingRegister returns where to put old, for an instruction that updates it: in d,
// unless that would overwrite one of the other operands.
func startingRegister(old *lir.Instr, d reg, operands ...*lir.Instr) reg {
	if !isIn(old, d) && slices.ContainsFunc(operands, func(x *lir.Instr) bool { return isIn(x, d) }) {
		return tmp0
	}
	return d
}

func isIn(v *lir.Instr, r reg) bool { return v.Loc == lir.Loc{Kind: lir.Register, N: int32(r)} }

// usesVectors reports whether in takes or gives a vector or a mask.
func usesVectors(in *lir.Instr) bool {
	hasLanes := func(x *lir.Instr) bool { return x != nil && (x.Type.IsVector() || x.Type.IsMask()) }
	return hasLanes(in) || slices.ContainsFunc(in.Args[:], hasLanes)
}
