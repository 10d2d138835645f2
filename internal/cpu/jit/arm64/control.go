package arm64

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A condition is a condition code. Its opposite differs in the lowest bit.
type condition int64

var conditions = [...]condition{ir.Eq: 0x0, ir.Ne: 0x1, ir.LtS: 0xb, ir.LeS: 0xd, ir.LtU: 0x3, ir.LeU: 0x9}

// mirrored holds the conditions for exchanged operands.
var mirrored = [...]condition{ir.Eq: 0x0, ir.Ne: 0x1, ir.LtS: 0xc, ir.LeS: 0xa, ir.LtU: 0x8, ir.LeU: 0x2}

// jump returns the jump that is taken if c holds.
func (c condition) jump() opcode { return bCond.with(int64(c), 0, 4) }

// A poll is the rare half of a Poll: it pauses, to resume at back.
type poll struct{ label, back emit.Label }

const (
	nop opcode = 0xd503201f
	br  opcode = 0xd61f0000
	ret opcode = 0xd65f03c0
)

// Bind implements [emit.Assembler].
func (a *assembler) Bind(l emit.Label, loop bool) {
	for loop && len(a.text)%4 != 0 {
		a.put(nop, 0, 0, 0)
	}
	a.labels[l] = len(a.text)
}

func (a *assembler) newLabel() emit.Label {
	a.labels = append(a.labels, 0)
	return emit.Label(len(a.labels) - 1)
}

// Jump implements [emit.Assembler].
func (a *assembler) Jump(to emit.Label) { a.refer(jump, int(to), b) }

// Branch implements [emit.Assembler].
func (a *assembler) Branch(test *lir.Instr, outcome bool, to emit.Label) {
	var op opcode
	if x, y := test.Args[0], test.Args[1]; y.Is(0) && (test.Cond == ir.Eq || test.Cond == ir.Ne) {
		op, outcome = cbz.sized(x.Type.Wide()).on(a.inReg(x, tmp0), 0, 0), outcome == (test.Cond == ir.Eq)
	} else {
		op = a.compare(test.Cond, x, y).jump()
	}
	if !outcome {
		op = op.opposite()
	}
	a.refer(conditional, int(to), op)
}

func field(offset int64) lir.Loc { return lir.Loc{Kind: lir.Slot, N: int32(offset)} }

// addressOf puts a label's address into tmp0.
func (a *assembler) addressOf(l emit.Label) { a.refer(address, int(l), adr.on(tmp0, 0, 0)) }

func (a *assembler) jumpThrough(offset int64) {
	a.load(scalars, tmp0, field(offset))
	a.put(br, 0, tmp0, 0)
}

func (a *assembler) control(in *lir.Instr) {
	if in.Op == ir.Return {
		a.store(scalars, field(frame.Resume), zero)
		a.put(ret, 0, 0, 0)
		return
	}
	back := a.newLabel()
	switch in.Op {
	case lir.Pause:
		a.pauseUntil(back)
	case lir.Poll:
		p := poll{a.newLabel(), back}
		a.polls = append(a.polls, p)
		a.addInt(subtracts|setsFlags, true, fuelReg, fuelReg, in.Imm)
		a.refer(conditional, int(p.label), conditions[ir.LtS].jump())
	case lir.Switch:
		a.addressOf(back)
		a.store(scalars, field(frame.Resume), tmp0)
		a.load(scalars, frameReg, field(frame.Next))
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

// eachSaved calls f with each register that a pause keeps, and where it does.
func eachSaved(f func(class lir.Class, r reg, at lir.Loc)) {
	at := frame.Registers
	for _, class := range [...]lir.Class{vectors, scalars} {
		for _, r := range allocatable[class] {
			f(class, reg(r), field(at))
			at += whole[class].size()
		}
	}
}

// Finish implements [emit.Assembler].
func (a *assembler) Finish() emit.Code {
	for _, p := range a.polls {
		a.Bind(p.label, false)
		a.pauseUntil(p.back)
	}
	resume := a.newLabel()
	a.Bind(a.pause, false)
	a.store(scalars, field(frame.Paused), tmp0)
	eachSaved(func(class lir.Class, r reg, at lir.Loc) { a.store(class, at, r) })
	a.addressOf(resume)
	a.store(scalars, field(frame.Resume), tmp0)
	leave := len(a.text)
	a.put(ret, 0, 0, 0)

	a.Bind(resume, false)
	eachSaved(a.load)
	a.jumpThrough(frame.Paused)
	text, data, offset := a.link()
	return emit.Code{Text: text, Leave: offset(leave), Data: data}
}
