package plain

import (
	"math"
	"slices"
	"sync"

	"github.com/lockstep-go/lockstep/bench/kernels"
	"github.com/lockstep-go/lockstep/kernel"
)

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

var hotspotBands = sync.Pool{New: func() any { return new([]float32) }}

// Hotspot is kernels.Hotspot. Each band of rows has a halo, and keeps its steps in the cache.
func Hotspot(dst, src, power []float32, n, steps int, gain, ambient float32) {
	const band = 32
	parallelFor(n/band, func(lo, hi int) {
		kept := hotspotBands.Get().(*[]float32)
		defer hotspotBands.Put(kept)
		*kept = slices.Grow(*kept, 2*(band+2*steps)*n)
		spare := (*kept)[:2*(band+2*steps)*n]
		for top := lo * band; top < hi*band; top += band {
			from, fromTop := src, 0
			for halo := steps - 1; halo >= 0; halo-- {
				to, toTop := spare[halo%2*len(spare)/2:], top-halo
				if halo == 0 {
					to, toTop = dst, 0
				}
				for y := max(top-halo, 0); y < min(top+band+halo, n); y++ {
					line := func(y int) []float32 { return from[(clamp(y, n)-fromTop)*n:][:n] }
					north, middle, south := line(y-1), line(y), line(y+1)
					out, source, west := to[(y-toTop)*n:][:n], power[y*n:][:n], middle[0]
					for x, mine := range middle {
						around := west + middle[min(x+1, n-1)] + north[x] + south[x]
						out[x], west = mine+float32(gain*(source[x]+(around-float32(4*mine))+(ambient-mine))), mine
					}
				}
				from, fromTop = to, toTop
			}
		}
	})
}

// Pathfinder is kernels.Pathfinder, with longer strips.
func Pathfinder(dst, src, wall []int32, n, rows int) {
	parallelFor(n, func(lo, hi int) {
		left, right := max(lo-rows, 0), min(hi+rows, n)
		costs := slices.Clone(src[left:right])
		for row := range rows {
			wall, before := wall[row*n+left:][:len(costs)], costs[0]
			for x, cost := range costs {
				costs[x], before = min(before, cost, costs[min(x+1, len(costs)-1)])+wall[x], cost
			}
		}
		copy(dst[lo:hi], costs[lo-left:])
	})
}

// NearestCentre is kernels.NearestCentre.
func NearestCentre(clusters []int32, points, centres []float32, n, k int) {
	parallelFor(n, func(lo, hi int) {
		var point [kernels.Features]float32
		for i := lo; i < hi; i++ {
			for f := range point {
				point[f] = points[f*n+i]
			}
			best, least := 0, float32(math.MaxFloat32)
			for c := range k {
				var distance float32
				for f, centre := range centres[c*len(point):][:len(point)] {
					d := point[f] - centre
					distance += float32(d * d)
				}
				if distance < least {
					best, least = c, distance
				}
			}
			clusters[i] = int32(best)
		}
	})
}

// LatticeBoltzmann is kernels.LatticeBoltzmann.
func LatticeBoltzmann(dst, src []float32, w, h int, omega float32) {
	parallelFor(h, func(lo, hi int) {
		var in, out [9][]float32
		var f, vx, vy [9]float32
		for y := lo; y < hi; y++ {
			for q := range f {
				in[q], out[q] = src[(q*h+clamp(y-kernels.VelocityY[q], h))*w:][:w], dst[(q*h+y)*w:][:w]
				vx[q], vy[q] = float32(kernels.VelocityX[q]), float32(kernels.VelocityY[q])
			}
			for x := range w {
				var density, ux, uy float32
				for q := range f {
					v := in[q][clamp(x-kernels.VelocityX[q], w)]
					f[q], density, ux, uy = v, density+v, ux+float32(vx[q]*v), uy+float32(vy[q]*v)
				}
				ux, uy = ux/density, uy/density
				rest := 1 - float32(1.5*(float32(ux*ux)+float32(uy*uy)))
				for q := range f {
					along := float32(vx[q]*ux) + float32(vy[q]*uy)
					equilibrium := float32(kernels.Weights[q] * density * (rest + float32(along*(3+float32(4.5*along)))))
					out[q][x] = f[q] + float32(omega*(equilibrium-f[q]))
				}
			}
		}
	})
}

// addScaled adds s times src to dst.
func addScaled(dst []float32, s float32, src []float32) {
	for i, v := range src[:len(dst)] {
		dst[i] += float32(s * v)
	}
}

// Convolve is kernels.Convolve. It takes a whole row for each weight.
func Convolve(dst, src, filter []float32, w, side int) {
	rows(dst, w, func(y int, row []float32) {
		clear(row)
		for i := range side {
			for j := range side {
				addScaled(row, filter[i*side+j], src[(y+i)*(w+side-1)+j:])
			}
		}
	})
}

// BlockDifferences is kernels.BlockDifferences.
func BlockDifferences(sums []int32, frame, reference []uint8, w, side, reach int) {
	rows(sums, reach*reach, func(block int, sums []int32) {
		left, top := block%(w/side)*side, block/(w/side)*side
		for dy := range reach {
			for dx := range reach {
				var sum int32
				for y := top; y < top+side; y++ {
					moved := reference[(y+dy)*(w+reach)+left+dx:][:side]
					for x, pixel := range frame[y*w+left:][:side] {
						d := int32(pixel) - int32(moved[x])
						sum += max(d, -d)
					}
				}
				sums[dy*reach+dx] = sum
			}
		}
	})
}

// ColumnSums is kernels.ColumnSums. It reads along the rows.
func ColumnSums(y, a, x []float32, w, h int) {
	const run = 256
	parallelFor(w/run, func(lo, hi int) {
		sums := y[lo*run : hi*run]
		clear(sums)
		for i := range h {
			addScaled(sums, x[i], a[i*w+lo*run:])
		}
	})
}

// pairwise adds up the sums of a subgroup's lanes, neighbours first.
func pairwise(lanes *[32]float32) float32 {
	for n := 16; n > 0; n /= 2 {
		for i := range n {
			lanes[i] = lanes[2*i] + lanes[2*i+1]
		}
	}
	return lanes[0]
}

// LayerNorm is kernels.LayerNorm.
func LayerNorm(dst, src, scale, shift []float32, channels int) {
	rows(dst, channels, func(y int, out []float32) {
		in, scale, shift := src[y*channels:][:len(out)], scale[:len(out)], shift[:len(out)]
		var sums, squares [32]float32
		for c, v := range in {
			sums[c&31] += v
		}
		mean := pairwise(&sums) / float32(channels)
		for c, v := range in {
			squares[c&31] += float32((v - mean) * (v - mean))
		}
		inverse := 1 / kernel.Sqrt(pairwise(&squares)/float32(channels)+1e-5)
		for c, v := range in {
			out[c] = float32((v-mean)*inverse*scale[c]) + shift[c]
		}
	})
}

// AdamW is kernels.AdamW.
func AdamW(weights, gradients []kernel.Float16, m, v []float32, rate, decay float32) {
	parallelFor(len(weights), func(lo, hi int) {
		weights, gradients, m, v := weights[lo:hi], gradients[lo:hi], m[lo:hi], v[lo:hi]
		for i := range weights {
			w, g := weights[i].Float32(), gradients[i].Float32()
			first, second := float32(0.9*m[i])+float32(0.1*g), float32(0.999*v[i])+float32(0.001*g*g)
			m[i], v[i] = first, second
			weights[i] = kernel.ToFloat16(w - float32(rate*(first/(kernel.Sqrt(second)+1e-8)+float32(decay*w))))
		}
	})
}
