package listing

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A printer is an instruction set whose assembler writes text. So a listing has
// the same blocks, moves and jumps as the machine code.
type printer struct {
	instructionSet
	f *lir.Func
	k *ir.Kernel

	text strings.Builder
	line ir.Line // of the block's last instruction
}

// NewAssembler implements [emit.ISA].
func (p *printer) NewAssembler(int) emit.Assembler { return p }

// Finish implements [emit.Assembler].
func (p *printer) Finish() emit.Code { return emit.Code{} }

// Bind implements [emit.Assembler].
func (p *printer) Bind(l emit.Label, _ bool) {
	b := p.f.Blocks[l]
	var notes []string
	if b == p.f.Fallback {
		notes = append(notes, "bailouts start again here")
	}
	if b.Loop != nil && b.Loop.Header == b {
		notes = append(notes, fmt.Sprintf("loop, depth %d", b.Loop.Depth))
	}
	if b.Heat != lir.Hot {
		notes = append(notes, b.Heat.String())
	}
	fmt.Fprintf(&p.text, "b%d:", l)
	if len(notes) > 0 {
		p.text.WriteString(" // " + strings.Join(notes, "; "))
	}
	p.text.WriteByte('\n')
	p.line = ir.Line{}
}

// Instr implements [emit.Assembler].
func (p *printer) Instr(in *lir.Instr) {
	text, args, imm := lir.Name(in.Op), in.Args[:], in.Imm
	if in.Op.IsComparison() && imm == 1 { // see [amd64.AVX512.Combine]
		text, imm = "!"+text, 0
	}
	if in.Type != lir.Void {
		text = fmt.Sprintf("%s = %s.%s", p.location(in.Type, in.Loc, in), text, in.Type)
	}
	var operands []string
	switch {
	case in.Mem != ir.NoMem:
		if mem := in.Mem.String(); mem != in.Type.String() {
			text += "." + mem
		}
		operands, args = []string{p.address(in)}, args[2:]
	case in.Cond != ir.NoOp:
		operands, args = []string{p.condition(in)}, args[2:]
	}
	mask := ""
	for i, x := range args {
		switch {
		case x == nil:
		case i == len(args)-1 && x.Type.IsMask():
			mask = " under " + p.operand(x)
		case in.Op == lir.Shuffle && i == 2: // never in a register
			operands = append(operands, constant(x))
		default:
			operands = append(operands, p.operand(x))
		}
	}
	if imm != 0 && in.Mem == ir.NoMem {
		operands = append(operands, fmt.Sprintf("#%d", imm))
	}
	p.annotate(in.Source)
	p.print(strings.TrimSpace(text+" "+strings.Join(operands, ", ")) + mask)
}

// Move implements [emit.Assembler].
func (p *printer) Move(m lir.Move) {
	p.print(p.location(m.Type, m.To, nil) + " = " + p.location(m.Type, m.From, m.Const))
}

// Jump implements [emit.Assembler].
func (p *printer) Jump(to emit.Label) { p.print(fmt.Sprintf("goto b%d", to)) }

// Branch implements [emit.Assembler].
func (p *printer) Branch(test *lir.Instr, outcome bool, to emit.Label) {
	verb, word := "goto", "unless"
	if test.Op == lir.Bailout {
		verb = "bail out to"
	}
	if outcome {
		word = "if"
	}
	p.annotate(test.Source)
	p.print(fmt.Sprintf("%s b%d %s %s", verb, to, word, p.condition(test)))
}

func (p *printer) print(instruction string) { p.text.WriteString("\t" + instruction + "\n") }

// annotate writes the line of source of the next instruction, if that is a new one.
func (p *printer) annotate(source *ir.Value) {
	var line ir.Line
	if source != nil {
		line = p.k.Line(source)
	}
	switch {
	case line.File == p.line.File && line.Number == p.line.Number:
	case line.Number == 0:
		p.text.WriteString("    // no line of the kernel\n")
	default:
		fmt.Fprintf(&p.text, "    // %s: %s\n", where(line), printable(line.Text))
	}
	p.line = line
}

// where returns "file:line".
func where(line ir.Line) string {
	return fmt.Sprintf("%s:%d", printable(path.Base(line.File)), line.Number)
}

// printable returns the start of a user's text, with nothing that a terminal would obey.
func printable(text string) string {
	const longest = 120
	return fmt.Sprintf("%.*s", longest, strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, strings.TrimSpace(text[:min(len(text), 8*longest)])))
}

func (p *printer) condition(in *lir.Instr) string {
	x, y := p.operand(in.Args[0]), p.operand(in.Args[1])
	if in.Args[0].Type.IsMask() { // see [amd64.AVX512.Combine]
		x, y = x+"|"+y, "0"
	}
	return fmt.Sprintf("%s(%s, %s)", in.Cond, x, y)
}

func (p *printer) address(in *lir.Instr) string {
	text, disp := p.operand(in.Args[0]), in.Imm
	if in.Args[0].Op == lir.Frame && disp < frame.Size {
		field := headerField(disp)
		text, disp = "frame."+field.Name, disp-int64(field.Offset)
	}
	if index := in.Args[1]; index != nil {
		if text += "+" + p.operand(index); in.Shift > 0 {
			text += "*" + strconv.Itoa(1<<in.Shift)
		}
	}
	if disp != 0 {
		text += fmt.Sprintf("%+d", disp)
	}
	return "[" + text + "]"
}

// headerField returns the field of a frame's header that has the byte at an offset.
func headerField(offset int64) (last reflect.StructField) {
	for field := range reflect.TypeFor[frame.Header]().Fields() {
		if int64(field.Offset) <= offset {
			last = field
		}
	}
	return last
}

func (p *printer) operand(x *lir.Instr) string { return p.location(x.Type, x.Loc, x) }

// location spells where a value is. If that is nowhere, x is the value.
func (p *printer) location(t lir.Type, loc lir.Loc, x *lir.Instr) string {
	switch {
	case loc.Kind == lir.Register:
		return p.register(t, loc.N)
	case loc.Kind == lir.Slot:
		return fmt.Sprintf("spill[%d]", loc.N)
	case loc.Kind == lir.Spare:
		return "spare"
	case x.Op == lir.Frame:
		return "frame"
	default:
		return constant(x)
	}
}

// constant spells a scalar, or the lanes of a vector.
func constant(x *lir.Instr) string {
	if x.Type.IsScalar() {
		return number(x.Type, x.Imm)
	}
	var lanes []string
	for words := range slices.Chunk(x.Words(), x.Type.Bits()/32) {
		n := int64(words[0])
		if x.Type.Wide() {
			n = int64(words[1])<<32 | int64(uint32(n))
		}
		lanes = append(lanes, number(x.Type, n))
	}
	if len(slices.Compact(slices.Clone(lanes))) == 1 {
		return "{" + lanes[0] + "...}"
	}
	return "{" + strings.Join(lanes, " ") + "}"
}

// number spells in hexadecimal what is likely to be a float or a pattern of bits.
func number(t lir.Type, n int64) string {
	if -1<<20 < n && n < 1<<20 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%#x", uint64(n)&t.Int().Mask())
}
