// Package legalize rewrites an optimised kernel into what a GPU's emitter can
// print one operation at a time. A [Target] chooses the passes.
//
// A legalized kernel spells out [backend.Convention]. Its positions and sizes come
// from the device's own numbers and the argument block, threads outside the grid
// return, and a failed check is a branch to code that fills in the fault record.
// No construct has Params or Results: variables stand in for them.
//
// Of this module, the package imports only backend, kernel, ir, analysis and passes.
package legalize

import (
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// A Target describes a device and the compiler that builds code for it.
type Target struct {
	Has backend.Features
	// Emulate is what the code must do by other means than the device's.
	Emulate backend.Emulation
	// Defects are those of the compiler, which the code must avoid.
	Defects  backend.Defects
	Barriers Barriers
	// Warps is set if the hardware has subgroups, whose operations wait for no other
	// threads. Otherwise each is a barrier. Independent barriers need it.
	Warps bool
	// ChecksPerBranch, if more than 1, is how many neighbouring checks may share a branch.
	ChecksPerBranch int
	// SlowDivision64 is set if a 64-bit division costs far more than a 32-bit one
	// and a branch, and the compiler does not choose between them itself.
	SlowDivision64 bool
	// SkipFlatAxes is set if it pays to test a group's shape first, to spare it
	// the tests for the grid's edge along axes on which it is one thread thick.
	SkipFlatAxes bool
	// DotProducts is set if the emitter prints Dot4 and Dot4Mixed.
	DotProducts bool
	// AsyncCopies is set if it prints Pointer, AsyncCopy and Await.
	AsyncCopies bool
	// RowLoads is set if it prints LoadRows.
	RowLoads bool
	// SerialStack, if not zero, has each group run as one thread of a CPU's, if that
	// takes no more than so many bytes of stack.
	SerialStack int
}

// Barriers says what a target demands of the code around a barrier.
type Barriers uint8

// The demands, the strictest first.
const (
	// Unconditional barriers must not stand in a branch at all.
	Unconditional Barriers = iota
	// Convergent barriers must be reached by all threads of a group together, those
	// that have faulted too.
	Convergent
	// Independent barriers wait only for the threads that have not returned.
	Independent
)

// A stage is a pass, and the targets that need it.
type stage struct {
	name      string
	transform func(*ir.Kernel, Target) *ir.Kernel
	wanted    func(Target) bool
}

func (s stage) pass(t Target) passes.Pass {
	return passes.Pass{Name: s.name, Transform: func(k *ir.Kernel, _ *passes.Context) *ir.Kernel { return s.transform(k, t) }}
}

// No pass changes its argument. One that has nothing to do may return it.
var stages = []stage{
	{"expand-tiles", expandTiles, always},
	{"expand-dots", forAny(expandDots), func(t Target) bool { return !t.DotProducts }},
	{"reduce-divisions", forAny(reduceDivisions), always},
	// These two come early, while analyses can still follow offsets. The first could not follow those of a LoadRows.
	{"pipeline-copies", forAny(pipelineCopies), func(t Target) bool { return t.AsyncCopies }},
	{"load-fragments", forAny(loadFragments), func(t Target) bool { return t.RowLoads }},
	// No later pass simplifies, so what these two hide stays hidden.
	{"hide-negations", forAny(hideNegations), avoids(backend.LostNegation)},
	{"hide-zeros", forAny(hideZeros), avoids(backend.LostZeroSign)},
	{"hoist-checks", forAny(hoistChecks), always},
	// After hoist-checks, which moves nothing across a branch.
	{"bypass-divisions", forAny(bypassDivisions), func(t Target) bool { return t.SlowDivision64 }},
	// Emulation branches too. Each of these four takes what those before it leave to the hardware.
	{"emulate-floats", emulateFloats, emulates(^(backend.EmulateSubnormals | backend.EmulateAtomic64 | backend.EmulateStrictMath))},
	{"emulate-subnormals", forAny(emulateSubnormals), emulates(backend.EmulateSubnormals)},
	{"hide-operands", forAny(hideOperands), emulates(backend.EmulateStrictMath)},
	{"floats-as-bits", floatsAsBits, emulates(keptAsBits[ir.F32] | keptAsBits[ir.F64])},
	{"split-atomics", forAny(splitAtomics), emulates(backend.EmulateAtomic64)},
	{"separate-retries", forAny(separateRetries), avoids(backend.MergedRetries)},
	{"widen-positions", forAny(widenPositions), serial},
	{"coordinates", forAny(lowerCoordinates), always},
	{"grid-edges", testGridEdges, always},
	// After the last two, so that the path of a fault shares no value with them.
	{"faults", lowerChecks, always},
	{"count-arrivals", forAny(countArrivals), func(t Target) bool { return t.Barriers == Independent }},
	{"serialize-groups", serializeGroups, serial},
	{"flatten-barriers", flattenBarriers, func(t Target) bool { return t.Barriers != Independent }},
	{"out-of-ssa", forAny(leaveSSA), always},
}

// Passes returns the passes for a target, in order. They need no context.
func Passes(t Target) (list []passes.Pass) {
	for _, s := range stages {
		if s.wanted(t) {
			list = append(list, s.pass(t))
		}
	}
	return list
}

func always(Target) bool { return true }

func serial(t Target) bool { return t.SerialStack > 0 }

func avoids(d backend.Defects) func(Target) bool {
	return func(t Target) bool { return t.Defects&d != 0 }
}

func emulates(e backend.Emulation) func(Target) bool {
	return func(t Target) bool { return t.Emulate&e != 0 }
}

func forAny(f func(*ir.Kernel) *ir.Kernel) func(*ir.Kernel, Target) *ir.Kernel {
	return func(k *ir.Kernel, _ Target) *ir.Kernel { return f(k) }
}

// replace is [ir.Rewrite] for the values that match. If there are none, it returns k.
func replace(k *ir.Kernel, matches func(*ir.Value) bool, rewrite func(*ir.Copier, *ir.Value)) *ir.Kernel {
	if !k.Body.Contains(matches) {
		return k
	}
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		if !matches(v) {
			return false
		}
		rewrite(c, v)
		return true
	})
}

// returnUnless ends the thread unless cond holds.
func returnUnless(b *ir.Builder, cond *ir.Value) {
	b.If(cond, nil, func(*ir.Value) { b.Emit(ir.Value{Op: ir.Return}) })
}
