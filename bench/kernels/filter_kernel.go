package kernels

import "github.com/lockstep-go/lockstep/kernel"

// The fields here are w by h, in rows, and so is the grid.

// stencil takes one step of diffusion, with five points. The border stays as it is.
//
//lockstep:kernel
func stencil(t kernel.Thread, dst, src []float32, w, h int) {
	x, y := t.X(), t.Y()
	i := y*w + x
	if x == 0 || y == 0 || x == w-1 || y == h-1 {
		dst[i] = src[i]
		return
	}
	dst[i] = 0.2 * (src[i] + src[i-1] + src[i+1] + src[i-w] + src[i+w])
}

// blurRows convolves each row with an odd number of weights, repeating its ends.
//
//lockstep:kernel
func blurRows(t kernel.Thread, dst, src, weights []float32, w int) {
	x, y, radius := t.X(), t.Y(), len(weights)/2
	var sum float32
	for k, weight := range weights {
		sum += weight * src[y*w+min(max(x+k-radius, 0), w-1)]
	}
	dst[y*w+x] = sum
}

// blurColumns does to the columns what blurRows does to the rows.
//
//lockstep:kernel
func blurColumns(t kernel.Thread, dst, src, weights []float32, w, h int) {
	x, y, radius := t.X(), t.Y(), len(weights)/2
	var sum float32
	for k, weight := range weights {
		sum += weight * src[min(max(y+k-radius, 0), h-1)*w+x]
	}
	dst[y*w+x] = sum
}
