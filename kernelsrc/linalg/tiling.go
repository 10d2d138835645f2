package linalg

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/internal/job"
)

// A tiling is a choice of the constants of productByTiles. Each stays within 256
// threads and the 32 KiB of shared memory that OpenCL promises.
type tiling struct {
	rows, cols, threads int
	defs                []lockstep.Definition
}

func newTiling(rows, cols, ofRows, ofCols, depth int) *tiling {
	return &tiling{rows, cols, rows / ofRows * (cols / ofCols), []lockstep.Definition{
		lockstep.Define("tileRows", rows), lockstep.Define("tileCols", cols),
		lockstep.Define("patchRows", ofRows), lockstep.Define("patchCols", ofCols),
		lockstep.Define("slab", depth),
	}}
}

// The tilings, largest first. The smallest is the kernel as it is written, which
// a warm-up builds.
var (
	smallest  = &tiling{rows: tileRows, cols: tileCols, threads: threads}
	tilings32 = []*tiling{newTiling(128, 128, 8, 8, 8), smallest}
	tilings64 = []*tiling{smallest}
)

func tilings[F Float]() []*tiling {
	if _, single := any(F(0)).(float32); single {
		return tilings32
	}
	return tilings64
}

// tilingFor returns the largest tiling of c that leaves no unit idle.
func tilingFor[F Float](units int, c layout) *tiling {
	for _, t := range tilings[F]() {
		if min(c.rows, c.cols) >= t.rows && job.Pieces(c.rows, t.rows)*job.Pieces(c.cols, t.cols) >= units {
			return t
		}
	}
	return smallest
}
