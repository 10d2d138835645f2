package kernels

import "github.com/lockstep-go/lockstep/kernel"

// convolve sets dst, which is w wide, to src under a square filter. src is
// side-1 wider and higher. After PolyBench's 2DCONV.
//
//lockstep:kernel
func convolve(t kernel.Thread, dst, src, filter []float32, w, side int) {
	x, y := t.X(), t.Y()
	var sum float32
	for i := range side {
		for j := range side {
			sum += filter[i*side+j] * src[(y+i)*(w+side-1)+x+j]
		}
	}
	dst[y*w+x] = sum
}

// blockDifferences sums the absolute differences between each square block of a
// frame, w wide, and the reference at each of reach by reach offsets. The reference
// is reach wider and higher. The grid is offsets by blocks. After Parboil's SAD.
//
//lockstep:kernel
func blockDifferences(t kernel.Thread, sums []int32, frame, reference []uint8, w, side, reach int) {
	offset, block := t.X(), t.Y()
	left, top := block%(w/side)*side, block/(w/side)*side
	dx, dy := offset%reach, offset/reach
	var sum int32
	for y := top; y < top+side; y++ {
		for x := left; x < left+side; x++ {
			d := int32(frame[y*w+x]) - int32(reference[(y+dy)*(w+reach)+x+dx])
			sum += max(d, -d)
		}
	}
	sums[block*reach*reach+offset] = sum
}

// columnSums sets y to the transpose of a, which is w by h, times x. After PolyBench's BiCG.
//
//lockstep:kernel
func columnSums(t kernel.Thread, y, a, x []float32, w, h int) {
	j := t.X()
	var sum float32
	for i := range h {
		sum += x[i] * a[i*w+j]
	}
	y[j] = sum
}
