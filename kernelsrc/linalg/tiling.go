package linalg

import (
	"cmp"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// A tiling is a choice of the constants of productByTiles, or of productByUnits.
type tiling struct {
	rows, cols, slab, threads int
	defs                      []lockstep.Definition
	onUnits                   bool

	speed   int // on a busy H100, in percent of the fastest without matrix units
	alone   int // if not zero, that of a group which has a unit to itself
	startup int // how many more terms' time a group takes to start and end than is usual
}

func newTiling(side, rows, cols, run, depth, buffers, speed int) tiling {
	return tiling{rows: side, cols: side, slab: depth, threads: side / rows * (side / cols), speed: speed, defs: []lockstep.Definition{
		lockstep.Define("tile", side), lockstep.Define("patchRows", rows), lockstep.Define("patchCols", cols),
		lockstep.Define("run", run), lockstep.Define("slab", depth), lockstep.Define("buffers", buffers),
	}}
}

// Each tiling stays within the 32 KiB of shared memory that OpenCL promises. The
// first is the kernel as it is written, which a warm-up builds. Small tiles have deep
// slabs, since few of their groups share a unit to hide the wait for memory.
var (
	tilings32 = []tiling{
		{rows: tile, cols: tile, slab: slab, threads: threads, speed: 49},
		newTiling(16, 2, 2, 2, 128, 1, 28),
		newTiling(64, 4, 4, 4, 32, 1, 83),
		newTiling(128, 8, 8, 4, 8, 2, 100),
	}
	tilings64 = []tiling{
		{rows: tile, cols: tile, slab: slab, threads: threads, speed: 63},
		newTiling(16, 2, 2, 2, 32, 2, 44),
		newTiling(64, 4, 4, 2, 8, 2, 100),
	}
	tilingsWithUnits = slices.Concat(tilings64[:1], unitTilings)
)

func tilings[F Float]() []tiling {
	if _, single := any(F(0)).(float32); single {
		return tilings32
	}
	return tilings64
}

// tiles returns how many tiles of c a product makes.
func (t tiling) tiles(how mode, c layout) int {
	rows, cols := job.Pieces(c.rows, t.rows), job.Pieces(c.cols, t.cols)
	if !how.lower() {
		return rows * cols
	}
	// Each row of tiles has so many more than the last, until it is full.
	more := job.Pieces(t.rows, t.cols)
	partial := min(cols/more, rows)
	return more*partial*(partial+1)/2 + (rows-partial)*cols
}

// tilingFor returns the one of all, for so many items like c, with which the busiest unit is done soonest.
// Large tiles load less for each sum, but share out less evenly.
func tilingFor(all []tiling, units int, how mode, c layout, terms, items int) tiling {
	const fewTerms, usualStartup = 256, 32
	if terms <= fewTerms && items*all[0].tiles(how, c) <= units {
		return all[0] // it takes little longer than its launch, so no other is worth building
	}
	time := func(t tiling) int {
		perTerm := job.Pieces(items*t.tiles(how, c), units) * (100 * t.rows * t.cols / t.speed)
		if t.alone > 0 {
			perTerm = max(perTerm, 100*t.rows*t.cols/t.alone)
		}
		return perTerm * (terms + usualStartup + t.startup)
	}
	return slices.MinFunc(all, func(a, b tiling) int { return cmp.Compare(time(a), time(b)) })
}
