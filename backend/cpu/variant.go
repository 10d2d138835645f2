package cpu

import (
	"context"
	"errors"

	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/exec"
)

// A variant is faster code for the launches of a kernel that its guard admits.
type variant struct {
	code  exec.Code
	guard *guard.Guard
}

// withVariant compiles k, and its variant if it has one.
func withVariant(ctx context.Context, k *compiler.Kernel, compile func(*ir.Kernel) (exec.Code, error)) (*kernel, error) {
	v, err := k.CPUVariant(ctx)
	if err != nil {
		return nil, err
	}
	general, err := compile(k.Optimized)
	if err != nil || v == nil {
		return &kernel{code: general}, err
	}
	code, err := compile(v.Kernel)
	if err != nil {
		return nil, errors.Join(err, general.Close())
	}
	return &kernel{code: general, variant: &variant{code, v.Guard}}, nil
}

// choose returns the fastest code for l.
func (l *launch) choose() exec.Code {
	if v := l.kernel.variant; v != nil && v.guard.Objection(&guard.Launch{Block: l.Block, Group: l.Group}) == "" {
		return v.code
	}
	return l.kernel.code
}
