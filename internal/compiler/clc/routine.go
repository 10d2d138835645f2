package clc

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// Routines returns the code of a routine, as [legalize.Function] leaves it.
type Routines func(ir.Routine) (*ir.Kernel, error)

// maxInlinedRoutine is the most operations that a routine may have and be left to the
// driver to inline. Inlining the others would multiply a kernel's size and its build time.
const maxInlinedRoutine = 24

// callRoutine spells a Call. The module gets the function at its first use.
func (p *printer) callRoutine(v *ir.Value) expr {
	r := v.Callee()
	name := "soft_" + r.String()
	if !p.included[name] {
		p.included[name] = true
		p.err = cmp.Or(p.err, p.defineRoutine(name, r))
	}
	return call(name, p.operands(v.Args)...)
}

func (m *module) defineRoutine(name string, r ir.Routine) error {
	body, err := m.routines(r)
	if err != nil {
		return err
	}
	p, result := m.newPrinter(body), types[r.To.AsBits()]
	p.variables[0], p.exit = atom("result"), "return result;"
	params := make([]string, r.Operands())
	for i := range params {
		p.variables[uint64(1+i)] = atom("%c", 'x'+i)
		params[i] = fmt.Sprintf("%s %c", types[r.From.AsBits()], 'x'+i)
	}
	p.region(body.Body, nil)

	size := 0
	body.Body.Walk(func(*ir.Value) { size++ })
	if m.head.WriteString("\n"); size > maxInlinedRoutine {
		m.head.WriteString("__attribute__((noinline))\n")
	}
	fmt.Fprintf(&m.head, "%[1]s %[2]s(%[3]s)\n{\n\t%[1]s result;\n%[4]s}\n", result, name, strings.Join(params, ", "), p.declarations()+p.text.String())
	return p.err
}
