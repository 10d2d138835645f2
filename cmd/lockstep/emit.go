package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"io"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/gen"
)

var emitCommand = command{
	name:      "emit",
	arguments: "package|file.go [kernels]",
	summary:   "print a kernel's IR, OpenCL C, PTX or code for the CPU",
	details: `Emit compiles the named kernels, by default all that the package declares, and
prints the result. It needs no device. A generic kernel is named with its type
arguments, as in 'halve[uint8]'.

The targets avx512, avx2 and neon print the CPU's code on any machine, and cpu
that of this one. A table first says what each access to memory has become, such
as a vector load or a gather.

OpenCL C and PTX have stages of their own, which follow those of the IR. With
such a target, -stage prints the IR of every entry point after one of them.

opencl: ` + strings.Join((&emitter{target: "opencl"}).stages(), ", ") + `
ptx: ` + strings.Join((&emitter{target: "ptx", capability: defaultCapability}).stages(), ", "),
	setup: func(flags *flag.FlagSet) action {
		e := &emitter{defines: map[string]constant.Value{}, cpu: cpuEmitter{grid: dimensions{4096, 4096, 1}, group: dimensions{256, 1, 1}}}
		flags.StringVar(&e.target, "target", "ir", "the `form` to print: "+strings.Join(targets, ", "))
		flags.StringVar(&e.stage, "stage", "", "print the IR after this `stage`, not the last: "+strings.Join(compiler.Stages(), ", "))
		flags.IntVar(&e.capability, "sm", defaultCapability, "the compute `capability` that PTX is for, such as 86 for 8.6")
		flags.TextVar(&e.emulate, "emulate", backend.Emulation(0), "the `emulations` that OpenCL C is to have, such as subnormals,float64")
		flags.Func("D", "override a marked constant with `name=value`; may be repeated", e.define)
		flags.BoolVar(&e.cpu.onlyAccesses, "accesses", false, "for the CPU, print only what each access to memory has become")
		flags.Func("grid", "for the CPU, the launch's threads as `x,y,z` (default 4096,4096)", e.cpu.grid.parser(backend.MaxThreads))
		flags.Func("group", "for the CPU, the group as `x,y,z`, unless the kernel fixes it (default 256)", e.cpu.group.parser(backend.MaxGroupSize))
		return e.run
	},
}

const defaultCapability = 90

var targets = append([]string{"ir", "opencl", "ptx"}, cpuTargets...)

type emitter struct {
	target, stage string
	capability    int
	emulate       backend.Emulation
	defines       map[string]constant.Value
	cpu           cpuEmitter
}

func (e *emitter) define(arg string) error {
	name, text, _ := strings.Cut(arg, "=")
	v, err := types.Eval(token.NewFileSet(), nil, token.NoPos, text)
	if err != nil || v.Value == nil {
		return errors.New("want a name and a Go constant, as in Tile=32")
	}
	e.defines[name] = v.Value
	return nil
}

func (e *emitter) run(ctx context.Context, out console, args []string) error {
	switch {
	case len(args) == 0:
		return usageError(`name a package or a file, such as "." for the working directory`)
	case !slices.Contains(targets, e.target):
		return usageError(fmt.Sprintf("unknown target %q: choose from %s", e.target, strings.Join(targets, ", ")))
	case e.emulate != 0 && e.target != "opencl":
		return usageError("-emulate is for OpenCL C: add -target opencl")
	case e.cpu.onlyAccesses && !e.forCPU():
		return usageError("-accesses is for the CPU: add -target cpu")
	case e.stage != "" && e.forCPU():
		return usageError("the CPU's code has no stages: -target ir -stage proved prints the IR that it is made from")
	case e.stage != "" && !slices.Contains(e.stages(), e.stage):
		return usageError(fmt.Sprintf("unknown stage %q for the target %s: choose from %s", e.stage, e.target, strings.Join(e.stages(), ", ")))
	}
	found, err := gen.Find(ctx, args[0])
	if err != nil {
		return err
	}
	if len(found) != 1 {
		return fmt.Errorf("%s matches %d packages, and emit takes one", args[0], len(found))
	}
	pkg, err := found[0].Load(e.defines)
	if err != nil {
		return err
	}
	names := args[1:]
	if len(names) == 0 {
		if names = pkg.Kernels(); len(names) == 0 {
			return fmt.Errorf("%s declares no kernel, or only generic ones: name one with its type arguments", args[0])
		}
	}
	text, err := e.emit(ctx, pkg, names)
	if err != nil {
		return err
	}
	_, err = io.WriteString(out.stdout, text)
	return err
}

func (e *emitter) emit(ctx context.Context, pkg *compiler.Package, names []string) (string, error) {
	if e.target == "ir" {
		stages := compiler.Stages()
		dumps := make([]string, len(names))
		for i, name := range names {
			var err error
			if dumps[i], err = pkg.Dump(name, cmp.Or(e.stage, stages[len(stages)-1])); err != nil {
				return "", err
			}
		}
		return strings.Join(dumps, "\n"), nil
	}
	m, err := pkg.Compile(ctx, names...)
	if err != nil {
		return "", err
	}
	if e.forCPU() {
		return e.cpu.emit(ctx, m, e.target)
	}
	if err := m.AddGPUVariants(ctx); err != nil {
		return "", err
	}
	if e.stage != "" {
		return m.Dump(e.gpuTarget(), e.stage)
	}
	return m.Emit(e.gpuTarget())
}

func (e *emitter) forCPU() bool { return slices.Contains(cpuTargets, e.target) }

// stages returns those of the chosen target.
func (e *emitter) stages() []string {
	if e.target == "ir" {
		return compiler.Stages()
	}
	return e.gpuTarget().Stages()
}

func (e *emitter) gpuTarget() compiler.Target {
	if e.target == "ptx" {
		return compiler.PTXTarget(backend.PTXTarget{Capability: e.capability}, backend.MatrixUnits)
	}
	return compiler.OpenCLTarget(backend.OpenCLTarget{Has: backend.Float64 | backend.Atomic64, ExactDivide: true, Emulate: e.emulate})
}
