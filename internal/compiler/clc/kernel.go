package clc

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/spell"
)

// A printer prints one kernel.
type printer struct {
	*module
	k     *ir.Kernel
	text  strings.Builder
	depth int // of indentation

	exprs   []expr // by ID: a value's variable or expression, or a construct's label
	inline  []bool // by ID: values that are spelled out where they are used
	jumped  map[string]bool
	counter int

	loop    *ir.Value // the innermost
	stretch *ir.Value // the one that failed checks leave, or nil for the kernel
}

var types = [...]string{ir.Bool: "bool", ir.I32: "uint", ir.I64: "ulong", ir.F32: "float", ir.F64: "double"}

// entry returns k's entry point.
func (m *module) entry(k *ir.Kernel) string {
	k = escort(k)
	p := &printer{module: m, k: k, depth: 1, exprs: make([]expr, k.NumValues()), inline: inlinable(k), jumped: map[string]bool{}}
	ops := map[ir.Op]bool{}
	k.Body.Walk(func(v *ir.Value) { ops[v.Op] = true })

	params := p.bindObjects()
	for axis, name := range axes {
		p.line("const ulong %s = %s * %s + %s;", name, p.group(axis).term(), p.groupSize(axis).term(), local(axis).term())
	}
	if !k.UsesGroups {
		p.line("if (x >= %s || y >= %s || z >= %s) return;", gridSize(0), gridSize(1), gridSize(2))
	}
	if ops[ir.Check] {
		p.line("uint fault = 0; // or one more than a site")
	}
	p.prepareGroup(ops)
	p.text.WriteString("\n")
	p.region(k.Body, nil)
	if ops[ir.Check] {
		p.faults()
	}

	var out strings.Builder
	fmt.Fprintf(&out, "\n%s\ntypedef struct { ulong word[%d]; } args_%s;\n", spell.Comment(k.Name), k.BlockSize/8, k.Symbol)
	if k.Group != [3]int{} {
		fmt.Fprintf(&out, "__attribute__((reqd_work_group_size(%d, %d, %d)))\n", k.Group[0], k.Group[1], k.Group[2])
	}
	fmt.Fprintf(&out, "kernel void %[1]s(%[2]sglobal ulong *record, const args_%[1]s args)\n{\n%[3]s}\n", k.Symbol, params, p.text.String())
	return out.String()
}

var axes = [...]string{"x", "y", "z"}

// word returns the 64 bits of the argument block that hold an offset.
func word(offset int) expr { return atom("args.word[%d]", offset/8) }

// field returns the bits of the argument block from an offset up.
func field(offset int) expr {
	if offset%8 == 0 {
		return word(offset)
	}
	return compound("%s >> %d", word(offset), offset%8*8)
}

func gridSize(axis int) expr { return word(backend.BlockGrid + 8*axis) }

// The driver's positions are only as wide as the device's addresses.
func local(axis int) expr { return atom("(ulong)get_local_id(%d)", axis) }

func (p *printer) group(axis int) expr {
	return compound("%s + get_group_id(%d)", word(backend.BlockFirstGroup+8*axis), axis)
}

func (p *printer) groupSize(axis int) expr {
	if side := p.k.Group[axis]; side != 0 {
		return literal(ir.I64, uint64(side))
	}
	return atom("(ulong)get_local_size(%d)", axis)
}

func (p *printer) line(format string, args ...any) {
	p.text.WriteString(strings.Repeat("\t", p.depth))
	fmt.Fprintf(&p.text, format+"\n", args...)
}

func (p *printer) newName(kind string) expr {
	p.counter++
	return atom("%s%d", kind, p.counter)
}

// constant declares a variable that holds e, and returns it.
func (p *printer) constant(t ir.Type, e expr) expr {
	name := p.newName("v")
	p.line("const %s %s = %s;", types[t], name, e)
	return name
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

// literal spells a constant. A float is in decimal only where that is exact.
func literal(t ir.Type, bits uint64) expr {
	if t == ir.Bool {
		return atom("%t", bits != 0)
	}
	if t.IsInt() {
		suffix := map[ir.Type]string{ir.I32: "u", ir.I64: "ul"}[t]
		if bits < 1<<20 {
			return atom("%d%s", bits, suffix)
		}
		return atom("%#x%s", bits, suffix)
	}
	x, suffix := math.Float64frombits(bits), ""
	if t == ir.F32 {
		x, suffix = float64(math.Float32frombits(uint32(bits))), "f"
	}
	var text string
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return atom("as_%s(%s)", types[t], literal(bitsType(t), bits))
	case math.Abs(x) < 1<<20 && x*256 == math.Trunc(x*256):
		if text = strconv.FormatFloat(x, 'f', -1, 64); x == math.Trunc(x) {
			text += ".0"
		}
	default:
		text = strconv.FormatFloat(x, 'x', -1, 64)
	}
	return expr{text + suffix, math.Signbit(x)}
}

// bitsType returns the integer type as wide as t.
func bitsType(t ir.Type) ir.Type {
	if t.Bits() == 64 {
		return ir.I64
	}
	return ir.I32
}
