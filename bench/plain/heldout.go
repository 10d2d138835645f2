package plain

import (
	"math"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/bench/kernels"
)

// TreeSearch is kernels.TreeSearch.
func TreeSearch(records, queries, sizes, keys, children []int32, order, height int) {
	parallelFor(len(queries), func(lo, hi int) {
		for i, query := range queries[lo:hi] {
			node := 0
			for range height {
				at := node * order
				for _, key := range keys[at:][1:sizes[node]] {
					if key > query {
						break
					}
					at++
				}
				node = int(children[at])
			}
			records[lo+i] = int32(node)
		}
	})
}

// RelaxEdges is kernels.RelaxEdges.
func RelaxEdges(offers, distances, first []int32, active []uint8, edges []kernels.Edge) {
	parallelFor(len(active), func(lo, hi int) {
		for i, flag := range active[lo:hi] {
			if flag == 0 {
				continue
			}
			for e := first[lo+i]; e >= 0; e = edges[e].Next {
				edge := edges[e]
				if d := distances[lo+i] + edge.Cost; d < distances[edge.To] {
					atomicMin(&offers[edge.To], d)
				}
			}
		}
	})
}

func atomicMin(p *int32, v int32) {
	for {
		if old := atomic.LoadInt32(p); old <= v || atomic.CompareAndSwapInt32(p, old, v) {
			return
		}
	}
}

// Diffuse is kernels.Diffuse.
func Diffuse(dst, src []float32, n, depth int, c0, c1 float32) {
	outside := make([]float32, n)
	line := func(y, z int) []float32 {
		if y < 0 || y >= n || z < 0 || z >= depth {
			return outside
		}
		return src[(z*n+y)*n:]
	}
	rows(dst, n, func(i int, out []float32) {
		y, z := i%n, i/n
		middle, north, south, below, above := line(y, z)[:n], line(y-1, z)[:n], line(y+1, z)[:n], line(y, z-1)[:n], line(y, z+1)[:n]
		var west float32
		for x, here := range middle {
			var east float32
			if x+1 < n {
				east = middle[x+1]
			}
			out[x], west = float32(c1*(west+east+north[x]+south[x]+below[x]+above[x]))-float32(c0*here), here
		}
	})
}

// Fourier is kernels.Fourier. It takes each butterfly through a run of columns.
func Fourier(dst, src []float32, n int) {
	const points, run = kernels.Points, 256
	parallelFor(n/run, func(lo, hi int) {
		var re, im [points][run]float32
		for left := lo * run; left < hi*run; left += run {
			for i, from := range kernels.Reversed {
				copy(re[i][:], src[from*n+left:])
				copy(im[i][:], src[(points+from)*n+left:])
			}
			for half := 1; half < points; half *= 2 {
				for pair := range points / 2 {
					k := pair % half
					a, root := 2*(pair-k)+k, k*(points/2/half)
					reA, imA, reB, imB, cos, sin := &re[a], &im[a], &re[a+half], &im[a+half], kernels.Cosines[root], kernels.Sines[root]
					for j := range run {
						x, y := float32(reB[j]*cos)-float32(imB[j]*sin), float32(reB[j]*sin)+float32(imB[j]*cos)
						reA[j], reB[j] = reA[j]+x, reA[j]-x
						imA[j], imB[j] = imA[j]+y, imA[j]-y
					}
				}
			}
			for i := range points {
				copy(dst[i*n+left:], re[i][:])
				copy(dst[(points+i)*n+left:], im[i][:])
			}
		}
	})
}

// Dilate is kernels.Dilate, for pixels that are not negative. It takes a whole row for each
// cell of the mask, and compares bits, which Go does without a branch.
func Dilate(dst, src []float32, mask []int32, n, radius int) {
	rows(dst, n, func(y int, row []float32) {
		clear(row)
		for dy := max(-radius, -y); dy <= min(radius, n-1-y); dy++ {
			for dx := -radius; dx <= radius; dx++ {
				if mask[(dy+radius)*(2*radius+1)+dx+radius] == 0 {
					continue
				}
				out := row[max(-dx, 0):min(n-dx, n)]
				for x, v := range src[(y+dy)*n+max(dx, 0):][:len(out)] {
					out[x] = math.Float32frombits(max(math.Float32bits(out[x]), math.Float32bits(v)))
				}
			}
		}
	})
}
