package clc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/spell"
)

// A printer prints one kernel or routine.
type printer struct {
	*module
	k     *ir.Kernel
	text  strings.Builder
	depth int    // of indentation
	exit  string // the statement for a Return
	err   error

	exprs     []expr          // by ID: a value's C variable or expression, or a construct's label
	inline    []bool          // by ID: values that are spelled out where they are used
	variables map[uint64]expr // the IR's
	declared  [len(types)][]string
	jumped    map[string]bool // labels
	counter   int

	loop     *ir.Value // the innermost
	shuffled *ir.Value // if the last value was a Shuffle, its word, which is still in local memory
}

var types = [...]string{
	ir.Bool: "bool", ir.I32: "uint", ir.I64: "ulong", ir.F32: "float", ir.F64: "double", ir.Vec2: "uint2", ir.Vec4: "uint4",
}

func (m *module) newPrinter(k *ir.Kernel) *printer {
	return &printer{
		module: m, k: k, depth: 1, exit: "return;",
		exprs: make([]expr, k.NumValues()), inline: inlinable(k), variables: map[uint64]expr{}, jumped: map[string]bool{},
	}
}

// entry returns k's entry point.
func (m *module) entry(k *ir.Kernel) (string, error) {
	p := m.newPrinter(k)
	params := p.bindObjects()
	p.prepareGroup()
	p.text.WriteString("\n")
	p.region(k.Body, nil)

	var out strings.Builder
	fmt.Fprintf(&out, "\n%s\ntypedef struct { ulong word[%d]; } args_%s;\n", spell.Comment(k.Name), k.BlockSize/8, k.Symbol)
	group := k.Group
	if k.Serial {
		group = [3]int{1, 1, 1}
	}
	if group != [3]int{} {
		fmt.Fprintf(&out, "__attribute__((reqd_work_group_size(%d, %d, %d)))\n", group[0], group[1], group[2])
	}
	if p.target.FreeOf&backend.UnsafeVectorizer == 0 {
		out.WriteString(ifIntel("__attribute__((intel_vec_len_hint(1)))"))
	}
	fmt.Fprintf(&out, "kernel void %[1]s(%[2]sglobal ulong *record, const args_%[1]s args)\n{\n%[3]s}\n", k.Symbol, params, p.declarations()+p.text.String())
	return out.String(), p.err
}

// ifIntel returns a line that only compilers with Intel's vectoriser see.
func ifIntel(line string) string { return "#ifdef cl_intel_vec_len_hint\n" + line + "\n#endif\n" }

// unknown makes the kernel fail for a value that has no spelling.
func (p *printer) unknown(v *ir.Value) expr {
	p.err = cmp.Or(p.err, spell.Unknown("OpenCL C", p.k, v))
	return expr{}
}

func (p *printer) line(format string, args ...any) {
	p.text.WriteString(strings.Repeat("\t", p.depth))
	fmt.Fprintf(&p.text, format+"\n", args...)
}

func (p *printer) newName(kind string) expr {
	p.counter++
	return atom("%s%d", kind, p.counter)
}

// declare returns a new C variable.
func (p *printer) declare(kind string, t ir.Type) expr {
	name := p.newName(kind)
	p.declared[t] = append(p.declared[t], name.text)
	return name
}

// variable returns the C variable for the variable that a GetVar or SetVar names.
func (p *printer) variable(v *ir.Value, t ir.Type) expr {
	if p.variables[v.Imm] == (expr{}) {
		if t == ir.Bool && !p.k.Serial {
			t = ir.I32 // NVIDIA's compiler keeps a bool as a byte, which it must widen at each use
		}
		p.variables[v.Imm] = p.declare("var", t)
	}
	return p.variables[v.Imm]
}

// declarations declares all variables, for the head of the kernel. If one stood
// in an inner block, Clang would route each goto out of that block through a
// switch, with a spare edge that leads past later barriers and misleads PoCL.
func (p *printer) declarations() string {
	const perLine = 14
	var b strings.Builder
	for t, names := range p.declared {
		for line := range slices.Chunk(names, perLine) {
			fmt.Fprintf(&b, "\t%s %s;\n", types[t], strings.Join(line, ", "))
		}
	}
	return b.String()
}

// define puts e into a new C variable, which then stands for v.
func (p *printer) define(v *ir.Value, e expr) {
	p.exprs[v.ID] = p.declare("v", v.Type)
	p.line("%s = %s;", p.exprs[v.ID], e)
}

func (p *printer) operand(v *ir.Value) expr {
	if v.Op == ir.Const {
		return literal(v.Type, v.Imm)
	}
	return p.exprs[v.ID]
}

func (p *printer) operands(values []*ir.Value) []expr {
	out := make([]expr, len(values))
	for i, v := range values {
		out[i] = p.operand(v)
	}
	return out
}
