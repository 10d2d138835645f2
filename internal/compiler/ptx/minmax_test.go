package ptx_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/sources"
)

// ptxOf returns the PTX of a kernel's entry points, for a compute capability.
func ptxOf(t *testing.T, capability int, body string) string {
	t.Helper()
	text := `package p
		import ("math"; "github.com/lockstep-go/lockstep/kernel")
		const _ = math.Pi
		//lockstep:kernel group=32 unchecked
		func k(t kernel.Thread, x []float32, y []float64, n int) { a, b := x[0], x[1]; _, _ = a, b; ` + body + " }"
	m := compile(t, sources.Package{Files: []sources.File{{Name: "k.go", Text: text}}}, nil)
	must(t, m.AddGPUVariants(t.Context()))
	code, err := m.PTX(backend.PTXTarget{Capability: capability})
	must(t, err)
	return code
}

func TestFloatMinAndMaxAreOneInstruction(t *testing.T) {
	instruction := regexp.MustCompile(`(min|max)\.NaN\.f32`)
	for _, c := range []struct {
		capability int
		body, want string
	}{
		{80, "x[2] = min(a, b)", "min.NaN.f32"},
		{80, "x[2] = max(a, b)", "max.NaN.f32"},
		{90, "x[2] = max(-a, b)", "max.NaN.f32"},
		{90, "x[2] = min(a, kernel.Shuffle(t, b, n))", "min.NaN.f32"},
		{90, "x[2] = max(a, kernel.Shuffle(t, b, n))", "max.NaN.f32"},
		{75, "x[2] = min(a, b)", ""},
		{90, "y[2] = min(y[0], y[1])", ""},
		// These break ties in other ways.
		{90, "v := b; if a < b { v = a } else if b < a { v = b }; x[2] = v", ""},
		{90, "v := math.Float32frombits(math.Float32bits(a) | math.Float32bits(b)); if a > b { v = a } else if b > a { v = b }; x[2] = v", ""},
	} {
		code := ptxOf(t, c.capability, c.body)
		if got := instruction.FindString(code); got != c.want || strings.Contains(code, ".target sm_80") != (c.want != "") {
			t.Errorf("%s, for sm_%d: got %q, want %q, in\n%s", c.body, c.capability, got, c.want, code)
		}
	}
}
