package amd64

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A condition is a condition code. Its opposite differs in the lowest bit.
type condition byte

var conditions = [...]condition{ir.Eq: 0x4, ir.Ne: 0x5, ir.LtS: 0xc, ir.LeS: 0xe, ir.LtU: 0x2, ir.LeU: 0x6}

// mirrored holds the conditions for exchanged operands.
var mirrored = [...]condition{ir.Eq: 0x4, ir.Ne: 0x5, ir.LtS: 0xf, ir.LeS: 0xd, ir.LtU: 0x7, ir.LeU: 0x3}

// A poll is the rare half of a Poll: it pauses, to resume at back.
type poll struct{ label, back emit.Label }

// nops holds an instruction of each length that does nothing.
var nops = [...]string{
	1: "\x90", 2: "\x66\x90", 3: "\x0f\x1f\x00", 4: "\x0f\x1f\x40\x00", 5: "\x0f\x1f\x44\x00\x00",
	6: "\x66\x0f\x1f\x44\x00\x00", 7: "\x0f\x1f\x80\x00\x00\x00\x00", 8: "\x0f\x1f\x84\x00\x00\x00\x00\x00",
}

// Bind implements [emit.Assembler].
func (a *assembler) Bind(l emit.Label, loop bool) {
	for loop && len(a.text)%16 != 0 {
		a.text = append(a.text, nops[min(-len(a.text)&15, 8)]...)
	}
	a.labels[l] = len(a.text) + 1
}

func (a *assembler) newLabel() emit.Label {
	a.labels = append(a.labels, 0)
	return emit.Label(len(a.labels) - 1)
}

// refer encodes an instruction that ends with the distance to a label.
func (a *assembler) refer(to emit.Label, start ...byte) {
	a.text = append(append(a.text, start...), 0, 0, 0, 0)
	a.jumps = append(a.jumps, reference{len(a.text) - 4, len(a.text), int(to)})
}

// Jump implements [emit.Assembler].
func (a *assembler) Jump(to emit.Label) { a.refer(to, 0xe9) }

func (a *assembler) jumpIf(c condition, to emit.Label) { a.refer(to, 0x0f, 0x80|byte(c)) }

// Branch implements [emit.Assembler].
func (a *assembler) Branch(test *lir.Instr, outcome bool, to emit.Label) {
	a.jumpIf(a.compare(test.Cond, test.Args[0], test.Args[1])^condition(bit(!outcome)), to)
}

// addressOf puts a label's address into rax.
func (a *assembler) addressOf(l emit.Label) { a.refer(l, 0x48, 0x8d, 0x05) }

func (a *assembler) jumpThrough(field int64) {
	a.legacy(opcode{code: 0xff}, 4, memory(frameReg, field))
}

func (a *assembler) control(in *lir.Instr) {
	if in.Op == ir.Return {
		a.legacy(moveImm.sized(true), 0, memory(frameReg, frame.Resume), imm32(0)...)
		a.leave()
		return
	}
	back := a.newLabel()
	switch in.Op {
	case lir.Pause:
		a.pauseUntil(back)
	case lir.Poll:
		p := poll{a.newLabel(), back}
		a.polls = append(a.polls, p)
		a.immediate(ir.Sub, true, fuelReg.operand(), in.Imm)
		a.jumpIf(conditions[ir.LtS], p.label)
	case lir.Switch:
		a.addressOf(back)
		a.store(memory(frameReg, frame.Resume), rax)
		a.load(frameReg, memory(frameReg, frame.Next))
		a.jumpThrough(frame.Resume)
	default:
		panic(unsupported(in))
	}
	a.Bind(back, false)
}

func (a *assembler) pauseUntil(back emit.Label) {
	a.addressOf(back)
	a.Jump(a.pause)
}

// leave returns to the trampoline.
func (a *assembler) leave() {
	const vzeroupper, ret = "\xc5\xf8\x77", "\xc3"
	a.load(rax, frameReg.operand())
	a.text = append(a.text, vzeroupper+ret...)
}

// savedScalar and savedVector return where a pause keeps a register.
func savedScalar(r reg) operand { return memory(frameReg, frame.Registers+8*int64(r)) }

func savedVector(r reg, size int64) operand {
	return memory(frameReg, frame.Registers+8*16+size*int64(r))
}

// finish adds the routine that pauses, and returns the code. The functions
// encode its part for the registers other than scalars.
func (a *assembler) finish(save, restore func()) emit.Code {
	for _, p := range a.polls {
		a.Bind(p.label, false)
		a.pauseUntil(p.back)
	}
	resume := a.newLabel()
	a.Bind(a.pause, false)
	a.store(memory(frameReg, frame.Paused), rax)
	for _, r := range scalarRegisters {
		a.store(savedScalar(reg(r)), reg(r))
	}
	save()
	a.addressOf(resume)
	a.store(memory(frameReg, frame.Resume), rax)
	code := emit.Code{Leave: len(a.text)}
	a.leave()

	a.Bind(resume, false)
	for _, r := range scalarRegisters {
		a.load(reg(r), savedScalar(reg(r)))
	}
	restore()
	a.jumpThrough(frame.Paused)
	code.Text, code.Data = a.link()
	return code
}
