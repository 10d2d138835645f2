package kernels

import "github.com/lockstep-go/lockstep/kernel"

// These kernels do on views what their namesakes do with flat indexes.

//lockstep:kernel group=Tile,Tile
func tiledProductViews(t kernel.Thread, c, a, b kernel.View2[float32]) {
	as := kernel.Shared[[Tile][Tile]float32](t)
	bs := kernel.Shared[[Tile][Tile]float32](t)
	x, y, col, row := t.LocalX(), t.LocalY(), t.X(), t.Y()
	var sum float32
	for k := 0; k < a.Len(1); k += Tile {
		as[y][x] = a.At(row, k+x)
		bs[y][x] = b.At(k+y, col)
		t.Barrier()
		for i := range Tile {
			sum = kernel.FMA(as[y][i], bs[i][x], sum)
		}
		t.Barrier()
	}
	c.Set(row, col, sum)
}

//lockstep:kernel
func transposeViews(t kernel.Thread, dst, src kernel.View2[float32]) {
	x, y := t.X(), t.Y()
	dst.Set(y, x, src.At(x, y))
}

//lockstep:kernel
func stencilViews(t kernel.Thread, dst, src kernel.View2[float32]) {
	x, y := t.X(), t.Y()
	if h, w := src.Dims(); x == 0 || y == 0 || x == w-1 || y == h-1 {
		dst.Set(y, x, src.At(y, x))
		return
	}
	dst.Set(y, x, 0.2*(src.At(y, x)+src.At(y, x-1)+src.At(y, x+1)+src.At(y-1, x)+src.At(y+1, x)))
}

// copyViews transposes if the host has transposed src.
//
//lockstep:kernel
func copyViews(t kernel.Thread, dst, src kernel.View2[float32]) {
	dst.Set(t.Y(), t.X(), src.At(t.Y(), t.X()))
}
