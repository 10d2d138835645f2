package cpu

import (
	"math/rand/v2"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/kernels"
	"github.com/lockstep-go/lockstep/internal/devicetest"
)

// BenchmarkMaths compares float32 functions of kmath with package math.
func BenchmarkMaths(b *testing.B) {
	const n, row = 1 << 22, 1 << 12
	for _, f := range kernels.Functions {
		b.Run(f.Name, func(b *testing.B) {
			s := devicetest.Open(b, "cpu").Stream()
			xs := random(n, func(r *rand.Rand) float32 { return f.Argument(r.Float32()) })
			got, want := make([]float32, n), make([]float32, n)
			x, y := wrap(b, s, xs), wrap(b, s, got)
			race(b, s, func() error { return f.Launch(s, lockstep.Grid(n), y, x) }, func() {
				parallel(n/row, func(i int) {
					out := want[i*row:][:row]
					for j, x := range xs[i*row:][:row] {
						out[j] = float32(f.Namesake(float64(x)))
					}
				})
			})
			// Package math has bits of its own, so ours are held to ordinary Go's kmath.
			for i, x := range xs {
				want[i] = f.Call(x)
			}
			agree(b, got, want)
		})
	}
}
