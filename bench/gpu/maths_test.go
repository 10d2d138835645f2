package gpu

import (
	"fmt"
	"math"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/kernels"
)

// BenchmarkMaths compares float32 functions of kmath with CUDA's own. With one
// element to a thread, starting the threads is much of the cost on both sides.
func BenchmarkMaths(b *testing.B) {
	const n = 1 << 28
	uniform, xs := randomFloats(n, 1), make([]float32, n)
	for _, f := range kernels.Functions {
		b.Run(f.Name, func(b *testing.B) {
			for i, u := range uniform {
				xs[i] = f.Argument(u + 0.5)
			}
			for _, perThread := range []int{1, 4} {
				b.Run(fmt.Sprintf("%d-per-thread", perThread), func(b *testing.B) {
					onGPUs(b, func(b *testing.B, s *lockstep.Stream) { benchFunction(b, s, f, xs, perThread) })
				})
			}
		})
	}
}

func benchFunction(b *testing.B, s *lockstep.Stream, f kernels.Function, xs []float32, perThread int) {
	theirs, ps := peer(b, fmt.Sprintf("%s_%d", f.Name, perThread))
	x, y, px, py := upload(b, s, xs), upload(b, s, xs), upload(b, ps, xs), upload(b, ps, xs)
	threads, define := len(xs)/perThread, lockstep.Define("PerThread", perThread)
	took := race(b,
		side{s, func() error { return f.Launch(s, lockstep.Grid(threads), y, x, define) }},
		side{ps, func() error { return theirs.Launch(ps, lockstep.Grid(threads).Group(256), py, px, int32(threads)) }})
	b.ReportMetric(8*float64(len(xs))/took[0]/1e9, "GB/s")
	b.ReportMetric(took[1]/took[0], "speed/nvcc")

	got, peers := download(b, s, y), download(b, ps, py)
	for i := 0; i < len(xs); i += 1021 {
		// CUDA's functions are within 2 ulp, and ours within 1.
		if want := f.Call(xs[i]); got[i] != want || math.Abs(float64(peers[i]/want-1)) > 0x1p-21 {
			b.Fatalf("%s(%v) = %v, and the peer has %v; want %v", f.Name, xs[i], got[i], peers[i], want)
		}
	}
}
