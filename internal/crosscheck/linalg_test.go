package crosscheck

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
)

// A gonum matrix converts without a copy.
var _ = linalg.General[float64](new(mat.Dense).RawMatrix())

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestLinalgAccuracy(t *testing.T) {
	t.Run("float32", func(t *testing.T) { accuracy[float32](t, 0x1p-23) })
	t.Run("float64", func(t *testing.T) { accuracy[float64](t, 0x1p-52) })
}

func accuracy[F linalg.Float](t *testing.T, epsilon float64) {
	const n, k = 67, 131
	ctx, s, r := t.Context(), devicetest.Open(t, "cpu").Stream(), rand.New(rand.NewPCG(5, 6))
	wide := linalg.General[F]{Rows: n, Cols: k, Stride: k + 3, Data: make([]F, n*(k+3))}
	for i := range wide.Data {
		wide.Data[i] = F(r.NormFloat64())
	}
	dense := func(m linalg.Matrix[F]) *mat.Dense {
		g := must(linalg.Download(ctx, s, m))
		d := mat.NewDense(g.Rows, g.Cols, nil)
		d.Apply(func(i, j int, _ float64) float64 { return float64(g.Data[i*g.Stride+j]) }, d)
		return d
	}
	// The matrices are well conditioned, so errors grow about as the root of the length.
	near := func(what string, err error, m linalg.Matrix[F], want mat.Matrix) {
		var diff mat.Dense
		diff.Sub(dense(m), want)
		if relative := mat.Norm(&diff, 2) / mat.Norm(want, 2); err != nil || !(relative <= 12*epsilon) {
			t.Errorf("%s: %v, off by %.1f epsilon", what, err, relative/epsilon)
		}
	}
	a, gram, l, inverse, x := must(linalg.Upload(s, wide)), must(linalg.New[F](s, n, n)), must(linalg.New[F](s, n, n)), must(linalg.New[F](s, n, n)), must(linalg.New[F](s, n, k))
	var product, solution, inverted, back mat.Dense
	product.Mul(dense(a), dense(a).T())
	near("MulOwnTranspose", linalg.MulOwnTranspose(s, gram, a), gram, &product)

	var factor mat.Cholesky
	if !factor.Factorize(mat.NewSymDense(n, dense(gram).RawMatrix().Data)) {
		t.Fatal("gonum finds the matrix not positive definite")
	}
	near("Cholesky", linalg.Cholesky(ctx, s, l, gram), l, factor.RawU().T())
	if err := errors.Join(solution.Solve(dense(l).T(), dense(a)), inverted.Inverse(dense(l))); err != nil {
		t.Fatal(err)
	}
	near("SolveTriangular", linalg.SolveTriangular(ctx, s, x, l.T(), linalg.Upper, a), x, &solution)
	near("InvertTriangular", linalg.InvertTriangular(ctx, s, inverse, l, linalg.Lower), inverse, &inverted)
	back.Mul(dense(l), dense(a))
	near("Mul", linalg.Mul(s, x, l, a), x, &back)

	var scaled mat.Dense
	scaled.Scale(2, &back)
	scaled.Add(&scaled, dense(x))
	near("MulAdd", linalg.MulAdd(s, x, 2, l, a, 1), x, &scaled)
	if err := factor.SolveTo(&solution, dense(a)); err != nil {
		t.Fatal(err)
	}
	near("SolveCholesky", linalg.SolveCholesky(s, x, l, a), x, &solution)
}

func TestLUAccuracy(t *testing.T) {
	t.Run("float32", func(t *testing.T) { luAccuracy[float32](t, 0x1p-24) })
	t.Run("float64", func(t *testing.T) { luAccuracy[float64](t, 0x1p-53) })
}

// luAccuracy holds the solution of a random system, whose residual math/big finds exactly,
// to the backward error of gonum's.
func luAccuracy[F linalg.Float](t *testing.T, roundoff float64) {
	const n = 131
	ctx, s, r := t.Context(), devicetest.Open(t, "cpu").Stream(), rand.New(rand.NewPCG(7, 8))
	random := func(cols int) (linalg.Matrix[F], *mat.Dense) {
		data, dense := make([]F, n*cols), mat.NewDense(n, cols, nil)
		for i := range data {
			data[i] = F(r.NormFloat64())
			dense.Set(i/cols, i%cols, float64(data[i]))
		}
		return must(linalg.Upload(s, linalg.General[F]{Rows: n, Cols: cols, Stride: cols, Data: data})), dense
	}
	lu, a := random(n)
	x, b := random(1)
	pivots := must(lockstep.Alloc[int32](s, n))
	var (
		theirs   mat.LU
		solution mat.Dense
	)
	theirs.Factorize(a)
	if err := errors.Join(linalg.LU(ctx, s, lu, pivots, lu), linalg.SolveLU(s, x, lu, pivots, x), theirs.SolveTo(&solution, false, b)); err != nil {
		t.Fatal(err)
	}
	order := theirs.RowPivots(nil) // the inverse of ours
	for i, row := range must(lockstep.Download(ctx, s, pivots)) {
		if order[row] != i {
			t.Fatalf("row %d becomes row %d, and in gonum row %d", row, i, order[row])
		}
	}

	backward := func(x func(i int) float64) (worst float64) {
		for i := range n {
			residual, size := new(big.Float).SetPrec(512).SetFloat64(-b.At(i, 0)), 0.0
			for k := range n {
				term := new(big.Float).SetPrec(106).SetFloat64(a.At(i, k))
				residual.Add(residual, term.Mul(term, big.NewFloat(x(k))))
				size += math.Abs(a.At(i, k) * x(k))
			}
			rounded, _ := residual.Float64()
			worst = max(worst, math.Abs(rounded)/size)
		}
		return worst
	}
	ours := must(linalg.Download(ctx, s, x)).Data
	got, want := backward(func(i int) float64 { return float64(ours[i]) })/roundoff, backward(func(i int) float64 { return solution.At(i, 0) })/0x1p-53
	if !(got <= 2*want) {
		t.Errorf("the backward error is %.1f roundoffs, and gonum's %.1f", got, want)
	}
}
