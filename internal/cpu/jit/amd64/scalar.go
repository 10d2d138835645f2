package amd64

import (
	"encoding/binary"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

var (
	moveIn    = opcode{code: 0x8b}
	moveOut   = opcode{code: 0x89}
	moveImm   = opcode{code: 0xc7}
	storeByte = opcode{code: 0x88}
	lea       = opcode{code: 0x8d}
	movsxd    = opcode{code: 0x63, w: true}
	movzxByte = opcode{table: t0F, code: 0xb6}

	// arithmetic numbers the operations that share their encodings. Eq stands for CMP.
	arithmetic = [...]uint8{ir.Add: 0, ir.Or: 1, ir.And: 4, ir.Sub: 5, ir.Xor: 6, ir.Eq: 7}

	shifts = [...]struct {
		byConst    reg
		byRegister opcode
	}{
		ir.Shl:  {4, opcode{p66, t38, 0xf7, false}},
		ir.ShrU: {5, opcode{pF2, t38, 0xf7, false}},
		ir.ShrS: {7, opcode{pF3, t38, 0xf7, false}},
	}

	counts = map[lir.Op]opcode{
		ir.Clz: {pF3, t0F, 0xbd, false}, lir.Ctz: {pF3, t0F, 0xbc, false}, ir.Popcount: {pF3, t0F, 0xb8, false},
	}
)

// load puts all 64 bits of o into r, and leaves the flags alone.
func (a *assembler) load(r reg, o operand) reg {
	if !o.is(r) {
		a.legacy(moveIn.sized(true), r, o)
	}
	return r
}

func (a *assembler) store(o operand, r reg) {
	if !o.is(r) {
		a.legacy(moveOut.sized(true), r, o)
	}
}

// loadConst puts a constant into r, and leaves the flags alone.
func (a *assembler) loadConst(r reg, c *lir.Instr) reg {
	switch n := uint64(c.Imm) & c.Type.Int().Mask(); {
	case n == uint64(uint32(n)) || isImm32(c):
		a.legacy(moveImm.sized(n>>32 != 0), 0, r.operand(), imm32(c.Imm)...)
	default:
		a.text = binary.LittleEndian.AppendUint64(append(a.text, 0x48|bit(r >= 8), 0xb8|byte(r&7)), n)
	}
	return r
}

func isImm32(v *lir.Instr) bool { return v.IsConst() && v.Imm == int64(int32(v.Imm)) }

// into puts a scalar into r.
func (a *assembler) into(r reg, v *lir.Instr) reg {
	if v.IsConst() {
		return a.loadConst(r, v)
	}
	return a.load(r, a.operand(v))
}

// inReg returns the register that holds a scalar: its own, or else scratch.
func (a *assembler) inReg(v *lir.Instr, scratch reg) reg {
	if v.IsConst() {
		return a.loadConst(scratch, v)
	}
	return a.into(a.operand(v).regOr(scratch), v)
}

func (a *assembler) immediate(op lir.Op, wide bool, o operand, n int64) {
	if n == int64(int8(n)) {
		a.legacy(opcode{code: 0x83, w: wide}, reg(arithmetic[op]), o, byte(n))
	} else {
		a.legacy(opcode{code: 0x81, w: wide}, reg(arithmetic[op]), o, imm32(n)...)
	}
}

// combine encodes r = r op y.
func (a *assembler) combine(op lir.Op, r reg, y *lir.Instr) {
	switch wide := y.Type.Wide(); {
	case op == ir.Mul && isImm32(y):
		a.legacy(opcode{code: 0x69, w: wide}, r, r.operand(), imm32(y.Imm)...)
	case op == ir.Mul:
		a.legacy(opcode{none, t0F, 0xaf, wide}, r, a.operand(y))
	case isImm32(y):
		a.immediate(op, wide, r.operand(), y.Imm)
	default:
		a.legacy(opcode{code: arithmetic[op]<<3 | 3, w: wide}, r, a.operand(y))
	}
}

// compare sets the flags, and returns the condition under which op holds. It may use rdx.
func (a *assembler) compare(op lir.Op, x, y *lir.Instr) condition {
	c := conditions[op]
	if x.Loc.Kind != lir.Register && !y.IsConst() {
		x, y, c = y, x, mirrored[op]
	}
	switch {
	case y.Is(0) && x.Loc.Kind == lir.Register:
		a.legacy(opcode{code: 0x85, w: x.Type.Wide()}, reg(x.Loc.N), a.operand(x))
	case isImm32(y):
		a.immediate(ir.Eq, y.Type.Wide(), a.operand(x), y.Imm)
	default:
		a.combine(ir.Eq, a.inReg(x, rdx), y)
	}
	return c
}

func (a *assembler) scalar(in *lir.Instr) {
	to := a.operand(in)
	a.store(to, a.computeScalar(in, to.regOr(rax)))
}

// computeScalar returns the register that it leaves the result in, preferably d.
func (a *assembler) computeScalar(in *lir.Instr, d reg) reg {
	x, y, wide := in.Args[0], in.Args[1], in.Type.Wide()
	switch in.Op {
	case ir.Add, ir.Sub, ir.Mul, ir.And, ir.Or, ir.Xor:
		return a.binary(in, d)
	case ir.Shl, ir.ShrS, ir.ShrU:
		if y.IsConst() {
			a.legacy(opcode{code: 0xc1, w: wide}, shifts[in.Op].byConst, a.into(d, x).operand(), byte(y.Imm))
		} else {
			a.xmm(shifts[in.Op].byRegister.sized(wide), d, a.inReg(y, rdx), a.operand(x))
		}
	case ir.MulHiU:
		a.into(rax, x)
		a.legacy(opcode{code: 0xf7, w: wide}, 4, a.operand(y))
		return rdx
	case ir.DivU:
		a.into(rax, x)
		a.legacy(opcode{code: 0x33}, rdx, rdx.operand())
		a.legacy(opcode{code: 0xf7, w: wide}, 6, a.operand(y))
		return rax
	case ir.Clz, lir.Ctz, ir.Popcount:
		a.legacy(counts[in.Op].sized(wide), d, a.operand(x))
	case ir.Eq, ir.Ne, ir.LtS, ir.LeS, ir.LtU, ir.LeU:
		a.legacy(opcode{table: t0F, code: 0x90 | byte(a.compare(in.Op, x, y))}, 0, rax.operand())
		a.legacy(movzxByte, d, rax.operand())
	case ir.Select:
		c, yes, no := a.compare(in.Cond, x, y), in.Args[2], in.Args[3]
		if a.operand(yes).is(d) {
			c, yes, no = c^1, no, yes
		}
		a.legacy(opcode{none, t0F, 0x40 | byte(c), true}, a.into(d, no), a.operand(yes))
	case ir.SExt:
		a.legacy(movsxd, d, a.operand(x))
	case ir.ZExt, ir.Narrow:
		a.legacy(moveIn, d, a.operand(x))
	default:
		panic(unsupported(in))
	}
	return d
}

func (a *assembler) binary(in *lir.Instr, d reg) reg {
	x, y := in.Args[0], in.Args[1]
	if y.Loc == in.Loc && y.Loc.Kind == lir.Register {
		if in.Op == ir.Sub {
			d = rax
		} else {
			x, y = y, x
		}
	}
	if in.Op == ir.Add && x.Loc.Kind == lir.Register && x.Loc != in.Loc && (isImm32(y) || y.Loc.Kind == lir.Register) {
		sum := memory(reg(x.Loc.N), 0)
		if y.IsConst() {
			sum.disp = int32(y.Imm)
		} else {
			sum.index = reg(y.Loc.N)
		}
		a.legacy(lea.sized(in.Type.Wide()), d, sum)
	} else {
		a.combine(in.Op, a.into(d, x), y)
	}
	return d
}
