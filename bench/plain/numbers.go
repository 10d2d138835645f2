package plain

import (
	"math"

	"github.com/lockstep-go/lockstep/bench/kernels"
	"github.com/lockstep-go/lockstep/kernel/vec"
)

// Saxpy is kernels.Saxpy.
func Saxpy(a float32, x, y []float32) {
	parallelFor(len(x), func(lo, hi int) {
		x, y := x[lo:hi], y[lo:hi]
		for i, v := range x {
			y[i] = float32(a*v) + y[i]
		}
	})
}

// Mandelbrot is kernels.Mandelbrot.
func Mandelbrot(steps []int32, w, h int, limit int32) {
	rows(steps, w, func(line int, row []int32) {
		cy := float32(float32(line)*(2.25/float32(h))) - 1.125
		for col := range row {
			cx := float32(float32(col)*(3/float32(w))) - 2
			var x, y float32
			var n int32
			for ; n < limit && float32(x*x)+float32(y*y) <= 4; n++ {
				x, y = float32(x*x)-float32(y*y)+cx, float32(2*x*y)+cy
			}
			row[col] = n
		}
	})
}

const tile = kernels.Tile

// tiles calls f with the corner of each tile of a w by h plane, on all cores.
func tiles(w, h int, f func(row, col int)) {
	parallelFor(w/tile*(h/tile), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			f(i/(w/tile)*tile, i%(w/tile)*tile)
		}
	})
}

// Transpose is kernels.Transpose. It goes by tiles, as the baselines' groups do.
func Transpose(dst, src []float32, w, h int) {
	tiles(w, h, func(row, col int) {
		for y := row; y < row+tile; y++ {
			line := dst[y*w+col:][:tile]
			for x := range line {
				line[x] = src[(col+x)*h+y]
			}
		}
	})
}

// TiledProduct is kernels.TiledProduct, but for the FMA, which Go lacks in float32.
func TiledProduct(c, a, b []float32, n int) {
	tiles(n, n, func(row, col int) {
		var as, bs, sums [tile][tile]float32
		for k := 0; k < n; k += tile {
			for y := range tile {
				copy(as[y][:], a[(row+y)*n+k:])
				copy(bs[y][:], b[(k+y)*n+col:])
			}
			for y := range tile {
				for x := range tile {
					sum := sums[y][x]
					for i := range tile {
						sum += as[y][i] * bs[i][x]
					}
					sums[y][x] = sum
				}
			}
		}
		for y := range tile {
			copy(c[(row+y)*n+col:], sums[y][:])
		}
	})
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }
func exp(x float32) float32  { return float32(math.Exp(float64(x))) }
func log(x float32) float32  { return float32(math.Log(float64(x))) }

// NBody is kernels.NBody.
func NBody(pulls []vec.Vec3[float32], bodies []kernels.Body) {
	parallelFor(len(bodies), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			me := bodies[i]
			var pull vec.Vec3[float32]
			for _, other := range bodies {
				dx, dy, dz := other.X-me.X, other.Y-me.Y, other.Z-me.Z
				inverse := 1 / sqrt(float32(dx*dx)+float32(dy*dy)+float32(dz*dz)+kernels.Softening)
				s := other.Mass * inverse * inverse * inverse
				pull.X += float32(s * dx)
				pull.Y += float32(s * dy)
				pull.Z += float32(s * dz)
			}
			pulls[i] = pull
		}
	})
}

func normal(d float32) float32 {
	k := 1 / (1 + 0.2316419*float32(math.Abs(float64(d))))
	series := k * (0.31938153 + k*(-0.356563782+k*(1.781477937+k*(-1.821255978+k*1.330274429))))
	tail := 0.39894228 * exp(-0.5*d*d) * series
	if d > 0 {
		return 1 - tail
	}
	return tail
}

// BlackScholes is kernels.BlackScholes, with the functions of package math.
func BlackScholes(call, put, spot, strike, years []float32, rate, volatility float32) {
	parallelFor(len(call), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			s, x, term := spot[i], strike[i], years[i]
			width := volatility * sqrt(term)
			d1 := (log(s/x) + (rate+0.5*volatility*volatility)*term) / width
			n1, n2 := normal(d1), normal(d1-width)
			discounted := x * exp(-rate*term)
			call[i], put[i] = s*n1-discounted*n2, discounted*(1-n2)-s*(1-n1)
		}
	})
}

// Each sets y to f of x.
func Each(y, x []float32, f func(float64) float64) {
	parallelFor(len(x), func(lo, hi int) {
		x, y := x[lo:hi], y[lo:hi]
		for i, v := range x {
			y[i] = float32(f(float64(v)))
		}
	})
}
