package compiler_test

import (
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// TestOptimizations pins what the passes achieve. That they keep results is the
// business of conformance and of the random kernels.
func TestOptimizations(t *testing.T) {
	for _, c := range []struct {
		name, options, body string
		op                  ir.Op
		want                int
	}{
		{"range needs no check", "", "for i := range x { x[i]++ }", ir.Check, 0},
		{"a test needs no check", "", "if i := t.X(); i < len(x) && n > 0 { x[i] = 1 }", ir.Check, 0},
		{"early return needs no check", "", "i := t.X(); if i >= len(x) { return }; x[i] = 1", ir.Check, 0},
		{"strided loop needs no check", "", "for i := t.X(); i < len(x); i += t.SizeX() { x[i] = 1 }", ir.Check, 0},
		{"one check for a load and a store", "", "x[n]++", ir.Check, 1},
		{"remainder checks only its divisor", "", "x[t.X()%len(x)] = 1", ir.Check, 1},
		{"negative remainder keeps its check", "", "x[n%len(x)] = 1", ir.Check, 2},
		{"counter that may wrap keeps its check", "", "for i := 0; i < len(x); i += n { x[i] = 1 }", ir.Check, 1},
		{"unchecked keeps division", "unchecked", "x[n:][n] = 1 / n", ir.Check, 1},
		{"fixed group indexes shared memory", "group=16", "kernel.Shared[[16]int](t)[t.LocalX()] = 1", ir.Check, 0},
		{"natural halves shift", "", "x[0] = t.X() / 2", ir.ShrU, 1},
		{"small loops unroll into registers", "unchecked", "var a [9][9]int; for i := range 9 { for j := range 9 { a[i][j] = x[j] } }; x[0] = a[3][4]", ir.Store, 1},
		{"copies of a load count once", "unchecked", "var a [8][8]float32; for k := range 8 { for i := range 8 { for j := range 8 { a[i][j] += y[k*8+i] * y[k*8+j] } } }; for i := range 8 { for j := range 8 { x[i*8+j] = int(a[i][j]) } }", ir.Loop, 0},
		{"small branches flatten", "", "v := n; if n < 0 { v = -n } else if n > 9 { v = 9 }; x[0] = v", ir.If, 0},
		{"last returns flatten", "", "x[0] = func() int { v := x[1]; if v < n { return v * 3 }; return v + n }()", ir.If, 0},
		{"unless one of them reads", "", "x[0] = func() int { v := x[1]; if v < n { return x[v] }; return v + n }()", ir.If, 1},
		{"loads are reused", "", "x[0] = x[n] * x[n]", ir.Load, 1},
		{"stores may alias", "", "v := x[n]; y[0] = 1; x[0] = v + x[n]", ir.Load, 2},
		{"exact float32 needs no float64", "", "y[0] = float32(math.Floor(float64(y[1])))", ir.FloatConv, 0},
		{"a range test rules out NaN", "", "if v := y[1]; kernel.Abs(v) < 9 { y[0] = v * 3 }", ir.Canonicalize, 0},
		{"so does an early return", "", "v := y[1]; if !(v > 0) { return }; y[0] = v", ir.Canonicalize, 0},
		{"a failed test does not", "", "v := y[1]; if v > 0 { return }; y[0] = v", ir.Canonicalize, 1},
		{"infinity may still make one", "", "if v := y[1]; v > 0 { y[0] = v * 0 }", ir.Canonicalize, 1},
		{"no fault, no fault check", "group=32 unchecked", "x[t.X()] = kernel.Shuffle(t, x[0], 1)", ir.Barrier, 0},
		{"a fault needs a fault check", "group=32", "x[t.X()] = kernel.Shuffle(t, x[0], 1)", ir.Barrier, 1},
	} {
		text := strings.TrimSpace(header) + "; import \"math\"; const _ = math.Pi\n//lockstep:kernel " + c.options +
			"\nfunc k(t kernel.Thread, x []int, y []float32, n int) {\n" + c.body + "\n}"
		k, got := mustCompile(t, text).Kernels[0].Optimized, 0
		k.Body.Walk(func(v *ir.Value) {
			if v.Op == c.op {
				got++
			}
		})
		if got != c.want {
			t.Errorf("%s: %d of %s, want %d, in\n%s", c.name, got, c.op, c.want, k)
		}
	}
}

func TestHoist(t *testing.T) {
	k := mustCompile(t, kernelWith("n := x[0]; for i := range x { x[i] = n*n + 7/n }")).Kernels[0].Optimized
	outside := map[ir.Op]int{}
	for _, v := range k.Body {
		outside[v.Op]++
	}
	if outside[ir.Mul] != 1 || outside[ir.DivS] != 0 {
		t.Errorf("want the product ahead of the loop, and the division behind its check:\n%s", k)
	}
}
