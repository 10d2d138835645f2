package jit

import (
	"encoding/binary"
	"slices"
	"strconv"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/interp"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/amd64"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/vectorize"
)

// TestColumns runs kernels that keep columns in the frame, on grids with ragged
// edges. An n above zero makes some of them fault.
func TestColumns(t *testing.T) {
	const sides = "x, y, w, h := t.X(), t.Y(), t.SizeX(), t.SizeY(); _, _, _, _ = x, y, w, h\n"
	j := newJudge(t)
	for body, keeps := range map[string]bool{
		"out[i] = in[x*h+y+n]":                          true,
		"out[x*h+y] = in[i+n]":                          true,
		"out[i] = in[(w-1-x)*h+y] - in[x*h+max(y-n,0)]": true,
		"out[i] = in[x*(h-n)+y] + in[x*35+y]":           true,
		"if y == 0 { s := in[0]; for k := range h + n { s = 3*s + in[x*h+k] }; out[x] = s }": true,
		"if y == 0 { for k := range h - 1 { out[x*h+k+1] = out[x*h+k] + in[x+n] } }":         false,
		"out[x*h+y] = in[i]; out[x*h+y] += out[x*h+y] * in[x*h+y+n]":                         true,
	} {
		for m, isa := range machines(t) {
			words, options, args := 1+m%2, "", int64(3)
			if m%3 == 2 {
				options, args = "unchecked", 1
			}
			k := compileTyped(t, "int"+strconv.Itoa(32*words), options, sides+body)
			c := newCode(k, isa, silent)
			c.large = 0
			for _, grid := range [][3]int{{70, 67, 1}, {64, 128, 1}, {33, 35, 1}} {
				tr := trial{grid: grid, outBytes: 4 * words * grid[0] * grid[1], in: counting(words * grid[0] * grid[1])}
				for n := range args {
					tr.args = []int64{n}
					if !j.check(t, k, c, tr, n != 1) && n == 0 {
						t.Fatalf("%s faulted", body)
					}
				}
			}
			layout := c.choose(&exec.Launch{Grid: [3]int{70, 67, 1}}).Layout
			if got := has(allocated(k, layout, isa).Func, isKeptColumn); got != keeps {
				t.Errorf("%s: keeps columns: %v, want %v", body, got, keeps)
			}
			mustBeNative(t, c)
		}
	}
}

// TestRowWalks has each thread walk along a row of n elements, or one shorter.
func TestRowWalks(t *testing.T) {
	j := newJudge(t)
	for body, want := range map[string]int{ // how many accesses are transposed
		"s := in[0]; for j := range n { s += in[i*n+j]; out[i*n+j] = s }":                                         2,
		"for j := range n { out[i*n+j] = in[i*n+j] + in[j] }; for j := range n { out[i*n+j] *= in[i] }":           4,
		"for r := range 2 { for j := r; j < n-1; j++ { out[i*n+j] += in[(t.SizeX()-1-i)*n+j] } }":                 3,
		"for j := 0; ; j++ { out[i*n+j] = in[i]; if j == n-1 || in[j] > 40 { break } }; out[i*n]++":               1,
		"for j := range n { out[i*n+j] = in[j] }; s := in[0]; for j := range n { s ^= out[i*n+j] }; out[i*n] = s": 2,
		"for j := range n - 1 { out[i*n+j+1] = out[i*n+j] + in[i*n+j] }":                                          0,
		"for j := range n { out[i*n+j] = in[i]; if in[j] > 20 { return } }; out[i*n]--":                           0,
		"for j := range n { if in[j]&1 == 0 { out[i*n+j] = in[i*n+j] } }":                                         0,
		"for j := range min(n, int(in[i]&15)) { out[i*n+j] = in[i*n+j] }":                                         0,
	} {
		for m, isa := range machines(t) {
			words := 1 + m%2
			k := compileTyped(t, "int"+strconv.Itoa(32*words), "unchecked", body)
			c, got := newCode(k, isa, silent), 0
			for _, kind := range allocated(k, c.usual().Layout, isa).Accesses {
				if kind == vectorize.Transposed {
					got++
				}
			}
			if got != want {
				t.Errorf("%s: %d accesses are transposed, want %d", body, got, want)
			}
			for _, n := range []int{1, 3, 16, 37} {
				const threads = 70
				tr := trial{grid: [3]int{threads, 1, 1}, outBytes: 4 * words * threads * n, in: counting(words * threads * n), args: []int64{int64(n)}}
				j.check(t, k, c, tr, n&1 == 0)
			}
			mustBeNative(t, c)
		}
	}
}

// TestRuns has each thread load and store neighbouring elements, in a row of n.
func TestRuns(t *testing.T) {
	const load = "var v [16]int32; for j := range v { v[j] = int32(in[i*n+j+1]) }; "
	j := newJudge(t)
	for body, want := range map[string]int{ // how many accesses are transposed
		load + "for j := range v { out[i*n+15-j] = E(v[j]*v[j/2]) }":                           32,
		load + "for j := range v { out[i*19+j] = E(v[j]) }; out[i*19+16] = 5":                  32,
		load + "for j := range v { out[i*n+j] = E(v[j]) }; out[i*n+3] = 5":                     16,
		load + "if v[0]&1 == 0 { for j := range v { out[i*n+j] = E(v[j]) } }":                  16,
		load + "for r := range n / 17 { for j := range v { out[i*n+r*17+j] = E(v[j]) } }":      32,
		"for j := range 16 { out[i*n+j+1] = out[i*n+j] + in[i*n+j] }":                          0,
		"var s E; for j := range 16 { s = 3*s + in[i*n+j] - in[(i+1)*n-1-j] }; out[i*n+1] = s": 32,
	} {
		for m, isa := range machines(t) {
			words := 1 + m%2
			elem := "int" + strconv.Itoa(32*words)
			k := compileTyped(t, elem, "unchecked", "type E = "+elem+"; "+body)
			c, got := newCode(k, isa, silent), 0
			for _, kind := range allocated(k, c.usual().Layout, isa).Accesses {
				if kind == vectorize.Transposed {
					got++
				}
			}
			if got != want {
				t.Errorf("%s: %d accesses of %s are transposed, want %d", body, got, elem, want)
			}
			for _, n := range []int{19, 35} {
				for _, threads := range []int{64, 70} {
					tr := trial{grid: [3]int{threads, 1, 1}, outBytes: 4 * words * threads * n, in: counting(words * threads * n), args: []int64{int64(n)}}
					j.check(t, k, c, tr, n == 19)
				}
			}
			mustBeNative(t, c)
		}
	}
}

// Rows that are read ahead and written late would show if the buffers overlap.
func TestRowWalkOnOverlappingBuffers(t *testing.T) {
	const threads, n = 64, 40
	k := compileSource(t, "unchecked", "for j := range n - 1 { out[i*n+j] = in[i*n+j] + 3 }")
	run := func(code exec.Code) []byte {
		mem := counting(threads*n + 1)
		l := trial{grid: [3]int{threads, 1, 1}, args: []int64{n}}.launch(k, mem[4:], mem[:len(mem)-4])
		code.Run(l, 0, code.Tasks(l))
		return mem
	}
	c := newCode(k, hostOrSkip(t), silent)
	if !slices.Equal(run(c), run(interp.New(k))) {
		t.Error("a thread did not see its own stores")
	}
	mustBeNative(t, c)
}

func isKeptColumn(in *lir.Instr) bool {
	return in.Op == ir.Load && in.Args[0].Op == lir.Frame && in.Args[1] != nil && !in.Type.IsScalar()
}

// has reports whether the usual path of f's tasks has such an instruction.
func has(f *lir.Func, such func(*lir.Instr) bool) bool {
	return slices.ContainsFunc(f.Blocks, func(b *lir.Block) bool {
		return b.Heat == lir.Hot && b.Loop != nil && b.Loop.Depth > 1 && slices.ContainsFunc(b.Instrs, such)
	})
}

// TestQuads picks structs of several sizes by data, up to the last in the buffer.
func TestQuads(t *testing.T) {
	j := newJudge(t)
	for _, words := range []int{2, 3, 4, 5, 9} {
		k := compileTyped(t, "["+strconv.Itoa(words)+"]int32", "", `if v := in[i][0]; v%3 > 0 {
			s := in[int(v)%len(in)+n]; for w := range s { out[i][w] = s[len(s)-1-w] }
			s = in[int32(len(in))-1-v%2]; out[i][0] += s[0] - s[1] }`)
		for _, isa := range machines(t) {
			c := newCode(k, isa, silent)
			got := slices.Contains(allocated(k, c.usual().Layout, isa).Accesses, vectorize.Fields)
			if want := isa.VectorBytes() == 16 || isa.Has(lir.LoadHalves, lir.V32); got != want {
				t.Errorf("%d words: loads quads: %v, want %v", words, got, want)
			}
			for _, threads := range []int{2, 37, 128} {
				for n := range int64(2) {
					tr := trial{grid: [3]int{threads, 1, 1}, outBytes: 4 * words * threads, in: counting(words*threads + 1)[4:], args: []int64{n}}
					if !j.check(t, k, c, tr, true) && n == 0 {
						t.Errorf("%d words: the kernel faulted", words)
					}
				}
			}
			mustBeNative(t, c)
		}
	}
}

// TestTallies pins which atomics wait until a core has run all its tasks.
func TestTallies(t *testing.T) {
	isa := hostOrSkip(t)
	isShared := func(in *lir.Instr) bool { return in.Op == ir.AtomicAdd }
	for body, want := range map[string]bool{
		"kernel.AtomicAdd(&out[0], in[i])":                                                    true,
		"if v := in[i]; v > 5 { kernel.AtomicAdd(&out[n], 1); kernel.AtomicAdd(&out[1], v) }": true,
		"t.Barrier(); kernel.AtomicAdd(&out[t.LocalX()], in[i])":                              true,
		"kernel.AtomicAdd(&out[t.X()], in[i])":                                                false,
		"kernel.AtomicAdd(&out[0], 1); out[i+1] = in[0]":                                      false,
		"kernel.AtomicAdd(&out[0], 1); t.Barrier()":                                           false,
		"for kernel.AtomicSwap(&out[0], 1) != 0 {}; kernel.AtomicAdd(&out[0], -1)":            false,
		"for j := range n { kernel.AtomicAdd(&out[0], in[j]) }":                               false,
		"kernel.AtomicAdd(&out[t.LocalX()], 1); kernel.AtomicMax(&out[t.LocalX()], in[n]+7)":  false,
	} {
		k := compileSource(t, "group=64", body)
		f := allocated(k, newPlanner(k, isa.VectorBytes()).usual().Layout, isa).Func
		if got := !has(f, isShared); got != want {
			t.Errorf("%s: put off: %v, want %v", body, got, want)
		}
	}
}

// TestBins has buffers on both sides of the size up to which each core keeps its own copy.
func TestBins(t *testing.T) {
	j := newJudge(t)
	for _, elem := range []string{"int32", "int64"} {
		k := compileTyped(t, elem, "", "kernel.AtomicAdd(&out[len(out)-1-int(uint8(in[i]))%n], in[i])")
		isOwn := func(in *lir.Instr) bool {
			return in.Op == lir.Accumulate || in.Op == ir.Store && in.Args[1] != nil && in.Args[2].Op == ir.Add
		}
		for _, isa := range machines(t) {
			c := newCode(k, isa, silent)
			if !has(allocated(k, c.usual().Layout, isa).Func, isOwn) {
				t.Errorf("%s: there is no plain addition", elem)
			}
			for _, bytes := range []int{0, 8, 16 << 10, 16<<10 + 8} {
				j.check(t, k, c, trial{grid: [3]int{100, 1, 1}, outBytes: bytes, in: counting(200), args: []int64{int64(min(bytes/8, 50))}}, true)
			}
			mustBeNative(t, c)
		}
	}
}

// TestByteIndexes counts bytes, which the code may read again one by one.
func TestByteIndexes(t *testing.T) {
	const counts = "s := kernel.Shared[[300]int32](t); v := in[i]; "
	const show = "; t.Barrier(); out[i] = uint8(s[t.LocalX()] + s[t.LocalX()+200])"
	j := newJudge(t)
	for body, again := range map[string]bool{
		"kernel.AtomicAdd(&s[v], 1)":                          true,
		"kernel.AtomicAdd(&s[int(v)+44], int32(i))":           true,
		"kernel.AtomicAdd(&s[int(v)+45], 1)":                  false,
		"in[i] = 0; kernel.AtomicAdd(&s[v], 1)":               false,
		"for range n { kernel.AtomicAdd(&s[v], 1); in[i]++ }": false,
	} {
		k := compileTyped(t, "uint8", "group=64", counts+body+show)
		for _, isa := range machines(t) {
			c := newCode(k, isa, silent)
			readsBytes := func(in *lir.Instr) bool { return in.Mem == ir.MemU8 && in.Type.IsScalar() }
			if got := has(allocated(k, c.usual().Layout, isa).Func, readsBytes); got != again {
				t.Errorf("%s: reads single bytes: %v, want %v", body, got, again)
			}
			tr := trial{grid: [3]int{256, 1, 1}, group: k.Group, outBytes: 256, args: []int64{3}}
			for i := range 256 {
				tr.in = append(tr.in, byte(i*i%251))
			}
			if !j.check(t, k, c, tr, true) {
				t.Errorf("%s faulted", body)
			}
			mustBeNative(t, c)
		}
	}
}

// counting returns so many 32-bit numbers, from zero up.
func counting(n int) (numbers []byte) {
	for i := range n {
		numbers = binary.LittleEndian.AppendUint32(numbers, uint32(i))
	}
	return numbers
}

// TestPrefetches pins how far ahead of a batch's first access its first prefetch reaches.
func TestPrefetches(t *testing.T) {
	for _, c := range []struct {
		options, body string
		want          int64
	}{
		{"", "out[t.X()] = 1", 2048},
		{"", "out[0] = in[t.X()]", 2048},
		{"", "out[n-t.X()] = 1", 0},
		{"", "out[t.Y()*n+t.X()] = in[t.X()*n+t.Y()]", 16 * 4},
		{"group=192", "out[t.X()] = 1", 3 * 192 * 4},
		{"group=64", "out[0] = in[t.GroupX()*4096+t.LocalX()]", 4 * 4096},
		{"group=64", "out[0] = in[t.GroupX()*n+t.LocalX()]", 0},
		{"group=16,16", "out[0] = in[t.Y()*n+t.GroupX()*(n-4)+t.LocalX()]", 128},
	} {
		k, got := compileSource(t, c.options, c.body), int64(0)
		p := newPlanner(k, 32)
		p.large = 0
		has(allocated(k, p.usual().Layout, amd64.AVX2{}).Func, func(in *lir.Instr) bool {
			if in.Op == lir.Prefetch || in.Op == lir.PrefetchStore {
				got = in.Imm
			}
			return got != 0
		})
		if got != c.want {
			t.Errorf("%s: %d bytes ahead, want %d", c.body, got, c.want)
		}
	}
}
