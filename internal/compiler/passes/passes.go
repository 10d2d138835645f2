// Package passes says what a pass is, and holds the transformations that passes
// of every purpose share. The passes themselves are in its subpackages: lower,
// opt and gpu. No pass changes a result or which fault is reported.
//
// Of this module, it imports only backend, ir, analysis and guard.
package passes

import (
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// Context is what passes know beside the kernel.
type Context struct {
	// Errorf makes the error for a problem in the user's source.
	Errorf func(pos ir.Pos, format string, args ...any) error
	// Where spells a position for a message.
	Where func(ir.Pos) string
	// MaxPrivateBytes is the constant of that name in package lower, or more to compute a table.
	MaxPrivateBytes int
	// Waived holds the sites whose checks the optimiser drops.
	Waived map[uint64]bool
	// Guard collects a variant's preconditions.
	Guard *guard.Builder
}

// A Pass checks a kernel, transforms it, or does both in that order.
type Pass struct {
	// Name is the stage that "lockstep emit -stage" takes. Where a pass runs again,
	// its name ends in a dot and a number.
	Name string
	// Transform may change its argument. The first pass of each list does not.
	Transform func(*ir.Kernel, *Context) *ir.Kernel
	// Check reports a problem in the user's source.
	Check func(*ir.Kernel, *Context) error
}

// Run applies p to k.
func (p Pass) Run(k *ir.Kernel, c *Context) (*ir.Kernel, error) {
	if p.Check != nil {
		if err := p.Check(k, c); err != nil {
			return nil, err
		}
	}
	if p.Transform != nil {
		k = p.Transform(k, c)
	}
	return k, nil
}

// NoContext makes a Transform of a function that needs only the kernel.
func NoContext(f func(*ir.Kernel) *ir.Kernel) func(*ir.Kernel, *Context) *ir.Kernel {
	return func(k *ir.Kernel, _ *Context) *ir.Kernel { return f(k) }
}
