// Package gpu holds the optimisations that serve GPUs alone, whatever language
// they are given.
//
// Of this module, it imports only backend, ir, analysis, guard, passes and opt.
package gpu

import (
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/opt"
)

// DisjointBuffers is [opt.DisjointBuffers] for GPUs, which also gain by starting loads sooner.
var DisjointBuffers = opt.DisjointBuffers(overlapDelaysLoads)

// Prepare lists the passes that follow [opt.Prove] in each variant.
var Prepare = []passes.Pass{
	{Name: "thread-exits", Transform: passes.NoContext(threadExits)},
	{Name: "group-fields", Transform: passes.NoContext(groupFields)},
	{Name: "split-tails", Transform: passes.NoContext(splitTails)},
	{Name: "partial-unroll", Transform: passes.NoContext(unrollPartially)},
}

// Widen lists passes of which one may follow Prepare, the fastest last. Fewer
// launches meet their preconditions, so each makes a variant of its own, unless
// it returns the very kernel that it was given.
var Widen = []passes.Pass{
	{Name: "widen", Transform: widen},
	Coarsen,
}

// Coarsen is the pass of [Widen] that has each thread do the work of several.
var Coarsen = passes.Pass{Name: "coarsen", Transform: coarsen}

// Narrow lists the last passes of each variant.
var Narrow = []passes.Pass{
	{Name: "tile", Transform: passes.NoContext(chooseTile)},
	// After all that reasons about addresses, which is easier while nothing wraps at 32 bits.
	{Name: "narrow", Transform: narrow},
	// After narrow, the last to ask a guard, which learns more from signed comparisons.
	{Name: "merge-range-tests", Transform: passes.NoContext(mergeRangeTests)},
	{Name: "speculate-addresses", Transform: passes.NoContext(speculateAddresses)},
	{Name: "licm.3", Transform: passes.NoContext(opt.HoistInvariants)},
	{Name: "narrowed", Transform: passes.NoContext(passes.Finish)},
}
