package optest

import (
	"bytes"
	"errors"
	"fmt"
	"go/token"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/compiler/interp"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/opt"
	"github.com/lockstep-go/lockstep/internal/cpu/jit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/amd64"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/arm64"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/regalloc"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/vectorize"
	"github.com/lockstep-go/lockstep/kernel"
)

// A part is a part of the compiler that must know each operation.
type part struct {
	name  string
	gpu   bool // it also sees what only GPUs do
	check func(p program, want result) error
}

// parts lists all but the interpreter, whose result they are given.
var parts = []part{
	{"the printer and the parser (ir/print.go, ir/parse.go)", true, roundTrip},
	{"the race checker (internal/compiler/interp)", false, raceChecker},
	{"range analysis (internal/compiler/analysis)", false, rangeAnalysis},
	{"uniformity analysis (the flag varying, in ir/optable.go)", false, uniformityAnalysis},
	{"the optimiser (the flags in ir/optable.go, or internal/compiler/passes)", false, optimiser},
	{"the JIT for AVX-512 (internal/cpu/jit/vectorize, then amd64)", false, jitFor(jit.AVX512, amd64.AVX512{})},
	{"the JIT for AVX2 (internal/cpu/jit/vectorize, then amd64)", false, jitFor(jit.AVX2, amd64.AVX2{})},
	{"the JIT for NEON (internal/cpu/jit/vectorize, then arm64)", false, jitFor(jit.NEON, arm64.NEON{})},
	{"PTX (internal/compiler/ptx)", true, emitPTX},
	{"OpenCL C (internal/compiler/clc)", true, emitOpenCL},
	{"emulation (internal/compiler/routine.go, passes/legalize/margins.go)", true, emitEmulated},
}

func TestEveryPartKnowsEveryOperation(t *testing.T) {
	for _, op := range ir.Ops() {
		if op.Level() != ir.Everywhere && op.Level() != ir.GPU {
			continue
		}
		t.Run(op.String(), func(t *testing.T) {
			samples, failed := samplesOf(op), map[string]bool{}
			if len(samples) == 0 {
				t.Fatalf("%s needs forms in its row of ir/optable.go, or else a rule in ir/verify.go and a use in handWritten", op)
			}
			for _, s := range samples {
				trySample(s, func(part string, f func() error) bool {
					err := catch(f)
					if err != nil && !failed[part] {
						failed[part] = true
						summary, _, _ := strings.Cut(err.Error(), "\n")
						t.Errorf("%s fails in %s: %s", s, part, summary)
					}
					return err == nil
				})
			}
		})
	}
}

// trySample takes s through each part, by way of try, which reports success.
func trySample(s sample, try func(part string, f func() error) bool) {
	var p program
	if !try("the verifier (ir/optable.go, ir/verify.go)", func() error {
		p = build([]sample{s}, allModes...)
		return errors.Join(ir.Verify(p.Kernel), holds(p.Kernel, s.op))
	}) {
		return
	}
	var want result
	if !s.gpuOnly() {
		interpreter := "the interpreter (internal/compiler/interp)"
		if s.op.IsArithmetic() {
			interpreter = "ir.Eval (ir/eval.go)"
		}
		try(interpreter, func() (err error) {
			if want, err = p.run(interp.New(p.Kernel)); err == nil && s.op.MayFault() != (want.fault != exec.NoFault) {
				err = fmt.Errorf("the fault is %#x, against the flag faults", want.fault)
			}
			return err
		})
	}
	for _, part := range parts {
		if part.gpu || !s.gpuOnly() {
			try(part.name, func() error { return part.check(p, want) })
		}
	}
}

// holds returns an error unless k uses op, so that no test passes for want of it.
func holds(k *ir.Kernel, op ir.Op) error {
	err := errors.New("the sample does not hold the operation")
	k.Body.Walk(func(v *ir.Value) {
		if v.Op == op {
			err = nil
		}
	})
	return err
}

func roundTrip(p program, _ result) error {
	text := p.String()
	k, err := ir.Parse(text)
	if err == nil && k.String() != text {
		err = errors.New("the text changes")
	}
	return err
}

// The parts below that compare results have nothing to do until the interpreter gives one.

func raceChecker(p program, want result) error {
	if want.out == nil {
		return nil
	}
	return p.check(interp.NewChecker(p.Kernel, func(token.Pos) backend.Position { return backend.Position{} }), want)
}

func rangeAnalysis(p program, want result) error {
	bounds := analysis.Ranges(p.Kernel)
	for i, r := range p.rows {
		if want.out == nil || r.value == nil || r.value.Type.IsFloat() {
			continue
		}
		for thread := range threads {
			if n := r.value.Type.Signed(ir.MemI64.Decode(want.cell(i, thread))); !bounds.Of(r.value).Has(n) {
				return fmt.Errorf("with %s, thread %d gives %d, outside %v", r.mode, thread, n, bounds.Of(r.value))
			}
		}
	}
	return nil
}

func uniformityAnalysis(p program, want result) error {
	u := analysis.Uniform(p.Kernel)
	for i, r := range p.rows {
		if want.out == nil || r.value == nil || u.Varying(r.value) {
			continue
		}
		for thread := range threads {
			if !bytes.Equal(want.cell(i, thread), want.cell(i, thread-thread%groupSize)) {
				return fmt.Errorf("with %s, thread %d differs from the first of its group", r.mode, thread)
			}
		}
	}
	return nil
}

func optimiser(p program, want result) (err error) {
	if want.out == nil {
		return nil
	}
	k, c := p.Kernel, &passes.Context{Guard: guard.NewBuilder(p.Kernel)}
	for _, pass := range slices.Concat(opt.Passes, opt.Prove) {
		if k, err = pass.Run(k, c); err == nil {
			err = ir.Verify(k)
		}
		if err != nil {
			return fmt.Errorf("after %s: %w", pass.Name, err)
		}
	}
	return p.check(interp.New(k), want)
}

// jitFor runs the code for an instruction set if the host can, and otherwise only generates it.
func jitFor(set jit.Set, isa emit.ISA) func(program, result) error {
	return func(p program, want result) error {
		if runs := set.Check() == nil; !runs || want.out == nil {
			f := vectorize.Kernel(passes.ExpandTiles(p.Kernel, 0), vectorize.Layout{Lanes: lanes(p.Kernel, isa), Task: p.Group}, isa).Func
			isa.Combine(f)
			regalloc.Allocate(f, isa)
			emit.Func(f, isa)
			return nil
		}
		code, err := jit.Compile(p.Kernel, set, slog.New(slog.DiscardHandler))
		if err != nil {
			return err
		}
		return p.check(code, want)
	}
}

func lanes(k *ir.Kernel, isa emit.ISA) int {
	if k.UsesSubgroups {
		return kernel.SubgroupSize
	}
	return isa.VectorBytes() / 4
}

func (p program) module() *compiler.Module {
	return &compiler.Module{Kernels: []*compiler.Kernel{{Plain: p.Kernel, Optimized: p.Kernel}}}
}

func emitPTX(p program, _ result) error {
	_, err := p.module().On(backend.MatrixUnits).PTX(backend.PTXTarget{Capability: 90})
	_, old := p.module().PTX(backend.PTXTarget{Capability: 50})
	return errors.Join(err, old)
}

func emitOpenCL(p program, _ result) error {
	_, err := p.module().OpenCL(backend.OpenCLTarget{Has: p.Needs, ExactDivide: true})
	return err
}

func emitEmulated(p program, _ result) error {
	text, err := p.module().OpenCL(backend.OpenCLTarget{Has: backend.Atomic64, ExactDivide: true, Emulate: backend.EmulateSubnormals})
	if strings.Contains(text, "double") {
		return errors.New("a float64 is left")
	}
	return err
}
