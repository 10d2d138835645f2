package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernel"
)

// plainLU is the textbook's elimination, on the contents of a buffer.
func plainLU[F Float](a []F, l layout) (pivots []int32) {
	for i := range l.rows {
		pivots = append(pivots, int32(i))
	}
	for k := range min(l.rows, l.cols) {
		p := k
		for i := k; i < l.rows; i++ {
			if kernel.Abs(a[l.at(i, k)]) > kernel.Abs(a[l.at(p, k)]) {
				p = i
			}
		}
		pivots[k], pivots[p] = pivots[p], pivots[k]
		for col := range l.cols {
			a[l.at(k, col)], a[l.at(p, col)] = a[l.at(p, col)], a[l.at(k, col)]
		}
		for i := k + 1; i < l.rows; i++ {
			if pivot := a[l.at(k, k)]; pivot != 0 {
				a[l.at(i, k)] /= pivot
			}
			for col := k + 1; col < l.cols; col++ {
				a[l.at(i, col)] = kernel.FMA(-a[l.at(i, k)], a[l.at(k, col)], a[l.at(i, col)])
			}
		}
	}
	return pivots
}

type factorer[F Float] func(*job.Job, Matrix[F], *lockstep.Buffer[int32])

func inPanels[F Float](width, threads int) factorer[F] {
	return func(j *job.Job, a Matrix[F], pivots *lockstep.Buffer[int32]) {
		factorOnGPU(j, a, pivots, func(int) (_, _ int) { return width, threads })
	}
}

// factorsAlike compares a factorisation with plainLU. A matrix of small integers has ties and zeros of both signs.
func factorsAlike[F Float](t *testing.T, s *lockstep.Stream, rows, cols int, integers bool, factor factorer[F]) {
	a, want := randomMatrix[F](t, s, rand.New(rand.NewPCG(17, 18)), rows, cols, 1, true, false)
	if integers {
		for i, v := range want {
			want[i] = F(math.Trunc(float64(v) / 2))
		}
		a.data = upload(t, s, 1, len(want), want).data
	}
	var gotPivots []int32
	got := result(t, s, a, func(j *job.Job) {
		pivots := job.Uninitialized[int32](j, rows)
		factor(j, a, pivots)
		gotPivots = job.Fetch(j, pivots, 0, rows)
	})
	what := a.shape().String()
	if wantPivots := plainLU(want, a.layout); !slices.Equal(gotPivots, wantPivots) {
		t.Fatalf("%s: the pivots are %v, want %v", what, gotPivots, wantPivots)
	}
	sameBits(t, what, got, want)
}

func TestPivotKernels(t *testing.T) {
	onEachDevice(t, pivotKernels[float32], pivotKernels[float64])
}

func pivotKernels[F Float](t *testing.T, s *lockstep.Stream) {
	factorsAlike(t, s, panel+5, panel+1, true, factorOnCPU[F])
	factorsAlike(t, s, pivotThreads+3, 11, false, inPanels[F](panel/4, pivotThreads))
	factorsAlike(t, s, panel+1, panel+3, true, inPanels[F](panel, pivotThreads))
	if s.Device().Info().MaxGroupSize >= 1024 {
		factorsAlike(t, s, 1024+70, 3, true, inPanels[F](panel, 1024))
	}
}

func TestLUPastALeaf(t *testing.T) {
	s := devicetest.Open(t, "cpu").Stream()
	factorsAlike(t, s, leaf+panel+5, leaf+2*panel, false, factorOnCPU[float64])
	factorsAlike(t, s, 2*pivotThreads+9, 3*panel+1, false, func(j *job.Job, a Matrix[float64], pivots *lockstep.Buffer[int32]) {
		factorOnGPU(j, a, pivots, panelsFor[float64](1024))
	})
}
