package ptx

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/spell"
)

// A printer prints one kernel.
type printer struct {
	*module
	k    *ir.Kernel
	text *strings.Builder               // where instructions go
	cold map[*ir.Value]*strings.Builder // by construct: the code that waits for its end
	err  error

	names     []string             // by ID: a value's register, or a construct's label
	left      []bool               // by ID: constructs whose end is branched to
	variables map[uint64]string    // their registers
	addresses map[*ir.Value]string // of the loads that have theirs already
	regs      [len(classes)]int
	labels    int
	product   tileProduct // of the last value, if that was an MMA

	leastRegisters int // with which the instructions so far can be assembled

	next, last location // of the next instruction, and of the last in text
}

// classes gives the name and the type of the registers for each ir.Type.
var classes = [...]struct{ prefix, typ string }{
	ir.Bool: {"%p", "pred"},
	ir.I32:  {"%r", "b32"},
	ir.I64:  {"%rd", "b64"},
	ir.F32:  {"%f", "f32"},
	ir.F64:  {"%fd", "f64"},
}

// entry returns k's entry point.
func (m *module) entry(k *ir.Kernel) (string, error) {
	p := &printer{
		module: m, k: k, text: &strings.Builder{}, cold: map[*ir.Value]*strings.Builder{},
		names: make([]string, k.NumValues()), left: make([]bool, k.NumValues()), variables: map[uint64]string{},
		addresses: map[*ir.Value]string{},
	}
	p.locate(k.Body[0])
	params := p.bindObjects()
	if m.dependent {
		// There is no launch_dependents. Groups that start sooner can be spread badly, which costs more than it gains.
		p.emit("griddepcontrol.wait")
	}
	p.text.WriteString("\n")
	p.region(k.Body, nil)

	var out strings.Builder
	fmt.Fprintf(&out, "\n%s\n.visible .entry %s(\n%s\t.param .u64 record,\n\t.param .align 8 .b8 args[%d])\n",
		spell.Comment(k.Name), k.Symbol, params, k.BlockSize)
	out.WriteString(groupBound(k, p.leastRegisters) + "{\n")
	for t, n := range p.regs {
		if n > 0 {
			fmt.Fprintf(&out, "\t.reg .%s %s<%d>;\n", classes[t].typ, classes[t].prefix, n)
		}
	}
	return out.String() + p.text.String() + "}\n", p.err
}

// unknown makes the kernel fail for a value that has no instruction.
func (p *printer) unknown(v *ir.Value) string {
	p.err = cmp.Or(p.err, spell.Unknown("PTX", p.k, v))
	return ""
}

// groupBound returns the directive that keeps k's registers few enough for its
// groups to launch. Small groups always can, and get none: told a bound, the
// driver's linker spends registers up to it, and fewer groups run at once. That is
// just what a kernel asks for if it names a number of registers, which is raised to least.
func groupBound(k *ir.Kernel, least int) string {
	const alwaysFits = 256 // threads of 255 registers
	switch threads := k.Group[0] * k.Group[1] * k.Group[2]; {
	case k.Registers > 0:
		if threads == 0 && k.UsesGroups {
			threads = backend.MaxGroupSize
		}
		// Each quarter of a multiprocessor has 512 registers for a lane, and gives them out by eights.
		return fmt.Sprintf(".maxnreg %d\n", min(max(k.Registers, least), 512/max((threads+127)/128, 1)&^7))
	case threads > alwaysFits:
		return fmt.Sprintf(".reqntid %d, %d, %d\n", k.Group[0], k.Group[1], k.Group[2])
	case threads == 0 && k.UsesGroups: // the launch may choose any shape
		return fmt.Sprintf(".maxntid %d\n", backend.MaxGroupSize)
	default:
		return ""
	}
}

// emit prints an instruction.
func (p *printer) emit(op string, operands ...string) {
	p.loc()
	if len(operands) == 0 {
		fmt.Fprintf(p.text, "\t%s;\n", op)
	} else {
		fmt.Fprintf(p.text, "\t%-19s %s;\n", op, strings.Join(operands, ", "))
	}
}

// temp prints an instruction whose result goes to a new register, which it returns.
func (p *printer) temp(t ir.Type, op string, operands ...string) string {
	r := p.register(t)
	p.emit(op, append([]string{r}, operands...)...)
	return r
}

func (p *printer) register(t ir.Type) string {
	if t.IsVector() {
		words := make([]string, t.Bits()/32)
		for i := range words {
			words[i] = p.register(ir.I32)
		}
		return vector(words...)
	}
	p.regs[t]++
	return classes[t].prefix + strconv.Itoa(p.regs[t]-1)
}

// variable returns the register of the variable that a GetVar or SetVar names.
func (p *printer) variable(v *ir.Value, t ir.Type) string {
	if p.variables[v.Imm] == "" {
		p.variables[v.Imm] = p.register(t)
	}
	return p.variables[v.Imm]
}

// move copies an operand to a register, which it returns.
func (p *printer) move(t ir.Type, to, from string) string {
	if !t.IsVector() {
		p.emit("mov."+classes[t].typ, to, from)
		return to
	}
	for i, word := range wordsOf(from) {
		p.move(ir.I32, wordsOf(to)[i], word)
	}
	return to
}

func (p *printer) newLabel(kind string) string {
	p.labels++
	return "$" + kind + strconv.Itoa(p.labels)
}

// label prints a label. What precedes it may be printed later, so a directive must follow.
func (p *printer) label(name string) {
	p.text.WriteString(name + ":\n")
	p.last = location{}
}

// operand returns v's register, or its bits if it is a number.
func (p *printer) operand(v *ir.Value) string {
	switch {
	case v.Op != ir.Const:
		return p.names[v.ID]
	case v.Type == ir.Bool:
		return p.temp(ir.Bool, "mov.pred", strconv.FormatUint(v.Imm, 10))
	default:
		return literal(v.Type, v.Imm)
	}
}

func (p *printer) operands(values []*ir.Value) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = p.operand(v)
	}
	return out
}

func literal(t ir.Type, bits uint64) string {
	switch n := t.Signed(bits); {
	case t == ir.F32:
		return fmt.Sprintf("0f%08X", bits)
	case t == ir.F64:
		return fmt.Sprintf("0d%016X", bits)
	case -1<<20 < n && n < 1<<20:
		return strconv.FormatInt(n, 10)
	default:
		return fmt.Sprintf("%#x", bits)
	}
}

// at returns an address operand.
func at(base string, offset int) string {
	if offset == 0 {
		return "[" + base + "]"
	}
	return "[" + base + "+" + strconv.Itoa(offset) + "]"
}
