package compiler_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/legalize"
)

// variantsOf compiles a kernel for a GPU, with i, j as its position.
func variantsOf(t *testing.T, options, body string) []compiler.Variant {
	t.Helper()
	m := mustCompile(t, header+"\nvar table = [8][2]int32{{1}, {2}}\n//lockstep:kernel "+options+
		"\nfunc k(t kernel.Thread, x, y []float32, n, m int, b []uint8, d []float64, v [][4]int32) {\ni, j := t.X(), t.Y(); _, _ = i, j\n"+body+"\n}")
	if err := m.AddGPUVariants(t.Context()); err != nil {
		t.Fatal(err)
	}
	return m.Kernels[0].Variants
}

// accesses spells the loads and stores of r, with their sizes.
func accesses(r ir.Region) string {
	var all []string
	r.Walk(func(v *ir.Value) {
		if v.Op == ir.Load || v.Op == ir.Store {
			all = append(all, fmt.Sprint(v.Op.String()[:1], v.Mem.Size()))
		}
	})
	return strings.Join(all, " ")
}

func TestAccessesMerge(t *testing.T) {
	for _, c := range []struct{ name, body, want string }{
		{"four in a row", "for k := range 4 { y[4*i+k] = x[4*i+k] }", "l16 s16"},
		{"in place, backwards", "for k := range 4 { x[4*i+3-k]++ }", "l16 s16"},
		{"rows", "for k := range 4 { x[j*n+4*i+k] = 1 }", "s16"},
		{"narrow indexes", "for k := range int32(4) { x[4*int32(i)+k] = 1 }", "s16"},
		{"a counter", "for k := 4 * i; k < n; k += 64 { x[i] = x[k] + x[k+1] }", "l8 s4"},
		{"a counter that goes astray", "for k := 4 * i; k < n; k += 63 { x[i] = x[k] + x[k+1] }", "l4 l4 s4"},
		{"pairs", "for k := range 4 { x[2*i+k] = 1 }", "s8 s8"},
		{"off centre", "for k := range 4 { x[4*i+k+1] = 1 }", "s4 s8 s4"},
		{"an odd stride", "for k := range 4 { x[5*i+k] = 1 }", "s4 s4 s4 s4"},
		{"part of an element", "v[i][0] = v[j][0] + v[j][3]", "l16 s4"},
		{"nothing past the last one wanted", "y[i] = x[4*i] + x[4*i+1] + x[4*i+2]", "l8 l4 s4"},
		{"no store over a gap", "v[i][0], v[i][3] = 1, 2", "s4 s4"},
		{"bytes", "for k := range 16 { b[16*i+k]++ }", "l16 s16"},
		{"doubles", "d[2*i], d[2*i+1] = d[2*i+1], d[2*i]", "l16 s16"},
		{"a table", "p := table[i&7]; x[0] = float32(p[0] * p[1])", "l8 s4"},
		{"two buffers that may overlap", "for k := range 2 { x[2*i+k], y[2*i+k] = 1, 2 }", "s4 s4 s4 s4"},
		{"a way out", "x[2*i] = 1; if n > 0 { return }; x[2*i+1] = 1", "s4 s4"},
		{"an atomic", "v[i][0] = 1; kernel.AtomicAdd(&v[j][2], 1); v[i][1] = 1", "s4 s4"},
		{"a check", "p := x[2*i]; if p < 0 { panic(\"negative\") }; y[i] = x[2*i+1]", "l4 l4 s4"},
		{"a barrier", "x[2*i] = 1; t.Barrier(); x[2*i+1] = 1", "s4 s4"},
		{"a test for each", "for k := range 4 { if p := 4*i + k; p < n { y[p] = x[p] } }", "l16 s16" + strings.Repeat(" l4 s4", 4)},
		{"an end in the middle", "for k := range 4 { if 4*i+k >= n { break }; y[4*i+k] = 1 }", "s16 s4 s4 s4 s4"},
		{"two such runs", "var a [4]float32; for k := range a { if 4*i+k < n { a[k] = x[4*i+k] } }; t.Barrier(); " +
			"for k := range a { if 4*i+k < n { y[4*i+k] = a[k] } }", "l16 l4 l4 l4 l4 s16 s4 s4 s4 s4"},
		{"shared memory", "s := kernel.Shared[[32][2]float32](t); x[i] = s[i&31][0] + s[i&31][1]", "s4 s4 l8 s4"},
	} {
		// A fixed group keeps a thread to its own element.
		if k := variantsOf(t, "group=32", c.body)[0]; accesses(k.Body) != c.want {
			t.Errorf("%s: got %s, want %s, in\n%s", c.name, accesses(k.Body), c.want, k)
		}
	}
}

func TestCoarsening(t *testing.T) {
	for _, c := range []struct {
		name, body string
		coarsening int
		want       string // of the threads away from the edges
	}{
		{"element-wise", "y[i] += 2 * x[i]", 4, "l16 l16 s16"},
		{"with a test", "if i < n { y[i] = x[i] }", 4, "l16 s16"},
		{"with a branch on data", "if x[i] > 0 { y[i] = 1 }", 0, ""},
		{"doubles", "d[i] *= 2", 2, "l16 s16"},
		{"bytes", "b[i]++", 4, "l4 s4"},
		{"wide already", "v[i] = [4]int32{}", 0, ""},
		{"a stencil", "p := j*n + i; if i == 0 || i == n-1 { return }; y[p] = x[p-1] + x[p] + x[p+1]", 4, "l4 l16 l4 s16"},
		{"a clamp", "y[i] = x[max(i-1, 0)] + x[min(i, n-1)]", 4, "l4 l16 s16"},
		{"halves", "y[i] = x[i/2]", 4, "l8 s16"},
		{"a common loop", "var s float32; for k := range m { s += x[k*n+i] }; y[i] = s", 4, "l16 l16 l16 l16 l16 s16"},
		{"a column", "y[j*n+i] = x[i*m+j]", 4, "l4 l4 l4 l4 s16"},
		{"loops of their own", "var s float32; for range i { s += 3 }; y[i] = s", 0, ""},
		{"a common way out of a part where they differ",
			"p := x[i]; switch { default: if j == 1 { return }; if p > 0 { break }; p = kernel.Sqrt(p) / 3 / p }; y[i] = p", 0, ""},
		{"a check", "y[j*n+i] = x[int(v[j][0])*m+i]", 4, "l4 l16 s16"},
		{"a check after a store", "y[i] = 1; x[int(v[j][0])*m+i] = 1", 0, ""},
		{"a branch in a loop", "var s float32; for k := range m { if p := x[k] - float32(i); p > 0 { s += kernel.Sqrt(p) / p / 3 } }; y[i] = s", 0, ""},
	} {
		k := variantsOf(t, "", c.body)[0]
		if k.Coarsening != c.coarsening {
			t.Errorf("%s: coarsening %d, want %d, in\n%s", c.name, k.Coarsening, c.coarsening, k)
		} else if c.coarsening > 0 {
			inner := k.Body[slices.IndexFunc(k.Body, func(v *ir.Value) bool { return v.Op == ir.If })].Body
			if accesses(inner) != c.want {
				t.Errorf("%s: got %s, want %s, in\n%s", c.name, accesses(inner), c.want, k)
			}
		}
	}
}

func TestWideVariantsRejectLaunches(t *testing.T) {
	const length = 1 << 24
	for _, c := range []struct {
		name, body          string
		width, height, n, m int
		admitted            bool
	}{
		{"a large grid", "x[j*n+i] = 1", 1001, 100, 1004, 0, true},
		{"a small one", "x[j*n+i] = 1", 1001, 10, 1004, 0, false},
		{"a narrow one", "x[j*n+i] = 1", 8, 10000, 8, 0, false},
		{"an odd pitch", "x[j*n+i] = 1", 1001, 100, 1002, 0, false},
		{"a few threads at the edge", "if i < m { x[i] = 1 }", 1 << 20, 1, 0, 1<<20 - 100, true},
		{"an edge at the buffer's end", "if i+1 < len(x) { x[i] = 1 }", length, 1, 0, 0, true},
		{"a loop", "var s int32; for k := range m { s += data[max(i-k, 0)] }; x[j*n+i] = float32(s)", 1024, 512, 1024, 9, true},
		{"too few threads for one", "var s int32; for k := range m { s += data[max(i-k, 0)] }; x[j*n+i] = float32(s)", 1024, 511, 1024, 9, false},
		{"most threads at the edge", "if i < m { x[i] = 1 }", 1 << 20, 1, 0, 100, false},
	} {
		m := guarded(t, "", c.body)
		if err := m.AddGPUVariants(t.Context()); err != nil {
			t.Fatal(err)
		}
		v := m.Kernels[0].Variants[0]
		if failure := v.Guard.FailedPrecondition(launchOf(v.Kernel, c.width, c.height, length, c.n, c.m)); v.Coarsening != 4 || (failure == "") != c.admitted {
			t.Errorf("%s: coarsening %d, and the failure is %q", c.name, v.Coarsening, failure)
		}
	}
}

func TestDivisionsGetCheaper(t *testing.T) {
	for body, want := range map[string]bool{
		"v[i][0] = int32(b[i]) / v[i][1]":                     true,
		"v[i][0] = v[i][2]/7 + int32(uint64(n)%1000)":         true,
		"v[i][0] = v[i][2] >> 12 % v[i][1]":                   true,
		"v[i][0] = v[i][2] >> 11 / v[i][1]":                   false,
		"v[i][0] = int32(uint32(b[i]) / uint32(v[i][1]))":     false,
		"v[i][0] = int32(uint32(b[i]) / uint32(v[i][1]&255))": true,
	} {
		k := variantsOf(t, "", body)[0].Kernel
		for _, pass := range legalize.Passes(legalize.Target{}) {
			k = pass.Transform(k, nil)
		}
		if got := count(k, func(v *ir.Value) bool { return v.Op.IsDivision() }) == 0; got != want {
			t.Errorf("%s: got %t in\n%s", body, got, k)
		}
	}
}

func TestTileWidths(t *testing.T) {
	for body, want := range map[string]int{
		"y[j*n+i] = x[j*m+i] + x[j*m+m+i]":              0,
		"if x[j*m+i] > 0 { y[j*n+i] = 1 }":              backend.MaxGroupSize,
		"y[j*n+i] = x[i*m+j]":                           8,
		"y[j*n+i] = x[i*512+j]":                         8,
		"y[i] = x[i*m]":                                 0,
		"for x[j*n+i] < 100 { x[j*n+i] *= 3 }":          8,
		"for k := range m { x[j*n+i] *= float32(k+i) }": 0,
	} {
		if k := variantsOf(t, "", body)[0]; k.TileWidth != want {
			t.Errorf("%s: got %d, want %d, in\n%s", body, k.TileWidth, want, k)
		}
	}
}

func TestLoopsArePartlyUnrolled(t *testing.T) {
	for body, want := range map[string]string{
		"for k := range n { s = s*s + x[k*m] }":              "l4 l4 l4 l4 l4 s4",
		"for k := range n { s = s*s + x[k] }":                "l16 l4 s4",
		"for k := range n { s += x[k]; y[k] = s }":           "l16 s16 l4 s4 s4",
		"for k := range n { s += y[k]; y[k+m] = s }":         "l4 s4 s4",
		"for k := range n { s += x[v[k][0]] }":               strings.Repeat("l4 ", 10) + "s4",
		"for k := range n { if s += x[k]; s > 9 { break } }": "l4 s4",
	} {
		// A loop of its own keeps a thread to its own element.
		if k := variantsOf(t, "", "for range i { }; s := float32(i); "+body+"; y[i] = s")[0]; accesses(k.Body) != want {
			t.Errorf("%s: got %s, want %s, in\n%s", body, accesses(k.Body), want, k)
		}
	}
}

// TestLoadsStartEarlyPastShortCircuits has a load under a condition that itself ends in a load.
func TestLoadsStartEarlyPastShortCircuits(t *testing.T) {
	k := variantsOf(t, "", "for range i { }; var s float32; for k := range n { if k*m < i && x[k*m] > 0 { s = s*s + y[k*m] } }; y[i] = s")[0]
	waits := func(v *ir.Value) bool {
		return v.Op == ir.If && v.Contains(func(v *ir.Value) bool { return v.Op == ir.Load }) && v.Contains(func(v *ir.Value) bool { return v.Op == ir.FMul })
	}
	if loads := strings.Count(accesses(k.Body), "l4"); loads != 10 || count(k.Kernel, waits) != 1 {
		t.Errorf("want ten loads, and only the last loop's to stand with its use, in\n%s", k)
	}
}

// TestDriversMayUnrollColumns has an inner loop along a row, and one down a column.
func TestDriversMayUnrollColumns(t *testing.T) {
	for index, want := range map[string]int{"r*m+k": 2, "k*m+r": 1} {
		k := variantsOf(t, "", "var s float32; for r := range i { for k := range n { s = s*s + x["+index+"] } }; y[i] = s")[0]
		if got := count(k.Kernel, func(v *ir.Value) bool { return v.Op == ir.Loop && v.NoUnroll }); got != want {
			t.Errorf("x[%s]: %d loops are kept from unrolling, want %d, in\n%s", index, got, want, k)
		}
	}
}

// TestRegistersAllowLargerLoops has twelve loads in an iteration.
func TestRegistersAllowLargerLoops(t *testing.T) {
	const body = "for range i { }; s := float32(i); for k := range n { for c := range 12 { s = s*s + x[k*12+c] } }; y[i] = s"
	for options, want := range map[string]int{"": 3, "registers=64": 4*3 + 3} {
		if k := variantsOf(t, options, body)[0]; strings.Count(accesses(k.Body), "l16") != want {
			t.Errorf("with %q: got %s, want %d wide loads", options, accesses(k.Body), want)
		}
	}
}

// TestZeroingIsUnrolled has 100 words of shared memory for each thread. A loop would hold up the kernel's first loads.
func TestZeroingIsUnrolled(t *testing.T) {
	k := variantsOf(t, "group=64", "s := kernel.Shared[[6400]float32](t); y[i] = s[n]")[0]
	loops := count(k.Kernel, func(v *ir.Value) bool { return v.Op == ir.Loop })
	if stores := strings.Count(accesses(k.Body), "s4"); loops != 0 || stores != 101 {
		t.Errorf("got %d loops and %d stores, want 0 and 101", loops, stores)
	}
}

// TestAccessesMergeAcrossOthers has more loads between the first and last of a row than the pass keeps track of.
func TestAccessesMergeAcrossOthers(t *testing.T) {
	const body = "for range i { }; var s float32; for c := range 4 { s += float32(v[i][c]); for r := range 30 { s += x[(c*30+r)*32] } }; y[i] = s"
	if k := variantsOf(t, "", body)[0]; accesses(k.Body) != "l16 "+strings.Repeat("l4 ", 120)+"s4" {
		t.Errorf("got %s", accesses(k.Body))
	}
}
