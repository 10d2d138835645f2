package kernels

import "github.com/lockstep-go/lockstep/kernel"

// hotspot advances the temperatures of a chip, n by n, by several steps. A group
// loads a tile whose halo is steps wide, and each step leaves one ring less of
// it valid. After Rodinia's HotSpot.
//
//lockstep:kernel group=Tile,Tile
func hotspot(t kernel.Thread, dst, src, power []float32, n, steps int, gain, ambient float32) {
	heat := kernel.Shared[[Tile][Tile]float32](t)
	lx, ly := t.LocalX(), t.LocalY()
	x := t.GroupX()*(Tile-2*steps) - steps + lx
	y := t.GroupY()*(Tile-2*steps) - steps + ly
	valid := x >= 0 && x < n && y >= 0 && y < n
	var mine, source float32
	if valid {
		mine, source = src[y*n+x], power[y*n+x]
	}
	for step := 1; step <= steps; step++ {
		heat[ly][lx] = mine
		t.Barrier()
		valid = valid && lx >= step && lx < Tile-step && ly >= step && ly < Tile-step
		if valid {
			west, east, north, south := mine, mine, mine, mine
			if x > 0 {
				west = heat[ly][lx-1]
			}
			if x < n-1 {
				east = heat[ly][lx+1]
			}
			if y > 0 {
				north = heat[ly-1][lx]
			}
			if y < n-1 {
				south = heat[ly+1][lx]
			}
			mine += gain * (source + (west + east + north + south - 4*mine) + (ambient - mine))
		}
		t.Barrier()
	}
	if valid {
		dst[y*n+x] = mine
	}
}

// Strip is the number of threads in a group of [Pathfinder].
const Strip = 256

// pathfinder extends the cheapest paths to each of n columns through some more
// rows of a wall, moving at most one column in each. A group's strip has a halo
// as wide as there are rows. After Rodinia's PathFinder.
//
//lockstep:kernel group=Strip
func pathfinder(t kernel.Thread, dst, src, wall []int32, n, rows int) {
	costs := kernel.Shared[[Strip]int32](t)
	lx := t.LocalX()
	x := t.GroupX()*(Strip-2*rows) - rows + lx
	valid := x >= 0 && x < n
	var cost int32
	if valid {
		cost = src[x]
	}
	for row := range rows {
		costs[lx] = cost
		t.Barrier()
		valid = valid && lx > row && lx < Strip-1-row
		if valid {
			if x > 0 {
				cost = min(cost, costs[lx-1])
			}
			if x < n-1 {
				cost = min(cost, costs[lx+1])
			}
			cost += wall[row*n+x]
		}
		t.Barrier()
	}
	if valid {
		dst[x] = cost
	}
}
