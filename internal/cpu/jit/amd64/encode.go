package amd64

import (
	"encoding/binary"

	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// An assembler encodes all but vectors and masks, which each instruction set adds.
type assembler struct {
	text   []byte
	labels []int // where each is bound, plus one
	jumps  []reference
	polls  []poll
	pause  emit.Label // the routine that saves all registers and returns to Go

	data  []byte
	pool  map[string]int // where each constant is in data
	reads []reference
}

// A reference is a 32-bit distance at an offset in the text, to be filled in.
// It is counted from the end of its instruction, to a label or an offset in the data.
type reference struct{ at, end, to int }

// A reg is the number of a register in its class.
type reg int8

const noReg reg = -1

// An operand is a register, or memory.
type operand struct {
	kind        operandKind
	base, index reg // a register is base
	shift       uint8
	disp        int32
}

type operandKind uint8

const (
	inRegister operandKind = iota
	inMemory
	inPool // disp is the offset
)

func (r reg) operand() operand { return operand{base: r, index: noReg} }

func memory(base reg, disp int64) operand {
	return operand{kind: inMemory, base: base, index: noReg, disp: int32(disp)}
}

// plus returns memory, n bytes on.
func (o operand) plus(n int32) operand {
	o.disp += n
	return o
}

// regOr returns the register that o is, or else r.
func (o operand) regOr(r reg) reg {
	if o.kind == inRegister {
		return o.base
	}
	return r
}

func (o operand) is(r reg) bool { return o.regOr(noReg) == r }

func located(l lir.Loc) operand {
	if l.Kind == lir.Register {
		return reg(l.N).operand()
	}
	return memory(frameReg, int64(l.N))
}

// operand returns where a value is.
func (a *assembler) operand(v *lir.Instr) operand {
	switch {
	case v.Loc.Kind != lir.Nowhere:
		return located(v.Loc)
	case v.Op == lir.Frame:
		return frameReg.operand()
	case v.IsConst():
		return a.constant(string(binary.LittleEndian.AppendUint64(nil, uint64(v.Imm)&v.Type.Int().Mask())))
	default:
		return a.constant(v.Data)
	}
}

// constant returns memory that holds data, aligned to its size.
func (a *assembler) constant(data string) operand {
	at, ok := a.pool[data]
	if !ok {
		a.data = append(a.data, make([]byte, -len(a.data)&(len(data)-1))...)
		at = len(a.data)
		a.data, a.pool[data] = append(a.data, data...), at
	}
	return operand{kind: inPool, index: noReg, disp: int32(at)}
}

// An opcode is an instruction without its operands.
type opcode struct {
	prefix uint8 // none, p66, pF3 or pF2
	table  uint8 // none, t0F, t38 or t3A
	code   uint8
	w      bool // REX.W or VEX.W
}

// The prefixes and opcode tables, numbered as in VEX.
const (
	none = 0
	p66  = 1
	pF3  = 2
	pF2  = 3
	t0F  = 1
	t38  = 2
	t3A  = 3
)

// sized returns op for 64 bits or for 32.
func (op opcode) sized(wide bool) opcode {
	op.w = wide
	return op
}

// legacy encodes a scalar instruction.
func (a *assembler) legacy(op opcode, r reg, o operand, imm ...byte) {
	if op.prefix != none {
		a.text = append(a.text, [...]byte{p66: 0x66, pF3: 0xf3, pF2: 0xf2}[op.prefix])
	}
	// Without a REX prefix, byte registers 4 to 7 would be AH to BH.
	if rex := bit(op.w)<<3 | extension(r, o); rex != 0 || op == storeByte && r >= 4 {
		a.text = append(a.text, 0x40|rex)
	}
	if op.table == t0F {
		a.text = append(a.text, 0x0f)
	}
	a.text = append(a.text, op.code)
	a.modRM(r, o, 1, imm)
}

// ymm encodes a VEX instruction on whole vectors. An unused v is 0.
func (a *assembler) ymm(op opcode, r, v reg, o operand, imm ...byte) { a.vex(op, 1, r, v, o, imm) }

// xmm encodes a VEX instruction on half vectors, or on scalars.
func (a *assembler) xmm(op opcode, r, v reg, o operand) { a.vex(op, 0, r, v, o, nil) }

func (a *assembler) vex(op opcode, length byte, r, v reg, o operand, imm []byte) {
	rxb, last := extension(r, o), ^byte(v)&15<<3|length<<2|op.prefix
	if rxb&3 == 0 && !op.w && op.table == t0F {
		a.text = append(a.text, 0xc5, ^rxb&4<<5|last, op.code)
	} else {
		a.text = append(a.text, 0xc4, ^rxb<<5|op.table, bit(op.w)<<7|last, op.code)
	}
	a.modRM(r, o, 1, imm)
}

// extension returns the R, X and B bits.
func extension(r reg, o operand) byte {
	return byte(r)>>3&1<<2 | byte(max(o.index, 0))>>3&1<<1 | byte(o.base)>>3&1
}

// modRM encodes the operands. A short displacement counts in the given units.
func (a *assembler) modRM(r reg, o operand, unit int32, imm []byte) {
	field, base := byte(r&7)<<3, byte(o.base&7)
	switch o.kind {
	case inRegister:
		a.text = append(a.text, 0xc0|field|base)
	case inPool:
		a.text = append(a.text, field|5, 0, 0, 0, 0)
		a.reads = append(a.reads, reference{len(a.text) - 4, len(a.text) + len(imm), int(o.disp)})
	case inMemory:
		mod, disp := byte(0x80), imm32(int64(o.disp))
		if o.disp == 0 && base != 5 {
			mod, disp = 0, nil
		} else if short := int8(o.disp / unit); o.disp == int32(short)*unit {
			mod, disp = 0x40, []byte{byte(short)}
		}
		switch {
		case o.index != noReg:
			a.text = append(a.text, mod|field|4, o.shift<<6|byte(o.index&7)<<3|base)
		case base == byte(rsp):
			a.text = append(a.text, mod|field|4, 4<<3|base)
		default:
			a.text = append(a.text, mod|field|base)
		}
		a.text = append(a.text, disp...)
	}
	a.text = append(a.text, imm...)
}

func imm32(n int64) []byte { return []byte{byte(n), byte(n >> 8), byte(n >> 16), byte(n >> 24)} }

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// link appends the constants, and fills in all references.
func (a *assembler) link() (text []byte, data int) {
	const breakpoint = 0xcc
	for len(a.text)%zmmBytes != 0 {
		a.text = append(a.text, breakpoint)
	}
	for _, r := range a.jumps {
		copy(a.text[r.at:], imm32(int64(a.labels[r.to]-1-r.end)))
	}
	for _, r := range a.reads {
		copy(a.text[r.at:], imm32(int64(len(a.text)+r.to-r.end)))
	}
	return append(a.text, a.data...), len(a.text)
}
