package cpu

import (
	"log/slog"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/interp"
	"github.com/lockstep-go/lockstep/internal/cpu/jit"
)

// An engine makes kernels runnable.
type engine struct {
	name     string
	variants backend.Variants
	// compile returns the code of each of k's entry points, in their order.
	compile func(k *compiler.Kernel, log *slog.Logger) ([]exec.Code, error)
}

var interpreter = engine{name: "interpreter", compile: func(k *compiler.Kernel, _ *slog.Logger) ([]exec.Code, error) {
	return []exec.Code{interp.New(k.Plain)}, nil
}}

var checker = engine{name: "race checker", compile: func(k *compiler.Kernel, _ *slog.Logger) ([]exec.Code, error) {
	return []exec.Code{interp.NewChecker(k.Plain, k.Position)}, nil
}}

func compiling(set jit.Set) engine {
	return engine{string(set) + " JIT", backend.CPUVariants, func(k *compiler.Kernel, log *slog.Logger) ([]exec.Code, error) {
		if len(k.Variants) == 0 {
			general, err := jit.Compile(k.Optimized, set, log)
			return []exec.Code{general}, err
		}
		// Few launches need any but the fastest code, so the rest waits for the first of them.
		fastest, err := jit.Compile(k.Variants[0].Kernel, set, log)
		codes := []exec.Code{jit.Defer(k.Optimized, set, log), fastest}
		for _, v := range k.Variants[1:] {
			codes = append(codes, jit.Defer(v.Kernel, set, log))
		}
		return codes, err
	}}
}

// A model is one of the backend's devices.
type model struct {
	id string
	engine
	unlisted bool
	fallback error // why it interprets, though it is meant to compile
	absent   error // why this host does not have it
}

// models returns the devices, the default first.
func models() []model {
	fastest := model{id: "cpu", engine: interpreter}
	if set, err := jit.Best(); err != nil {
		fastest.fallback = err
	} else {
		fastest.engine = compiling(set)
	}
	all := []model{fastest, {id: "cpu:reference", engine: interpreter}, {id: "cpu:check", engine: checker, unlisted: true}}
	for _, set := range jit.Sets {
		all = append(all, model{id: "cpu:" + strings.ToLower(string(set)), engine: compiling(set), unlisted: true, absent: set.Check()})
	}
	return all
}
