package gpu

import (
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/kernels"
	"github.com/lockstep-go/lockstep/kernel"
)

// BenchmarkSaxpy compares the bandwidth of saxpy with that of a copy within the
// device, and with that of the peer.
func BenchmarkSaxpy(b *testing.B) {
	const n, period, a = 1 << 28, 1 << 22, float32(1.1)
	onGPUs(b, func(b *testing.B, s *lockstep.Stream) {
		theirs, ps := peer(b, "saxpy")
		xs, ys := randomFloats(period, 1), randomFloats(period, 2)
		repeat := func(s *lockstep.Stream, data []float32) *lockstep.Buffer[float32] {
			buffer, err := lockstep.Alloc[float32](s, n)
			must(b, err)
			b.Cleanup(func() { must(b, buffer.Close()) })
			pattern := upload(b, s, data)
			for i := 0; i < n; i += period {
				must(b, lockstep.Copy(s, part(b, buffer, i, period), pattern))
			}
			return buffer
		}
		x, y, px, py := repeat(s, xs), repeat(s, ys), repeat(ps, xs), repeat(ps, ys)
		ours := side{s, func() error { return kernels.Saxpy(s, lockstep.Grid(n), a, x, y) }}
		must(b, ours.queue())
		want, got := make([]float32, period), make([]float32, period)
		for i := range want {
			want[i] = float32(a*xs[i]) + ys[i]
		}
		for i := 0; i < n; i += period {
			must(b, lockstep.Read(b.Context(), s, got, part(b, y, i, period)))
			if !slices.Equal(got, want) {
				b.Fatalf("y[%d:%d] is wrong", i, i+period)
			}
		}

		took := race(b, ours,
			side{s, func() error { return lockstep.Copy(s, y, x) }},
			side{ps, func() error { return theirs.Launch(ps, lockstep.Grid(n).Group(256), a, px, py, int32(n)) }})
		saxpy, copying := 12*n/took[0], 8*n/took[1]
		b.ReportMetric(saxpy/1e9, "GB/s")
		b.ReportMetric(copying/1e9, "copy-GB/s")
		b.ReportMetric(saxpy/copying, "speed/copy")
		b.ReportMetric(took[2]/took[0], "speed/nvcc")
	})
}

// BenchmarkTiledProduct compares the textbook product of matrices with the peer's.
func BenchmarkTiledProduct(b *testing.B) {
	const n = 4096
	onGPUs(b, func(b *testing.B, s *lockstep.Stream) {
		theirs, ps := peer(b, "tiled_product")
		xs, ys, zeros := randomFloats(n*n, 1), randomFloats(n*n, 2), make([]float32, n*n)
		x, y, z := upload(b, s, xs), upload(b, s, ys), upload(b, s, zeros)
		px, py, pz := upload(b, ps, xs), upload(b, ps, ys), upload(b, ps, zeros)
		grid := lockstep.Grid(n, n).Group(kernels.Tile, kernels.Tile)

		took := race(b,
			side{s, func() error { return kernels.TiledProduct(s, grid, z, x, y, n) }},
			side{ps, func() error { return theirs.Launch(ps, grid, pz, px, py, int32(n)) }})
		b.ReportMetric(2*n*n*n/took[0]/1e12, "TFLOP/s")
		b.ReportMetric(took[1]/took[0], "speed/nvcc")

		got := download(b, s, z)
		if !slices.Equal(got, download(b, ps, pz)) {
			b.Fatal("the product differs from the peer's")
		}
		for i := 0; i < n*n; i += n + 1 {
			var want float32
			for k := range n {
				want = kernel.FMA(xs[i/n*n+k], ys[k*n+i%n], want)
			}
			if got[i] != want {
				b.Fatalf("element %d = %v, want %v", i, got[i], want)
			}
		}
	})
}
