package gpu

import (
	"math"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/kernels"
)

// BenchmarkMaths compares float32 functions of kmath with CUDA's own.
func BenchmarkMaths(b *testing.B) {
	const n = 1 << 28
	for _, f := range kernels.Functions {
		xs := randomFloats(n, 1)
		for i, x := range xs {
			xs[i] = f.Argument(x + 0.5)
		}
		b.Run(f.Name, func(b *testing.B) {
			onGPUs(b, func(b *testing.B, s *lockstep.Stream) {
				theirs, ps := peer(b, "each_"+f.Name)
				x, y, px, py := upload(b, s, xs), upload(b, s, xs), upload(b, ps, xs), upload(b, ps, xs)
				took := race(b,
					side{s, func() error { return f.Launch(s, lockstep.Grid(n), y, x) }},
					side{ps, func() error { return theirs.Launch(ps, lockstep.Grid(n).Group(256), py, px, int32(n)) }})
				b.ReportMetric(8*n/took[0]/1e9, "GB/s")
				b.ReportMetric(took[1]/took[0], "speed/nvcc")

				got, peers := download(b, s, y), download(b, ps, py)
				for i := 0; i < n; i += 1021 {
					// CUDA's functions are within 2 ulp, and ours within 1.
					if want := f.Call(xs[i]); got[i] != want || math.Abs(float64(peers[i]/want-1)) > 0x1p-21 {
						b.Fatalf("%s(%v) = %v, and the peer has %v; want %v", f.Name, xs[i], got[i], peers[i], want)
					}
				}
			})
		})
	}
}
