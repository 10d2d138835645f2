package arm64

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A pair is an instruction for lanes of 32 bits, and for lanes of 64. Zero means that there is none.
type pair [2]opcode

func (p pair) at(t lir.Type) opcode { return p[bit(t.Wide())] }

func packed(op opcode) pair  { return pair{op, op | 1<<22} }
func bitwise(op opcode) pair { return pair{op, op} }

const (
	vand    opcode = 0x4e201c00
	vorr    opcode = 0x4ea01c00
	vbic    opcode = 0x4e601c00
	vnot    opcode = 0x6e205800
	vbsl    opcode = 0x6e601c00 // selects by the result's old value
	vbit    opcode = 0x6ea01c00 // replaces the result's bits where the mask is set
	vbif    opcode = 0x6ee01c00 // and where it is clear
	vzeros  opcode = 0x6f00e400
	vones   opcode = 0x6f07e7e0
	vcnt    opcode = 0x4e205800
	vuaddlp opcode = 0x6e202800
	vaddv8B opcode = 0x0e31b800
	vaddv4S opcode = 0x4eb1b800
	vmla    opcode = 0x4ea09400
	vtbl    opcode = 0x4e000000
	vext    opcode = 0x6e000000

	// These name a lane.
	vdup     opcode = 0x4e000c00 // from a scalar
	vdupLane opcode = 0x4e000400
	vumov    opcode = 0x0e003c00
	vsmov    opcode = 0x4e002c00

	// These read or write the lower half of a vector, or with upper the other.
	vumull opcode = 0x2ea0c000
	vsxtl  opcode = 0x0f00a400
	vuxtl  opcode = 0x2f00a400
	vxtn   opcode = 0x0e212800
	vfcvtl opcode = 0x0e617800
	vfcvtn opcode = 0x0e616800
	upper  opcode = 1 << 30
	double opcode = 1 << 22 // without it, vfcvtl and vfcvtn go between float16 and float32
)

var (
	// binaries holds the instructions that compute x op y. Those for orders take
	// their operands the other way round, and right shifts take a negated count.
	binaries = [256]pair{
		ir.Add: packed(0x4ea08400), ir.Sub: packed(0x6ea08400), ir.Mul: {0x4ea09c00},
		ir.And: bitwise(vand), ir.Or: bitwise(vorr), ir.Xor: bitwise(0x6e201c00), lir.AndNot: bitwise(vbic),
		ir.Shl: packed(0x6ea04400), ir.ShrU: packed(0x6ea04400), ir.ShrS: packed(0x4ea04400),
		ir.MinS: {0x4ea06c00}, ir.MinU: {0x6ea06c00}, ir.MaxS: {0x4ea06400}, ir.MaxU: {0x6ea06400},
		ir.FAdd: packed(0x4e20d400), ir.FSub: packed(0x4ea0d400), ir.FMul: packed(0x6e20dc00), ir.FDiv: packed(0x6e20fc00),
		ir.Eq: packed(0x6ea08c00), ir.LtS: packed(0x4ea03400), ir.LtU: packed(0x6ea03400),
		ir.FEq: packed(0x4e20e400), ir.FLt: packed(0x6ea0e400), ir.FLe: packed(0x6e20e400),
	}
	// unaries holds the instructions with one operand, whose lanes keep their width.
	unaries = [256]pair{
		ir.Not: bitwise(vnot), ir.Clz: {0x6ea04800}, ir.Sqrt: packed(0x6ea1f800),
		ir.Floor: packed(0x4e219800), ir.Ceil: packed(0x4ea18800), ir.Trunc: packed(0x4ea19800), ir.RoundEven: packed(0x4e218800),
		ir.SToFloat: packed(0x4e21d800), ir.UToFloat: packed(0x6e21d800),
		ir.FloatToS: packed(0x4ea1b800), ir.FloatToU: packed(0x6ea1b800), lir.Truncate: packed(0x4ea1b800),
	}
	shiftsByConst = [...]opcode{ir.Shl: 0x4f005400, ir.ShrU: 0x6f000400, ir.ShrS: 0x4f000400}

	vneg         = packed(0x6ea0b800)
	vfmla        = packed(0x4e20cc00)
	vuzp1, vuzp2 = packed(0x4e801800), packed(0x4e805800)
	vzip1, vzip2 = packed(0x4e803800), packed(0x4e807800)
	vtrn1, vtrn2 = packed(0x4e802800), packed(0x4e806800)
)

// lane returns op for the ith lane of a vector with lanes as wide as t.
func (op opcode) lane(t lir.Type, i int) opcode { return op.with(int64((2*i+1)*t.Bits()/8), 16, 5) }

// from returns an extension of lanes of some bytes to twice as many.
func (op opcode) from(bytes int64) opcode { return op.with(bytes, 19, 3) }

// to returns a narrowing to lanes of 1, 2 or 4 bytes.
func (op opcode) to(bytes int64) opcode { return op.with(bytes/2, 22, 2) }

// getLane puts into d the ith lane of r, whose lanes are as wide as t.
func (a *assembler) getLane(d reg, t lir.Type, r reg, i int) {
	a.put(vumov.with(bit(t.Wide()), 30, 1).lane(t, i), d, r, 0)
}

// vector encodes an operation on vectors, and returns the register that it
// leaves the result in, preferably d. That may be the register of an operand, or vtmp0.
func (a *assembler) vector(in *lir.Instr, d reg) reg {
	x, y, t := in.Args[0], in.Args[1], in.Type
	switch in.Op {
	case ir.Const:
		a.materialize(d, in)
	case lir.Splat:
		a.put(vdup.lane(t, 0), d, a.inReg(x, tmp0), 0)
	case ir.Select:
		a.blend(d, x, y, in.Args[2])
	case ir.FMA:
		n, m := a.inReg(x, vtmp1), a.inReg(y, vtmp2)
		if (d == n || d == m) && d != home(in.Args[2], vtmp0) {
			d = vtmp0
		}
		a.put(vfmla.at(t), a.into(d, in.Args[2]), n, m)
	case ir.FNe:
		a.put(binaries[ir.FEq].at(t), d, a.inReg(x, vtmp0), a.inReg(y, vtmp1))
		a.put(vnot, d, d, 0)
	case lir.MulWide:
		a.put(vxtn.to(4), vtmp0, a.inReg(x, vtmp0), 0)
		a.put(vxtn.to(4), vtmp1, a.inReg(y, vtmp1), 0)
		a.put(vumull, d, vtmp0, vtmp1)
	case ir.MulHiU:
		n, m := a.inReg(x, vtmp0), a.inReg(y, vtmp1)
		a.put(vumull, vtmp2, n, m)
		a.put(vumull|upper, d, n, m)
		a.put(vuzp2[0], d, vtmp2, d)
	case ir.Popcount:
		a.put(vcnt, d, a.inReg(x, vtmp0), 0)
		for size := int64(0); 8<<size < t.Bits(); size++ {
			a.put(vuaddlp.with(size, 22, 2), d, d, 0)
		}
	case lir.Permute: // TBL numbers bytes
		a.put(vand, vtmp1, a.inReg(y, vtmp1), a.loadWords(vtmp0, 3))
		a.put(vmla, a.loadWords(vtmp2, bytesOfLane(0)), vtmp1, a.loadWords(vtmp0, bytesOfLane(1)-bytesOfLane(0)))
		a.put(vtbl, d, a.inReg(x, vtmp0), vtmp2)
	case ir.FromHalf:
		a.put(vxtn.to(2), d, a.inReg(x, vtmp0), 0)
		a.put(vfcvtl&^double, d, d, 0)
	case ir.ToHalf:
		a.put(vfcvtn&^double, d, a.inReg(x, vtmp0), 0)
		a.put(vuxtl.from(2), d, d, 0)
	case lir.Shuffle:
		a.shuffle(d, x, y, [4]int(in.Args[2].Words()))
	default:
		return a.regular(in, d)
	}
	return d
}

// regular is vector for conversions, and for the operations in the tables.
func (a *assembler) regular(in *lir.Instr, d reg) reg {
	x, y, t := in.Args[0], in.Args[1], in.Type
	switch op := binaries[in.Op].at(t); {
	case op == 0 && x.Type.Wide() != t.Wide():
		return a.resize(in, d)
	case unaries[in.Op].at(t) != 0:
		a.put(unaries[in.Op].at(t), d, a.inReg(x, vtmp0), 0)
	case op == 0:
		panic(unsupported(in))
	case y.IsConst():
		return a.shift(in.Op, int64(t.Bits()), d, a.inReg(x, vtmp0), y.Imm)
	case in.Op == ir.ShrU || in.Op == ir.ShrS:
		a.put(vneg.at(t), vtmp1, a.inReg(y, vtmp1), 0)
		a.put(op, d, a.inReg(x, vtmp0), vtmp1)
	case in.Op.IsComparison():
		a.put(op, d, a.inReg(y, vtmp0), a.inReg(x, vtmp1))
	default:
		a.put(op, d, a.inReg(x, vtmp0), a.inReg(y, vtmp1))
	}
	return d
}

// shift shifts lanes of a width by a constant.
func (a *assembler) shift(op lir.Op, width int64, d, x reg, count int64) reg {
	if count &= width - 1; count == 0 { // right shifts cannot encode that
		return x
	}
	if op != ir.Shl {
		count = width - count
	}
	a.put(shiftsByConst[op].with(width+count, 16, 7), d, x, 0)
	return d
}

// blend picks the form that overwrites whichever operand is already in d.
func (a *assembler) blend(d reg, mask, yes, no *lir.Instr) {
	switch m := a.inReg(mask, vtmp0); {
	case no.Filled(0):
		a.put(vand, d, a.inReg(yes, vtmp1), m)
	case yes.Filled(0):
		a.put(vbic, d, a.inReg(no, vtmp1), m)
	case d == home(no, vtmp2):
		a.put(vbit, d, a.inReg(yes, vtmp1), m)
	case d == home(yes, vtmp1):
		a.put(vbif, d, a.inReg(no, vtmp2), m)
	default:
		a.copyReg(vectors, d, m)
		a.put(vbsl, d, a.inReg(yes, vtmp1), a.inReg(no, vtmp2))
	}
}

// resize is vector for the conversions that change the width of lanes.
func (a *assembler) resize(in *lir.Instr, d reg) reg {
	x, half := a.inReg(in.Args[0], vtmp0), upper*opcode(in.Imm)
	switch {
	case in.Op == ir.SExt:
		a.put(vsxtl.from(4)|half, d, x, 0)
	case in.Op == ir.ZExt:
		a.put(vuxtl.from(4)|half, d, x, 0)
	case in.Op == ir.SToFloat && in.Type.Wide():
		a.put(vsxtl.from(4)|half, d, x, 0)
		a.put(unaries[ir.SToFloat][1], d, d, 0)
	case in.Op == ir.FloatConv && in.Type.Wide():
		a.put(vfcvtl|half, d, x, 0)
	case in.Op == ir.FloatConv:
		y := a.inReg(in.Args[1], vtmp1)
		if d == y {
			d = vtmp0
		}
		a.put(vfcvtn, d, x, 0)
		a.put(vfcvtn|upper, d, y, 0)
	case in.Op == ir.Narrow:
		a.put(vuzp1[0], d, x, a.inReg(in.Args[1], vtmp1))
	default:
		panic(unsupported(in))
	}
	return d
}

// shuffles holds the instructions that pick 32-bit lanes of two vectors without a table.
var shuffles = [...]struct {
	op   opcode
	from [4]int
}{
	{vuzp1[0], [4]int{0, 2, 4, 6}}, {vuzp2[0], [4]int{1, 3, 5, 7}},
	{vzip1[0], [4]int{0, 4, 1, 5}}, {vzip2[0], [4]int{2, 6, 3, 7}},
	{vtrn1[0], [4]int{0, 4, 2, 6}}, {vtrn2[0], [4]int{1, 5, 3, 7}},
	{vzip1[1], [4]int{0, 1, 4, 5}}, {vzip2[1], [4]int{2, 3, 6, 7}},
	{vext.with(4, 11, 4), [4]int{1, 2, 3, 4}}, {vext.with(8, 11, 4), [4]int{2, 3, 4, 5}}, {vext.with(12, 11, 4), [4]int{3, 4, 5, 6}},
}

// bytesOfLane returns the numbers of the bytes of a 32-bit lane.
func bytesOfLane(i int) uint32 { return 0x03020100 + 0x04040404*uint32(i) }

// shuffle puts into d the lanes of x and y that from numbers.
func (a *assembler) shuffle(d reg, x, y *lir.Instr, from [4]int) {
	lanes := 8
	if x == y {
		lanes = 4
	}
	wrap := func(n [4]int) [4]int { return [4]int{n[0] % lanes, n[1] % lanes, n[2] % lanes, n[3] % lanes} }
	from = wrap(from)
	for _, s := range shuffles {
		if wrap(s.from) == from {
			a.put(s.op, d, a.inReg(x, vtmp0), a.inReg(y, vtmp1))
			return
		}
	}
	if n := from[0]; from == [4]int{n, n, n, n} {
		a.put(vdupLane.lane(lir.V32, n%4), d, a.inReg([...]*lir.Instr{x, y}[n/4], vtmp0), 0)
		return
	}
	a.loadWords(vtmp2, bytesOfLane(from[0]), bytesOfLane(from[1]), bytesOfLane(from[2]), bytesOfLane(from[3]))
	if x == y {
		a.put(vtbl, d, a.inReg(x, vtmp0), vtmp2)
	} else {
		a.into(vtmp1, y)
		a.put(vtbl.with(1, 13, 2), d, a.into(vtmp0, x), vtmp2)
	}
}
