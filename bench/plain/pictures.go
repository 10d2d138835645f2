package plain

import (
	"sync/atomic"

	"github.com/lockstep-go/lockstep/kernelsrc/imaging"
)

// Halve is kernels.Halve.
func Halve(dst, src []imaging.RGBA, w int) {
	rows(dst, w/2, func(y int, row []imaging.RGBA) {
		upper, lower := src[2*y*w:][:w], src[(2*y+1)*w:][:w]
		for x := range row {
			var r, g, b, solid imaging.RGBA
			add := func(p imaging.RGBA) {
				if p.Solid() {
					r, g, b, solid = r+p&0xff, g+p>>8&0xff, b+p>>16&0xff, solid+1
				}
			}
			add(upper[2*x])
			add(upper[2*x+1])
			add(lower[2*x])
			add(lower[2*x+1])
			if row[x] = 0; solid > 0 {
				row[x] = r/solid | g/solid<<8 | b/solid<<16 | 0xff<<24
			}
		}
	})
}

// Double is kernels.Double.
func Double(dst, src []imaging.RGB210, w, h int) {
	rows(dst, 2*w, func(y int, row []imaging.RGB210) {
		near, far := src[y/2*w:][:w], src[clamp(y/2-1+2*(y%2), h)*w:][:w]
		for i := range row {
			var r, g, b, total int32
			add := func(p imaging.RGB210, weight int32) {
				if pr, pg, pb, a := p.Unpack(); a != 0 {
					r, g, b, total = r+weight*pr, g+weight*pg, b+weight*pb, total+weight
				}
			}
			x, x2 := i/2, clamp(i/2-1+2*(i%2), w)
			add(near[x], 9)
			add(near[x2], 3)
			add(far[x], 3)
			add(far[x2], 1)
			if row[i] = 0; total > 0 {
				row[i] = imaging.PackRGB210(r/total, g/total, b/total, 255)
			}
		}
	})
}

// Merge is kernels.Merge, for a src that is srcWidth wide.
func Merge(pano, src []imaging.RGBA, srcWidth, w, left, top int) {
	rows(src, srcWidth, func(y int, row []imaging.RGBA) {
		line := pano[(top+y)*w:][:w]
		for x, p := range row {
			if !p.Solid() {
				continue
			}
			i := (left + x) % w
			if under := line[i]; under.Solid() {
				r, g, b, _ := p.Unpack()
				r2, g2, b2, _ := under.Unpack()
				p = imaging.PackRGBA((r+r2)/2, (g+g2)/2, (b+b2)/2, 255)
			}
			line[i] = p
		}
	})
}

// Stencil is kernels.Stencil.
func Stencil(dst, src []float32, w, h int) {
	rows(dst, w, func(y int, row []float32) {
		here := src[y*w:][:len(row)]
		if y == 0 || y == h-1 {
			copy(row, here)
			return
		}
		above, below := src[(y-1)*w:][:len(row)], src[(y+1)*w:][:len(row)]
		row[0], row[w-1] = here[0], here[w-1]
		for x := 1; x < len(row)-1; x++ {
			row[x] = 0.2 * (here[x] + here[x-1] + here[x+1] + above[x] + below[x])
		}
	})
}

// BlurRows is kernels.BlurRows.
func BlurRows(dst, src, weights []float32, w int) {
	rows(dst, w, func(y int, row []float32) {
		line, radius := src[y*w:][:w], len(weights)/2
		for x := range row {
			var sum float32
			for k, weight := range weights {
				sum += float32(weight * line[clamp(x+k-radius, w)])
			}
			row[x] = sum
		}
	})
}

// BlurColumns is kernels.BlurColumns.
func BlurColumns(dst, src, weights []float32, w, h int) {
	rows(dst, w, func(y int, row []float32) {
		for x := range row {
			var sum float32
			for k, weight := range weights {
				sum += float32(weight * src[clamp(y+k-len(weights)/2, h)*w+x])
			}
			row[x] = sum
		}
	})
}

// Histogram is kernels.Histogram.
func Histogram(bins []uint32, data []uint8) {
	parallelFor(len(data), func(lo, hi int) {
		var counts [256]uint32
		for _, b := range data[lo:hi] {
			counts[b]++
		}
		for i, n := range counts {
			atomic.AddUint32(&bins[i], n)
		}
	})
}
