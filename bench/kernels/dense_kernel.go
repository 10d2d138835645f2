package kernels

import "github.com/lockstep-go/lockstep/kernel"

// saxpy adds a times x to y.
//
//lockstep:kernel
func saxpy(t kernel.Thread, a float32, x, y []float32) {
	i := t.X()
	y[i] = a*x[i] + y[i]
}

// Tile is the side of the tiles of [TiledProduct].
const Tile = 16

// tiledProduct sets c to the product of a and b. All are n by n, in rows, and n
// is a multiple of Tile. The grid is n by n.
//
//lockstep:kernel group=Tile,Tile
func tiledProduct(t kernel.Thread, c, a, b []float32, n int) {
	as := kernel.Shared[[Tile][Tile]float32](t)
	bs := kernel.Shared[[Tile][Tile]float32](t)
	x, y, col, row := t.LocalX(), t.LocalY(), t.X(), t.Y()
	var sum float32
	for k := 0; k < n; k += Tile {
		as[y][x] = a[row*n+k+x]
		bs[y][x] = b[(k+y)*n+col]
		t.Barrier()
		for i := range Tile {
			sum = kernel.FMA(as[y][i], bs[i][x], sum)
		}
		t.Barrier()
	}
	c[row*n+col] = sum
}

// transpose sets dst, which is w by h, to the transpose of src. The grid is w by
// h, so neighbouring threads write a row and read a column.
//
//lockstep:kernel
func transpose(t kernel.Thread, dst, src []float32, w, h int) {
	x, y := t.X(), t.Y()
	dst[y*w+x] = src[x*h+y]
}
