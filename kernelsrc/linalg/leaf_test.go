package linalg

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernel"
)

func TestLeafKernels(t *testing.T) {
	onEachDevice(t, leafKernels[float32], leafKernels[float64])
}

func leafKernels[F Float](t *testing.T, s *lockstep.Stream) {
	r := rand.New(rand.NewPCG(11, 12))
	dominant := func(rows, cols int, transposed, reversed bool) (Matrix[F], []F) {
		m, data := randomMatrix[F](t, s, r, rows, cols, 1, transposed, reversed)
		for i := range min(rows, cols) {
			data[m.at(i, i)] += F(rows + 9)
		}
		if err := lockstep.Write(s, m.data, data); err != nil {
			t.Fatal(err)
		}
		return m, data
	}
	for c, size := range [][3]int{{1, 1, leaf}, {panel + 1, subgroups + 1, leaf}, {halfLeaf, 2, halfLeaf}, {leaf - 1, 1, leaf}} {
		n, cols, most := size[0], size[1], size[2]
		l, ls := dominant(n, n, c&1 != 0, c&2 != 0)
		x, want := randomMatrix[F](t, s, r, n, cols, 1, c == 2, c == 1)
		if most == halfLeaf { // a reciprocal overflows, so the second corner falls back on divisions
			for k := range panel + 2 {
				ls[l.at(panel+2, k)] = 0
			}
			small := F(1)
			for !math.IsInf(float64(1/(3*small)), 0) {
				small /= 2
			}
			ls[l.at(panel+2, panel+2)], want[x.at(panel+2, 0)], want[x.at(panel+2, 1)] = 3*small, 5*small, -small
			l.data, x.data = upload(t, s, 1, len(ls), ls).data, upload(t, s, 1, len(want), want).data
		}
		other, kind := x, diagonalKind(cols > subgroups)
		other.data = upload(t, s, 1, len(want), want).data
		for i := range n {
			for col := range cols {
				sum := eliminate(want[x.at(i, col)], i, n, func(k int) (F, F) { return ls[l.at(i, k)], want[x.at(k, col)] })
				if kind == storedDiagonal {
					sum /= ls[l.at(i, i)]
				}
				want[x.at(i, col)] = sum
			}
		}
		sameBits(t, fmt.Sprint("by groups, ", size), result(t, s, x, func(j *job.Job) { j.Note(solveByGroups(s, most, x, l, kind)) }), want)
		sameBits(t, fmt.Sprint("by columns, ", size), result(t, s, other, func(j *job.Job) { j.Note(solveByColumns(s, other, l, kind)) }), want)
	}
	for _, size := range [][2]int{{1, 1}, {2*panel + 3, 2*panel + 3}, {2*panel + 1, panel}} {
		rows, cols := size[0], size[1]
		wide, want := dominant(rows, cols+cornerShift, false, false)
		l := wide.block(0, rows, 0, cols)
		got := result(t, s, l, func(j *job.Job) { factorLeaf(j, l) })
		for i := range rows {
			for col := range min(i+1, cols) {
				at := l.at(i, col)
				sum := eliminate(want[at], col, cols, func(k int) (F, F) { return want[l.at(i, k)], want[l.at(col, k)] })
				if want[at] = sum / want[l.at(col, col)]; i == col {
					want[at] = kernel.Sqrt(sum)
				}
				stored := at
				if i/panel == col/panel {
					stored += cornerShift
				}
				sameBits(t, fmt.Sprint("the factor of ", size, " at ", i, col), got[stored:], want[at:at+1])
			}
		}
	}
}

// A matrix that is not positive definite must give the same error each way, and leave dst alone.
func TestCholeskysAgree(t *testing.T) {
	s, r := devicetest.Open(t, "cpu").Stream(), rand.New(rand.NewPCG(23, 24))
	for i, n := range []int{1, panel - 1, panel, 3*panel + 7, heldRows, leaf - 1, leaf} {
		for _, bad := range []int{n, r.IntN(n)} {
			a, data := randomMatrix[float64](t, s, r, n, n, 1, i%3 == 1, false)
			for k := range n {
				if k != bad {
					data[a.at(k, k)] = float64(16 * n)
				} else {
					data[a.at(k, k)] = [...]float64{-1, math.NaN(), math.Inf(1)}[i%3]
				}
			}
			ways := []func(*job.Job, Matrix[float64], Matrix[float64]){factorAtOnce[float64], factorByHalves[float64]}
			if n <= heldRows {
				ways = append(ways, factorInOneGroup[float64])
			}
			got := make([][]float64, len(ways))
			for way, factor := range ways {
				a.data = upload(t, s, 1, len(data), data).data
				err := job.RunContext(t.Context(), "", s, func(j *job.Job) { factor(j, a, a) })
				if e, _ := errors.AsType[*ElementError](err); bad == n && err != nil || bad < n && (e == nil || e.Row != bad) {
					t.Fatalf("%d rows, of which %d are good: %v", n, bad, err)
				}
				got[way] = result(t, s, a, func(*job.Job) {})
				sameBits(t, fmt.Sprint(n, " rows, in way ", way), got[way], got[0])
			}
		}
	}
}
