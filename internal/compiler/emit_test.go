package compiler_test

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/clc"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/ptx"
	"github.com/lockstep-go/lockstep/internal/sources"
)

var fullOpenCL = backend.OpenCLTarget{Has: backend.Float64 | backend.Atomic64, ExactDivide: true}

func moduleOf(t *testing.T, file, text string) *compiler.Module {
	t.Helper()
	text = "package k\n\nimport \"github.com/lockstep-go/lockstep/kernel\"\n" + text
	p, err := compiler.Load(compiler.Config{Package: sources.Package{Files: []sources.File{{Name: file, Text: text}}}})
	if err != nil {
		t.Fatal(err)
	}
	m, err := p.Compile(t.Context(), p.Kernels()...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// emitted returns a module's PTX and OpenCL C.
func emitted(t *testing.T, m *compiler.Module) [2]string {
	t.Helper()
	ptx, err1 := m.PTX(backend.PTXTarget{Capability: 90})
	clc, err2 := m.OpenCL(fullOpenCL)
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	return [2]string{ptx, clc}
}

// awkward uses the emitters' own words as names, and text that would end a comment.
const awkward = `
var constant = [...]int32{3, 1, 4, 1, 5}
var 表 = [...]int32{3, 1, 4, 1, 5}

//lockstep:kernel
func barrier(t kernel.Thread, record, args, größe []int32, fault, at int, x float32, y int16) {
	local, private := kernel.Shared[[64]int32](t), [9]int32{}
	private[at] = constant[fault] + 表[t.X()] + int32(kernel.Sqrt(x)/x) + int32(y)
	for turn := range fault {
		local[t.LocalX()] = record[turn] + private[turn]
		t.Barrier()
		if args[turn] < 0 {
			panic("*/\nINJECTED\r??/\\")
		}
		größe[t.X()] = kernel.Shuffle(t, local[at], turn) + int32(kernel.Ballot(t, x < 0))
	}
}`

func TestUsersTextStaysText(t *testing.T) {
	for _, code := range emitted(t, moduleOf(t, "a\nINJECTED\\", awkward)) {
		if !strings.Contains(code, "INJECTED") {
			t.Error("the sites are not described")
		}
		for line := range strings.Lines(code) {
			line = strings.TrimSuffix(line, "\n")
			before, _, _ := strings.Cut(line, "//")
			odd := strings.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxASCII || r < ' ' && r != '\t' })
			if odd || strings.Contains(before, "INJECTED") || strings.HasSuffix(line, `\`) || strings.HasSuffix(line, "??/") {
				t.Errorf("unsafe line %q", line)
			}
		}
	}
}

func TestOutputIsStableAndTablesAreShared(t *testing.T) {
	m := moduleOf(t, "k.go", awkward)
	first := emitted(t, m)
	if emitted(t, m) != first || emitted(t, moduleOf(t, "k.go", awkward)) != first {
		t.Error("the code differs between runs")
	}
	for _, code := range first {
		if n := strings.Count(code, "0x00000003, 0x00000001, 0x00000004"); n != 1 {
			t.Errorf("the table stands there %d times", n)
		}
	}
}

func TestOpenCLSuitsASmallDevice(t *testing.T) {
	code, err := moduleOf(t, "k.go", awkward).OpenCL(backend.OpenCLTarget{})
	if err != nil {
		t.Fatal(err)
	}
	for _, word := range []string{"double", "fp64", "int64", "atom_"} {
		if strings.Contains(code, word) {
			t.Errorf("the code mentions %s", word)
		}
	}
	for _, name := range []string{"clang", "clang-15"} { // the second comes with Debian's PoCL
		if _, err := exec.LookPath(name); err != nil {
			continue
		}
		// The target has 32-bit addresses and no extensions.
		clang := exec.CommandContext(t.Context(), name, "-x", "cl", "-cl-std=CL1.2", "-target", "spir", "-Xclang", "-cl-ext=-all",
			"-Werror", "-fsyntax-only", "-")
		clang.Stdin = strings.NewReader(code)
		if out, err := clang.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
		return
	}
	t.Skip("clang is missing")
}

func TestOpenCLEmulatesOrNamesWhatIsMissing(t *testing.T) {
	bare := func(body string) (string, error) {
		return moduleOf(t, "k.go", "//lockstep:kernel\nfunc k(t kernel.Thread, x []int64) { "+body+" }").OpenCL(backend.OpenCLTarget{})
	}
	code, err := bare("kernel.AtomicAdd(&x[0], int64(float64(x[1]) / 3))")
	if err != nil || strings.Contains(code, "double") || strings.Contains(code, "cl_khr_int64") {
		t.Errorf("got %v, want code that needs no extension\n%s", err, code)
	}
	_, err = bare("kernel.AtomicMax(&x[0], 1)")
	if !errors.Is(err, backend.ErrUnsupported) || !strings.Contains(err.Error(), "kernel k needs 64-bit atomics") {
		t.Errorf("a maximum without 64-bit atomics: got %v", err)
	}
}

func TestBarriersStayNestedWhereNoFaultReachesThem(t *testing.T) {
	for options, flat := range map[string]bool{"unchecked": false, "": true} {
		m := moduleOf(t, "k.go", "//lockstep:kernel "+options+"\nfunc k(t kernel.Thread, x []int, n int) { for range n { x[t.X()]++; t.Barrier() } }")
		code, err := m.OpenCL(backend.OpenCLTarget{NestedBarriers: true})
		if err != nil || strings.Contains(code, "any_repeats") != flat {
			t.Errorf("with %q: got %v\n%s", options, err, code)
		}
	}
}

// Up to sm_6x, a barrier must not wait while part of a warp is elsewhere.
func TestFaultedThreadsReachBarriersOnOldCUDADevices(t *testing.T) {
	m := moduleOf(t, "k.go", awkward)
	for capability, aligned := range map[int]bool{50: true, 62: true, 70: false} {
		code, err := m.PTX(backend.PTXTarget{Capability: capability})
		if err != nil || strings.Contains(code, "bar.red.or") != aligned || strings.Contains(code, "bar.red.popc") == aligned {
			t.Errorf("capability %d: got %v\n%s", capability, err, code)
		}
	}
}

func TestOpenCLAvoidsTheDefectsThatItMayHave(t *testing.T) {
	m := moduleOf(t, "k.go", `//lockstep:kernel
func k(t kernel.Thread, x []int32, y []float32) {
	f, g := int32(0), int32(1)
	for y[f] < 0 {
		f, g = g, f+g
	}
	x[0] = -f
}`)
	all := backend.LostNegation | backend.LostZeroSign | backend.UnsafeVectorizer
	for _, may := range []backend.Defects{0, backend.LostNegation, backend.LostZeroSign, backend.UnsafeVectorizer, all} {
		code, err := m.OpenCL(backend.OpenCLTarget{FreeOf: all &^ may})
		hides, scalar := strings.Contains(code, "args.word[0] >> 56"), strings.Contains(code, "intel_vec_len_hint(1)")
		if err != nil || scalar != strings.Contains(code, "loop vectorize(disable)") || hides != (may&^backend.UnsafeVectorizer != 0) || scalar != (may&backend.UnsafeVectorizer != 0) {
			t.Errorf("with the defects %b: got %v\n%s", may, err, code)
		}
	}
}

// printAlone has each emitter print a kernel with one value like form, past legalization.
func printAlone(op ir.Op, form ir.Form) map[string]error {
	k := &ir.Kernel{Symbol: "go_k", BlockSize: backend.BlockHeaderSize, Sites: make([]backend.Site, 1)}
	v := k.NewValue(op, form.Result)
	if op.HasObject() {
		v.Mem, v.Obj = form.Mem, k.AddObject(&ir.Object{Space: ir.Shared, Size: 16})
	}
	for _, t := range form.Args {
		operand := k.NewValue(ir.GetVar, t)
		k.Body, v.Args = append(k.Body, operand), append(v.Args, operand)
	}
	k.Body = append(k.Body, v, k.NewValue(ir.Return, ir.Void))
	_, inPTX := ptx.Emit([]*ir.Kernel{k}, backend.PTXTarget{Capability: 90})
	_, inC := clc.Emit([]*ir.Kernel{k}, fullOpenCL, nil)
	return map[string]error{"ptx": inPTX, "clc": inC}
}

func TestEmittersPrintWhatLegalizationMakes(t *testing.T) {
	onlyPTX := []ir.Op{ir.Pointer, ir.AsyncCopy, ir.Await, ir.LoadRows} // a Target must ask for them
	for _, op := range ir.Ops(func(op ir.Op) bool { return op.Level() == ir.Legalized }) {
		for _, form := range op.Forms() {
			for emitter, err := range printAlone(op, form) {
				if refuses := emitter != "ptx" && slices.Contains(onlyPTX, op); refuses != (err != nil) {
					t.Errorf("%s, %s of %v: got %v", emitter, op, form.Args, err)
				}
			}
		}
	}
}

func TestEmittersRefuseOtherOperations(t *testing.T) {
	for op, form := range map[ir.Op]ir.Form{
		ir.FirstFreeOp: {Result: ir.I32, Args: []ir.Type{ir.I64}},
		ir.Global:      {Result: ir.I64},
		ir.Check:       {Args: []ir.Type{ir.Bool}},
		ir.Barrier:     {}, // that is no Fence
	} {
		for emitter, err := range printAlone(op, form) {
			if err == nil || !strings.Contains(err.Error(), "operation "+op.String()) {
				t.Errorf("%s, %s: got %v", emitter, op, err)
			}
		}
	}
}

func TestOutputGrowsLinearly(t *testing.T) {
	sized := func(n int) [2]string {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, "if x[%d] > 0 { s += x[t.X()+%[1]d]; t.Barrier() }\n", i)
		}
		return emitted(t, moduleOf(t, "k.go", "//lockstep:kernel\nfunc k(t kernel.Thread, x, y []int) {\ns := 0\n"+b.String()+"y[t.X()] = s\n}"))
	}
	small, large := sized(30), sized(300)
	for i := range small {
		if len(large[i]) > 12*len(small[i]) {
			t.Errorf("ten times the kernel took %d bytes instead of %d", len(large[i]), len(small[i]))
		}
	}
}

func TestChecksStandAheadOfLoads(t *testing.T) {
	for body, want := range map[string]string{
		"x[i] = y[i] + y[i+1]":    "cccllS",
		"x[i] = y[y[i]]":          "clcclS",
		"x[i] = 1; x[i+1] = y[i]": "cScclS",
	} {
		var got strings.Builder
		code := emitted(t, moduleOf(t, "k.go", "//lockstep:kernel\nfunc k(t kernel.Thread, x, y []int) { i := t.X(); "+body+" }"))[1]
		for line := range strings.Lines(code) {
			switch {
			case strings.Contains(line, "index out of range"):
				got.WriteString("c")
			case strings.Contains(line, "= *(global"):
				got.WriteString("l")
			case strings.HasPrefix(strings.TrimSpace(line), "*(global"):
				got.WriteString("S")
			}
		}
		if got.String() != want {
			t.Errorf("%s: checks, loads and stores come as %s, want %s", body, &got, want)
		}
	}
}

// Where a barrier does not wait for threads that have left, a fault needs no votes.
func TestIndependentThreadsCountArrivals(t *testing.T) {
	m := guarded(t, "group=32", "for range n { x[data[i]]++; t.Barrier() }")
	for _, independent := range []bool{false, true} {
		code, err := m.OpenCL(backend.OpenCLTarget{NestedBarriers: true, Warps: true, IndependentThreads: independent})
		if err != nil || strings.Contains(code, "count_arrivals()") != independent || strings.Contains(code, "any_faulted") == independent {
			t.Errorf("with independent threads %t: got %v and\n%s", independent, err, code)
		}
	}
}
