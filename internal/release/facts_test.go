package release

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"testing"
)

func TestFactsTellBreaksFromAdditions(t *testing.T) {
	factsOf := func(declarations string) []string {
		fset := token.NewFileSet()
		f, err := parser.ParseFile(fset, "p.go", "package p;"+declarations, 0)
		check(t, err)
		p, err := new(types.Config).Check("p", fset, []*ast.File{f}, nil)
		check(t, err)
		return facts(p)
	}
	for _, c := range []struct {
		before, after string
		breaks        bool
	}{
		{"func F(a int) {}", "func F(b int) {}; func G() {}", false},
		{"func F() {}", "", true},
		{"func F(int) {}", "func F(int, ...int) {}", true},
		{"func F[T any](T) {}", "func F[T comparable](T) {}", true},
		{"const C = 1", "const C = 2", true},
		{"type S struct{ A int }", "type S struct{ A, B, c int }; func (S) M() {}", false},
		{"type S struct{ A int }", "type S struct{ A int32 }", true},
		{"type S struct{ A int }", "type S struct{ A int; b []int }", true},
		{"type S struct{ A int `json:\"a\"` }", "type S struct{ A int }", true},
		{"type S int; func (S) M() {}", "type S int; func (*S) M() {}", true},
		{"type I interface{ M() }", "type I interface{ M(); N() }", true},
		{"type I interface{ M() }", "type I interface{ M(int) }", true},
		{"type I interface{ M(); m() }", "type I interface{ M(); N(); n() }", false},
		{"type N interface{ int | uint }", "type N interface{ int }", true},
	} {
		if lost := without(factsOf(c.before), factsOf(c.after)); (len(lost) > 0) != c.breaks {
			t.Errorf("from %q to %q loses %q", c.before, c.after, lost)
		}
	}
}
