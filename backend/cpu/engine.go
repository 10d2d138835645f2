package cpu

import (
	"context"
	"log/slog"
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/interp"
	"github.com/lockstep-go/lockstep/internal/cpu/jit"
)

// An engine makes kernels runnable.
type engine struct {
	name    string
	compile func(context.Context, *compiler.Kernel, *slog.Logger) (*kernel, error)
}

var interpreter = engine{"interpreter", func(_ context.Context, k *compiler.Kernel, _ *slog.Logger) (*kernel, error) {
	return &kernel{code: interp.New(k.Plain)}, nil
}}

var checker = engine{"race checker", func(_ context.Context, k *compiler.Kernel, _ *slog.Logger) (*kernel, error) {
	return &kernel{code: interp.NewChecker(k.Plain, k.Position)}, nil
}}

func compiling(set jit.Set) engine {
	return engine{string(set) + " JIT", func(ctx context.Context, k *compiler.Kernel, log *slog.Logger) (*kernel, error) {
		return withVariant(ctx, k, set, log)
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
