package amd64

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

var (
	vmovmsk           = float(0x50)
	vblendv           = pair{packed(t3A, 0x4a), packed(t3A, 0x4b)}
	vshufps           = opcode{none, t0F, 0xc6, false}
	vunpcklps         = opcode{none, t0F, 0x14, false}
	vunpckhps         = opcode{none, t0F, 0x15, false}
	vpblendd          = packed(t3A, 0x02)
	vpermq            = packed(t3A, 0x00).sized(true)
	vperm2i128        = packed(t3A, 0x46)
	vextract, vinsert = packed(t3A, 0x39), packed(t3A, 0x38)
)

func (a avx2) loadVector(r reg, o operand) reg {
	if !o.is(r) {
		a.ymm(vmovupsIn, r, 0, o)
	}
	return r
}

func (a avx2) storeVector(o operand, r reg) {
	if !o.is(r) {
		a.ymm(vmovupsOut, r, 0, o)
	}
}

// inVector returns the register that holds a vector: its own, or else scratch.
func (a avx2) inVector(v *lir.Instr, scratch reg) reg {
	o := a.operand(v)
	return a.loadVector(o.regOr(scratch), o)
}

func (a avx2) vector(in *lir.Instr) {
	if in.Loc.Kind != lir.Nowhere {
		to := a.operand(in)
		a.computeVector(in, to.regOr(tmp0))
		a.storeVector(to, to.regOr(tmp0))
	}
}

func (a avx2) computeVector(in *lir.Instr, d reg) {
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
		op, first, second, third := fmaForm(in, d)
		a.ymm(op, a.loadVector(d, a.operand(first)), a.inVector(second, tmp1), a.operand(third))
	case lir.DotBytes, lir.DotHalves:
		a.ymm(dots[in.Op], d, a.inVector(x, tmp0), a.operand(y))
	case ir.Dot4Mixed:
		sum := startingRegister(in.Args[2], d, x, y)
		a.ymm(dots[in.Op], a.loadVector(sum, a.operand(in.Args[2])), a.inVector(x, tmp1), a.operand(y))
		a.loadVector(d, sum.operand())
	case ir.Sqrt:
		a.ymm(vsqrt.at(t), d, 0, a.operand(x))
	case ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven:
		a.ymm(vround.at(t), d, 0, a.operand(x), modes[in.Op])
	case ir.FEq, ir.FNe, ir.FLt, ir.FLe:
		a.ymm(vcmp.at(t), d, a.inVector(x, tmp0), a.operand(y), modes[in.Op])
	case ir.SExt, ir.ZExt, ir.Narrow, ir.SToFloat, ir.FloatConv, ir.FloatToS, lir.Truncate:
		a.convert(in, d)
	case ir.FromHalf:
		a.ymm(vcvtph2ps, d, 0, a.lowHalves(d, a.inVector(x, tmp0)).operand())
	case ir.ToHalf:
		a.ymm(vcvtps2ph, a.inVector(x, tmp0), 0, d.operand(), toNearest)
		a.ymm(extendingLoads[ir.MemU16], d, 0, d.operand())
	case lir.Shuffle:
		a.shuffle(d, x, y, in.Args[2].Words())
	default:
		a.binaryVector(in, d)
	}
}

func (a avx2) binaryVector(in *lir.Instr, d reg) {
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

func (a avx2) convert(in *lir.Instr, d reg) {
	x, y := in.Args[0], in.Args[1]
	switch from := a.operand(x); {
	case in.Type.Wide():
		if in.Imm == 1 && from.kind == inRegister {
			a.ymm(vextract, from.base, 0, d.operand(), 1)
			from = d.operand()
		} else if in.Imm == 1 {
			from = from.plus(ymmBytes / 2)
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
func (a avx2) shuffle(d reg, x, y *lir.Instr, from []int) {
	var fromY byte
	inPlace, everyOther, withinHalves, wholeHalves := true, from[0] < 2, true, true
	everyOtherPair, zipped := from[0]&^2 == 0, from[0]&^2 == 0
	index := make([]uint32, len(from))
	for i, n := range from {
		index[i] = uint32(n & 7)
		fromY |= bit(n >= 8) << i
		inPlace = inPlace && n&7 == i
		everyOther = everyOther && n == from[0]+2*i
		everyOtherPair = everyOtherPair && n == from[0]+i&^1*2+i&1
		zipped = zipped && n == from[0]+i&4+i&3/2+i&1*8
		withinHalves = withinHalves && n&7 == from[i&3]&3+i&4
		wholeHalves = wholeHalves && n == from[i&4]&^3+i&3
	}
	vpermd := binaries[lir.Permute][0]
	switch {
	case inPlace:
		a.ymm(vpblendd, d, a.inVector(x, tmp0), a.operand(y), fromY)
	case everyOther:
		a.ymm(vshufps, d, a.inVector(x, tmp0), a.operand(y), [...]byte{0b10_00_10_00, 0b11_01_11_01}[from[0]])
		a.ymm(vpermq, d, 0, d.operand(), 0b11_01_10_00)
	case everyOtherPair:
		a.ymm(vshufps, d, a.inVector(x, tmp0), a.operand(y), [...]byte{0b01_00_01_00, 0b11_10_11_10}[from[0]/2])
		a.ymm(vpermq, d, 0, d.operand(), 0b11_01_10_00)
	case zipped:
		a.ymm([...]opcode{vunpcklps, vunpckhps}[from[0]/2], d, a.inVector(x, tmp0), a.operand(y))
	case fromY == 0b1100_1100 && withinHalves:
		a.ymm(vshufps, d, a.inVector(x, tmp0), a.operand(y), byte(index[0]|index[1]<<2|index[2]<<4|index[3]<<6))
	case wholeHalves:
		a.ymm(vperm2i128, d, a.inVector(x, tmp0), a.operand(y), byte(from[0]/4|from[4]/4<<4))
	case fromY == 0 || x == y:
		a.ymm(vpermd, d, a.loadVector(tmp1, a.words(index...)), a.operand(x))
	default:
		a.loadVector(tmp1, a.words(index...))
		a.ymm(vpermd, tmp0, tmp1, a.operand(x))
		a.ymm(vpermd, tmp1, tmp1, a.operand(y))
		a.ymm(vpblendd, d, tmp0, tmp1.operand(), fromY)
	}
}
