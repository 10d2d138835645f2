package compiler

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/clc"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/legalize"
	"github.com/lockstep-go/lockstep/internal/compiler/ptx"
	"github.com/lockstep-go/lockstep/internal/fpmode"
)

var _ backend.Module = (*Module)(nil)

// A Target is a language for GPUs, and a device to print it for.
type Target struct {
	passes []passes.Pass
	print  func([]*ir.Kernel) (string, error)
}

// PTXTarget returns the target for PTX that may use the given matrix units.
func PTXTarget(t backend.PTXTarget, units backend.Features) Target {
	return Target{legalize.Passes(ptx.Describe(t, units)), func(kernels []*ir.Kernel) (string, error) { return ptx.Emit(kernels, t) }}
}

// OpenCLTarget returns the target for OpenCL C.
func OpenCLTarget(t backend.OpenCLTarget) Target {
	return Target{legalize.Passes(clc.Describe(t)), func(kernels []*ir.Kernel) (string, error) { return clc.Emit(kernels, t, routineBody) }}
}

// Stages returns the names of the target's own passes, in order. They follow [Stages].
func (t Target) Stages() (names []string) {
	for _, p := range t.passes {
		names = append(names, p.Name)
	}
	return names
}

// PTX returns the module's entry points as PTX.
func (m *Module) PTX(target backend.PTXTarget) (string, error) {
	return m.Emit(PTXTarget(target, m.units))
}

// OpenCL returns the module's entry points as OpenCL C.
func (m *Module) OpenCL(target backend.OpenCLTarget) (string, error) {
	return m.Emit(OpenCLTarget(target))
}

// Emit returns the module's entry points in the target's language.
func (m *Module) Emit(t Target) (_ string, err error) {
	defer contain(&err)
	kernels, err := m.entriesAfter(t.passes)
	if err != nil {
		return "", err
	}
	return fpmode.Try(func() (string, error) { return t.print(kernels) })
}

// Dump returns the IR of the module's entry points after one of [Target.Stages].
func (m *Module) Dump(t Target, stage string) (string, error) {
	last := slices.Index(t.Stages(), stage)
	if last < 0 {
		return "", fmt.Errorf("the target has no stage %q; it has %s", stage, strings.Join(t.Stages(), ", "))
	}
	kernels, err := m.entriesAfter(t.passes[:last+1])
	if err != nil {
		return "", err
	}
	dumps := make([]string, len(kernels))
	for i, k := range kernels {
		dumps[i] = "// " + k.Symbol + "\n" + fpmode.Get(k.String)
	}
	return strings.Join(dumps, "\n"), nil
}

// entriesAfter returns what a list of passes makes of each entry point.
func (m *Module) entriesAfter(list []passes.Pass) ([]*ir.Kernel, error) {
	kernels := m.entries()
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i, k := range kernels {
		g.Go(func() (err error) {
			defer contain(&err)
			kernels[i], err = run(context.Background(), k, list, &passes.Context{}, ignore)
			return err
		})
	}
	return kernels, g.Wait()
}
