package arm64

import (
	"encoding/binary"
	"slices"
)

// A reference is an instruction whose distance to a target is still to be filled in.
type reference struct {
	kind refKind
	at   int // in the text
	to   int // a label, or for a literal an offset in the data
}

type refKind uint8

// All but a jump reach only a megabyte. Each of those has a long form of two instructions.
const (
	jump        refKind = iota // B
	conditional                // B.cond, CBZ or CBNZ; or the opposite, over a B
	address                    // ADR; or ADRP and ADD
	literal                    // LDR; or ADRP and LDR
)

// How far references reach, in instructions.
const (
	shortReach = 1 << 18
	jumpReach  = 1 << 25
)

const (
	b          opcode = 0x14000000
	bCond      opcode = 0x54000000
	cbz        opcode = 0x34000000
	cbnz       opcode = 0x35000000
	adr        opcode = 0x10000000
	adrp       opcode = 0x90000000
	ldrLiteral opcode = 0x9c000000
)

func (a *assembler) refer(kind refKind, to int, op opcode) {
	a.refs = append(a.refs, reference{kind, len(a.text), to})
	a.text = append(a.text, op)
}

// by returns a short reference that leads some instructions on.
func (op opcode) by(distance int) opcode { return op.with(int64(distance), 5, 19) }

// opposite returns the conditional jump that is taken when op is not.
func (op opcode) opposite() opcode {
	if op>>24 == bCond>>24 {
		return op ^ 1
	}
	return op ^ cbz ^ cbnz
}

// longReferences returns where the references are that need their long form.
// Growing them at most doubles a distance, so all within half their reach are safe.
func (a *assembler) longReferences() (long []int) {
	for _, r := range a.refs {
		to := len(a.text) + (r.to+vectorBytes)/4 // with room for padding
		if r.kind != literal {
			to = a.labels[r.to]
		}
		if r.kind != jump && max(to-r.at, r.at-to) >= shortReach/2 {
			long = append(long, r.at)
		}
	}
	return long
}

// link fills in all references, and appends the constants. It also returns
// what each place in a.text has become, in bytes.
func (a *assembler) link() (text []byte, data int, offset func(at int) int) {
	long := a.longReferences()
	offset = func(at int) int {
		before, _ := slices.BinarySearch(long, at)
		return 4 * (at + before)
	}
	end := offset(len(a.text))
	if end > 4*jumpReach {
		panic("arm64: the code is longer than 128 MiB, which is as far as a jump reaches")
	}
	data = end + -end&(vectorBytes-1)
	text = make([]byte, 0, data+len(a.data))
	write := func(ops ...opcode) {
		for _, op := range ops {
			text = binary.LittleEndian.AppendUint32(text, uint32(op))
		}
	}
	done := 0
	for _, r := range a.refs {
		write(a.text[done:r.at]...)
		done = r.at + 1
		op, from, to := a.text[r.at], len(text), data+r.to
		if r.kind != literal {
			to = offset(a.labels[r.to])
		}
		d, distance, inPage := reg(op&31), (to-from)/4, int64(to&0xfff)
		pages := int64(to>>12 - from>>12)
		page := adrp.with(pages, 29, 2).with(pages>>2, 5, 19)
		switch _, isLong := slices.BinarySearch(long, r.at); {
		case r.kind == jump:
			write(op.with(int64(distance), 0, 26))
		case !isLong:
			write(op.by(distance))
		case r.kind == conditional:
			write(op.opposite().by(2), b.with(int64(distance-1), 0, 26))
		case r.kind == address:
			write(page.on(d, 0, 0), addImm.sized(true).with(inPage, 10, 12).on(d, d, 0))
		default:
			write(page.on(far, 0, 0), whole[vectors].load().scaled(inPage).on(d, far, 0))
		}
	}
	write(a.text[done:]...)
	return append(text[:data], a.data...), data, offset // the padding is zeros, which trap
}
