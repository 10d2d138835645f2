package linalg

import (
	"cmp"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// A tiling is a choice of the constants of productByTiles.
type tiling struct {
	side, slab, threads int
	speed               int // on a busy H100, in percent of the fastest
	defs                []lockstep.Definition
	onUnits             bool // it is of productByUnits
}

func newTiling(side, rows, cols, run, depth, buffers, speed int) tiling {
	return tiling{side, depth, side / rows * (side / cols), speed, []lockstep.Definition{
		lockstep.Define("tile", side), lockstep.Define("patchRows", rows), lockstep.Define("patchCols", cols),
		lockstep.Define("run", run), lockstep.Define("slab", depth), lockstep.Define("buffers", buffers),
	}, false}
}

// Each tiling stays within the 32 KiB of shared memory that OpenCL promises. The
// first is the kernel as it is written, which a warm-up builds. Small tiles have deep
// slabs, since few of their groups share a unit to hide the wait for memory.
var (
	tilings32 = []tiling{
		{tile, slab, threads, 49, nil, false},
		newTiling(16, 2, 2, 2, 128, 1, 28),
		newTiling(64, 4, 4, 4, 32, 1, 83),
		newTiling(128, 8, 8, 4, 8, 2, 100),
	}
	tilings64 = []tiling{
		{tile, slab, threads, 63, nil, false},
		newTiling(16, 2, 2, 2, 32, 2, 44),
		newTiling(64, 4, 4, 2, 8, 2, 100),
	}
	tilingsWithUnits = slices.Concat(tilings64, unitTilings)
)

func tilings[F Float]() []tiling {
	if _, single := any(F(0)).(float32); single {
		return tilings32
	}
	return tilings64
}

// tiles returns how many tiles of c a product makes.
func (t tiling) tiles(how mode, c layout) int {
	rows, cols := job.Pieces(c.rows, t.side), job.Pieces(c.cols, t.side)
	if how.lower() {
		cols = min(cols, rows)
		return rows*cols - cols*(cols-1)/2
	}
	return rows * cols
}

// tilingFor returns the one of all, for so many items like c, with which the busiest unit is done soonest.
// Large tiles load less for each sum, but share out less evenly.
func tilingFor(all []tiling, units int, how mode, c layout, terms, items int) tiling {
	const fewTerms = 256
	if terms <= fewTerms && items*all[0].tiles(how, c) <= units {
		return all[0] // it takes little longer than its launch, so no other is worth building
	}
	time := func(t tiling) int {
		return job.Pieces(items*t.tiles(how, c), units) * (100 * t.side * t.side / t.speed)
	}
	return slices.MinFunc(all, func(a, b tiling) int { return cmp.Compare(time(a), time(b)) })
}
