package mathtest

import (
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/sources"
)

func TestCompiledFunctions(t *testing.T) {
	for _, f := range Functions[float32]() {
		testCompiled(t, f, f.Package() == "crmath")
	}
	for _, f := range Functions[float64]() {
		testCompiled(t, f, true)
	}
}

// testCompiled checks whether f needs float64, and that it leaves no run-time
// check in a kernel: one would slow every barrier after it.
func testCompiled[F Float](t *testing.T, f Function[F], float64Expected bool) {
	const name = "apply.go"
	p, err := compiler.Load(compiler.Config{Package: sources.Package{Files: []sources.File{{Name: name, Text: Source(f)}}}})
	must(t, err)
	m, err := p.Compile(t.Context(), "apply")
	must(t, err)
	k := m.Kernels[0]
	if needs := (k.Plain.Needs|k.Optimized.Needs)&backend.Float64 != 0; needs != float64Expected {
		t.Errorf("%s[%T] needs float64: %v, want %v", f.Name, F(0), needs, float64Expected)
	}
	k.Optimized.Body.Walk(func(v *ir.Value) {
		if v.Op == ir.Check && k.Optimized.Sites[v.Imm].File != name {
			t.Errorf("%s[%T] keeps a check at %v", f.Name, F(0), k.Optimized.Sites[v.Imm].Position)
		}
	})
}
