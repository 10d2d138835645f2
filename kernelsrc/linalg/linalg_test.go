package linalg_test

// The conformance cases check every bit. These tests check that the results are
// also accurate, and that bad input is refused.

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func failure[T any](_ T, err error) error { return err }

func ExampleCholesky() {
	dev := must(lockstep.Open("auto")) // must panics on an error
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	dense := mat.NewDense(2, 2, []float64{4, 2, 2, 10})
	a := must(linalg.Upload(s, linalg.General[float64](dense.RawMatrix())))
	fmt.Println(linalg.Cholesky(ctx, s, a, a), must(linalg.Download(ctx, s, a)).Data)
	fmt.Println(linalg.Fill(s, a, 1), linalg.Cholesky(ctx, s, a, a))
	// Output:
	// <nil> [2 0 1 3]
	// <nil> linalg.Cholesky: not positive definite at row 1, column 1
}

func TestAccuracy(t *testing.T) {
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
}

func TestOnlyOwnersClose(t *testing.T) {
	s := devicetest.Open(t, "cpu").Stream()
	made := must(linalg.New[float32](s, 2, 2))
	uploaded := must(linalg.Upload(s, linalg.General[float32]{Rows: 2, Cols: 2, Stride: 2, Data: make([]float32, 4)}))
	for _, owner := range []linalg.Matrix[float32]{made, uploaded} {
		data, _, _, _ := owner.Buffer()
		whole := must(owner.Slice(0, 2, 0, 2))
		views := errors.Join(whole.Close(), owner.T().Close(), must(linalg.View(data, 2, 2, 2)).Close())
		if err := errors.Join(views, linalg.Scale(s, owner, 2, whole), owner.Close()); err != nil {
			t.Errorf("after closing views: %v", err)
		}
		if err := linalg.Fill(s, whole, 1); !errors.Is(err, lockstep.ErrClosed) {
			t.Errorf("after closing the owner: got %v, want ErrClosed", err)
		}
	}
}

func TestBadInput(t *testing.T) {
	ctx, s := t.Context(), devicetest.Open(t, "cpu").Stream()
	data := must(lockstep.Alloc[float32](s, 16))
	square, wide := must(linalg.View(data, 4, 4, 4)), must(linalg.New[float32](s, 2, 4))
	left, right, middle := must(square.Slice(0, 4, 0, 2)), must(square.Slice(0, 4, 2, 4)), must(square.Slice(0, 4, 1, 3))
	if err := errors.Join(linalg.Copy(s, left, right), linalg.Copy(s, left.T(), right.T())); err != nil {
		t.Errorf("blocks side by side do not overlap: %v", err)
	}
	for want, err := range map[string]error{
		"cannot be -1×2":                       failure(linalg.New[float32](s, -1, 2)),
		"cannot be 4294967296×4294967296":      failure(linalg.New[float32](s, 1<<32, 1<<32)),
		"stride of 3 is less than 4":           failure(linalg.View(data, 4, 4, 3)),
		"needs 19 elements, and there are 16":  failure(linalg.View(data, 4, 4, 5)),
		"needs 4 elements, and there are 0":    failure(linalg.Upload(s, linalg.General[float32]{Rows: 2, Cols: 2, Stride: 2})),
		"rows [1:5]":                           failure(square.Slice(1, 5, 0, 0)),
		"b is 2×4, and must be 4×4":            linalg.Add(s, square, square, wide),
		"linalg.Copy: invalid argument: dst o": linalg.Copy(s, left, middle),
		"dst overlaps b":                       linalg.Sub(s, square, square, square.T()),
		"dst overlaps a":                       linalg.Transpose(s, square, square),
		"a is 4×4 and b is 2×4":                linalg.Mul(s, wide, square, wide),
		"dst is 2×4, and must be 4×4":          linalg.MulOwnTranspose(s, wide, square),
		"x must have 4 elements, not 16":       linalg.MulVec(s, data, square, data),
		"a is 2×4, and must be square":         linalg.Cholesky(ctx, s, wide, wide),
		"dst overlaps t":                       linalg.InvertTriangular(ctx, s, square, square, linalg.Lower),
		"t is 4×4 and b is 2×4":                linalg.SolveTriangular(ctx, s, wide, square, linalg.Lower, wide),
		"the tolerance is -1":                  linalg.CheckSymmetric(ctx, s, square, -1),
		"the stream is nil":                    linalg.MulOwnTranspose(nil, must(linalg.New[float32](s, 2, 2)), wide),
		"nil":                                  linalg.Fill(s, linalg.Matrix[float32]{}, 1),
	} {
		if !errors.Is(err, lockstep.ErrArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrArgument with %q", err, want)
		}
	}
}
