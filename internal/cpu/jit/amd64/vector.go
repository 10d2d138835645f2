package amd64

import (
	"math"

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
var binaries = [...]pair{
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
	vmovmsk               = float(0x50)
	vbroadcast            = pair{packed(t38, 0x58), packed(t38, 0x59)}
	vcmp                  = float(0xc2)
	vsqrt                 = float(0x51)
	vround                = pair{packed(t3A, 0x08), packed(t3A, 0x09)}
	vblendv               = pair{packed(t3A, 0x4a), packed(t3A, 0x4b)}
	vshift                = pair{packed(t0F, 0x72), packed(t0F, 0x73)}
	vshufps               = opcode{none, t0F, 0xc6, false}
	vpblendd              = packed(t3A, 0x02)
	vpermq                = packed(t3A, 0x00).sized(true)
	vextract, vinsert     = packed(t3A, 0x39), packed(t3A, 0x38)
	vcvtdq2ps             = opcode{none, t0F, 0x5b, false}
	vcvttps2dq            = opcode{pF3, t0F, 0x5b, false}
	vcvtpd2ps             = packed(t0F, 0x5a)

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

func (a *assembler) loadVector(r reg, o operand) reg {
	if !o.is(r) {
		a.ymm(vmovupsIn, r, 0, o)
	}
	return r
}

func (a *assembler) storeVector(o operand, r reg) {
	if !o.is(r) {
		a.ymm(vmovupsOut, r, 0, o)
	}
}

// inVector returns the register that holds a vector: its own, or else scratch.
func (a *assembler) inVector(v *lir.Instr, scratch reg) reg {
	o := a.operand(v)
	return a.loadVector(o.regOr(scratch), o)
}

func (a *assembler) vector(in *lir.Instr) {
	if in.Loc.Kind != lir.Nowhere {
		to := a.operand(in)
		a.storeVector(to, a.computeVector(in, to.regOr(tmp0)))
	}
}

// computeVector returns the register that it leaves the result in, if it can d.
func (a *assembler) computeVector(in *lir.Instr, d reg) reg {
	x, y, t := in.Args[0], in.Args[1], in.Type
	switch in.Op {
	case ir.Const:
		a.loadVector(d, a.constant(in.Data))
	case lir.Splat:
		from := a.operand(x)
		if from.kind == inRegister {
			a.xmm(vmovdIn.sized(t.Wide()), d, 0, from)
			from = d.operand()
		}
		a.ymm(vbroadcast.at(t), d, 0, from)
	case ir.Not:
		a.ymm(binaries[ir.Xor][0], d, a.inVector(x, tmp0), a.words(math.MaxUint32))
	case ir.Select:
		switch mask, z := a.inVector(x, tmp1), in.Args[2]; {
		case z.Filled(0):
			a.ymm(binaries[ir.And][0], d, mask, a.operand(y))
		case y.Filled(0):
			a.ymm(binaries[lir.AndNot][0], d, mask, a.operand(z))
		default:
			a.ymm(vblendv.at(t), d, a.inVector(z, tmp0), a.operand(y), byte(mask)<<4)
		}
	case ir.FMA:
		return a.fma(in, d)
	case ir.Sqrt:
		a.ymm(vsqrt.at(t), d, 0, a.operand(x))
	case ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven:
		a.ymm(vround.at(t), d, 0, a.operand(x), modes[in.Op])
	case ir.FEq, ir.FNe, ir.FLt, ir.FLe:
		a.ymm(vcmp.at(t), d, a.inVector(x, tmp0), a.operand(y), modes[in.Op])
	case ir.SExt, ir.ZExt, ir.Narrow, ir.SToFloat, ir.FloatConv, ir.FloatToS, lir.Truncate:
		a.convert(in, d)
	case lir.Shuffle:
		a.shuffle(d, x, y, in.Args[2].Words())
	default:
		a.binaryVector(in, d)
	}
	return d
}

func (a *assembler) binaryVector(in *lir.Instr, d reg) {
	x, y, op := in.Args[0], in.Args[1], binaries[in.Op].at(in.Type)
	switch {
	case op.code == 0:
		panic(unsupported(in))
	case y.IsConst():
		a.ymm(vshift.at(in.Type), reg(modes[in.Op]), d, a.inVector(x, tmp0).operand(), byte(y.Imm))
		return
	case in.Op == ir.LtS || in.Op == lir.AndNot || in.Op == lir.Permute, // the processor takes them the other way round
		in.Op.IsCommutative() && x.Loc.Kind != lir.Register:
		x, y = y, x
	}
	a.ymm(op, d, a.inVector(x, tmp0), a.operand(y))
}

// fma picks the form that overwrites whichever operand is already in d.
func (a *assembler) fma(in *lir.Instr, d reg) reg {
	const form132, form213, form231 = 0x98, 0xa8, 0xb8
	x, y, z := in.Args[0], in.Args[1], in.Args[2]
	if a.operand(y).is(d) || x.Loc.Kind != lir.Register {
		x, y = y, x
	}
	switch {
	case !a.operand(x).is(d) || a.operand(z).is(d):
		a.loadVector(d, a.operand(z))
		a.ymm(byW(form231).at(in.Type), d, a.inVector(x, tmp1), a.operand(y))
	case z.Loc.Kind == lir.Register:
		a.ymm(byW(form132).at(in.Type), d, reg(z.Loc.N), a.operand(y))
	default:
		a.ymm(byW(form213).at(in.Type), d, a.inVector(y, tmp1), a.operand(z))
	}
	return d
}

func (a *assembler) convert(in *lir.Instr, d reg) {
	x, y := in.Args[0], in.Args[1]
	switch from := a.operand(x); {
	case in.Type.Wide():
		if in.Imm == 1 && from.kind == inRegister {
			a.ymm(vextract, from.base, 0, d.operand(), 1)
			from = d.operand()
		} else if in.Imm == 1 {
			from.disp += vectorBytes / 2
		}
		a.ymm(widenings[in.Op], d, 0, from)
	case in.Op == ir.Narrow:
		a.shuffle(d, x, y, []int{0, 2, 4, 6, 8, 10, 12, 14})
	case in.Op == ir.FloatConv:
		a.ymm(vcvtpd2ps, tmp1, 0, a.operand(y))
		a.ymm(vcvtpd2ps, d, 0, from)
		a.ymm(vinsert, d, d, tmp1.operand(), 1)
	case in.Op == ir.SToFloat:
		a.ymm(vcvtdq2ps, d, 0, from)
	case in.Op == lir.Truncate:
		a.ymm(vcvttps2dq, d, 0, from)
	default:
		// The processor gives MinInt32 for all that it cannot convert. So NaNs
		// become zero first, and the result is complemented where x is too big.
		const notLess = 0x15
		r := a.inVector(x, tmp0)
		a.ymm(vcmp[0], tmp1, r, r.operand(), modes[ir.FEq])
		a.ymm(binaries[ir.And][0], tmp1, tmp1, r.operand())
		a.ymm(vcmp[0], tmp0, tmp1, a.words(math.Float32bits(1<<31)), notLess)
		a.ymm(vcvttps2dq, tmp1, 0, tmp1.operand())
		a.ymm(binaries[ir.Xor][0], d, tmp0, tmp1.operand())
	}
}

// shuffle puts into d the lanes of x and y that from numbers.
func (a *assembler) shuffle(d reg, x, y *lir.Instr, from []int) {
	var fromY byte
	inPlace, everyOther := true, from[0] < 2
	index := make([]uint32, len(from))
	for i, n := range from {
		index[i] = uint32(n & 7)
		fromY |= bit(n >= 8) << i
		inPlace = inPlace && n&7 == i
		everyOther = everyOther && n == from[0]+2*i
	}
	vpermd := binaries[lir.Permute][0]
	switch {
	case inPlace:
		a.ymm(vpblendd, d, a.inVector(x, tmp0), a.operand(y), fromY)
	case everyOther:
		a.ymm(vshufps, d, a.inVector(x, tmp0), a.operand(y), [...]byte{0b10_00_10_00, 0b11_01_11_01}[from[0]])
		a.ymm(vpermq, d, 0, d.operand(), 0b11_01_10_00)
	case fromY == 0 || x == y:
		a.ymm(vpermd, d, a.loadVector(tmp1, a.words(index...)), a.operand(x))
	default:
		a.loadVector(tmp1, a.words(index...))
		a.ymm(vpermd, tmp0, tmp1, a.operand(x))
		a.ymm(vpermd, tmp1, tmp1, a.operand(y))
		a.ymm(vpblendd, d, tmp0, tmp1.operand(), fromY)
	}
}
