package listing

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/cpu/jit"
	"github.com/lockstep-go/lockstep/internal/sources"
)

// list returns the listing of a kernel whose body starts on line 7.
func list(t *testing.T, set jit.Set, body string) *Listing {
	t.Helper()
	text := `package p
import "github.com/lockstep-go/lockstep/kernel"
var table = [...]int32{3, 1, 4, 1, 5, 9, 2, 6}
//lockstep:kernel
func k(t kernel.Thread, out, in []int32, bytes []uint8, n int) {
	i := t.X(); _ = i
` + body + "\n}"
	p, err := compiler.Load(compiler.Config{Package: sources.Package{Files: []sources.File{{Name: "/some/where/k.go", Text: text}}}})
	if err != nil {
		t.Fatal(err)
	}
	m, err := p.Compile(t.Context(), "k")
	if err != nil {
		t.Fatal(err)
	}
	l, err := New(m.Kernels[0].Optimized, set, [3]int{1024, 1024, 1}, [3]int{1, 1, 1})
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestAccesses(t *testing.T) {
	columns := regexp.MustCompile(`(?m)^k\.go:7:\d+  +(.*?)  +(.*)$`)
	for _, c := range []struct {
		set        jit.Set
		body, want string
	}{
		{jit.AVX2, "out[i] = in[i] + in[n]", "store out: vector; load in: vector; load in: uniform"},
		{jit.AVX2, "out[n] = 1", "store out: uniform"},
		{jit.AVX2, "out[i] = in[in[i]]", "store out: vector; load in: gather; load in: vector"},
		{jit.AVX2, "out[i] = int32(bytes[in[i]])", "store out: vector; load bytes: gather, lane by lane; load in: vector"},
		{jit.AVX2, "out[in[i]] = 1", "store out: scatter, lane by lane; load in: vector"},
		{jit.AVX512, "out[in[i]] = 1", "store out: scatter; load in: vector"},
		{jit.AVX2, "out[i] = in[2*i]", "store out: vector; load in: vectors and shuffles"},
		{jit.AVX2, "out[2*i] = 1", "store out: scatter, lane by lane"},
		{jit.NEON, "for j := range 2 { out[2*i+j] = 1 }", "store out (2 times): vectors, interleaved"},
		{jit.AVX2, "out[t.Y()*n+i] = in[i*n+t.Y()]", "store out: vector; load in: vectors, transposed"},
		{jit.AVX2, "out[i] = table[in[i]&7]", "store out: vector; load table table: table in registers; load in: vector"},
		{jit.AVX512, "out[i] = in[int(float32(i)*0.7)]", "store out: vector; load in: vectors and permutes, or gather if the lanes lie far apart"},
		{jit.AVX2, "if in[i] > 0 { bytes[i] = 1 }", "load in: vector; store bytes: vector, or scatter if a lane is inactive"},
		{jit.AVX512, "if in[i] > 0 { bytes[i] = 1 }", "load in: vector; store bytes: vector"},
		{jit.AVX2, "kernel.AtomicAdd(&out[0], 1)", "atomicadd out: partial results"},
		{jit.AVX2, "kernel.AtomicAdd(&out[n], 1); bytes[i] = 1", "atomicadd out: once for the batch; store bytes: vector"},
		{jit.AVX2, "kernel.AtomicAdd(&out[in[i]], 1)", "atomicadd out: private copy, or lane by lane if the buffer is large; load in: vector"},
		{jit.AVX2, "in[i] = kernel.AtomicAdd(&out[0], 1)", "store in: vector; atomicadd out: lane by lane"},
		{jit.AVX2, "at := func(j int) int32 { return in[j] }; put := func(x int32) { out[i] = x }\nx := at(i)\nput(x + at(n))",
			"load in, from k.go:8: vector; load in, from k.go:9: uniform; store out, from k.go:9: vector"},
		// The loop is first generated on the guess that j stays linear.
		{jit.AVX2, "j := i; for range n { j = int(in[j]) }; out[i] = int32(j)", "load in: gather, lane by lane; store out: vector"},
	} {
		text := list(t, c.set, c.body).Accesses()
		if got := strings.ReplaceAll(strings.TrimSpace(columns.ReplaceAllString(text, "$1: $2")), "\n", "; "); got != c.want {
			t.Errorf("%s on %s:\ngot  %s\nwant %s", c.body, c.set, got, c.want)
		}
	}
}

func TestInstructions(t *testing.T) {
	const body = "x := in[i] // \x1b[2J\n\tfor range n { x = in[x] * 77 }\n\tout[i] = x"
	for set, vector := range map[jit.Set]string{jit.AVX512: "zmm", jit.AVX2: "ymm", jit.NEON: "v"} {
		text := list(t, set, body).Instructions()
		for _, want := range []string{
			`// k\.go:7: x := in\[i\] //  \[2J\n(\t.*\n)*\tV = load\.v32\.i32 \[\w+.*\]\n`,
			`// k\.go:8: for range n \{ x = in\[x\] \* 77 \}\n(\t.*\n)*\tV = gather\.v32\.i32 \[\w+\+V\*4\] under `,
			`// k\.go:9: out\[i\] = x\n(\t.*\n)*\tstore\.i32 \[.*\], V\n`,
			`\{77\.\.\.\}`, `\[frame\.Task\+8\]`, `: // loop, depth 3\n`, `\tbail out to b\d+ unless `, `: // bailouts start again here; warm\n`,
		} {
			if !regexp.MustCompile(strings.ReplaceAll(want, "V", vector+`\d+`)).MatchString(text) {
				t.Fatalf("%s: nothing matches %s in\n%s", set, want, text)
			}
		}
		labels := regexp.MustCompile(`(?m)^b\d+`).FindAllString(text, -1)
		for _, jump := range regexp.MustCompile(`to (b\d+)`).FindAllStringSubmatch(text, -1) {
			if !slices.Contains(labels, jump[1]) {
				t.Errorf("%s: there is a jump to %s, but no such label", set, jump[1])
			}
		}
	}
}

func TestNegatedComparison(t *testing.T) {
	text := list(t, jit.AVX512, "x := in[i]; if x < 3 { x = 0 }; out[i] = x").Instructions()
	if !strings.Contains(text, " = !lts.m32 zmm") {
		t.Errorf("the comparison is not shown as negated:\n%s", text)
	}
}
