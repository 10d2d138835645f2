package jit

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/vectorize"
)

// Each kernel runs on inputs from 0 to 99, for several n, some of which make it fault.
var kernels = map[string]string{
	"copy":          "out[i] = in[i+n]",
	"stride":        "if 3*i+n < len(in) { out[i] = in[3*i+n] - in[3*i] }",
	"reverse":       "out[len(out)-1-i] = in[len(in)-1-i-n]",
	"edges":         "out[i] = in[max(i-n, 0)] + in[min(i+n, len(in)-1)] + in[(i+n)%len(in)] + in[i/2]",
	"inactive":      "if in[i] < 50 { out[i] = 100 / (in[i] - 70) } else if n > 100 { out[i] = in[-1-n] / int32(n-1) }",
	"after a store": "out[i] = 1; out[i] += in[i+n]; out[i] += 1 / (in[i] - int32(n) + 1)",
	"private":       "var a [40]uint8; var b [9]int; for j := range in[i] % 40 { a[j] = uint8(j); b[j%9] += i }; out[i] = int32(a[int(in[i])%(40+n)]) + int32(b[n%9])",
	"tables":        "out[i] = table[in[i]%11] + table[in[i]&7] + table[(i+n)%12*n%11]",
	"warp":          "x, y := int(in[i])%8-n/21, int(in[i]-3*int32(n/7)); out[i] = in[y*n/(n+1)*(n&1)+x] + in[y*(n-n/2*2)-x+7]",
	"far":           "x := int(in[i]<<24) >> n >> n; if x < len(in) { out[i] = in[x*n+int(in[0]&1)] + in[int(in[i]<<24)+int(-in[i]<<24)] }",
	"records":       "if j := 3 * i; j+2 < len(out) { out[j+2], out[j], out[j+1] = in[i], 1, in[i+n] }",
	"gaps":          "if j := 4 * i; j+3 < len(out) { out[j] = in[i]; out[j+1] = out[j] + 1; out[j+3] = 2; out[j+3] = 3; out[j+2] = 4 }",
	"labels": `outer:
		for a := range in[i] % 7 {
			for b := int32(0); ; b++ {
				if a+b == in[i]%5 { continue outer }
				if a*b > in[i]%11 { break outer }
				if b > 6 { break }
				if b == 5 && a == 4 { return }
				out[i] += in[i+n*int(b)/5]
			}
			out[i] *= 3
		}
		out[i]--`,
	"late and low": "for j := range 20 { if j == 20-i-n && i > 2 { panic(\"late\") }; out[i] += in[j*i%len(in)] * int32(j) }",
	"nest": "s, u := int32(0), n\n" + strings.Repeat("for j := range 2 + n/21 { u += j; if s > in[i]+50 { break }; if s == 77 { return }\n", 6) +
		"s += in[i+u%2*n]%7 + 1" + strings.Repeat("}; out[i] += s + int32(u)", 6),
	"chain": `a, b, c, d, e, f, g, h, j, k := n, n, n, n, n, n, n, n, n, n
		for range n + 9 { a, b, c, d, e, f, g, h, j, k = b, c, d, e, f, g, h, j, k, a+int(in[i]) }
		out[i] = int32(a + k)`,
	"swap":    "a, b, x, y := in[i], in[0], n, 1; for range n { a, b, x, y = b, a, y, x }; out[i] = a*3 + b + int32(x*5+y)",
	"atomics": "kernel.AtomicAdd(&out[in[i]%2*int32(n)], in[i])",
	"extremes": `if len(out) > 3 && in[i] > 20 {
			kernel.AtomicMax(&out[0], in[i]); kernel.AtomicMin(&out[1], -in[i]); kernel.AtomicXor(&out[2+i%2], in[i])
		}`,
	"privatised": "if in[i] > 20 { kernel.AtomicMin(&out[n/7], -in[i]-int32(i)) }",
	"bins":       "if v := in[i]; v > 9 { kernel.AtomicMax(&out[int(v)*(n+1)%len(out)], v-int32(i)); kernel.AtomicMax(&out[i/2], 3) }",
	"near": `x := t.X() + n
		out[i] = in[x/2] + in[x/3] - in[min(int(float32(x)*0.7), len(in)-1)] + in[max(x-9, 3)>>2]
		if in[i] > 40 { out[i] += in[min(max(i+n-5, 0), len(in)-1)] - in[(x*3/2)%len(in)] }`,
	"near bytes": `s := kernel.Shared[[1024]int8](t); s[t.LocalIndex()] = int8(in[i] * 5); t.Barrier()
		out[i] = int32(s[(t.LocalX()+n)/2]) + int32(s[min(t.LocalX()+50*n, 1023)])`,
	"in length": "if i+n < len(in) { out[i] = in[i+n] }; if i >= len(out)-7 || i+2*n >= len(out) { return }; if i+40 >= len(in) { return }; out[i]++",
	"signs":     "if v := in[i] - 50; v>>31&255 != 0 { out[i] = 1 } else if uint32(v<<uint(26+n&3))>>31 == 0 { out[i] = 2 }",
	"exchange":  "out[i] = 5; if in[i] < 70 { out[i] += kernel.AtomicCompareAndSwap(&out[i], in[i]%8, 9) + kernel.AtomicSwap(&out[i], in[i]) }",
	"few walk":  "if in[i] > 15 { return }; for j := int(in[i]); j < 90 && j < len(in); j += int(in[j+n]) + 1 { out[i] += in[j] }",
	"some walk": `if in[i+n/7] < 30 { out[i] = 3; return }
		var a [3]int32; a[in[i]%3] = 7
		if in[i] > 70 { out[i]++; for j := range in[i] % 4 { out[i] += a[j] + in[i+n] }; if in[i]&1 == 0 { return } }
		out[i] += 100 / (in[i] - 45 - 5*int32(n) + 50)`,
	"counted": `for j := int(in[i]) - 2*n; j < int(in[i]>>1)*n*n/49+n; j++ { out[i] += in[j] }
		for j := in[i] % 3; j < int32(len(in)-1+n/7)-in[0]%2*in[i]; j++ { if in[j] > 97 { break }; out[i]++ }`,
	"counted ends": `for j := math.MaxInt - int(in[i])%4; j < math.MinInt+n; j++ { out[i] += in[j] }
		for j := int32(n/21) - 1 + in[i]%5; j < min(3, int32(len(in))); j++ { if j >= 0 || n == 7 { out[i] += in[j] } }`,
	"walk and count": "if v := in[i]; v < 20 { for v < 50 { v += 9 }; kernel.AtomicAdd(&out[int(v)%len(out)], 1) } else { kernel.AtomicAdd(&out[0], in[i+n]) }",
	"fields": `if j := int(in[i]) % max(len(in)/3, 1); len(in) > 2 && in[i] > 9 { out[i] = in[3*j+2] - 5*in[3*j] }
		if j := int(in[i]%4) + len(in)/5 - 4 + n/21; j >= 0 { j := int(int32(j)); out[i] += in[5*j+1]*in[5*j+4] + in[5*j+3]; out[i] -= in[5*j] }`,

	"positions": "out[i] = int32(t.LocalX() + t.LocalY()<<6 + t.LocalZ()<<12 + t.GroupX()<<18 + t.GroupY()<<22 + t.GroupSizeY()<<26)",
	"barriers": `s, l, size := kernel.Shared[[1024]int32](t), t.LocalIndex(), t.GroupSizeX()*t.GroupSizeY()*t.GroupSizeZ()
		for round := range n%4 + 1 {
			if in[i] > 30 { s[l] += in[i+round*n/3] }
			t.Barrier()
			out[i] += s[(l+round+1)%size]
			t.Barrier()
		}`,
	"fault check": "if t.LocalIndex() == 20+n { panic(\"first\") }; t.Barrier(); if n > 0 && t.LocalIndex() == 1 { panic(\"lower\") }; out[i] = 1",
	"small records": `type pair struct{ a, b uint8 }; type quad struct{ a, b int16 }; type long struct{ a int; b float64 }
		p, q, w, l := kernel.Shared[[1024]pair](t), kernel.Shared[[1024]quad](t), kernel.Shared[[1024]long](t), t.LocalIndex()
		v := int32(l*77 + n)
		p[l&1023], q[l&1023], w[l&1023] = pair{uint8(v), 9}, quad{int16(-v), int16(v << 5)}, long{int(v) << 30, float64(v)}
		t.Barrier()
		j := int(in[i])
		out[i] = int32(p[j].a) + int32(p[j].b)*3 + int32(q[j].a)*5 + int32(q[j].b) + int32(w[j].a>>20) + int32(w[j].b)`,
	"pixels": `type rgb struct{ r, g, b uint8 }; type deep struct{ r, g, b, a int16 }
		p, q, l := kernel.Shared[[1024]rgb](t), kernel.Shared[[1024]deep](t), t.LocalX()
		v := int32(l*7777 + n)
		p[l&1023], q[l&1023] = rgb{uint8(v), uint8(v >> 5), uint8(-v)}, deep{int16(-v), 1, int16(v << 5), int16(v)}
		t.Barrier()
		j := (l + int(in[i])%3) & 1023
		out[i] = int32(p[j].r) + int32(p[j].g)<<8 + int32(p[j].b)<<16 + int32(q[j].r)*5 + int32(q[j].g) - int32(q[j].b)*int32(q[j].a)`,
	"partials": `l := t.LocalIndex()
		if in[i] > 30 && t.LocalX()%3 != 1 { kernel.AtomicAdd(&out[t.LocalX()*(1+n/21)-n/7*2], in[i]); kernel.AtomicAdd(&out[0], int32(l)) }`,
	"rows": `type pair struct{ a, b int32 }
		s, p, x, y := kernel.Shared[[2200]int32](t), kernel.Shared[[1100]pair](t), t.LocalX(), t.LocalY()+t.LocalZ()*t.GroupSizeY()
		pitch := t.GroupSizeX() + n&1
		if in[i] > 10 { s[y*pitch+x] = in[i] }
		p[y*pitch+x] = pair{in[i], int32(y)}
		t.Barrier()
		if x+n < pitch { out[i] = s[y*pitch+x+n] + s[y*pitch] + s[(t.GroupSizeY()-1-t.LocalY())*pitch+x] - p[y*pitch+x].b + in[t.Y()*t.SizeX()+x/2] }`,
	"histogram": "s := kernel.Shared[[100]int32](t); kernel.AtomicAdd(&s[int(in[i])+n], 1); t.Barrier(); out[i] = s[in[i]]",
	"subgroups": `v := kernel.Shuffle(t, in[i+n], int(in[i])) + kernel.Shuffle(t, in[i], t.Lane()+n) + kernel.Shuffle(t, in[i], 7)
		out[i] = kernel.Reduce(t, v, func(a, b int32) int32 { return 3*a + b }) + int32(kernel.Ballot(t, in[i] > 50))`,
	"wide shuffles": `v := int(in[i+n/21])<<35 - i
		v = kernel.Shuffle(t, v, t.Lane()*5+3) + 3*kernel.Shuffle(t, v, int(in[i])) + 5*kernel.Shuffle(t, v, 9) + 7*kernel.Shuffle(t, i<<31, 31-t.Lane())
		v += int(kernel.Reduce(t, float64(v), func(a, b float64) float64 { return a/3 + b }))
		out[i] = int32(v) ^ int32(v>>29)`,
	"leaders": `s, l := kernel.Shared[struct{ first, last int; some float64; small int8 }](t), t.LocalIndex()
		if l == 0 { s.first, s.small = i<<33 - int(in[i]), int8(-in[i]) }
		if l == t.GroupSize()-1 { s.last = i - 9 }
		if l == n%t.GroupSize() { s.some = float64(in[i+n/21]) }
		t.Barrier()
		out[i] = int32(s.first>>20) + int32(s.first)*3 + int32(s.last>>1)*5 + int32(s.some)*7 + int32(s.small)`,
}

var (
	grids  = [][3]int{{1, 1, 1}, {64, 1, 1}, {37, 3, 2}, {1, 70, 1}, {2, 3, 40}, {200, 2, 1}}
	groups = [][3]int{{1, 1, 1}, {16, 16, 1}, {8, 8, 1}, {100, 1, 1}, {5, 3, 2}, {1, 32, 2}, {48, 2, 1}, {4, 4, 2}, {1024, 1, 1}}
)

// trials returns launches of k over awkward shapes.
func trials(k *ir.Kernel) (all []trial) {
	shapes := grids
	if k.UsesGroups {
		shapes = groups
	}
	r := rand.New(rand.NewPCG(1, 2))
	for _, shape := range shapes {
		tr := trial{grid: shape}
		if k.UsesSubgroups && shape[0]*shape[1]*shape[2]%32 != 0 {
			continue
		} else if k.UsesGroups {
			tr.grid, tr.group = [3]int{2 * shape[0], 2 * shape[1], shape[2]}, shape
		}
		for tr.outBytes = 4 * tr.grid[0] * tr.grid[1] * tr.grid[2]; len(tr.in) < tr.outBytes; {
			tr.in = binary.LittleEndian.AppendUint32(tr.in, r.Uint32N(100))
		}
		for _, n := range []int64{0, 1, 7, 21} {
			tr.args = []int64{n}
			all = append(all, tr)
		}
	}
	return all
}

func TestAgainstInterpreter(t *testing.T) {
	j := newJudge(t)
	for name, body := range kernels {
		t.Run(name, func(t *testing.T) {
			k, completed := compileSource(t, "", body), false
			for i, isa := range machines(t) {
				one := isa.VectorBytes() / 4
				for _, lanes := range [...][]int{{one, 2 * one, frame.MaxLanes}, {2 * one}, {one}}[i%3] {
					c := withLanes(k, isa, lanes)
					for _, tr := range trials(k) {
						completed = j.check(t, k, c, tr, lanes > one) || completed
					}
					mustBeNative(t, c)
				}
			}
			if !completed {
				t.Error("every launch faulted, so no output was compared")
			}
		})
	}
}

// TestFloat16 converts every float16, and float32s of every exponent at and around ties.
func TestFloat16(t *testing.T) {
	k := compileSource(t, "", `v := math.Float32frombits(uint32(in[i]))
		out[2*i] = int32(kernel.ToFloat16(v).Bits())
		out[2*i+1] = int32(math.Float32bits(kernel.Float16FromBits(uint16(i)).Float32()))`)
	const threads = 1 << 17
	tr, j := trial{grid: [3]int{threads, 1, 1}, outBytes: 8 * threads, args: []int64{0}}, newJudge(t)
	for i := range uint32(threads) {
		tr.in = binary.LittleEndian.AppendUint32(tr.in, i<<15|i%8<<12+i/8%3-1)
	}
	for i, isa := range machines(t) {
		if lanes := []int{isa.VectorBytes() / 4, 1, 0}[i%3]; lanes > 0 {
			if !j.check(t, k, mustCompile(t, k, vectorize.Layout{Lanes: lanes, Task: [3]int{lanes, 1, 1}}, isa), tr, true) {
				t.Error("the kernel faulted")
			}
		}
	}
}

// TestFloat16Loads converts as it loads, unless a store has come between.
func TestFloat16Loads(t *testing.T) {
	const threads = 1 << 10
	j, tr := newJudge(t), trial{grid: [3]int{threads, 1, 1}, in: counting(threads), outBytes: 2 * threads, args: []int64{0}}
	for body, want := range map[string]bool{
		"out[i] = kernel.ToFloat16(in[i].Float32() * 3)":                                            true,
		"out[i] = in[i]; h := out[i+n]; out[i] = in[0]; out[i] = kernel.ToFloat16(h.Float32() * 3)": false,
	} {
		k := compileTyped(t, "kernel.Float16", "", body)
		for _, isa := range machines(t) {
			c := newCode(k, isa, silent)
			f := vectorize.Kernel(k, c.usual().Layout, isa).Func
			if has(f, func(in *lir.Instr) bool { return in.Op == lir.LoadFloat16 }) != want {
				t.Errorf("%s: want a converting load: %v, in\n%v", body, want, f)
			}
			if !j.check(t, k, c, tr, true) {
				t.Error("the kernel faulted")
			}
		}
	}
}

// TestFirstLaneStaysOnTheUsualPath does not let the vectoriser assume that no lane is the first.
func TestFirstLaneStaysOnTheUsualPath(t *testing.T) {
	isa := hostOrSkip(t)
	k := compileSource(t, "group=32,4", "if s := kernel.Reduce(t, in[i], func(a, b int32) int32 { return a + b }); t.Lane() == 0 && t.InGrid() { out[t.Y()] = s }")
	if f := vectorize.Kernel(k, newCode(k, isa, silent).usual().Layout, isa).Func; !has(f, func(in *lir.Instr) bool { return in.Op == lir.Shuffle }) {
		t.Errorf("only a batch that has bailed out does the work:\n%v", f)
	}
}

// TestLoneSubgroup has a group of one batch reduce rows of float64s. It needs no switch but that
// at its end, no halves of 32 bits, and no scatter for the leader's store.
func TestLoneSubgroup(t *testing.T) {
	isa := hostOrSkip(t)
	k := compileTyped(t, "float64", "group=32", `for r := range n {
		p, row := &out[t.GroupX()*n+r], (*[32]float64)(in[(t.GroupX()*n+r)*32:])
		if s := kernel.Reduce(t, row[t.Lane()], func(a, b float64) float64 { return a + b }); t.Lane() == 0 { *p = s }
	}`)
	c, switches := vectorize.Kernel(k, newCode(k, isa, silent).usual().Layout, isa), 0
	halved := has(c.Func, func(in *lir.Instr) bool {
		if in.Op == lir.Switch {
			switches++
		}
		return in.Op == lir.Shuffle && in.Type != lir.V64
	})
	if halved || switches != 1 || c.IsIrregular() {
		t.Errorf("shuffles halves: %v; switches: %d; accesses: %v\n%v", halved, switches, c.Accesses, c.Func)
	}
}

// TestUsualPath pins what the vectoriser achieves: the instructions that a batch
// runs away from the edges of the grid.
func TestUsualPath(t *testing.T) {
	isa := hostOrSkip(t)
	for _, c := range []struct{ options, body string }{
		{"", "out[i] = in[i] + in[i+1]"},
		{"", "out[i] = in[2*i] + in[2*i+1] + in[3*i]"},
		{"", "out[i] = in[t.X()/2] + in[t.X()^1] + in[n-i]"},
		{"", "out[i] = in[min(i+1, n-1)] + in[max(i-1, 0)]"},
		{"", "out[(i+7)%n] = in[i/n] + in[i&1023]"},
		{"", "if t.X() > 0 && t.X() < n-1 { out[i] = in[i-1] }"},
		{"", "var s int32; for j := -n; j <= n; j++ { s += in[min(max(i+j, 0), len(in)-1)] }; out[i] = s"},
		{"", "j := int32(t.X())*2 + 1; out[i] = in[j]&1023/7 + table[in[i]&7]"},
		{"", "out[i] = in[(t.X()+n&63)/2] + in[t.X()/3]"},
		{"", "out[2*i], out[2*i+1] = in[i], 5"},
		{"", "out[i] = 1; out[i] += in[min(i+1, n)]"},
		{"group=16,16", "s := kernel.Shared[[16][16]int32](t); s[t.LocalY()][t.LocalX()] = in[i]; t.Barrier(); out[i] = s[3][t.LocalX()]"},
		{"group=64", "s := kernel.Shared[[64][3]uint8](t); s[t.LocalX()] = [3]uint8{uint8(in[i]), 1, 2}; t.Barrier(); out[i] = int32(s[n][1])"},
		{"group=64", "s := kernel.Shared[[64][4]int16](t); s[t.LocalX()] = [4]int16{int16(in[i]), 1, 2, 3}; t.Barrier(); out[i] = int32(s[n][1])"},
		{"group=64", "out[i] = kernel.Reduce(t, in[i], func(a, b int32) int32 { return a + b })"},
	} {
		k := compileSource(t, c.options, c.body)
		for _, lanes := range []int{newCode(k, isa, silent).lanes, 32} {
			if f := vectorize.Kernel(k, withLanes(k, isa, lanes).usual().Layout, isa).Func; has(f, isSlow) {
				t.Fatalf("%s is slow in %d lanes\n%v", c.body, lanes, f)
			}
		}
	}
}

// isSlow reports whether in gathers, handles lanes one by one, or has 64-bit lanes.
func isSlow(in *lir.Instr) bool {
	spills := in.Op == ir.Store && in.Args[0].Op == lir.Frame && !in.Args[2].Type.IsScalar()
	return spills || in.Op == lir.Gather || in.Type == lir.V64
}

// TestEndlessKernels runs on one processor, so nothing else runs unless the code returns to Go.
func TestEndlessKernels(t *testing.T) {
	set := bestOrSkip(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for _, body := range []string{
		"for {}",
		"for x := in[i]; x >= 0; x = x * 3 & 0xff { out[i] = x }",
		"for n >= 0 { t.Barrier() }",
		"if t.LocalX() == 40 { panic(\"one\") }; for n >= 0 { out[i]++ }",
	} {
		k := compileSource(t, "", body)
		c, err := Compile(k, set, silent)
		if err != nil {
			t.Fatal(err)
		}
		l := trial{grid: [3]int{64, 1, 1}, group: [3]int{64, 1, 1}, args: []int64{1}}.launch(k, make([]byte, 256), make([]byte, 256))
		done := make(chan struct{})
		go func() {
			defer close(done)
			c.Run(l, 0, c.Tasks(l))
		}()
		time.Sleep(5 * time.Millisecond)
		runtime.GC()
		select {
		case <-done:
			t.Errorf("%s: ended by itself", body)
		default:
		}
		l.Stop.Store(true)
		<-done
		mustBeNative(t, c.(*code))
	}
}

// bigKernel returns a kernel with about n values, a hundred of which live throughout.
func bigKernel(tb testing.TB, n int) *ir.Kernel {
	var body strings.Builder
	const live = 100
	for v := range live {
		fmt.Fprintf(&body, "v%d := in[(i+%d)%%len(in)]\n", v, v)
	}
	for s := range n / 45 {
		a, b, c := s%live, s*7%live, (s*13+1)%live
		fmt.Fprintf(&body, "v%d += v%d*%d ^ in[int(uint32(v%d)>>26)]\n", a, b, s, c)
		fmt.Fprintf(&body, "if v%d&1 == 0 { out[i] += v%d / 7 }\n", b, c)
		fmt.Fprintf(&body, "for j := range v%d & 3 { v%d += j; if v%d&15 == 0 { break } }\n", a, c, c)
	}
	for v := range live {
		fmt.Fprintf(&body, "out[i] ^= v%d\n", v)
	}
	return compileSource(tb, "", body.String())
}

func TestBigKernel(t *testing.T) {
	isa, k := hostOrSkip(t), bigKernel(t, 120_000)
	if k.NumValues() < 100_000 {
		t.Fatalf("the kernel has only %d values", k.NumValues())
	}
	c := newCode(k, isa, silent)
	if !newJudge(t).check(t, k, c, trials(k)[4], true) {
		t.Error("the kernel faulted")
	}
	mustBeNative(t, c)
}

// BenchmarkCompile shows how the time to compile grows with a kernel.
func BenchmarkCompile(b *testing.B) {
	set := bestOrSkip(b)
	for _, n := range []int{1_000, 10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			k := bigKernel(b, n)
			for b.Loop() {
				c, err := Compile(k, set, silent)
				if err == nil {
					err = c.Close()
				}
				if err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*k.NumValues()), "ns/value")
		})
	}
}

func TestUnknownOperationIsAnError(t *testing.T) {
	// Without a fixed group, no code is generated until a launch, which could report nothing.
	k := compileSource(t, "", "out[t.LocalIndex()] = in[i] ^ 5")
	k.Body.Walk(func(v *ir.Value) {
		if v.Op == ir.Xor {
			v.Op = ir.Pack // only GPU passes make one
		}
	})
	if _, err := Compile(k, bestOrSkip(t), silent); err == nil || !strings.Contains(err.Error(), "no case for the operation pack") {
		t.Errorf("got %v, want an error that names the operation", err)
	}
}
