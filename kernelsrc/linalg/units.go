package linalg

import (
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/runtime/bridge"
	"github.com/lockstep-go/lockstep/kernel"
)

// A groupShape is how a group of a kernel for matrix units cuts up its work.
type groupShape struct {
	rows, cols    int // of its sums
	down, over    int // subgroups
	slab, buffers int
}

func (g groupShape) threads() int { return g.down * g.over * kernel.SubgroupSize }

// define gives the fields, in their order, to the constants with these names.
func (g groupShape) define(names ...string) (defs []lockstep.Definition) {
	for i, n := range [...]int{g.rows, g.cols, g.down, g.over, g.slab, g.buffers} {
		defs = append(defs, lockstep.Define(names[i], n))
	}
	return defs
}

func unitTiling(g groupShape, speed, alone, startup int) tiling {
	return tiling{
		rows: g.rows, cols: g.cols, slab: g.slab, threads: g.threads(), speed: speed, alone: alone, startup: startup, onUnits: true,
		defs: g.define("unitRows", "unitCols", "unitsDown", "unitsOver", "unitSlab", "unitBuffers"),
	}
}

// unitTilings are those of productByUnits, with their costs on an H200. More buffers
// keep more of a thin product's operands in flight, and take longer to start.
var unitTilings = []tiling{
	unitTiling(groupShape{16, 16, 1, 2, 64, 4}, 86, 32, 170),
	unitTiling(groupShape{32, 32, 2, 2, 16, 2}, 167, 66, 0),
	unitTiling(groupShape{32, 32, 2, 2, 16, 4}, 168, 82, 12),
	unitTiling(groupShape{64, 64, 2, 2, 8, 4}, 250, 132, 5),
	unitTiling(groupShape{128, 64, 2, 2, 16, 2}, 263, 190, 17),
}

// defsFor returns the constants of a tiling on units, for a product of a and the transpose of b.
func (t tiling) defsFor(how mode, c, a, b layout) []lockstep.Definition {
	run := 2
	across := func(l layout) (across int) {
		if max(l.colStep, -l.colStep) > max(l.rowStep, -l.rowStep) {
			l.cols, l.rowStep, l.colStep, across = l.rows, l.colStep, l.rowStep, 1
		}
		if l.colStep != 1 || (l.cols|l.origin|l.rowStep|l.planeStep|c.origin|c.rowStep|c.planeStep)&1 != 0 {
			run = 1
		}
		return across
	}
	left, right := across(a), across(b)
	return append(slices.Clip(t.defs), lockstep.Define("leftAcross", left), lockstep.Define("rightAcross", right), lockstep.Define("unitRun", run), lockstep.Define("unitMode", int(how&^assignLower)))
}

// hasUnits reports whether the job's device has a kind of matrix unit that passes its test.
// Without that the kernels for units run on shuffles, far more slowly than the others.
func hasUnits(j *job.Job, kind backend.Features) bool { return bridge.ExactUnits(j.Stream, kind) != 0 }

// tilingOn returns the one that best picks of the tilings that the job's device has for F,
// to sum in one chain or in blocks. A product too small for matrix units waits for no test of them.
func tilingOn[F Float](j *job.Job, inBlocks bool, best func([]tiling) tiling) tiling {
	if isDouble[F]() {
		all := tilingsWithUnits
		if inBlocks { // the largest tiles leave no registers for the pairwise sum
			all = all[:len(all)-1]
		}
		if t := best(all); t.onUnits && hasUnits(j, backend.MatrixFloat64) {
			return t
		}
	}
	return best(tilings[F]())
}

func isDouble[F Float]() bool {
	_, double := any(F(0)).(float64)
	return double
}

// doubles returns m, whose elements must be float64s, as a matrix of that type.
func doubles[F Float](m Matrix[F]) Matrix[float64] { return any(m).(Matrix[float64]) }
