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
	x, y, px, py := upload(b, s, xs), zeros(b, s, len(xs)), upload(b, ps, xs), zeros(b, ps, len(xs))
	threads, define := len(xs)/perThread, lockstep.Define("PerThread", perThread)
	took := race(b,
		side{s, func() error { return f.Launch(s, lockstep.Grid(threads), y, x, define) }},
		side{ps, func() error { return theirs.Launch(ps, lockstep.Grid(threads).Group(256), py, px, int32(threads)) }})
	b.ReportMetric(8*float64(len(xs))/took[0]/1e9, "GB/s")
	b.ReportMetric(took[1]/took[0], "speed/nvcc")

	const checked = 1 << 18 // from the end, which only a whole grid reaches
	from := len(xs) - checked
	got, peers := download(b, s, part(b, y, from, checked)), download(b, ps, part(b, py, from, checked))
	for i, arg := range xs[from:] {
		// CUDA's functions are within 2 ulp, and ours within 1.
		if want := f.Call(arg); got[i] != want || math.Abs(float64(peers[i]/want-1)) > 0x1p-21 {
			b.Fatalf("%s(%v) = %v, and the peer has %v; want %v", f.Name, arg, got[i], peers[i], want)
		}
	}
}

func zeros(b *testing.B, s *lockstep.Stream, n int) *lockstep.Buffer[float32] {
	buffer, err := lockstep.Alloc[float32](s, n)
	must(b, err)
	b.Cleanup(func() { must(b, buffer.Close()) })
	return buffer
}
