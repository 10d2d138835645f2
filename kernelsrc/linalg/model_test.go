package linalg

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/kernel"
)

// randomMatrix returns a block of a larger matrix, and the contents of its buffer.
func randomMatrix[F Float](t *testing.T, s *lockstep.Stream, r *rand.Rand, rows, cols int, scale F, transposed, reversed bool) (Matrix[F], []F) {
	if transposed {
		rows, cols = cols, rows
	}
	data := make([]F, (rows+2)*(cols+3))
	for i := range data {
		data[i] = F(r.NormFloat64()) * scale
	}
	m := upload(t, s, rows+2, cols+3, data).block(1, rows+1, 2, cols+2)
	if transposed {
		m = m.T()
	}
	if reversed {
		m = m.upsideDown()
	}
	return m, data
}

func upload[F Float](t *testing.T, s *lockstep.Stream, rows, cols int, data []F) Matrix[F] {
	m, err := Upload(s, General[F]{rows, cols, data, cols})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = m.Close() })
	return m
}

// tiny returns a number whose square underflows, to zeros whose signs no padding may disturb.
func tiny[F Float]() F {
	x := F(1)
	for x*x*0x1p10 != 0 {
		x /= 1 << 20
	}
	return x
}

// result runs a job, and returns the buffer of m.
func result[F Float](t *testing.T, s *lockstep.Stream, m Matrix[F], body func(*job.Job)) (data []F) {
	t.Helper()
	err := job.RunContext(t.Context(), "test", s, func(j *job.Job) {
		body(j)
		data = job.Fetch(j, m.data, 0, m.data.Len())
	})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func sameBits[F Float](t *testing.T, what string, got, want []F) {
	t.Helper()
	for at := range want {
		if math.Float64bits(float64(got[at])) != math.Float64bits(float64(want[at])) {
			t.Fatalf("%s: element %d of the buffer is %v, want %v", what, at, got[at], want[at])
		}
	}
}

// inBlocks sums terms lo to hi-1 in the order of a long product.
func inBlocks[F Float](lo, hi int, factors func(k int) (F, F)) (sum F) {
	if half := 128; hi-lo > half {
		for 2*half < hi-lo {
			half *= 2
		}
		return inBlocks(lo, lo+half, factors) + inBlocks(lo+half, hi, factors)
	}
	for k := lo; k < hi; k++ {
		a, b := factors(k)
		sum = kernel.FMA(a, b, sum)
	}
	return sum
}

// eliminate subtracts n terms from v in the order of the solvers, as one chain if
// there are fewer than chained.
func eliminate[F Float](v F, n, chained int, factors func(k int) (F, F)) F {
	k := 0
	for piece := 1 << 30; piece >= 32 && n >= chained; piece /= 2 {
		if n&piece != 0 {
			v -= inBlocks(k, k+piece, factors)
			k += piece
		}
	}
	for ; k < n; k++ {
		a, b := factors(k)
		v = kernel.FMA(-a, b, v)
	}
	return v
}
