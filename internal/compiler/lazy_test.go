package compiler_test

import (
	"errors"
	"fmt"
	"go/constant"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/sources"
)

func lazily(cfg compiler.Config) compiler.Config {
	cfg.Lazy = true
	return cfg
}

// wantSameLazily compiles all kernels at once, so that they race to check the bodies that they share.
func wantSameLazily(t *testing.T, cfg compiler.Config) {
	t.Helper()
	want, err1 := compile(t, cfg)
	got, err2 := compile(t, lazily(cfg))
	if err := errors.Join(err1, err2); err != nil || len(want.Kernels) == 0 {
		t.Fatalf("no kernels: %v", err)
	}
	for i, k := range want.Kernels {
		if lazy := got.Kernels[i].Plain; lazy.String() != k.Plain.String() || !reflect.DeepEqual(lazy.Signature(), k.Plain.Signature()) {
			t.Errorf("got\n%s\nwant\n%s", lazy, k.Plain)
		}
	}
}

func TestLazyLoadGivesTheSameKernels(t *testing.T) {
	paths, _ := filepath.Glob("testdata/valid/*.go")
	for _, path := range append(paths, "optest/testdata/everything.go") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			wantSameLazily(t, config(string(text)))
		})
	}
}

func TestLazyLoadKeepsScopes(t *testing.T) {
	helper := sources.Package{Path: "example.com/helper", Files: []sources.File{{Name: "h.go", Text: `package helper
import . "math/bits"
type Box[T any] struct{ V T }
func (b *Box[E]) Set(v E) { b.V = v }
func (Box[_]) Ones(n uint) (count int) { count, more := OnesCount(n), 1; return count + more }
var Squares = squares()
func squares() (all [4]int) { for i := range all { all[i] = i * i }; return }`}}}
	cfg := config(header + `import h "example.com/helper"
type counter int
func (c counter) next() counter { old := &c; c, step := c+1, counter(2); return *old + step }
func pair[T any](v T) T { type two struct{ a, b T }; return two{v, v}.b }
//lockstep:kernel types=int32 types=float64
func generic[T int32 | float64](t kernel.Thread, x []T) { var b h.Box[T]; b.Set(pair(x[0])); x[b.Ones(uint(t.X()))] = b.V }
//lockstep:kernel
func plain(t kernel.Thread, x []int) { x[counter(t.X()).next()] = pair(h.Squares[x[0]]) }`)
	cfg.Import = func(path string) (sources.Package, bool) { return helper, path == helper.Path }
	wantSameLazily(t, cfg)
}

func TestLazyLoadChecksOnlyWhatAKernelUses(t *testing.T) {
	cfg := config(header + `
func broken() int { return missing }
//lockstep:kernel
func bad(t kernel.Thread, x []int) { x[0] = broken() }
//lockstep:kernel
func good(t kernel.Thread, x []int) { x[0] = 1 }`)
	_, want := compiler.Load(cfg)
	wantRefusal(t, want, "k.go:3:28: undefined: missing")
	p, err := compiler.Load(lazily(cfg))
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if _, err := p.Compile(t.Context(), "bad"); !reflect.DeepEqual(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		if _, err := p.Compile(t.Context(), "good"); err != nil {
			t.Error(err)
		}
	}
}

func TestLazyLoadReportsWhatADefinitionBreaks(t *testing.T) {
	for name, text := range map[string]string{
		"constant":          "func f() uint8 { return N }",
		"derived constant":  "const M = N + 1\nfunc f() uint8 { return M }",
		"repeated constant": "const (A = N + iota; B)\nfunc f() uint8 { return B }",
		"field":             "type row [N]int\ntype s struct{ r row }\nfunc f(x s) [4]int { return x.r }",
		"table":             "var table [N]int\nfunc f() [4]int { return table }",
		"result":            "func g() (r [N]int) { return }\nfunc f() [4]int { return g() }",
		"method":            "type s int\nfunc (*s) m([N]int) {}\nfunc g[T interface{ m([4]int) }]() {}\nfunc f() { g[*s]() }",
		"two bodies":        "func f() uint8 { return N }\nfunc g() int8 { return N }",
	} {
		cfg := config("package k\n//lockstep:const\nconst N = 4\n" + text)
		if _, err := compiler.Load(cfg); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		cfg.Defines = map[string]constant.Value{"N": constant.MakeInt64(300)}
		_, want := compiler.Load(cfg)
		if _, got := compiler.Load(lazily(cfg)); want == nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestLazyLoadRefusesAnInitializationCycle(t *testing.T) {
	_, err := compile(t, lazily(config(header+`
var a, b = f(), g()
func f() int { return b }
func g() int { return a }
//lockstep:kernel
func k(t kernel.Thread, x []int) { x[0] = a }`)))
	wantRefusal(t, err, "initialization cycle for a")
}

func TestSyntaxErrorsComeInTheOrderOfFiles(t *testing.T) {
	var cfg compiler.Config
	var want []string
	for i := range 12 {
		padding := 1000 * (12 - i) // the first take longest to parse
		name := fmt.Sprintf("f%d.go", i)
		cfg.Package.Files = append(cfg.Package.Files, sources.File{Name: name, Text: "package k\n" + strings.Repeat("var _ int\n", padding) + "var _ = 1 2\n"})
		want = append(want, fmt.Sprintf("%s:%d:11", name, padding+2))
	}
	_, err := compiler.Load(cfg)
	var got []string
	if source, ok := errors.AsType[*backend.SourceError](err); ok {
		for _, d := range source.Diagnostics {
			got = append(got, d.Position.String())
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got errors at %v, want %v", got, want)
	}
}
