package jit

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/amd64"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/vectorize"
)

// TestAVX512Forms checks that kernels get the instructions that only AVX-512
// has, on any processor, and runs them on one that can.
func TestAVX512Forms(t *testing.T) {
	is := func(op lir.Op, t lir.Type) func(*lir.Instr) bool {
		return func(in *lir.Instr) bool { return in.Op == op && in.Type == t }
	}
	masked := func(op lir.Op) func(*lir.Instr) bool {
		return func(in *lir.Instr) bool { return in.Op == op && in.Args[3] != nil }
	}
	const xy = "x, y := in[i], in[len(in)-1-i]; _ = y; "
	const long = "}\nvar long = [64]int32{7, 15: 1, 2, 31: 3, 4, 47: 5, 6, 63: 9,"
	isa, j := amd64.AVX512{}, newJudge(t)
	for body, wanted := range map[string]func(*lir.Instr) bool{
		"out[i] = in[i+n]": is(lir.LoadMasked, lir.V32),
		"out[int32(i)^in[i&^3]&3*int32(n&1)] = in[i]":            is(lir.Scatter, lir.Void),
		xy + "out[i] = int32(int(x) << 30 * (int(y) - n) >> 33)": is(ir.Mul, lir.V64),
		xy + "out[i] = int32(min(int(x)<<30, int(y)<<31) >> 29)": is(ir.MinS, lir.V64),
		xy + "out[i] = int32(uint32(float32(x-9) * 1e8))":        is(ir.FloatToU, lir.V32),
		xy + "out[i] = int32(float64(uint64(x)<<58) * 0x1p-40)":  is(ir.UToFloat, lir.V64),
		xy + "out[i] = x&y ^ int32(n)&^x | y<<2":                 is(lir.Ternary, lir.V32),
		xy + "if x > 50 { x -= y }; out[i] = x":                  masked(ir.Sub),
		xy + "if x > 50 { y += x }; out[i] = y":                  masked(ir.Add),
		xy + "if x > 50 && y <= x { out[i] = 1 }":                masked(ir.LtS),
		xy + "for x > 3 { x = x*3/4; y++ }; out[i] = y": func(in *lir.Instr) bool {
			return in.Op == lir.Branch && in.Args[0].Type.IsMask()
		},
		xy + "out[i] = int32(kernel.FMA(-float32(x), float32(y), -float32(n)*float32(x)))": func(in *lir.Instr) bool {
			return in.Op == ir.FMA && in.Imm != 0
		},
		xy + "if x > 50 { y = 0 } else { y ^= x }; out[i] = y":            masked(ir.Xor),
		xy + "out[i] = kernel.Shuffle(t, x, int(y))":                      is(lir.PermutePair, lir.V32),
		xy + "out[i] = long[x%50] + long[x%64] + long[y%17] + long[y%33]": is(lir.PermutePair, lir.V32),
		squareRoot: masked(lir.RsqrtEstimate),
		xy + "out[i] = int32(math.Float32bits(float32(x%3) / float32(y%3) * 1e-42))": is(ir.Canonicalize, lir.V32),
	} {
		k := compileSource(t, "", body+long)
		c := newCode(k, isa, silent)
		f := vectorize.Kernel(k, c.choose(&exec.Launch{Grid: [3]int{64, 1, 1}, Group: [3]int{64, 1, 1}}).Layout, isa).Func
		isa.Combine(f)
		if !slices.ContainsFunc(f.Blocks, func(b *lir.Block) bool { return wanted(b.End) || slices.ContainsFunc(b.Instrs, wanted) }) {
			t.Errorf("%s: the instruction is not in\n%v", body, f)
		}
		if AVX512.Check() == nil {
			for _, tr := range trials(k) {
				j.check(t, k, c, tr, true)
			}
		}
		mustBeNative(t, c)
	}
}

// TestAVX512Compiles finds operations without an encoding, on processors that cannot run the other tests with it.
func TestAVX512Compiles(t *testing.T) {
	bestOrSkip(t)
	var all []*ir.Kernel
	for _, body := range kernels {
		all = append(all, compileSource(t, "group=48,2", body))
	}
	for seed := range uint64(300) {
		all = append(all, randomExpression(rand.New(rand.NewPCG(seed, 2))))
	}
	for _, k := range all {
		c := newCode(k, amd64.AVX512{}, silent)
		c.Tasks(&exec.Launch{Grid: [3]int{96, 2, 1}, Group: k.Group})
		mustBeNative(t, c)
	}
}

const squareRoot = "out[i] = int32(math.Float32bits(kernel.Sqrt(math.Float32frombits(uint32(in[i])))))"

// TestAVX512Roots tries every fraction, and then all kinds of float, in batches that have one kind or two.
func TestAVX512Roots(t *testing.T) {
	if err := AVX512.Check(); err != nil {
		t.Skip(err)
	}
	var in []uint32
	for x := math.Float32bits(1); x < math.Float32bits(4); x++ {
		in = append(in, x)
	}
	for top := range uint32(1 << 9) {
		for _, run := range []uint32{1, 1000} {
			for i := range run {
				in = append(in, top<<23+i*i*i/2-run/2, []uint32{0, top << 23}[i/500])
			}
			in = append(in, make([]uint32, 128)...)
		}
	}
	k, out := compileSource(t, "", squareRoot), make([]uint32, len(in))
	c := newCode(k, amd64.AVX512{}, silent)
	asBytes := func(words []uint32) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 4*len(words)) }
	l := trial{grid: [3]int{len(in), 1, 1}, args: []int64{0}}.launch(k, asBytes(out), asBytes(in))
	c.Run(l, 0, c.Tasks(l))
	mustBeNative(t, c)
	for i, x := range in {
		root := ir.Eval(ir.Sqrt, ir.F32, ir.F32, uint64(x), 0, 0)
		if want := ir.Eval(ir.Canonicalize, ir.F32, ir.F32, root, 0, 0); uint64(out[i]) != want {
			t.Fatalf("%#x: got %#x, want %#x", x, out[i], want)
		}
	}
}
