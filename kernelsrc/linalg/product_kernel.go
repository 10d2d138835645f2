package linalg

import "github.com/lockstep-go/lockstep/kernel"

// A group of side by side threads makes a tile of the product, each thread a
// patch of it. None of these sizes affects a result.
const (
	side  = 16
	patch = 4
	tile  = side * patch
)

// A mode is what product does with its destination.
type mode uint8

const (
	assign        mode = iota // c = ab
	subtract                  // c = c - ab
	subtractLower             // the same, but tiles above the diagonal may be left out
)

//lockstep:kernel name=launchProduct group=side,side types=float32 types=float64
func product[F Float](t kernel.Thread, how mode, c []F, cl layout, a []F, al layout, b []F, bl layout) {
	// A row of as is one longer than the tile, to spread a column over the banks.
	as, bs := kernel.Shared[[side][tile + 1]F](t), kernel.Shared[[side][tile]F](t)
	if how == subtractLower && t.GroupX() > t.GroupY() {
		return
	}
	x, y, top, left := t.LocalX(), t.LocalY(), t.GroupY()*tile, t.GroupX()*tile
	var sums [patch][patch]F
	eachInside := func(f func(sum, element *F)) {
		for i := range patch {
			for j := range patch {
				if row, col := top+y+i*side, left+x+j*side; row < cl.rows && col < cl.cols {
					f(&sums[i][j], &c[cl.at(row, col)])
				}
			}
		}
	}
	sign := F(1)
	if how != assign {
		sign = -1
		eachInside(func(sum, element *F) { *sum = *element })
	}

	for k0 := 0; k0 < al.cols; k0 += side {
		for p := range patch {
			// Past the ends the factors are -0 and +0, whose product changes no sum.
			var u, v F
			if u = -u; top+y+p*side < al.rows && k0+x < al.cols {
				u = sign * a[al.at(top+y+p*side, k0+x)]
			}
			if k0+y < bl.rows && left+x+p*side < bl.cols {
				v = b[bl.at(k0+y, left+x+p*side)]
			}
			as[x][y+p*side], bs[y][x+p*side] = u, v
		}
		t.Barrier()
		for k := range side {
			for i := range patch {
				for j := range patch {
					sums[i][j] = kernel.FMA(as[k][y+i*side], bs[k][x+j*side], sums[i][j])
				}
			}
		}
		t.Barrier()
	}
	eachInside(func(sum, element *F) { *element = *sum })
}

//lockstep:kernel name=launchProductVector types=float32 types=float64
func productVector[F Float](t kernel.Thread, y, a []F, al layout, x []F) {
	var sum F
	for k, v := range x {
		sum = kernel.FMA(a[al.at(t.X(), k)], v, sum)
	}
	y[t.X()] = sum
}
