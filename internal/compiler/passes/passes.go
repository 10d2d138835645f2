// Package passes takes a kernel from the front end's form to the one that
// targets see, and then optimises it. No pass changes a result or which fault is
// reported.
//
// Of this module, it imports only backend, ir, analysis and guard.
package passes

import (
	"go/token"

	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// Context is what passes know beside the kernel.
type Context struct {
	// Errorf makes the error for a problem in the user's source.
	Errorf func(pos token.Pos, format string, args ...any) error
	// Where spells a position for a message.
	Where func(token.Pos) string
	// MaxPrivateBytes is the constant of that name, or more to compute a table.
	MaxPrivateBytes int
	// Waived holds the sites whose checks the optimiser drops.
	Waived map[uint64]bool
	// Guard collects what a variant needs of its launches.
	Guard *guard.Builder
}

// A Pass either transforms a kernel or checks it.
type Pass struct {
	Name string
	// transform may change its argument. The first pass of each list does not.
	transform func(*ir.Kernel, *Context) *ir.Kernel
	check     func(*ir.Kernel, *Context) error
}

// Run applies p to k.
func (p Pass) Run(k *ir.Kernel, c *Context) (*ir.Kernel, error) {
	if p.check != nil {
		if err := p.check(k, c); err != nil {
			return nil, err
		}
	}
	if p.transform != nil {
		k = p.transform(k, c)
	}
	return k, nil
}

// Lower lists the passes that every kernel needs. All diagnostics come from
// here, so what compiles does not depend on the optimiser.
var Lower = []Pass{
	// Pointers and slices held in variables become values, most of them constants.
	{Name: "promote", transform: plain(promote)},
	// The pointers that are left choose among objects at run time.
	{Name: "resolve", check: checkPointers, transform: plain(resolve)},
	// Now that no reference escapes, the variables pointed to can go too.
	{Name: "repromote", transform: plain(promote)},
	// Only in SSA form can uniform values be told from varying ones.
	{Name: "groups", check: checkCollectives, transform: plain(prepareGroups)},
	{Name: "plain", check: checkLimits, transform: plain(finish)},
}

// Optimize lists the passes that follow Lower for every target but the
// reference interpreter.
var Optimize = []Pass{
	{Name: "simplify", transform: simplify},
	// Range analysis learns from And and Or, and from the branches that are kept.
	{Name: "logic", transform: plain(flattenLogic)},
	{Name: "bounds", transform: plain(useBounds)},
	// Loops are measured without their checks. Unrolling turns arrays into values.
	{Name: "unroll", transform: plain(unroll)},
	{Name: "rebounds", transform: plain(useBounds)},
	// While the branches that it learns from still stand.
	{Name: "canons", transform: plain(dropCanons)},
	{Name: "flatten", transform: plain(flattenSmall)},
	{Name: "returns", transform: plain(joinReturns)},
	{Name: "reuse", transform: plain(reuseLoads)},
	// What flattening has speculated may be invariant.
	{Name: "hoist", transform: plain(hoist)},
	// Last, when no more checks will go.
	{Name: "musters", transform: plain(dropMusters)},
	{Name: "optimized", transform: plain(finish)},
}

// Prove lists the passes that make a variant of an optimised kernel, for the
// launches that a guard admits.
var Prove = []Pass{
	{Name: "sizes", transform: smallSizes},
	// While the checks that it learns from still stand.
	{Name: "small", transform: plain(useBounds)},
	{Name: "prove", transform: prove},
	// Branches that held a check may be small now.
	{Name: "reflatten", transform: plain(flattenSmall)},
	{Name: "rehoist", transform: plain(hoist)},
	{Name: "remusters", transform: plain(dropMusters)},
	{Name: "proved", transform: plain(finish)},
}

// Prepare lists the passes that follow Prove for a GPU.
var Prepare = []Pass{
	{Name: "tails", transform: plain(splitTails)},
	{Name: "batches", transform: plain(batchLoops)},
}

// Widen lists passes of which one may follow Prepare, the fastest last.
// What each needs of a launch is less likely, so it makes a variant of its own,
// unless it returns the very kernel that it was given.
var Widen = []Pass{
	{Name: "widen", transform: widen},
	{Name: "spread", transform: spread},
}

// Narrow lists the last passes of each variant for a GPU.
var Narrow = []Pass{
	{Name: "tile", transform: plain(chooseTile)},
	// After all that reasons about addresses, which is easier while nothing wraps at 32 bits.
	{Name: "narrow", transform: narrow},
	{Name: "narrowed", transform: plain(func(k *ir.Kernel) *ir.Kernel { return finish(hoist(k)) })},
}

func plain(f func(*ir.Kernel) *ir.Kernel) func(*ir.Kernel, *Context) *ir.Kernel {
	return func(k *ir.Kernel, _ *Context) *ir.Kernel { return f(k) }
}
