// Package ptx prints legalized kernels as PTX.
//
// Each value gets a virtual register, and the driver's assembler does the rest.
// Every float operation names its rounding, which keeps the assembler from
// fusing or approximating it. Directives give each instruction's line of Go, for
// NVIDIA's tools.
//
// Of this module, the package imports only backend, ir, legalize and spell.
package ptx

import (
	"fmt"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/spell"
)

// A module is what kernels share.
type module struct {
	head   strings.Builder // declarations
	tables spell.Tables
	files  map[string]int // the numbers of source files

	capability int          // the device's
	needs      architecture // the oldest that has all the instructions so far
	dependent  bool         // see [backend.PTXTarget.DependentLaunch]
}

// require notes that the module has an instruction which came with a.
func (m *module) require(a architecture) {
	if a.capability > m.needs.capability {
		m.needs = a
	}
}

// Emit returns a module with an entry point for each kernel, which must have been
// legalized for [Describe] of the same target.
func Emit(kernels []*ir.Kernel, target backend.PTXTarget) (string, error) {
	arch, err := baseline(target)
	if err != nil {
		return "", err
	}
	m := &module{files: map[string]int{}, capability: target.Capability, needs: arch, dependent: target.DependentLaunch}
	// An alignment of 16 lets the assembler merge neighbouring accesses.
	m.head.WriteString("\n.extern .shared .align 16 .b8 shared_memory[];\n")
	var entries strings.Builder
	for _, k := range kernels {
		text, err := m.entry(k)
		if err != nil {
			return "", err
		}
		entries.WriteString(text)
	}
	header := fmt.Sprintf("%s\n.version %s\n.target sm_%d\n.address_size 64\n", spell.Header, m.needs.version, m.needs.capability)
	return header + m.head.String() + entries.String(), nil
}

// table returns the symbol of a table. Tables lie in global memory, because
// constant memory holds 64 KiB for a whole module and serves a warp's threads
// one address at a time.
func (m *module) table(o *ir.Object) string {
	return m.tables.Name(o, func(name, words string) {
		fmt.Fprintf(&m.head, "\n.global .align 16 .u32 %s[] = {\n%s\n};\n", name, words)
	})
}
