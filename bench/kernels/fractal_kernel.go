package kernels

import "github.com/lockstep-go/lockstep/kernel"

// mandelbrot counts the steps, up to limit, that each point of the grid takes
// to escape. The grid covers -2 to 1 along x, and -1.125 to 1.125 along y.
//
//lockstep:kernel
func mandelbrot(t kernel.Thread, steps []int32, limit int32) {
	cx := float32(t.X())*(3/float32(t.SizeX())) - 2
	cy := float32(t.Y())*(2.25/float32(t.SizeY())) - 1.125
	var x, y float32
	var n int32
	for ; n < limit && x*x+y*y <= 4; n++ {
		x, y = x*x-y*y+cx, 2*x*y+cy
	}
	steps[t.Y()*t.SizeX()+t.X()] = n
}
