package ptx_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/sources"
)

// NVIDIA's assembler moves loads with .nc above the wait, so a signature must tell of them.
func TestDependentLaunch(t *testing.T) {
	m := compile(t, sources.Package{Files: []sources.File{{Name: "k.go", Text: `package p
		import "github.com/lockstep-go/lockstep/kernel"
		//lockstep:kernel
		func k(t kernel.Thread, x, y, z []float32) { y[t.X()] = x[0]; z[t.X()] = x[1] }`}}}, nil)
	must(t, m.AddGPUVariants(t.Context()))
	text, err := m.PTX(backend.PTXTarget{Capability: 120, DependentLaunch: true})
	if must(t, err); !strings.Contains(text, ".version 7.8\n.target sm_90") {
		t.Errorf("want code for sm_90, got\n%.200s", text)
	}
	seen := map[bool]bool{}
	for _, sig := range m.Signatures() {
		_, entry, _ := strings.Cut(text, ".entry "+sig.Symbol+"(")
		entry, _, _ = strings.Cut(entry, ".entry ")
		before, after, _ := strings.Cut(entry, "griddepcontrol.wait;")
		for _, word := range []string{"ld.global", "st.global", "ret;"} {
			if strings.Contains(before, word) || !strings.Contains(after, word) {
				t.Errorf("want %s only after the wait, in\n%s", word, entry)
			}
		}
		if seen[sig.ConstantLoads] = true; sig.ConstantLoads != strings.Contains(entry, "ld.global.nc") {
			t.Errorf("ConstantLoads is %t for\n%s", sig.ConstantLoads, entry)
		}
	}
	if len(seen) != 2 {
		t.Error("want entry points with constant loads and without")
	}
	if _, err := m.PTX(backend.PTXTarget{Capability: 89, DependentLaunch: true}); !errors.Is(err, backend.ErrUnsupported) {
		t.Errorf("capability 89: got %v, want ErrUnsupported", err)
	}
}
