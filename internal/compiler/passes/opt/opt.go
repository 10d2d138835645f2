// Package opt holds the optimisations that serve every target.
//
// Of this module, it imports only backend, ir, analysis, guard and passes.
package opt

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// Passes lists the passes that follow lowering, for every target but the
// reference interpreter.
var Passes = []passes.Pass{
	{Name: "simplify", Transform: dropWaivedChecks},
	// Range analysis learns from And and Or, and from the branches that are kept.
	{Name: "if-convert-logic", Transform: passes.NoContext(IfConvertLogic)},
	{Name: "ranges", Transform: passes.NoContext(foldRanges)},
	// Loops are measured without their checks. Unrolling turns arrays into values.
	{Name: "unroll", Transform: passes.NoContext(unroll)},
	{Name: "ranges.2", Transform: passes.NoContext(foldRanges)},
	// While the branches that it learns from still stand.
	{Name: "drop-canonicalize", Transform: passes.NoContext(dropCanonicalize)},
	{Name: "if-convert", Transform: passes.NoContext(ifConvertSmall)},
	{Name: "merge-returns", Transform: passes.NoContext(mergeReturns)},
	// After unrolling, which shows what each thread stores.
	{Name: "drop-zeroing", Transform: passes.NoContext(dropZeroing)},
	{Name: "load-cse", Transform: passes.NoContext(ReuseLoads)},
	// What if-conversion has speculated may be invariant.
	{Name: "licm", Transform: passes.NoContext(HoistInvariants)},
	// Last, when no more checks will go.
	{Name: "drop-fault-checks", Transform: passes.NoContext(dropFaultChecks)},
	{Name: "optimized", Transform: passes.NoContext(passes.Finish)},
}

// Prove lists the passes that make a variant of an optimised kernel, for the
// launches that a guard admits.
var Prove = []passes.Pass{
	{Name: "small-sizes", Transform: smallSizes},
	// While the checks that it learns from still stand.
	{Name: "ranges.3", Transform: passes.NoContext(foldRanges)},
	{Name: "prove", Transform: prove},
	// Branches that held a check may be small now.
	{Name: "if-convert.2", Transform: passes.NoContext(ifConvertSmall)},
	// After prove, so that few checks stand in its way.
	{Name: "promote", Transform: promote},
	{Name: "licm.2", Transform: passes.NoContext(HoistInvariants)},
	{Name: "drop-fault-checks.2", Transform: passes.NoContext(dropFaultChecks)},
	{Name: "proved", Transform: passes.NoContext(passes.Finish)},
}

// dropWaivedChecks drops the checks that the kernel's directive turns off.
// Like every pass that uses [passes.Simplify], it applies the algebraic rules on the way.
func dropWaivedChecks(k *ir.Kernel, c *passes.Context) *ir.Kernel {
	return passes.Simplify(k, func(_ *ir.Copier, v *ir.Value) bool { return v.Op == ir.Check && c.Waived[v.Imm] })
}
