package linalg

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/job"
)

// unitTilings are those of productByUnits. Their speeds are estimates, from the time that
// their main loops need of the matrix units and of shared memory.
var unitTilings = []tiling{
	{side: unitTile, slab: unitSlab, threads: unitThreads, speed: 170, onUnits: true},
	{side: 128, slab: unitSlab, threads: unitThreads, speed: 250, onUnits: true, defs: []lockstep.Definition{lockstep.Define("unitTile", 128)}},
}

func has(j *job.Job, f backend.Features) bool { return j.Stream.Device().Info().Has&f != 0 }

// tilingsOn returns those that the job's device has for F, to sum in one chain or in blocks.
func tilingsOn[F Float](j *job.Job, inBlocks bool) []tiling {
	switch _, double := any(F(0)).(float64); {
	case !double || !has(j, backend.MatrixFloat64):
		return tilings[F]()
	case inBlocks: // the largest tiles leave no registers for the pairwise sum
		return tilingsWithUnits[:len(tilingsWithUnits)-1]
	default:
		return tilingsWithUnits
	}
}

// doubles returns m, whose elements must be float64s, as a matrix of that type.
func doubles[F Float](m Matrix[F]) Matrix[float64] { return any(m).(Matrix[float64]) }
