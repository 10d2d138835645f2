package linalg

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/runtime/bridge"
)

// unitTilings are those of productByUnits. Their speeds are estimates, from the time that
// their main loops need of the matrix units and of shared memory.
var unitTilings = []tiling{
	{side: unitTile, slab: unitSlab, threads: unitThreads, speed: 170, onUnits: true},
	{side: 128, slab: unitSlab, threads: unitThreads, speed: 250, onUnits: true, defs: []lockstep.Definition{lockstep.Define("unitTile", 128)}},
}

// hasUnits reports whether the job's device has a kind of matrix unit that passes its test.
// Without that the kernels for units run on shuffles, far more slowly than the others.
func hasUnits(j *job.Job, kind backend.Features) bool { return bridge.ExactUnits(j.Stream, kind) != 0 }

// tilingOn returns the one that best picks of the tilings that the job's device has for F,
// to sum in one chain or in blocks. A product too small for matrix units waits for no test of them.
func tilingOn[F Float](j *job.Job, inBlocks bool, best func([]tiling) tiling) tiling {
	if _, double := any(F(0)).(float64); double {
		all := tilingsWithUnits
		if inBlocks { // the largest tiles leave no registers for the pairwise sum
			all = all[:len(all)-1]
		}
		if t := best(all); !t.onUnits || hasUnits(j, backend.MatrixFloat64) {
			return t
		}
	}
	return best(tilings[F]())
}

// doubles returns m, whose elements must be float64s, as a matrix of that type.
func doubles[F Float](m Matrix[F]) Matrix[float64] { return any(m).(Matrix[float64]) }
