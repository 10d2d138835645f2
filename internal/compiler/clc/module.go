// Package clc prints legalized kernels as OpenCL C 1.2.
//
// Integers are unsigned in C, so they wrap, and are cast where an operation has
// a sign. Constructs become blocks, ifs and loops; a goto only ever leads
// forward, out of them.
//
// Of this module, the package imports only backend, ir, legalize and spell.
package clc

import (
	"embed"
	"fmt"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/spell"
)

// library holds the C that kernels call. A module takes the files that it needs.
//
//go:embed library/*.cl
var library embed.FS

// A module is what kernels share.
type module struct {
	target   backend.OpenCLTarget
	routines Routines
	head     strings.Builder // declarations
	included map[string]bool // files of the library, and routines
	tables   spell.Tables
}

// Emit returns a program with an entry point for each kernel, which must have been
// legalized for [Describe] of the same target.
func Emit(kernels []*ir.Kernel, target backend.OpenCLTarget, routines Routines) (string, error) {
	m := &module{target: target, routines: routines, included: map[string]bool{}}
	m.head.WriteString(spell.Header)
	m.include("base")
	var entries strings.Builder
	for _, k := range kernels {
		if err := m.enableFeatures(k); err != nil {
			return "", err
		}
		text, err := m.entry(k)
		if err != nil {
			return "", err
		}
		entries.WriteString(text)
	}
	return m.head.String() + entries.String(), nil
}

// include adds files of the library to the module, each at most once.
func (m *module) include(files ...string) {
	for _, name := range files {
		if m.included[name] {
			continue
		}
		text, err := library.ReadFile("library/" + name + ".cl")
		if err != nil {
			panic(err)
		}
		m.included[name] = true
		m.head.WriteString("\n" + string(text))
	}
}

// table returns the name of a table.
func (m *module) table(o *ir.Object) string {
	return m.tables.Name(o, func(name, words string) {
		fmt.Fprintf(&m.head, "\nconstant u32 %s[] ALIGNED = {\n%s\n};\n", name, words)
	})
}
