package compiler_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/sources"
)

func TestDiagnosticsInLibrariesNameTheCall(t *testing.T) {
	const library = `package lib
import "github.com/lockstep-go/lockstep/kernel"
func Scratch(t kernel.Thread) *[4]int { return kernel.Shared[[4]int](t) }
func Wait(t kernel.Thread) { wait(t) }
func wait(t kernel.Thread) { t.Barrier() }
func WaitIf(t kernel.Thread, b bool) { if b { t.Barrier() } }
func Clear(p *int) { *p = 0 }
func Keep[T any](t kernel.Thread) { kernel.Shared[T](t) }
func Vote(t kernel.Thread) { kernel.Ballot(t, true); t.Barrier() }
`
	for body, want := range map[string]string{
		"for range n { lib.Scratch(t) }":   "lib.go:3:48: * (in Scratch, called at k.go:7:15)",
		"lib.Keep[*int](t)":                "lib.go:8:37: * (in Keep, called at k.go:7:1)",
		"lib.WaitIf(t, t.X() < n)":         "lib.go:6:43: * (in WaitIf, called at k.go:7:1)",
		"lib.Clear(&table[n])":             "lib.go:7:22: * (in Clear, called at k.go:7:1)",
		"if t.X() < n { lib.Wait(t) }":     "k.go:7:4: * at lib.go:5:30 (in wait, called at lib.go:4:30 in Wait, called at k.go:7:16); * the condition",
		"if t.X() < n { lib.Vote(t) }":     "k.go:7:4: * of a group, * barrier at lib.go:9:54 (in Vote, called at k.go:7:16); * the condition",
		"if t.X() < n { t.Barrier() }":     "k.go:7:4: * at k.go:7:16; * the condition",
		"kernel.AtomicAdd(&x[0], 1)":       "k.go:7:* parallel.Accumulator32 *",
		"kernel.AtomicAdd(&n, x[0])":       "k.go:7:* parallel.Accumulator32 *",
		"kernel.AtomicMax(&n, 0.5)":        "k.go:7:* parallel.Accumulator32 *",
		"kernel.AtomicAdd(new(weight), 1)": "k.go:7:* parallel.Accumulator32 *",
	} {
		cfg := config(`package p
import ("example.com/lib"; "github.com/lockstep-go/lockstep/kernel")
var table [4]int
type weight float64; func _(t kernel.Thread) { lib.Wait(t) }
//lockstep:kernel
func k(t kernel.Thread, n int, x []float32) {
` + body + "\n}")
		cfg.Import = func(path string) (sources.Package, bool) {
			return sources.Package{Path: path, Files: []sources.File{{Name: "lib.go", Text: library}}}, path == "example.com/lib"
		}
		_, err := compile(t, cfg)
		if _, ok := errors.AsType[*backend.SourceError](err); !ok || !matches(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", body, err, want)
		}
	}
}

// matches reports whether all of text fits a pattern in which a star stands for anything.
func matches(text, pattern string) bool {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(text)
}

func TestFaultsNameTheirOperand(t *testing.T) {
	const helpers = `
type rows struct{ data []int }
func (r rows) at(i int) int { return r.data[i] }
func (r *rows) drop() { r.data = nil }
func (r rows) after(i int) int { r.drop(); return r.data[i] }
func at(m []int, i int) int { return m[i] }
func inner(m []int, i int) int { return at(m[1:], i) }
func viaPointer(p *[4]int, i int) int { return p[i] }
func viaLiteral(m []int, i int) int { return func() int { return m[i] }() }
func swapped(m, other []int, i int) int { p := &m; *p = other; return m[i] }
func last(i int, all ...int) int { return all[i] }
func both(m []int) ([]int, int) { return m, len(m) }
`
	for call, want := range map[string]string{
		"x[n%7]":               "x",
		"x[n%7:][n]":           "x[n % 7:]",
		"at(x, n)":             "x",
		"inner(x, n)":          "x[1:]",
		"mine.at(n)":           "mine.data",
		"rows.at(mine, n)":     "mine.data",
		"mine.after(n)":        "r.data",
		"viaPointer(&four, n)": "four",
		"viaLiteral(x, n)":     "x",
		"swapped(x, x[1:], n)": "m",
		"last(n, 1, 2)":        "all",
		"last(n, x...)":        "x",
		"at(both(x))":          "m",
		"at(x[n" + strings.Repeat("+n", 30) + ":], n)": "m",
		"x[n" + strings.Repeat("+n", 30) + ":][n]":     "the operand",
	} {
		m := mustCompile(t, header+helpers+"//lockstep:kernel\nfunc k(t kernel.Thread, n int, x []int) {\n"+
			"mine, four := rows{x}, [4]int{}; _, _ = mine, four\n_ = "+call+"\n}")
		sites := m.Kernels[0].Plain.Sites
		got := sites[len(sites)-1].Message([2]uint64{9, 4})
		if want := fmt.Sprintf("index 9 out of range for %s, with length 4", want); got != want {
			t.Errorf("%s: got %q, want %q", call, got, want)
		}
	}
}

func TestFaultInATableShowsItsValues(t *testing.T) {
	_, err := compile(t, config(header+`
func fill() (a [3]int) { for i := range 4 { a[i] = i }; return a }
var table = fill()
//lockstep:kernel
func k(t kernel.Thread, x []int) { x[0] = table[1] }`))
	wantRefusal(t, err, "index 3 out of range for a, with length 3")
}
