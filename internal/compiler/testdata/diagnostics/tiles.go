package k

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel group=32
func someLanes(t kernel.Thread, x kernel.View2[float64]) {
	if /*ERROR "subgroup operation"*/t.Lane() < 16 {
		kernel.TileFMA(t, kernel.LoadTileA(t, x.At), kernel.LoadTileB(t, x.At), kernel.LoadTileC(t, x.At)).Store(t, x.Set)
	}
}

//lockstep:kernel group=64
func unevenTrips(t kernel.Thread, x kernel.View2[kernel.Int8x4], steps []int) {
	var sums kernel.TileC[int32]
	for range /*ERROR "subgroup operation"*/steps[t.X()] {
		sums = kernel.TileDot4(t, kernel.LoadTileA(t, x.At), kernel.LoadTileB(t, x.At), sums)
	}
}

//lockstep:kernel group=16
func /*ERROR "multiple of 32"*/halfSubgroup(t kernel.Thread, x kernel.View2[float64]) {
	kernel.TileFMA(t, kernel.LoadTileA(t, x.At), kernel.LoadTileB(t, x.At), kernel.LoadTileC(t, x.At)).Store(t, x.Set)
}
