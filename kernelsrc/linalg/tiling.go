package linalg

import (
	"cmp"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/internal/job"
)

// A tiling is a choice of the constants of productByTiles.
type tiling struct {
	side, slab, threads int
	speed               int // on a busy H100, in percent of the fastest
	defs                []lockstep.Definition
}

func newTiling(side, rows, cols, depth, speed int) tiling {
	return tiling{side, depth, side / rows * (side / cols), speed, []lockstep.Definition{
		lockstep.Define("tile", side), lockstep.Define("slab", depth),
		lockstep.Define("patchRows", rows), lockstep.Define("patchCols", cols),
	}}
}

// Each tiling stays within the 32 KiB of shared memory that OpenCL promises. The
// first is the kernel as it is written, which a warm-up builds.
var (
	tilings32 = []tiling{{tile, slab, threads, 53, nil}, newTiling(64, 8, 4, 16, 85), newTiling(128, 8, 8, 8, 100)}
	tilings64 = []tiling{{tile, slab, threads, 61, nil}, newTiling(64, 8, 4, 8, 100)}
)

func tilings[F Float]() []tiling {
	if _, single := any(F(0)).(float32); single {
		return tilings32
	}
	return tilings64
}

// tilingFor returns the tiling of c with which the busiest unit is done soonest.
// Large tiles load less for each sum, but share out less evenly.
func tilingFor[F Float](units int, c layout) tiling {
	time := func(t tiling) int {
		return job.Pieces(job.Pieces(c.rows, t.side)*job.Pieces(c.cols, t.side), units) * (t.side * t.side / t.speed)
	}
	return slices.MinFunc(tilings[F](), func(a, b tiling) int { return cmp.Compare(time(a), time(b)) })
}
