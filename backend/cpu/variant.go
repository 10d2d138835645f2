package cpu

import (
	"context"
	"log/slog"

	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/cpu/jit"
)

// A variant is faster code for the launches of a kernel that its guard admits.
type variant struct {
	code  exec.Code
	guard *guard.Guard
}

// withVariant compiles the variant of k, if it has one. Few launches then need
// the general code, so that waits for the first of them.
func withVariant(ctx context.Context, k *compiler.Kernel, set jit.Set, log *slog.Logger) (*kernel, error) {
	v, err := k.CPUVariant(ctx)
	if err != nil {
		return nil, err
	}
	if v == nil {
		general, err := jit.Compile(k.Optimized, set, log)
		return &kernel{code: general}, err
	}
	code, err := jit.Compile(v.Kernel, set, log)
	if err != nil {
		return nil, err
	}
	return &kernel{code: jit.Defer(k.Optimized, set, log), variant: &variant{code, v.Guard}}, nil
}

// choose returns the fastest code for l.
func (l *launch) choose() exec.Code {
	if v := l.kernel.variant; v != nil && v.guard.Objection(&guard.Launch{Block: l.Block, Group: l.Group}) == "" {
		return v.code
	}
	return l.kernel.code
}
