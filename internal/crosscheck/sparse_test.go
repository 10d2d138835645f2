package crosscheck

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/sparse"
)

func TestSparseAccuracy(t *testing.T) {
	s := devicetest.Open(t, "cpu").Stream()
	t.Run("rows/float32", func(t *testing.T) { rowAccuracy[float32](t, s, 0x1p-24) })
	t.Run("rows/float64", func(t *testing.T) { rowAccuracy[float64](t, s, 0x1p-53) })
	t.Run("solvers/float32", func(t *testing.T) { solverAccuracy[float32](t, s, 1e-5, 0x1p-24) })
	t.Run("solvers/float64", func(t *testing.T) { solverAccuracy[float64](t, s, 1e-13, 0x1p-53) })
}

// exactRow returns a row's product with x, rounded once.
func exactRow[F sparse.Float](m sparse.CSR[F], i int, x []F, start F) float64 {
	const bits = 400
	sum, product := big.NewFloat(float64(start)).SetPrec(bits), new(big.Float).SetPrec(bits)
	for k := m.Starts[i]; k < m.Starts[i+1]; k++ {
		sum.Add(sum, product.Mul(big.NewFloat(float64(m.Values[k])), big.NewFloat(float64(x[m.Columns[k]]))))
	}
	rounded, _ := sum.Float64()
	return rounded
}

// rowAccuracy holds positive rows to the bound of the documented order. One chain would
// be far outside it on the longest, whose terms are all alike and so round the same way.
func rowAccuracy[F sparse.Float](t *testing.T, s *lockstep.Stream, roundoff float64) {
	const cols = 100_003
	m, x, r := sparse.CSR[F]{Cols: cols, Starts: []int32{0}}, make([]F, cols), rand.New(rand.NewPCG(7, 8))
	for _, n := range []int{1, 31, 33, 1000, cols} {
		for k := range n {
			if x[k] = 0.1; n == cols {
				m.Columns, m.Values = append(m.Columns, int32(k)), append(m.Values, 1)
			} else {
				m.Columns, m.Values = append(m.Columns, int32(k)), append(m.Values, F(r.Float64()))
			}
		}
		m.Rows, m.Starts = m.Rows+1, append(m.Starts, int32(len(m.Values)))
	}
	y := must(lockstep.Alloc[F](s, m.Rows))
	if err := sparse.MulVec(s, y, must(sparse.Upload(s, m)), must(lockstep.Upload(s, x))); err != nil {
		t.Fatal(err)
	}
	for i, got := range must(lockstep.Download(t.Context(), s, y)) {
		n, want := float64(m.Starts[i+1]-m.Starts[i]), exactRow(m, i, x, 0)
		if roundings := min(n, 32) + max(math.Ceil(math.Log2(n/32)), 0); !(math.Abs(float64(got)-want) <= roundings*roundoff*want) {
			t.Errorf("a row of %v: got %v, want %v", n, got, want)
		}
	}
}

// solverAccuracy solves for diffusion on a grid, with a wind if the solver allows one.
func solverAccuracy[F sparse.Float](t *testing.T, s *lockstep.Stream, tolerance, roundoff float64) {
	const side, n = 13, 13 * 13
	for wind, r := 0.0, rand.New(rand.NewPCG(9, 10)); wind < 1; wind += 0.5 {
		solve := sparse.BiCGSTAB[F]
		if wind == 0 {
			solve = sparse.CG[F]
		}
		m, dense, b, wideB := sparse.COO[F]{Rows: n, Cols: n}, mat.NewDense(n, n, nil), make([]F, n), mat.NewVecDense(n, nil)
		set := func(i, j int, v float64) {
			m.Entries = append(m.Entries, sparse.Triplet[F]{Row: i, Col: j, Value: F(v)})
			dense.Set(i, j, float64(F(v)))
		}
		for i := range n {
			b[i] = F(r.NormFloat64())
			wideB.SetVec(i, float64(b[i]))
			set(i, i, 4+r.Float64())
			for _, j := range []int{i - 1, i - side} {
				if j >= 0 {
					set(i, j, -1-wind)
					set(j, i, -1+wind)
				}
			}
		}
		a, onDevice := must(m.CSR()), must(lockstep.Alloc[F](s, n))
		result := must(solve(t.Context(), s, onDevice, must(sparse.Upload(s, a)), must(lockstep.Upload(s, b)), sparse.Options{Tolerance: tolerance}))
		x := must(lockstep.Download(t.Context(), s, onDevice))

		remainder, wideX := make([]float64, n), make([]float64, n)
		for i := range n {
			remainder[i], wideX[i] = exactRow(a, i, x, -b[i]), float64(x[i])
		}
		// The reported residual has the rounding of one product, whose rows add up to 9 at most.
		normB := mat.Norm(wideB, 2)
		exact, slack := floats.Norm(remainder, 2)/normB, 9*roundoff*floats.Norm(wideX, 2)/normB
		if !(math.Abs(result.Residual-exact) <= slack && result.Residual <= tolerance) {
			t.Errorf("wind %v: got %v, and the exact residual is %v", wind, result, exact)
		}
		var want mat.VecDense
		if err := want.SolveVec(dense, wideB); err != nil {
			t.Fatal(err)
		}
		if off := floats.Distance(wideX, want.RawVector().Data, 2) / mat.Norm(&want, 2); !(off <= mat.Cond(dense, 2)*tolerance) {
			t.Errorf("wind %v: x is off by %v of gonum's", wind, off)
		}
	}
}
