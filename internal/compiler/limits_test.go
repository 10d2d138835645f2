package compiler_test

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/cpu/jit"
)

// repeat joins format for i from 1 to n. The arguments are i and i-1.
func repeat(format string, n int) string {
	var b strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&b, "%[1]s"+format, "", i, i-1)
	}
	return b.String()
}

func kernelWith(body string) string {
	return header + "//lockstep:kernel\nfunc k(t kernel.Thread, x []int) {\n" + body + "\n}\n"
}

func TestLimits(t *testing.T) {
	for refusal, text := range map[string]string{
		"bytes of kernel source":          kernelWith("//" + strings.Repeat("x", 4<<20)),
		"nested more than 2000":           kernelWith("x[0] = " + strings.Repeat("(", 3000) + "1" + strings.Repeat(")", 3000)),
		"exceeded max nesting":            kernelWith("x[0] = " + strings.Repeat("(", 1<<20)),
		"branches are nested":             kernelWith(repeat("if x[%[2]d] > 0 {", 300) + "x[0] = 1" + strings.Repeat("}", 300)),
		"calls are nested":                kernelWith("f300()") + "func f0() {}\n" + repeat("func f%[2]d() { f%[3]d() }\n", 300),
		"past 1048576 operations":         kernelWith("f60()") + "func f0() {}\n" + repeat("func f%[2]d() { f%[3]d(); f%[3]d() }\n", 60),
		"more than 65536 fields":          kernelWith("var v T60; _ = &v") + "type T0 struct{}\n" + repeat("type T%[2]d struct{ a, b T%[3]d }\n", 60),
		"string constant is longer":       kernelWith("println(s60)") + "const s0 = `x`\n" + repeat("const s%[2]d = s%[3]d + s%[3]d\n", 60),
		"deep once its calls are inlined": kernelWith("f150()") + "func f0() {}\n" + repeat("func f%[2]d() {"+strings.Repeat("{", 1000)+"f%[3]d()"+strings.Repeat("}", 1000)+"}\n", 150),
		"a thread's arrays take":          kernelWith(repeat("var v%[2]d [64]int\n", 200) + "for range x {\n" + repeat("v%[2]d = v%[2]d\n", 200) + repeat("if x[%[2]d] > 0 { break }\n", 5000) + "}"),
		"choose among more than":          kernelWith("p := new(int)\n" + repeat("if x[%[2]d] > 0 { p = new(int) }; *p += *p\n", 400)),
	} {
		t.Run(refusal, func(t *testing.T) {
			_, err := compile(t, config(text))
			wantRefusal(t, err, refusal)
		})
	}
}

// shapes are ways in which kernels grow, by their size.
var shapes = map[string]func(n int) string{
	"straight": func(n int) string {
		return kernelWith("v0 := t.X()\n" + repeat("v%[2]d := v%[3]d*x[%[2]d] + 1; x[t.X()] = v%[2]d\n", n))
	},
	"branches": func(n int) string {
		return kernelWith("v := 0\n" + repeat("if x[t.X()] > %[2]d { v += x[%[3]d] } else { v-- }\n", n) + "x[0] = v")
	},
	"cases": func(n int) string {
		return kernelWith("switch t.X() {\n" + repeat("case %[2]d: x[%[3]d]++\n", n) + "}")
	},
	"else-ifs": func(n int) string { return kernelWith(repeat("if t.X() == %[2]d { x[%[3]d]++ } else ", n) + "{}") },
	"loops": func(n int) string {
		return kernelWith("v := 1\n" + repeat("for i := range x[%[2]d] { v += i * v }\n", n) + "x[0] = v")
	},
	"barriers": func(n int) string {
		return kernelWith("s := kernel.Shared[[9]int](t)\n" + repeat("s[t.LocalX()] += x[%[2]d]; t.Barrier()\n", n))
	},
	"variables": func(n int) string {
		return kernelWith(repeat("v%[2]d := 0\n", n) + "for range x {\n" + repeat("v%[2]d += x[v%[2]d]\n", n) + "}")
	},
	"calls": func(n int) string {
		return kernelWith("var s S\n"+repeat("s.add(x[%[2]d:])\n", n)+"x[0] = s.v[1]") +
			"type S struct{ v [4]int }\nfunc (s *S) add(x []int) { for i := range s.v { if x[i] < 0 { return }; s.v[i] += x[i] } }"
	},
}

// compileForAll takes text all the way to each target's code.
func compileForAll(t testing.TB, text string) {
	t.Helper()
	m := mustCompile(t, text)
	_, ptxErr := m.PTX(backend.PTXTarget{Capability: 90})
	_, clErr := m.OpenCL(backend.OpenCLTarget{Has: backend.Float64 | backend.Atomic64, ExactDivide: true})
	if err := errors.Join(ptxErr, clErr); err != nil {
		t.Fatal(err)
	}
	set, err := jit.Best()
	if err != nil {
		return
	}
	for _, k := range m.Kernels {
		code, err := jit.Compile(k.Optimized, set, slog.New(slog.DiscardHandler))
		if err == nil {
			err = code.Close()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// TestMemoryIsLinear counts bytes, which unlike time do not depend on the machine.
func TestMemoryIsLinear(t *testing.T) {
	for name, shape := range shapes {
		allocated := func(n int) float64 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			compileForAll(t, shape(n))
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		allocated(1) // loads the built-in packages
		if ratio := allocated(1000) / allocated(100); ratio > 15 {
			t.Errorf("%s: ten times the source allocates %.1f times as much", name, ratio)
		}
	}
}

func BenchmarkGrowth(b *testing.B) {
	for name, shape := range shapes {
		for _, n := range []int{150, 1500} {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				b.ReportAllocs()
				for text := shape(n); b.Loop(); {
					compileForAll(b, text)
				}
			})
		}
	}
}
