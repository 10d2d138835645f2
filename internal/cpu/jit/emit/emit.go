// Package emit lays out the blocks of a function, and has an instruction set
// encode them. It defines the interface that each instruction set implements.
//
// Of this module, the package imports only ir and lir.
package emit

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// An ISA is an instruction set.
type ISA interface {
	lir.Machine
	// Combine may join instructions of f, before allocation, into forms that
	// only its own assembler need know.
	Combine(f *lir.Func)
	// NewAssembler returns an assembler whose labels are those below a number.
	NewAssembler(labels int) Assembler
}

// A Label is a place in the code.
type Label int

// An Assembler encodes instructions whose values have been allocated.
type Assembler interface {
	// Bind puts a label here. If a loop starts, it may align the code first.
	Bind(l Label, loop bool)
	// Instr encodes an instruction other than a Bailout, Copy, Jump or Branch.
	Instr(in *lir.Instr)
	// Move encodes a move. It leaves the Spare register alone, unless that is its target.
	Move(m lir.Move)
	// Jump encodes a jump.
	Jump(to Label)
	// Branch encodes a jump that is taken if the condition of test has the given outcome.
	Branch(test *lir.Instr, outcome bool, to Label)
	// Finish returns the code.
	Finish() Code
}

// Code is machine code that runs at the start of any page. Go calls it at the
// address that a frame's Resume holds, with the frame and an amount of fuel, and
// gets back the frame that ran last. A fresh frame resumes at the start of Text.
type Code struct {
	Text []byte
	// Leave is the offset in Text of code that returns to Go at once.
	Leave int
	// Data is the offset in Text at which the instructions end and their constants start.
	Data int
}

// thread returns each block's label. One that does nothing but jump is left
// out, and has its target's. No loop is empty, so that always leads somewhere.
func thread(f *lir.Func) []Label {
	labels := make([]Label, len(f.Blocks))
	for i, b := range slices.Backward(f.Blocks) {
		if labels[i] = Label(i); i > 0 && len(b.Instrs)+len(b.Moves) == 0 && b.End.Op == lir.Jump {
			if labels[i] = Label(b.Succs[0].Index); b.Succs[0].Index > i {
				labels[i] = labels[labels[i]]
			}
		}
	}
	for i, l := range labels { // the headers that jumps go back to may be empty too
		labels[i] = labels[l]
	}
	return labels
}

// isTest reports whether b does nothing but branch.
func isTest(b *lir.Block) bool { return len(b.Instrs) == 0 && b.End.Op == lir.Branch }

// Func encodes f, whose values have been allocated.
func Func(f *lir.Func, isa ISA) Code {
	labels := thread(f)
	var order []*lir.Block
	for heat := lir.Hot; heat <= lir.Cold; heat++ {
		for i, b := range f.Blocks {
			if b.Heat == heat && labels[i] == Label(i) {
				order = append(order, b)
			}
		}
	}
	repeated := make([]bool, len(f.Blocks))
	for _, b := range f.Blocks {
		if b.Loop != nil && b.Heat == lir.Hot {
			repeated[labels[b.Loop.Header.Index]] = true
		}
	}

	a := isa.NewAssembler(len(labels))
	for i, b := range order {
		next := Label(-1)
		if i+1 < len(order) {
			next = Label(order[i+1].Index)
		}
		a.Bind(Label(b.Index), repeated[b.Index])
		for _, in := range b.Instrs {
			switch in.Op {
			case lir.Bailout:
				a.Branch(in, false, labels[f.Fallback.Index])
			case lir.Copy:
				a.Move(lir.Move{Type: in.Type, To: in.Loc, From: in.Args[0].Loc, Const: in.Args[0]})
			default:
				a.Instr(in)
			}
		}
		for _, m := range b.Moves {
			a.Move(m)
		}
		if b.End.Op == ir.Return {
			a.Instr(b.End)
			continue
		}
		// A jump back to a loop that starts with its test makes the test itself.
		last := b
		if header := f.Blocks[labels[b.Succs[0].Index]]; b.End.Op == lir.Jump && header.Index < b.Index && isTest(header) {
			last = header
		}
		to := labels[last.Succs[0].Index]
		if last.End.Op == lir.Branch {
			if no := labels[last.Succs[1].Index]; to == next || last != b && f.Blocks[no].Heat < f.Blocks[to].Heat {
				a.Branch(last.End, false, no)
			} else {
				a.Branch(last.End, true, to)
				to = no
			}
		}
		if to != next {
			a.Jump(to)
		}
	}
	return a.Finish()
}
