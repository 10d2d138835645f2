package arm64

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

const (
	add    opcode = 0x0b000000
	addImm opcode = 0x11000000
	// Both additions take these.
	subtracts opcode = 1 << 30
	setsFlags opcode = 1 << 29

	orr    opcode = 0x2a000000
	orrImm opcode = 0x32000000
	tstImm opcode = 0x7200001f
	movn   opcode = 0x12800000
	movz   opcode = 0x52800000
	movk   opcode = 0x72800000
	ubfm   opcode = 0x53000000
	sbfm   opcode = 0x13000000
	sxtw   opcode = 0x93407c00
	umull  opcode = 0x9ba07c00
	umulh  opcode = 0x9bc07c00
	clz    opcode = 0x5ac01000
	rbit   opcode = 0x5ac00000
	csel   opcode = 0x9a800000
	csinc  opcode = 0x1a800400
)

var (
	// arithmetic holds the instructions that compute x op y from registers.
	arithmetic = [...]opcode{
		ir.Add: add, ir.Sub: add | subtracts, ir.Mul: 0x1b007c00, ir.DivU: 0x1ac00800,
		ir.And: 0x0a000000, ir.Or: orr, ir.Xor: 0x4a000000,
		ir.Shl: 0x1ac02000, ir.ShrU: 0x1ac02400, ir.ShrS: 0x1ac02800,
	}
	bitwiseImm = [...]opcode{ir.And: 0x12000000, ir.Or: orrImm, ir.Xor: 0x52000000}
)

// when returns a conditional selection with its condition.
func (op opcode) when(c condition) opcode { return op.with(int64(c), 12, 4) }

// loadInt puts n into r, and leaves the flags alone.
func (a *assembler) loadInt(r reg, n int64, wide bool) reg {
	if fields, ok := logicalImmediate(n, wide); ok {
		a.put(orrImm.sized(wide)|fields, r, zero, 0)
		return r
	}
	// The first instruction fills the other 16-bit parts with the sign.
	op, fill, parts := movz, n>>63&0xffff, 2<<bit(wide)
	if n < 0 {
		op = movn
	}
	for i := parts - 1; i >= 0; i-- {
		part := n >> (16 * i) & 0xffff
		if part == fill && (i > 0 || op == movk) {
			continue
		}
		if op == movn {
			part = ^part
		}
		a.put(op.sized(wide).with(int64(i), 21, 2).with(part, 5, 16), r, 0, 0)
		op = movk
	}
	return r
}

// addInt encodes d = x + n, changed by subtracts and setsFlags.
func (a *assembler) addInt(mode opcode, wide bool, d, x reg, n int64) {
	if fields, ok := arithmeticImmediate(n); ok {
		a.put((addImm|mode).sized(wide)^fields, d, x, 0)
	} else {
		a.put((add | mode).sized(wide), d, x, a.loadInt(far, n, wide))
	}
}

// compare sets the flags, and returns the condition under which op holds. It may use tmp0 and tmp1.
func (a *assembler) compare(op lir.Op, x, y *lir.Instr) condition {
	c, wide := conditions[op], x.Type.Wide()
	if x.IsConst() {
		x, y, c = y, x, mirrored[op]
	}
	if y.IsConst() {
		a.addInt(subtracts|setsFlags, wide, zero, a.inReg(x, tmp0), y.Imm)
	} else {
		a.put((add | subtracts | setsFlags).sized(wide), zero, a.inReg(x, tmp0), a.inReg(y, tmp1))
	}
	return c
}

// orZero is inReg for operands that can be the zero register.
func (a *assembler) orZero(v *lir.Instr, scratch reg) reg {
	if v.Is(0) {
		return zero
	}
	return a.inReg(v, scratch)
}

// scalar encodes an operation with a scalar result, and returns d, where it leaves that.
func (a *assembler) scalar(in *lir.Instr, d reg) reg {
	x, y, wide := in.Args[0], in.Args[1], in.Type.Wide()
	switch in.Op {
	case ir.Add, ir.Sub, ir.Mul, ir.DivU, ir.And, ir.Or, ir.Xor, ir.Shl, ir.ShrS, ir.ShrU:
		if r := a.inReg(x, tmp0); !y.IsConst() || !a.immediate(in.Op, in.Type, d, r, y.Imm) {
			a.put(arithmetic[in.Op].sized(wide), d, r, a.inReg(y, tmp1))
		}
	case ir.MulHiU:
		if wide {
			a.put(umulh, d, a.inReg(x, tmp0), a.inReg(y, tmp1))
		} else {
			a.put(umull, d, a.inReg(x, tmp0), a.inReg(y, tmp1))
			a.immediate(ir.ShrU, lir.I64, d, d, 32)
		}
	case ir.Clz:
		a.put(clz.sized(wide), d, a.inReg(x, tmp0), 0)
	case lir.Ctz:
		a.put(rbit.sized(wide), d, a.inReg(x, tmp0), 0)
		a.put(clz.sized(wide), d, d, 0)
	case ir.Popcount: // only vectors can
		a.put(vdup.lane(lir.V64, 0), vtmp0, a.inReg(x, tmp0), 0)
		a.put(vcnt, vtmp0, vtmp0, 0)
		a.put(vaddv8B, vtmp0, vtmp0, 0)
		a.getLane(d, lir.V32, vtmp0, 0)
	case ir.Eq, ir.Ne, ir.LtS, ir.LeS, ir.LtU, ir.LeU:
		a.put(csinc.when(a.compare(in.Op, x, y)^1), d, zero, zero)
	case ir.Select:
		a.put(csel.when(a.compare(in.Cond, x, y)), d, a.orZero(in.Args[2], tmp0), a.orZero(in.Args[3], tmp1))
	case ir.SExt:
		a.put(sxtw, d, a.inReg(x, tmp0), 0)
	case ir.ZExt, ir.Narrow:
		a.put(orr, d, zero, a.inReg(x, tmp0))
	case lir.First:
		a.getLane(d, in.Type, a.inReg(x, vtmp0), 0)
	case lir.Bits:
		a.maskBits(d, x)
	default:
		panic(unsupported(in))
	}
	return d
}

// immediate encodes d = x op n if that has a form of its own, and reports whether it has.
func (a *assembler) immediate(op lir.Op, t lir.Type, d, x reg, n int64) bool {
	wide, last := t.Wide(), int64(t.Bits()-1)
	bitfield := func(op opcode, rotation, top int64) {
		a.put(op.sized(wide).with(bit(wide), 22, 1).with(rotation&last, 16, 6).with(top&last, 10, 6), d, x, 0)
	}
	switch op {
	case ir.Add, ir.Sub:
		a.addInt(arithmetic[op]&subtracts, wide, d, x, n)
	case ir.And, ir.Or, ir.Xor:
		fields, ok := logicalImmediate(n, wide)
		if ok {
			a.put(bitwiseImm[op].sized(wide)|fields, d, x, 0)
		}
		return ok
	case ir.Shl:
		bitfield(ubfm, -n, last-n)
	case ir.ShrU:
		bitfield(ubfm, n, last)
	case ir.ShrS:
		bitfield(sbfm, n, last)
	default:
		return false
	}
	return true
}

// maskBits puts a bit for each lane of a mask into d. It may use vtmp0 and vtmp1.
func (a *assembler) maskBits(d reg, mask *lir.Instr) {
	weights := []uint32{1, 2, 4, 8}
	if mask.Type.Wide() {
		weights = []uint32{1, 0, 2, 0}
	}
	a.put(vand, vtmp0, a.inReg(mask, vtmp0), a.loadWords(vtmp1, weights...))
	a.put(vaddv4S, vtmp0, vtmp0, 0)
	a.getLane(d, lir.V32, vtmp0, 0)
}
