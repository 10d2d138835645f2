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
	summary:   "print a kernel's IR, OpenCL C or PTX",
	details: `Emit compiles the named kernels, by default all that the package declares, and
prints the result. It needs no device. A generic kernel is named with its type
arguments, as in 'halve[uint8]'.

OpenCL C and PTX have stages of their own, which follow those of the IR. With
such a target, -stage prints the IR of every entry point after one of them.

opencl: ` + strings.Join((&emitter{target: "opencl"}).stages(), ", ") + `
ptx: ` + strings.Join((&emitter{target: "ptx", capability: defaultCapability}).stages(), ", "),
	setup: func(flags *flag.FlagSet) action {
		e := &emitter{defines: map[string]constant.Value{}}
		flags.StringVar(&e.target, "target", "ir", "the `form` to print: ir, opencl or ptx")
		flags.StringVar(&e.stage, "stage", "", "print the IR after this `stage`, not the last: "+strings.Join(compiler.Stages(), ", "))
		flags.IntVar(&e.capability, "sm", defaultCapability, "the compute `capability` that PTX is for, such as 86 for 8.6")
		flags.Func("D", "override a marked constant with `name=value`; may be repeated", e.define)
		return e.run
	},
}

const defaultCapability = 90

type emitter struct {
	target, stage string
	capability    int
	defines       map[string]constant.Value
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
	case !slices.Contains([]string{"ir", "opencl", "ptx"}, e.target):
		return usageError(fmt.Sprintf("unknown target %q: choose ir, opencl or ptx", e.target))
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
	if err == nil {
		err = m.AddGPUVariants(ctx)
	}
	if err != nil {
		return "", err
	}
	if e.stage != "" {
		return m.Dump(e.gpuTarget(), e.stage)
	}
	return m.Emit(e.gpuTarget())
}

// stages returns those of the chosen target.
func (e *emitter) stages() []string {
	if e.target == "ir" {
		return compiler.Stages()
	}
	return e.gpuTarget().Stages()
}

func (e *emitter) gpuTarget() compiler.Target {
	if e.target == "ptx" {
		return compiler.PTXTarget(backend.PTXTarget{Capability: e.capability})
	}
	return compiler.OpenCLTarget(backend.OpenCLTarget{Has: backend.Float64 | backend.Atomic64, ExactDivide: true})
}
