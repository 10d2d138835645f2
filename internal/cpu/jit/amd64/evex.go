package amd64

import (
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// An evexOp is an AVX-512 instruction without its operands.
type evexOp struct {
	opcode
	length    uint8 // of its longest vector: 0 for 128 bits, 2 for 512
	bytes     int32 // in its memory operand, which is the unit of a short displacement
	broadcast bool  // that operand is one element, for all lanes
	mask      reg   // the lanes to write; all if it is k0
	zeroing   bool  // the others become zero, and do not keep their values
}

// whole returns op on whole vectors.
func whole(op opcode) evexOp { return evexOp{opcode: op, length: 2, bytes: zmmBytes} }

// narrowed returns op on the lowest quarter of vectors, which must be registers.
func narrowed(op opcode) evexOp { return evexOp{opcode: op} }

// lanewise returns the instruction of a pair for the lanes of t. EVEX tells
// their widths apart by W, and so has many instructions that VEX lacks.
func lanewise(p pair, t lir.Type) evexOp {
	if p.at(t).code == 0 {
		return whole(p[0].sized(t.Wide()))
	}
	return whole(p.at(t).sized(t.Wide()))
}

// touching returns op with a memory operand of the given size.
func (op evexOp) touching(bytes int) evexOp {
	op.bytes = int32(bytes)
	return op
}

// merged returns op for the lanes in k. The others keep their values.
func (op evexOp) merged(k reg) evexOp {
	op.mask = k
	return op
}

// zeroed returns op for the lanes in k. The others become zero.
func (op evexOp) zeroed(k reg) evexOp {
	op.mask, op.zeroing = k, true
	return op
}

// evex encodes an instruction. An unused v is 0. If o has a vector for its
// index, v is the fifth bit of that.
func (a avx512) evex(op evexOp, r, v reg, o operand, imm ...byte) {
	rxb := extension(r, o)
	if o.kind == inRegister {
		rxb |= bit(o.base >= 16) << 1
	}
	a.text = append(a.text, 0x62,
		^rxb<<5|bit(r < 16)<<4|op.table,
		bit(op.w)<<7|^byte(v)&15<<3|4|op.prefix,
		bit(op.zeroing)<<7|op.length<<5|bit(op.broadcast)<<4|bit(v < 16)<<3|byte(op.mask),
		op.code)
	a.modRM(r, o, op.bytes, imm)
}

// apply encodes an instruction whose last operand is a value that it takes lane
// by lane. A constant whose lanes are all the same is read as one element.
func (a avx512) apply(op evexOp, r, v reg, x *lir.Instr, imm ...byte) {
	size := 4 << bit(op.w)
	if x.Loc.Kind == lir.Nowhere && repeats(x.Data, size) {
		op.broadcast = true
		a.evex(op, r, v, a.constant(x.Data[:size]), imm...)
	} else {
		a.evex(op, r, v, a.operand(x), imm...)
	}
}

// repeats reports whether data is the same few bytes over and over.
func repeats(data string, period int) bool { return strings.HasPrefix(data, data[period:]) }

// filledWith returns a constant, not allocated, that has n in each lane of t.
func filledWith(t lir.Type, n uint64) *lir.Instr {
	lane := string(append(imm32(int64(n)), imm32(int64(n>>32))...)[:t.Bits()/8])
	return &lir.Instr{Op: ir.Const, Type: t, Data: strings.Repeat(lane, zmmBytes/len(lane))}
}
