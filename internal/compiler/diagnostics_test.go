package compiler_test

import (
	"errors"
	"go/constant"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/sources"
)

// header starts the kernel sources of these tests, and takes one line.
const header = `package k; import "github.com/lockstep-go/lockstep/kernel"` + "\n"

func config(text string) compiler.Config {
	return compiler.Config{Package: sources.Package{Files: []sources.File{{Name: "k.go", Text: text}}}}
}

func compile(t testing.TB, cfg compiler.Config) (*compiler.Module, error) {
	t.Helper()
	p, err := compiler.Load(cfg)
	if err != nil {
		return nil, err
	}
	return p.Compile(t.Context(), p.Kernels()...)
}

func mustCompile(t testing.TB, text string) *compiler.Module {
	t.Helper()
	m, err := compile(t, config(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func wantRefusal(t *testing.T, err error, message string) {
	t.Helper()
	if _, ok := errors.AsType[*backend.SourceError](err); !ok || !strings.Contains(err.Error(), message) {
		t.Errorf("got error %.300v, want a SourceError with %q", err, message)
	}
}

// TestDiagnostics compiles each file in testdata/diagnostics. A comment
// /*ERROR "text"*/ expects a message with that text at the very next character,
// and // ERROR "text" expects one anywhere on the next line.
func TestDiagnostics(t *testing.T) {
	paths, _ := filepath.Glob("testdata/diagnostics/*.go")
	if len(paths) == 0 {
		t.Fatal("no files")
	}
	marker := regexp.MustCompile(`/\*ERROR "(.*?)"\*/|// ERROR "(.*)"`)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			want := map[backend.Position]string{}
			for i, line := range strings.Split(string(text), "\n") {
				for _, m := range marker.FindAllStringSubmatchIndex(line, -1) {
					if m[2] >= 0 {
						want[backend.Position{File: "k.go", Line: i + 1, Column: m[1] + 1}] = line[m[2]:m[3]]
					} else {
						want[backend.Position{File: "k.go", Line: i + 2}] = line[m[4]:m[5]]
					}
				}
			}
			_, err = compile(t, config(string(text)))
			got, ok := errors.AsType[*backend.SourceError](err)
			if !ok {
				t.Fatalf("got %v, want diagnostics", err)
			}
			for _, d := range got.Diagnostics {
				at := d.Position
				if want[at] == "" {
					at.Column = 0
				}
				if want[at] == "" || !strings.Contains(d.Message, want[at]) {
					t.Errorf("unexpected %s", d)
				}
				delete(want, at)
			}
			for at, message := range want {
				t.Errorf("missing %s: %s", at, message)
			}
		})
	}
}

func TestDefine(t *testing.T) {
	const text = header + `
//lockstep:const
const (
	N = 4
	Scale = 2.0
	Small uint8 = 1
	Third = float32(1) / 3
	On = true
)
const Fixed = 1
//lockstep:kernel group=N
func k(t kernel.Thread) {}`
	number := constant.MakeFloat64
	for _, c := range []struct {
		name          string
		value         constant.Value
		want, refusal string
	}{
		{name: "N", value: constant.MakeInt64(32), want: "32"},
		{name: "N", value: number(8), want: "8"},
		{name: "Scale", value: number(-0.375), want: "-3/8"},
		{name: "Third", value: number(0.1), want: "13421773/134217728"},
		{name: "On", value: constant.MakeBool(false), want: "false"},
		{name: "N", value: number(1.5), refusal: "cannot define N as 1.5"},
		{name: "N", value: constant.MakeInt64(-1), refusal: "from 1 to 1024"},
		{name: "On", value: constant.MakeInt64(1), refusal: "cannot define On"},
		{name: "Scale", value: constant.MakeString("1); panic("), refusal: "cannot define Scale"},
		{name: "Small", value: constant.MakeInt64(256), refusal: "overflows"},
		{name: "Fixed", value: constant.MakeInt64(2), refusal: "marked: N, Scale, Small, Third, On"},
	} {
		cfg := config(text)
		cfg.Defines = map[string]constant.Value{c.name: c.value}
		cfg.Defaults = map[string]constant.Value{c.name: constant.MakeInt64(7), "Unmatched": constant.MakeInt64(7)}
		p, err := compiler.Load(cfg)
		switch {
		case c.refusal != "":
			wantRefusal(t, err, c.refusal)
		case err != nil:
			t.Errorf("%s = %v: %v", c.name, c.value, err)
		case p.Constants()[c.name].ExactString() != c.want:
			t.Errorf("%s = %v gave %s, want %s", c.name, c.value, p.Constants()[c.name].ExactString(), c.want)
		}
	}

	cfg := config(text)
	cfg.Defaults = map[string]constant.Value{"Scale": constant.MakeInt64(3)}
	p, err := compiler.Load(cfg)
	if err != nil {
		t.Fatal(err)
	}
	if got := p.Types().Scope().Lookup("Scale").Type().String(); got != "untyped float" {
		t.Errorf("an integer made Scale an %s, so 1/Scale would be 0", got)
	}
}

func TestKernelNames(t *testing.T) {
	p, err := compiler.Load(config(header + `
type Pair[T any] struct{ A, B T }
//lockstep:kernel types=Pair[int8],kernel.Float16
func two[A, B any](t kernel.Thread, a []A, b B) {}
//lockstep:kernel
func real[F kernel.Float](t kernel.Thread, x []F) {}`))
	if err != nil {
		t.Fatal(err)
	}
	m, err := p.Compile(t.Context(), "two[Pair[int8],kernel.Float16]", "two[byte, complex64]")
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"struct{int8;int8} struct{uint16}", "uint8 complex64"} {
		if params := m.Signatures()[i].Params; params[0].Layout+" "+params[1].Layout != want {
			t.Errorf("got parameters %v, want %s", params, want)
		}
	}
	for name, refusal := range map[string]string{
		"three": "no kernel", "real": "takes 1 type arguments, not 0", "real[int]": "does not satisfy",
		"real[string]": "no numeric type", "real[float32": "no kernel", "two[Pair[int],int]": "types=",
	} {
		_, err := p.Compile(t.Context(), name)
		wantRefusal(t, err, refusal)
	}
}

func TestSourceAsSaved(t *testing.T) {
	const clean = header + "\n//lockstep:const\nconst größe = 8\n\n//lockstep:kernel group=größe\nfunc 核(t kernel.Thread, ω []int) {\n\tprintln(`a\nb`)\n\tω[t.X()] = größe\n}\n"
	want := mustCompile(t, clean).Kernels[0].Optimized
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "byte-order mark": "\uFEFF" + clean,
		"trailing spaces": strings.ReplaceAll(clean, "größe\n", "größe  \n"), "no last newline": strings.TrimSpace(clean),
	} {
		if got := mustCompile(t, text).Kernels[0].Optimized; got.String() != want.String() || got.Prints[0].Text[0] != "a\nb\n" {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
	_, err := compile(t, config("\xff\xfep\x00a\x00"))
	wantRefusal(t, err, "UTF-16")
	_, err = compile(t, config(header+"// gr\xf6\xdfe"))
	wantRefusal(t, err, "k.go:2:6: illegal UTF-8")
}
