package compiler_test

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// guarded compiles a kernel of the buffers x and data, the numbers n and m, and the position i, j.
func guarded(t *testing.T, options, body string) *compiler.Module {
	t.Helper()
	return mustCompile(t, header+"\n//lockstep:kernel "+options+
		"\nfunc k(t kernel.Thread, x []float32, data []int32, n, m int) {\ni, j := t.X(), t.Y(); _, _ = i, j\n"+body+"\n}")
}

func cpuVariants(t *testing.T, m *compiler.Module) []compiler.Variant {
	t.Helper()
	variants, err := m.Kernels[0].CPUVariants(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return variants
}

// launchOf describes a launch of a kernel from guarded. Its data is long enough.
func launchOf(k *ir.Kernel, width, height, length, n, m int) *guard.Launch {
	l := &guard.Launch{Block: make([]byte, k.BlockSize), Group: k.Group, Buffers: apart{}}
	for offset, value := range map[int]int{
		backend.BlockGrid: width, backend.BlockGrid + 8: height, backend.BlockGrid + 16: 1,
		k.Params[0].Offset + 8: length, k.Params[1].Offset + 8: 1 << 20, k.Params[2].Offset: n, k.Params[3].Offset: m,
	} {
		binary.LittleEndian.PutUint64(l.Block[offset:], uint64(value))
	}
	return l
}

type apart struct{}

func (apart) Aligned(int, int) bool { return true }
func (apart) Overlap(int, int) bool { return false }

func count(k *ir.Kernel, is func(*ir.Value) bool) (n int) {
	k.Body.Walk(func(v *ir.Value) {
		if is(v) {
			n++
		}
	})
	return n
}

func isCheck(v *ir.Value) bool { return v.Op == ir.Check }

// TestGuardsAreTight runs a grid of 100 by 10. Each kernel loses all its checks,
// and its guard admits the shortest x that is long enough, and no shorter one.
func TestGuardsAreTight(t *testing.T) {
	for _, c := range []struct {
		name, options, body string
		n, m, length        int
	}{
		{"position", "", "x[i] = 1", 0, 0, 100},
		{"rows", "", "x[j*n+i] = 1", 128, 0, 9*128 + 100},
		{"mirror", "", "x[n-1-i] = 1", 100, 0, 100},
		{"halves", "", "x[j/2*n+i/2] = 1", 50, 0, 250},
		{"row and column of a position", "", "x[i/n*m+i%n] = 1", 10, 16, 9*16 + 10},
		{"interior", "", "if i == 0 || j == 0 || i == n-1 || j == m-1 { return }; p := j*n + i; x[p] = x[p-n] + x[p+n] + x[p-1]", 100, 10, 999},
		{"condition on a part", "", "if i+3 < n { x[j*m+i+3] = 1 }", 50, 64, 9*64 + 50},
		{"clamp", "", "x[min(max(int(data[i]), 0), n-1)] = 1", 7, 0, 7},
		{"tested data", "", "if v := int(data[i]); v >= 0 && v < n { x[v] = 1 }", 7, 0, 7},
		{"masked data", "", "x[data[i]&15] = 1", 0, 0, 16},
		{"wrap", "", "v := i + m; if v >= n { v -= n }; x[v] = 1", 100, 30, 100},
		{"loop", "", "for k := range n { x[i*n+k] = 1 }", 7, 0, 700},
		{"loop downwards", "", "for k := n - 1; k >= 0; k-- { x[i*n+k] = 1 }", 7, 0, 700},
		{"triangle", "", "for k := range i { x[i*n+k] = 1 }", 100, 0, 99*100 + 99},
		{"tiles", "group=16", "for k := 0; k < n; k += 16 { x[k+t.LocalX()] = 1 }", 64, 0, 64},
		{"tiles of any size", "", "for k := 0; k < n; k += m { x[k+i%m] = 1 }", 60, 20, 60},
		{"ragged tiles", "group=16", "for k := 0; k < n; k += 16 { if l := t.LocalX(); k+l < n { x[j*n+k+l] = 1 } }", 70, 0, 700},
		{"whole groups", "group=16", "x[i] = 1; t.Barrier()", 0, 0, 112},
		{"the grid within them", "group=16", "if t.InGrid() { x[i] = 1 }", 0, 0, 100},
		{"doubling", "", "for k := 1; k < n; k *= 2 { x[k] = 1 }", 65, 0, 65},
		{"halving", "", "for k := n; k > 0; k /= 2 { if i < k { x[i+k] = 1 } }", 32, 0, 64},
		{"slice", "", "p := x[4*i : 4*i+4]; p[3] = 1", 0, 0, 400},
		{"slice of a row", "", "row := x[j*n : (j+1)*n]; row[i] = 1", 100, 0, 1000},
		{"option that is off", "", "x[0] = 1; if m != 0 { x[i] = 1 }", 0, 0, 1},
		{"option that is on", "", "x[0] = 1; if m != 0 { x[i] = 1 }", 0, 1, 100},
		{"a pitch with a margin", "", "for k := range m { x[(j+k)*(n+m-1)+i+k] = 1 }", 100, 3, 11*102 + 102},
		{"a flag that a loop can only clear", "", "live := i < n; for k := range m { live = live && j != k }; if live { x[i] = 1 }", 50, 3, 50},
		{"one that it can only set", "", "done := i >= n; for k := range m { if !done { x[i]++ }; done = done || data[k] > 0 }", 50, 3, 50},
		{"a tile with a halo", "group=16", "l := t.LocalX(); p := t.GroupX()*(16-2*m) - m + l; " +
			"for k := range m { if p >= 0 && p < n && l > k && l < 15-k { x[k*n+p] = 1 } }", 70, 2, 140},
		{"blocks of a row", "", "for k := range m { x[i/(n/m)*n+i%(n/m)*m+k] = 1 }", 40, 4, 400},
		{"a test that ends in a load", "", "if i < n && data[i] != 0 { x[i] = 1 }", 50, 0, 50},
		{"a way out that does", "", "if i >= n || data[i] == 0 || i/m > 70 { return }; x[i] = 1", 50, 1, 50},
		{"panic", "", "if len(x) < n { panic(\"short\") }", 5, 0, 5},
	} {
		v := cpuVariants(t, guarded(t, c.options, c.body))[0]
		if count(v.Kernel, isCheck) > 0 {
			t.Errorf("%s: checks are left in\n%s", c.name, v)
		}
		if failure := v.Guard.FailedPrecondition(launchOf(v.Kernel, 100, 10, c.length, c.n, c.m)); failure != "" {
			t.Errorf("%s: a good launch is rejected: %s", c.name, failure)
		}
		if failure := v.Guard.FailedPrecondition(launchOf(v.Kernel, 100, 10, c.length-1, c.n, c.m)); !strings.Contains(failure, "may fault") {
			t.Errorf("%s: the failure of a launch that faults is %q", c.name, failure)
		}
	}
}

// TestLooseChecksStay covers indexes that intervals would overrate.
func TestLooseChecksStay(t *testing.T) {
	for _, body := range []string{
		"x[data[i]] = 1",
		"x[uint8(data[i])>>1+uint8(data[j])] += float32(data[data[0]])",
		"for k := range i { x[i-k] = 1 }",
		"x[i^1] = 1",
		"row := x[:min(max(int(data[j]), 0), 200)]; clear(row[min(i, len(row)):])",
		"if row := x[:min(max(int(data[j]), 0), 200)]; len(row) > 0 { row[min(i, len(row)-1)] = 1 }",
		"x[i-i/n*n] = 1",
		"x[i*0x9e3779b97f4a7c1%n] = 1",
		"k := 0; for range n { x[k] = 1; k += int(data[k&7]) }",
		"if data[i] < 0 { panic(\"negative\") }",
	} {
		v := cpuVariants(t, guarded(t, "", body))[0]
		if failure := v.Guard.FailedPrecondition(launchOf(v.Kernel, 100, 10, 256, 100, 0)); count(v.Kernel, isCheck) == 0 || failure != "" {
			t.Errorf("%s: want a check and no failure, got %q and\n%s", body, failure, v)
		}
	}
}

// TestDoubtfulChecksHaveAFallback has launches that are harmless only for conditions that
// no guard follows. Kernels without those are spared the variant.
func TestDoubtfulChecksHaveAFallback(t *testing.T) {
	for body, doubtful := range map[string]bool{
		"if data[i] != 0 { x[i-1] = 1 }":               true,
		"if i%n > 0 && i/n > 0 { x[i-n] = x[i-1] }":    true,
		"if data[i] != 0 { x[i] = 1 }":                 false,
		"if c := i % n; c > 0 { x[j*n+c-1] = 1 }":      false,
		"for k := range n { if i > k { x[k+1] = 1 } }": false,
	} {
		m := guarded(t, "", body)
		check(t, m.AddGPUVariants(t.Context()))
		variants := m.Kernels[0].Variants
		last := variants[len(variants)-1]
		failure := last.Guard.FailedPrecondition(launchOf(last.Kernel, 100, 1, 100, 10, 0))
		if failure != "" || last.MayFault() != doubtful || variants[0].MayFault() {
			t.Errorf("%s: the last variant has the failure %q, and is\n%s", body, failure, last)
		}
	}
}

// TestGuardsSeeWrapping has launches whose indexes are out of range only by
// wrapping, or by running the other way than usual.
func TestGuardsSeeWrapping(t *testing.T) {
	for _, c := range []struct {
		body string
		n, m int
	}{
		{"x[i*n] = 1", 1 << 62, 0},
		{"x[i+n] = 1", 1 << 32, 0},
		{"x[i+n] = 1", -1, 0},
		{"x[int32(i)*int32(n)] = 1", 1 << 30, 0},
		{"x[i/n] = 1", 0, 0},
		{"x[i/n] = 1", -1, 0},
		{"for k := 5; k < n; k += m { x[k] = 1 }", 10, -1},
		{"for k := 1; k < n; k += m { x[k] = 1 }", 10, math.MaxInt64},
		{"for k := int8(1); int(k) < n; k += 100 { x[k] = 1 }", 120, 0},
		{"for k := 1; k < n; k *= m { x[k] = 1 }", 10, -2},
	} {
		v := cpuVariants(t, guarded(t, "", c.body))[0]
		if count(v.Kernel, isCheck) == 0 && v.Guard.FailedPrecondition(launchOf(v.Kernel, 100, 10, 1<<20, c.n, c.m)) == "" {
			t.Errorf("%s: n = %d and m = %d run without a check", c.body, c.n, c.m)
		}
	}
}

func TestNarrowing(t *testing.T) {
	// What is left of 64 bits scales an index into an address.
	isWide := func(v *ir.Value) bool {
		address := v.Op == ir.Mul && v.Args[0].Op == ir.SExt || v.Op == ir.Add && v.Args[1].Op == ir.Const
		return v.Op.IsArithmetic() && v.Args[len(v.Args)-1].Type == ir.I64 && v.Op != ir.Narrow && !address
	}
	for _, c := range []struct {
		body        string
		narrow      bool
		width, n    int
		wantFailure string
	}{
		{"for k := range n { x[(i+k)%n] += float32(j*n + k) }", true, 100, 100, ""},
		{"if i*n < m { x[0] = 1 }", true, 100, 1 << 24, ""},
		{"if i*n < m { x[0] = 1 }", true, 200, 1 << 24, "32 bits"},
		{"x[0] = float32(i)", true, 1 << 31, 0, "too large"},
		{"x[i] = float32(uint64(n)>>32 ^ uint64(m))", false, 100, math.MinInt64, ""},
		{"x[uint64(i^n)*0x9e3779b97f4a7c15>>60] = 1", false, 100, math.MaxInt64, ""},
	} {
		m := guarded(t, "", c.body)
		if err := m.AddGPUVariants(t.Context()); err != nil {
			t.Fatal(err)
		}
		variants := m.Kernels[0].Variants
		v := variants[len(variants)-1]
		if (count(v.Kernel, isWide) == 0) != c.narrow {
			t.Errorf("%s: want narrow to be %t of\n%s", c.body, c.narrow, v)
		}
		failure := v.Guard.FailedPrecondition(launchOf(v.Kernel, c.width, 1, 1000, c.n, 0))
		if (failure == "") != (c.wantFailure == "") || !strings.Contains(failure, c.wantFailure) {
			t.Errorf("%s: the failure is %q, want %q", c.body, failure, c.wantFailure)
		}
	}
}
