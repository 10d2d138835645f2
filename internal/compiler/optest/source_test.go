package optest

import (
	_ "embed"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/sources"
)

//go:embed testdata/everything.go
var everything string

func loadEverything(t *testing.T) *compiler.Package {
	p, err := compiler.Load(compiler.Config{Package: sources.Package{Files: []sources.File{{Name: "everything.go", Text: everything}}}})
	must(t, err)
	return p
}

func TestSourceReachesEveryOperation(t *testing.T) {
	p := loadEverything(t)
	m, err := p.Compile(t.Context(), p.Kernels()...)
	if err != nil {
		t.Fatalf("the front end (internal/compiler/frontend/intrinsic.go) refuses testdata/everything.go: %v", err)
	}
	met := map[ir.Op]bool{ir.FNe: true} // the front end negates FEq, and only the JIT makes FNe
	for _, k := range m.Kernels {
		k.Plain.Body.Walk(func(v *ir.Value) { met[v.Op] = true })
	}
	for _, op := range ir.Ops() {
		switch everywhere := op.Level() == ir.Everywhere; {
		case everywhere && !met[op]:
			t.Errorf("no Go source gives %s: make it in internal/compiler/frontend, and use it in testdata/everything.go", op)
		case !everywhere && met[op]:
			t.Errorf("%s is there after lowering, against the level in its row of ir/optable.go", op)
		}
	}
}

func TestTextRoundTripsAtEveryStage(t *testing.T) {
	p := loadEverything(t)
	for _, name := range p.Kernels() {
		for _, stage := range compiler.Stages() {
			text, err := p.Dump(name, stage)
			must(t, err)
			if k, err := ir.Parse(text); err != nil {
				t.Fatalf("%s after %s: %v\n%s", name, stage, err, text)
			} else if k.String() != text {
				t.Fatalf("%s after %s:\n%s\nbecomes\n%s", name, stage, text, k)
			}
		}
	}
}
