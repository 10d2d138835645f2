package main

import "github.com/lockstep-go/lockstep/kernel"

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen

// A weight is a type that a matrix is stored in. Each converts exactly to float32,
// so results depend on the weights' values and not on their type.
type weight interface {
	float32 | kernel.Float16 | kernel.BFloat16 | int8
}

const (
	lanes         = kernel.SubgroupSize
	steps         = 8 // the columns of a tile that each lane takes
	tileWidth     = steps * lanes
	pairsPerGroup = 4
)

// A tile is tileWidth columns of a pair of rows, in the order of [slot].
type tile[W weight] [2 * tileWidth]W

// A matrix is cut into tiles, and padded with zeros to whole tiles and groups.
// Axis 0 counts pairs of rows, and axis 1 the tiles along them.
type matrix[W weight] struct {
	tiles  kernel.View2[tile[W]]
	scales kernel.View2[[steps][2]float32] // of each 32 columns, if W is int8
}

// ByLane says that the matrices are laid out for a GPU.
//
//lockstep:const
const ByLane = false

// slot returns where a tile keeps column step*lanes+lane of row r. A GPU wants each lane's
// columns side by side, for one wide load. A CPU wants the lanes side by side, to fill its
// vectors, and all in the order of use, which its prefetcher follows best.
func slot(byLane bool, r, step, lane int) int {
	if byLane {
		return (r*lanes+lane)*steps + step
	}
	return (step*2+r)*lanes + lane
}

// at returns the weight in row 2*pair+r and column i*tileWidth+step*lanes+lane.
func (m matrix[W]) at(pair, r, i, step, lane int) float32 {
	switch w := any(m.tiles.Ptr(pair, i)[slot(ByLane, r, step, lane)]).(type) {
	case int8:
		return float32(w) * m.scales.Ptr(pair, i)[step][r]
	case kernel.Float16:
		return w.Float32()
	case kernel.BFloat16:
		return w.Float32()
	case float32:
		return w
	}
	panic("not a weight")
}

// dots multiplies pair t.Y() of m's rows by a vector, with one subgroup. Lane l takes
// columns l, l+32, l+64 and so on in a chain of fused multiply-adds, and the lanes'
// sums are added pairwise. Neither the layout nor the batch has a say in that order.
func (m matrix[W]) dots(t kernel.Thread, vector func(column int) float32) (a, b float32) {
	for i := range m.tiles.Len(1) {
		for step := range steps {
			x := vector(i*tileWidth + step*lanes + t.Lane())
			a = kernel.FMA(m.at(t.Y(), 0, i, step, t.Lane()), x, a)
			b = kernel.FMA(m.at(t.Y(), 1, i, step, t.Lane()), x, b)
		}
	}
	return kernel.Reduce(t, a, add), kernel.Reduce(t, b, add)
}

// A norm divides a vector by its root mean square, and multiplies each element by a gain.
type norm struct {
	gains          []float32
	width, epsilon float32
}

// normedDots is dots of the norm of x. It divides the two results in place of
// each element, so the norm needs no launch of its own.
func (m matrix[W]) normedDots(t kernel.Thread, n norm, x kernel.View1[float32]) (a, b float32) {
	var squares float32
	a, b = m.dots(t, func(column int) float32 {
		v := x.At(column)
		squares = kernel.FMA(v, v, squares)
		return v * n.gains[column]
	})
	rms := kernel.Sqrt(kernel.Reduce(t, squares, add)/n.width + n.epsilon)
	return a / rms, b / rms
}

func add(a, b float32) float32 { return a + b }
