package twin_test

import (
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/testing/randkernel/twin"
)

func TestTwinSpellsOutTheRules(t *testing.T) {
	const head = `package main
import "math"
type pair struct{ n int }
func (p *pair) bump() int { p.n++; return p.n }
func (p pair) plus(n int) int { return p.n + n }
func _(x, y float32, z complex64, n int, a [4]int, s []int, p pair) { _ = math.Pi
`
	judge, err := twin.NewJudge(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for statement, want := range map[string]string{
		"x = x*y + y/4":               "x = float32(x * y) + float32(y / 4)",
		"x *= y + 1":                  "x = float32(strict.Now(x) * (y + 1))",
		"z = z * z / z":               "z = strict.Div64(strict.Mul64(z, z), z)",
		"n = int(x) + int(int8(n))":   "n = strict.Convert[int](x) + int(int8(n))",
		"_ = math.Float32bits(x)":     "_ = strict.Float32bits(x)",
		"n = n*n + a[n]":              "n = n * n + a[n]",
		"a[n] = p.n + p.bump()":       "a[strict.Now(n)] = strict.Now(p.n) + p.bump()",
		"s[0] = p.plus(a[p.bump()])":  "strict.Now(s)[0] = strict.Now(p).plus(strict.Now(a[p.bump()]))",
		"p.n += p.bump()":             "{ at := &p.n; *at = strict.Now(*at) + (p.bump()) }",
		"if n < p.bump() { n = p.n }": "if strict.Now(n) < p.bump() { n = p.n }",
	} {
		text, err := judge.Twin("k.go", head+statement+"\n}\n", false)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Split(text, "\n")[strings.Count(head, "\n")]; got != want {
			t.Errorf("%s:\n got %s\nwant %s", statement, got, want)
		}
	}
}
