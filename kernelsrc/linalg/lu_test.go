package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernelsrc/internal/job"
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

// factorsAlike compares factorLU with plainLU. A matrix of small integers has ties and zeros of both signs.
func factorsAlike[F Float](t *testing.T, s *lockstep.Stream, rows, cols, width, threads int, integers bool) {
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
		factorLU(j, a, pivots, func(int) (_, _ int) { return width, threads })
		gotPivots = job.Fetch(j, pivots, 0, rows)
	})
	what := fmt.Sprintf("%s in panels of %d by %d threads", a.shape(), width, threads)
	if wantPivots := plainLU(want, a.layout); !slices.Equal(gotPivots, wantPivots) {
		t.Fatalf("%s: the pivots are %v, want %v", what, gotPivots, wantPivots)
	}
	sameBits(t, what, got, want)
}

func TestPivotKernels(t *testing.T) {
	onEachDevice(t, pivotKernels[float32], pivotKernels[float64])
}

func pivotKernels[F Float](t *testing.T, s *lockstep.Stream) {
	factorsAlike[F](t, s, panel+5, panel+1, panel, kernel.SubgroupSize, true)
	factorsAlike[F](t, s, pivotThreads+3, 11, panel/4, pivotThreads, false)
	factorsAlike[F](t, s, 11, 13, panel, pivotThreads, true)
	if s.Device().Info().MaxGroupSize >= 1024 {
		factorsAlike[F](t, s, 1024+70, 3, panel, 1024, true)
	}
}

func TestLUPastALeaf(t *testing.T) {
	s := devicetest.Open(t, "cpu").Stream()
	factorsAlike[float64](t, s, leaf+panel+5, leaf+2*panel, panel, kernel.SubgroupSize, false)
}
