// Package clc prints kernels as OpenCL C 1.2 that follows [backend.Convention].
//
// Integers are unsigned in C, so they wrap, and are cast where an operation has
// a sign. Constructs become blocks, ifs and loops; a goto only ever leads
// forward, out of them. Those that hold barriers may be flattened first: see [plan].
//
// Of this module, the package imports only backend, ir and spell.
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
	head     strings.Builder // declarations
	included map[string]bool
	tables   spell.Tables
}

// Emit returns a program with an entry point for each kernel.
func Emit(kernels []*ir.Kernel, target backend.OpenCLTarget) (string, error) {
	m := &module{target: target, included: map[string]bool{}}
	m.head.WriteString(spell.Header)
	m.include("base")
	var entries strings.Builder
	for _, k := range kernels {
		for _, f := range features {
			if k.Needs&f.bit == 0 {
				continue
			}
			if target.Has&f.bit == 0 {
				return "", fmt.Errorf("kernel %s needs %s, which the device lacks: %w", k.Name, f.name, backend.ErrUnsupported)
			}
			m.include(f.file)
		}
		entries.WriteString(m.entry(k))
	}
	return m.head.String() + entries.String(), nil
}

var features = []struct {
	bit        backend.Features
	name, file string
}{
	{backend.Float64, "float64", "float64"},
	{backend.Atomic64, "64-bit atomics", "atomic64"},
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
