package cpu

import (
	"math/rand/v2"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/kernels"
	"github.com/lockstep-go/lockstep/internal/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/imaging"
)

func BenchmarkMandelbrot(b *testing.B) {
	const w, h, limit = 1024, 768, 256
	s := devicetest.Open(b, "cpu").Stream()
	got, want := make([]int32, w*h), make([]int32, w*h)
	steps := wrap(b, s, got)
	race(b, s, func() error { return kernels.Mandelbrot(s, lockstep.Grid(w, h), steps, limit) }, func() {
		parallel(h, func(row int) {
			for col := range w {
				// The conversions keep Go from fusing, on the targets where it would.
				cx, cy := float32(float32(col)*(3.0/w))-2, float32(float32(row)*(2.25/h))-1.125
				var x, y float32
				var n int32
				for ; n < limit && float32(x*x)+float32(y*y) <= 4; n++ {
					x, y = float32(x*x)-float32(y*y)+cx, float32(2*x*y)+cy
				}
				want[row*w+col] = n
			}
		})
	})
	agree(b, got, want)
}

// BenchmarkHalving has a picture whose pixels are all solid, which suits the
// branches of plain Go best.
func BenchmarkHalving(b *testing.B) {
	const w, h = 4096, 2048
	s := devicetest.Open(b, "cpu").Stream()
	pixels := random(w*h, func(r *rand.Rand) imaging.RGBA { return imaging.RGBA(r.Uint32() | 0xff<<24) })
	got, want := make([]imaging.RGBA, w*h/4), make([]imaging.RGBA, w*h/4)
	src := imaging.Image[imaging.RGBA]{Pix: wrap(b, s, pixels), Width: w, Height: h}
	dst := imaging.Image[imaging.RGBA]{Pix: wrap(b, s, got), Width: w / 2, Height: h / 2}
	race(b, s, func() error { return imaging.SubsampleRGBA(s, dst, src) }, func() {
		parallel(h/2, func(y int) { halveRow(want[y*w/2:][:w/2], pixels[2*y*w:][:w], pixels[(2*y+1)*w:][:w]) })
	})
	agree(b, got, want)
}

func halveRow(dst, upper, lower []imaging.RGBA) {
	for x := range dst {
		var r, g, b, solid imaging.RGBA
		add := func(p imaging.RGBA) {
			if p>>24 != 0 {
				r, g, b, solid = r+p&0xff, g+p>>8&0xff, b+p>>16&0xff, solid+1
			}
		}
		add(upper[2*x])
		add(upper[2*x+1])
		add(lower[2*x])
		add(lower[2*x+1])
		if dst[x] = 0; solid > 0 {
			dst[x] = r/solid | g/solid<<8 | b/solid<<16 | 0xff<<24
		}
	}
}

// BenchmarkTiledProduct multiplies small integers. Their products and sums are
// exact, so plain Go gets the same bits without the FMA of float32 that it lacks.
func BenchmarkTiledProduct(b *testing.B) {
	const n, tile = 512, kernels.Tile
	s := devicetest.Open(b, "cpu").Stream()
	both := random(2*n*n, func(r *rand.Rand) float32 { return float32(r.IntN(201) - 100) })
	x, y, got, want := both[:n*n], both[n*n:], make([]float32, n*n), make([]float32, n*n)
	left, right, product := wrap(b, s, x), wrap(b, s, y), wrap(b, s, got)
	race(b, s, func() error { return kernels.TiledProduct(s, lockstep.Grid(n, n), product, left, right, n) }, func() {
		parallel(n/tile*n/tile, func(i int) { multiplyTile(want, x, y, n, i/(n/tile)*tile, i%(n/tile)*tile) })
	})
	agree(b, got, want)
}

// multiplyTile computes the tile of c that starts at a row and a column.
func multiplyTile(c, a, b []float32, n, row, col int) {
	const tile = kernels.Tile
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
}

// BenchmarkMaths times float32 functions against their namesakes in package
// math, whose results may differ in the last bit.
func BenchmarkMaths(b *testing.B) {
	const rows, width = 1024, 1024
	for _, f := range kernels.Functions {
		b.Run(f.Name, func(b *testing.B) {
			s := devicetest.Open(b, "cpu").Stream()
			args := random(rows*width, func(r *rand.Rand) float32 { return f.Argument(r.Float32()) })
			got, want := make([]float32, len(args)), make([]float32, len(args))
			x, y := wrap(b, s, args), wrap(b, s, got)
			race(b, s, func() error { return f.Launch(s, lockstep.Grid(len(args)), y, x) }, func() {
				parallel(rows, func(row int) {
					out := want[row*width:][:width]
					for i, arg := range args[row*width:][:width] {
						out[i] = float32(f.Namesake(float64(arg)))
					}
				})
			})
			for i, arg := range args {
				want[i] = f.Call(arg)
			}
			agree(b, got, want)
		})
	}
}
