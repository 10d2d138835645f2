package arm64

import (
	"encoding/binary"
	"math/bits"

	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

type assembler struct {
	lse    bool
	text   []opcode
	labels []int // where in text each is bound
	refs   []reference
	polls  []poll
	pause  emit.Label // the routine that saves all registers and returns to Go

	data []byte
	pool map[string]int // where each constant is in data
}

// A reg is the number of a scalar or a vector register.
type reg uint8

// An opcode is an instruction, with zeros in the fields that are still to be filled in.
type opcode uint32

// with returns op with a number in the field of a width that starts at a bit.
func (op opcode) with(n int64, start, width int) opcode {
	return op | opcode(n)&(1<<width-1)<<start
}

// on returns op with its result and operands. An unused one is 0.
func (op opcode) on(d, n, m reg) opcode { return op | opcode(m)<<16 | opcode(n)<<5 | opcode(d) }

// sized returns a scalar op for 64 bits or for 32.
func (op opcode) sized(wide bool) opcode { return op.with(bit(wide), 31, 1) }

func (a *assembler) put(op opcode, d, n, m reg) { a.text = append(a.text, op.on(d, n, m)) }

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// arithmeticImmediate returns the fields that hold n in a sum, and whether it
// fits. A negative n turns an addition into a subtraction, and the other way round.
func arithmeticImmediate(n int64) (opcode, bool) {
	fields, size := opcode(0).with(bit(n < 0), 30, 1), max(n, -n)
	if size&0xfff == 0 && size != 0 {
		fields, size = fields.with(1, 22, 1), size>>12
	}
	return fields.with(size, 10, 12), uint64(size) < 1<<12
}

// logicalImmediate returns the fields that hold n in a bitwise operation, and
// whether it fits: it must repeat a pattern that is one run of ones, rotated.
func logicalImmediate(n int64, wide bool) (opcode, bool) {
	x, period := uint64(n), 64
	if !wide {
		x = x<<32 | uint64(uint32(x))
	}
	for period > 2 && x == bits.RotateLeft64(x, period/2) {
		period /= 2
	}
	starts := x &^ bits.RotateLeft64(x, 1) // of the runs
	ones := bits.OnesCount64(x) * period / 64
	rotation := -bits.TrailingZeros64(starts) & (period - 1)
	fields := opcode(0).with(bit(period == 64), 22, 1).with(int64(rotation), 16, 6).with(int64(-2*period|(ones-1)), 10, 6)
	return fields, bits.OnesCount64(starts)*period == 64
}

func (r reg) loc() lir.Loc { return lir.Loc{Kind: lir.Register, N: int32(r)} }

// regOr returns the register that l is, or else r.
func regOr(l lir.Loc, r reg) reg {
	if l.Kind == lir.Register {
		return reg(l.N)
	}
	return r
}

// home returns the register of a value, or else scratch.
func home(v *lir.Instr, scratch reg) reg {
	if v.Op == lir.Frame {
		return frameReg
	}
	return regOr(v.Loc, scratch)
}

// copyReg copies a whole register.
func (a *assembler) copyReg(class lir.Class, to, from reg) {
	switch {
	case to == from:
	case class == scalars:
		a.put(orr.sized(true), to, zero, from)
	default:
		a.put(vorr, to, from, from)
	}
}

// load puts what is in a register or a slot into r.
func (a *assembler) load(class lir.Class, r reg, from lir.Loc) {
	if from.Kind == lir.Register {
		a.copyReg(class, r, reg(from.N))
	} else {
		a.transfer(whole[class].load(), r, frameReg, int64(from.N))
	}
}

// store puts r into a register or a slot.
func (a *assembler) store(class lir.Class, to lir.Loc, r reg) {
	if to.Kind == lir.Register {
		a.copyReg(class, reg(to.N), r)
	} else {
		a.transfer(whole[class], r, frameReg, int64(to.N))
	}
}

// materialize puts into r a value that has no register or slot: a constant, or the Frame.
func (a *assembler) materialize(r reg, v *lir.Instr) {
	switch {
	case v.Op == lir.Frame:
		a.copyReg(scalars, r, frameReg)
	case v.IsConst():
		a.loadInt(r, v.Imm, v.Type.Wide())
	case v.Filled(0):
		a.put(vzeros, r, 0, 0)
	case v.Filled(-1):
		a.put(vones, r, 0, 0)
	default:
		a.loadData(r, v.Data)
	}
}

// into puts a value into r.
func (a *assembler) into(r reg, v *lir.Instr) reg {
	if v.Loc.Kind == lir.Nowhere {
		a.materialize(r, v)
	} else {
		a.load(classOf(v.Type), r, v.Loc)
	}
	return r
}

// inReg returns the register that holds a value: its own, or else scratch.
func (a *assembler) inReg(v *lir.Instr, scratch reg) reg { return a.into(home(v, scratch), v) }

// define moves the result of an instruction from r to its register or slot.
func (a *assembler) define(in *lir.Instr, r reg) { a.store(classOf(in.Type), in.Loc, r) }

// loadData puts a vector constant into r.
func (a *assembler) loadData(r reg, data string) reg {
	at, ok := a.pool[data]
	if !ok {
		at = len(a.data)
		a.data, a.pool[data] = append(a.data, data...), at
	}
	a.refer(literal, at, ldrLiteral.on(r, 0, 0))
	return r
}

// loadWords puts into r a vector constant that repeats the given 32-bit lanes.
func (a *assembler) loadWords(r reg, lanes ...uint32) reg {
	var data []byte
	for i := range vectorBytes / 4 {
		data = binary.LittleEndian.AppendUint32(data, lanes[i%len(lanes)])
	}
	return a.loadData(r, string(data))
}
