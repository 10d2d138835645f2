package clc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/spell"
)

// A printer prints one kernel.
type printer struct {
	*module
	k     *ir.Kernel
	plan  *plan
	text  strings.Builder
	depth int // of indentation

	exprs     []expr // by ID: a value's variable or expression, or a construct's label
	inline    []bool // by ID: values that are spelled out where they are used
	jumped    map[string]bool
	counter   int
	variables [len(types)][]string

	loop *ir.Value // the innermost within the stretch
	skip string    // the label after the stretch
	last bool      // no step follows the stretch
}

var types = [...]string{
	ir.Bool: "bool", ir.I32: "uint", ir.I64: "ulong", ir.F32: "float", ir.F64: "double", ir.Vec2: "uint2", ir.Vec4: "uint4",
}

// entry returns k's entry point.
func (m *module) entry(k *ir.Kernel) string {
	p := &printer{module: m, k: k, plan: planFor(k, m.target), depth: 1, exprs: make([]expr, k.NumValues()), jumped: map[string]bool{}}
	p.inline = inlinable(k, p.plan)
	checks := false
	k.Body.Walk(func(v *ir.Value) { checks = checks || v.Op == ir.Check || isFaultCheck(v) })

	params := p.bindObjects()
	p.locate()
	if checks {
		p.line("uint fault = 0; // or one more than a site")
	}
	p.prepareGroup()
	p.text.WriteString("\n")
	p.steps(p.plan.steps)
	if checks {
		p.faults()
	}

	var out strings.Builder
	fmt.Fprintf(&out, "\n%s\ntypedef struct { ulong word[%d]; } args_%s;\n", spell.Comment(k.Name), k.BlockSize/8, k.Symbol)
	if k.Group != [3]int{} {
		fmt.Fprintf(&out, "__attribute__((reqd_work_group_size(%d, %d, %d)))\n", k.Group[0], k.Group[1], k.Group[2])
	}
	fmt.Fprintf(&out, "kernel void %[1]s(%[2]sglobal ulong *record, const args_%[1]s args)\n{\n%[3]s}\n", k.Symbol, params, p.declarations()+p.text.String())
	return out.String()
}

func (p *printer) line(format string, args ...any) {
	p.text.WriteString(strings.Repeat("\t", p.depth))
	fmt.Fprintf(&p.text, format+"\n", args...)
}

func (p *printer) newName(kind string) expr {
	p.counter++
	return atom("%s%d", kind, p.counter)
}

// variable sets a new variable to first, and returns it.
func (p *printer) variable(t ir.Type, first expr) expr {
	name := p.newName("v")
	p.variables[t] = append(p.variables[t], name.text)
	p.line("%s = %s;", name, first)
	return name
}

// declarations declares all variables, for the head of the kernel. If one stood
// in an inner block, Clang would route each goto out of that block through a
// switch, with a spare edge that leads past later barriers and misleads PoCL.
func (p *printer) declarations() string {
	const perLine = 14
	var b strings.Builder
	for t, names := range p.variables {
		for line := range slices.Chunk(names, perLine) {
			fmt.Fprintf(&b, "\t%s %s;\n", types[t], strings.Join(line, ", "))
		}
	}
	return b.String()
}

// declare gives variables to those of values that have none yet.
func (p *printer) declare(values []*ir.Value) {
	for _, v := range values {
		if p.exprs[v.ID] == (expr{}) {
			p.exprs[v.ID] = p.variable(v.Type, literal(v.Type, 0))
		}
	}
}

// define puts e into v's variable, and gives it one if need be.
func (p *printer) define(v *ir.Value, e expr) {
	if name := p.exprs[v.ID]; name != (expr{}) {
		p.line("%s = %s;", name, e)
	} else {
		p.exprs[v.ID] = p.variable(v.Type, e)
	}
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
