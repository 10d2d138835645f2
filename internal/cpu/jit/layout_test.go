package jit

import (
	"bytes"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/amd64"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/vectorize"
)

// TestLayouts pins the batches that launches get on AVX-512, which any host can candidate.
func TestLayouts(t *testing.T) {
	var crowded strings.Builder // has more values at once than four vectors each leave room for
	crowded.WriteString("var a [12]int32; for j := range n { v := in[i+j]")
	for j := range 12 {
		crowded.WriteString(strings.ReplaceAll("; a[#] += v ^ (v >> #)", "#", strconv.Itoa(j)))
	}
	crowded.WriteString(" }; for _, v := range a { out[i] += v }")

	const tile = "s := kernel.Shared[[16][16]int32](t); s[t.LocalY()][t.LocalX()] = in[i]; t.Barrier(); out[i] = s[3][t.LocalX()]"
	large, small := [3]int{2048, 512, 1}, [3]int{128, 16, 1}
	for _, c := range []struct {
		name, options, body string
		grid                [3]int
		want                vectorize.Layout
	}{
		{"small", "", "out[i] = in[i]", small, vectorize.Layout{Lanes: 32, Task: [3]int{32, 1, 1}}},
		{"large", "", "out[i] = in[i]", large, vectorize.Layout{Lanes: 64, Task: [3]int{64, 1, 1}}},
		{"short rows", "", "out[i] = in[i]", [3]int{200, 9000, 1}, vectorize.Layout{Lanes: 32, Task: [3]int{32, 1, 1}}},
		{"one column", "", "out[i] = in[i]", [3]int{1, 1 << 20, 1}, vectorize.Layout{Lanes: 32, Task: [3]int{1, 32, 1}}},
		{"crowded", "", crowded.String(), large, vectorize.Layout{Lanes: 32, Task: [3]int{32, 1, 1}}},
		{"divergent", "", "v := in[i]; for v > 9 { v /= 3 }; out[i] = v", large, vectorize.Layout{Lanes: 32, Task: [3]int{32, 1, 1}}},
		{"lone threads", "group=1", "out[t.GroupX()] = in[i]", large, vectorize.Layout{Lanes: 1, Task: [3]int{1, 1, 1}}},
		{"small tiles", "group=16,16", tile, small, vectorize.Layout{Lanes: 16, Task: [3]int{16, 16, 1}}},
		{"large tiles", "group=16,16", tile, large, vectorize.Layout{Lanes: 64, Task: [3]int{16, 16, 1}}},
		{"reads columns", "", "out[i] = in[t.X()*n+t.Y()]", large, vectorize.Layout{Lanes: 64, Task: [3]int{64, stackHeight, 1}}},
		{"writes columns", "", "out[t.X()*999+t.Y()] = in[i]", large, vectorize.Layout{Lanes: 32, Task: [3]int{stackHeight, 32, 1}, Transposed: true}},
	} {
		k, isa := compileSource(t, c.options, c.body), amd64.AVX512{}
		choice := newPlanner(k, isa.VectorBytes()).choose(&exec.Launch{Grid: c.grid, Group: k.Group})
		if got := cheapest(k, choice, isa).Layout; got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

// TestInnerLoops pins what the innermost loops of some kernels are spared.
func TestInnerLoops(t *testing.T) {
	var loads, stores string
	for j := range 40 {
		loads += fmt.Sprintf("v%d, u%[1]d := in[i+%[1]d], in[%[1]d]; ", j)
		stores += fmt.Sprintf("; out[i+%d] = v%[1]d + u%[1]d", j)
	}
	isa := hostOrSkip(t)
	for _, c := range []struct {
		spared, body string
		most         int
		such         func(*lir.Instr) bool
	}{
		{"the frame, whatever lives across it", loads + "s := in[i]; for j := range n { s = s*v7 + in[i+j]*u9 }" + stores + "+s", 0, func(in *lir.Instr) bool {
			return in.Loc.Kind == lir.Slot || slices.ContainsFunc(in.Args[:], func(x *lir.Instr) bool { return x != nil && x.Loc.Kind == lir.Slot })
		}},
		{"a test for the lanes that leave", "v := in[i]; for v > 9 { v >>= 1 }; out[i] = v", 1, func(in *lir.Instr) bool { return in.Op == lir.Branch }},
		{"the work of its exit", "v := in[i]; for j := range n { w := v << 7; if j == 99 { out[i] = w; return }; v += 3 }; out[i] = v", 0, func(in *lir.Instr) bool {
			return in.Op == ir.Shl && !in.Type.IsScalar() && in.Block.End.Op == lir.Branch
		}},
	} {
		k, got, looked := compileSource(t, "unchecked", c.body), 0, false
		for _, b := range allocated(k, newPlanner(k, isa.VectorBytes()).usual().Layout, isa).Func.Blocks {
			if b.Heat != lir.Hot || b.Loop == nil || b.Loop.Depth < 3 {
				continue
			}
			looked = true
			for _, in := range append(b.Instrs, b.End) {
				if c.such(in) {
					got++
				}
			}
		}
		if got > c.most || !looked {
			t.Errorf("a loop is not spared %s: %d instructions, want at most %d", c.spared, got, c.most)
		}
	}
}

// A broken instruction set cannot make code.
type broken struct{ emit.ISA }

func (broken) NewAssembler(int) emit.Assembler { panic("out of order") }

func TestInterpretedLaunchIsLogged(t *testing.T) {
	var log bytes.Buffer
	k := compileSource(t, "", kernels["copy"])
	c := newCode(k, broken{hostOrSkip(t)}, slog.New(slog.NewTextHandler(&log, nil)))
	j := newJudge(t)
	for range 2 {
		j.check(t, k, c, trials(k)[4], false)
	}
	if text := log.String(); strings.Count(text, "will be interpreted") != 1 || !strings.Contains(text, "kernel=k") || !strings.Contains(text, "out of order") {
		t.Errorf("the log has %q; want one warning, with the kernel and the reason", text)
	}
}
