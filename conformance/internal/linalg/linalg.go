// Package linalg holds the conformance cases of kernelsrc/linalg. Expected values
// come from plain loops in the documented orders.
//
// Of this module, it imports only the root package, check, kernel and kernelsrc/linalg.
package linalg

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-go/lockstep/conformance/internal/check"
	lib "github.com/lockstep-go/lockstep/kernelsrc/linalg"
)

// Cases returns the cases.
func Cases() []check.Case {
	return slices.Concat(cases[float32]("float32"), cases[float64]("float64"), []check.Case{
		{Name: "linalg/wideProduct/float64", Run: wideProduct},
		{Name: "linalg/int8/products", Run: int8Products},
		{Name: "linalg/int8/overflow", Run: int8Overflow},
	})
}

func cases[F lib.Float](name string) []check.Case {
	return []check.Case{
		{Name: "linalg/elements/" + name, Run: elements[F]},
		{Name: "linalg/checks/" + name, Run: checks[F]},
		{Name: "linalg/products/" + name, Run: products[F]},
		{Name: "linalg/longProducts/" + name, Run: longProducts[F]},
		{Name: "linalg/solve/" + name, Run: solves[F]},
		{Name: "linalg/cholesky/" + name, Run: choleskys[F]},
		{Name: "linalg/thinProducts/" + name, Run: thinProducts[F]},
		{Name: "linalg/halfProduct/" + name, Run: halfProduct[F]},
		{Name: "linalg/leaves/" + name, Run: leaves[F]},
		{Name: "linalg/hardQuotients/" + name, Run: hardQuotients[F]},
		{Name: "linalg/scaledProducts/" + name, Run: scaledProducts[F]},
		{Name: "linalg/tallProducts/" + name, Run: tallProducts[F]},
		{Name: "linalg/batches/" + name, Run: batches[F]},
		{Name: "linalg/lu/" + name, Run: factorisations[F]},
		{Name: "linalg/badPivots/" + name, Run: badPivots[F]},
		{Name: "linalg/solveFactored/" + name, Run: solveFactored[F]},
	}
}

func elements[F lib.Float](t *check.T) {
	for n, size := range [][2]int{{0, 0}, {0, 3}, {1, 1}, {1, 9}, {9, 1}, {37, 37}, {31, 67}} {
		rows, cols, s := size[0], size[1], t.Stream
		x, y := noise[F](rows, cols, 1), noise[F](rows, cols, 2)
		a, b, dst := place(t, x, false), place(t, y, true), place(t, y, n%2 == 0)
		gives := func(what string, err error, want model[F]) {
			t.Must(err)
			dst.holds(t, fmt.Sprint(what, size), want)
		}
		gives("Fill", lib.Fill(s, dst.Matrix, 3), x.apply(func(F, int, int) F { return 3 }))
		gives("Identity", lib.Identity(s, dst.Matrix), identity[F](rows, cols))
		gives("Add", lib.Add(s, dst.Matrix, a.Matrix, b.Matrix), x.apply(func(v F, i, j int) F { return v + y.at(i, j) }))
		gives("Sub", lib.Sub(s, dst.Matrix, a.Matrix, b.Matrix), x.apply(func(v F, i, j int) F { return v - y.at(i, j) }))
		gives("Transpose", lib.Transpose(s, dst.Matrix, place(t, y.transposed(), false).Matrix), y)
		gives("Scale in place", lib.Scale(s, dst.Matrix, 0.3, dst.Matrix), y.apply(func(v F, _, _ int) F { return v * 0.3 }))
		gives("Copy", lib.Copy(s, dst.Matrix, a.Matrix), x)
		gives("ScaleDiagonal", lib.ScaleDiagonal(s, dst.Matrix, 0.3), x.apply(func(v F, i, j int) F { return when(i == j, v*0.3, v) }))
		for _, half := range []lib.Triangle{lib.Lower, lib.Upper} {
			kept := x.triangle(half)
			if gives("CopyTriangle", lib.CopyTriangle(s, dst.Matrix, a.Matrix, half), kept); rows == cols {
				gives("Mirror", lib.Mirror(s, dst.Matrix, half), kept.apply(func(v F, i, j int) F { return when(v == 0, x.at(j, i), v) }))
			}
		}
		got, err := lib.Download(t.Ctx, s, b.Matrix)
		t.Must(err)
		check.Equal(t, fmt.Sprint("Download", size), got.Data, y.data)
	}
}

func wantElement(t *check.T, err, cause error, row, col int) {
	e, ok := errors.AsType[*lib.ElementError](err)
	if !ok {
		t.Must(err)
	}
	if !ok || !errors.Is(err, cause) || e.Row != row || e.Col != col {
		t.Errorf("got %v, want %q at row %d, column %d", err, cause, row, col)
	}
}

func checks[F lib.Float](t *check.T) {
	const n = 37
	x := noise[F](n, n, 1)
	x = x.apply(func(v F, i, j int) F { return v + x.at(j, i) })
	x.data[1], x.data[n] = F(math.Inf(1)), F(math.Inf(1))
	m := place(t, x, true).Matrix
	t.Must(errors.Join(lib.CheckNaN(t.Ctx, t.Stream, m), lib.CheckSymmetric(t.Ctx, t.Stream, m, 0), lib.CheckDiagonal(t.Ctx, t.Stream, m)))

	x.data[9*n+2] += 0.25
	x.data[30*n+4], x.data[31*n+3] = F(math.NaN()), F(math.NaN())
	x.data[20*n+20], x.data[33*n+33] = F(math.Copysign(0, -1)), 0
	m = place(t, x, true).Matrix
	wantElement(t, lib.CheckNaN(t.Ctx, t.Stream, m), lib.ErrNaN, 30, 4)
	wantElement(t, lib.CheckSymmetric(t.Ctx, t.Stream, m, 0.2), lib.ErrAsymmetric, 2, 9)
	wantElement(t, lib.CheckSymmetric(t.Ctx, t.Stream, m, 0.3), lib.ErrAsymmetric, 3, 31)
	wantElement(t, lib.CheckDiagonal(t.Ctx, t.Stream, m), lib.ErrSingular, 20, 20)
}

// multiplyEach checks the three products at each of the sizes m, k and n.
func multiplyEach[F lib.Float](t *check.T, sizes [][3]int) {
	for n, size := range sizes {
		x, y := noise[F](size[0], size[1], 1), noise[F](size[1], size[2], 2)
		a, b, dst := place(t, x, n&1 != 0), place(t, y, n&2 != 0), place(t, noise[F](size[0], size[2], 3), n%3 == 0)
		t.Must(lib.Mul(t.Stream, dst.Matrix, a.Matrix, b.Matrix))
		dst.holds(t, fmt.Sprint("Mul", size), x.times(y))

		dst = place(t, noise[F](size[0], size[0], 3), false)
		t.Must(lib.MulOwnTranspose(t.Stream, dst.Matrix, a.Matrix))
		dst.holds(t, fmt.Sprint("MulOwnTranspose", size), x.times(x.transposed()))

		v, out := noise[F](size[1], 1, 4), check.Upload(t, noise[F](size[0], 1, 5).data)
		t.Must(lib.MulVec(t.Stream, out, a.Matrix, check.Upload(t, v.data)))
		check.Holds(t, fmt.Sprint("MulVec", size), out, x.times(v).data)
	}
}

// longProducts has the longest single chain, and blocks that leave a value without
// a partner at different levels.
func longProducts[F lib.Float](t *check.T) {
	multiplyEach[F](t, [][3]int{{1, 16384, 1}, {2, 16385, 1}, {1, 16384 + 23*128 + 77, 2}, {0, 16385, 1}})
}

func products[F lib.Float](t *check.T) {
	multiplyEach[F](t, [][3]int{{0, 2, 3}, {2, 0, 3}, {1, 1, 1}, {1, 131, 1}, {7, 5, 3}, {64, 16, 64}, {67, 33, 131}, {65, 47, 2}, {6, 515, 3}, {11, 256, 33}, {3, 9, 70}, {5, 19, 130}})

	// This product underflows to -0, which the padding of a tile must not disturb.
	tiny := F(math.Ldexp(1, int(when[F](F(1)+0x1p-30 == 1, -100, -600))))
	x, y := model[F]{1, 1, []F{-tiny}}, model[F]{1, 1, []F{tiny}}
	dst := place(t, x, false)
	t.Must(lib.Mul(t.Stream, dst.Matrix, place(t, x, false).Matrix, place(t, y, false).Matrix))
	dst.holds(t, "underflow", model[F]{1, 1, []F{F(math.Copysign(0, -1))}})
}

// sides lie on and around the size of a panel and of a tile.
var sides = []int{0, 1, 2, 31, 32, 33, 101}

// dominant returns a matrix whose diagonal outweighs the rest.
func dominant[F lib.Float](n int) model[F] {
	return noise[F](n, n, 1).apply(func(v F, i, j int) F { return when(i == j, v+F(n+1), v) })
}

// only puts NaN in the triangle that is not to be read.
func only[F lib.Float](m model[F], half lib.Triangle) model[F] {
	return m.triangle(half).apply(func(v F, _, _ int) F { return when(v == 0, F(math.NaN()), v) })
}

func solves[F lib.Float](t *check.T) {
	for k, n := range sides {
		for _, half := range []lib.Triangle{lib.Lower, lib.Upper} {
			x, y := dominant[F](n), noise[F](n, 5, 2)
			m, dst := place(t, only(x, half), k%2 == 0), place(t, y, k%3 == 0)
			t.Must(lib.SolveTriangular(t.Ctx, t.Stream, dst.Matrix, m.Matrix, half, dst.Matrix))
			dst.holds(t, fmt.Sprint("SolveTriangular ", n, half), x.solve(half, y))

			dst = place(t, x, false)
			t.Must(lib.InvertTriangular(t.Ctx, t.Stream, dst.Matrix, m.Matrix, half))
			dst.holds(t, fmt.Sprint("InvertTriangular ", n, half), x.solve(half, identity[F](n, n)).triangle(half))
		}
	}
	x := dominant[F](5)
	x.data[3*5+3] = 0
	dst := place(t, x, false)
	wantElement(t, lib.InvertTriangular(t.Ctx, t.Stream, dst.Matrix, place(t, x, false).Matrix, lib.Lower), lib.ErrSingular, 3, 3)
	dst.holds(t, "dst of a singular matrix", x)
}

func choleskys[F lib.Float](t *check.T) {
	for k, n := range sides {
		x := dominant[F](n)
		a := place(t, only(x, lib.Lower), k%2 == 0)
		t.Must(lib.Cholesky(t.Ctx, t.Stream, a.Matrix, a.Matrix))
		a.holds(t, fmt.Sprint("Cholesky ", n), x.cholesky())
	}
	for k, pivot := range []F{0, -1, F(math.Inf(1))} {
		x, at := dominant[F](41), 17*k
		x.data[at*41+at] = pivot
		a := place(t, x, false)
		wantElement(t, lib.Cholesky(t.Ctx, t.Stream, a.Matrix, a.Matrix), lib.ErrNotPositiveDefinite, at, at)
		a.holds(t, "a matrix that is not positive definite", x)
	}
}

// thinProducts multiplies by one row or one column, on either side of each length of row
// at which a GPU changes its kernel, and with more rows than a group takes.
func thinProducts[F lib.Float](t *check.T) {
	for _, size := range [][2]int{{35, 16}, {35, 17}, {33, 64}, {70, 65}, {17, 300}, {17, 16384 + 200}} {
		x, v := noise[F](size[0], size[1], 1), noise[F](size[1], 1, 2)
		want := x.times(v)
		for _, flipped := range []bool{false, true} {
			a, b, dst := place(t, x, flipped), place(t, v, !flipped), place(t, noise[F](size[0], 1, 3), flipped)
			if flipped {
				t.Must(lib.Mul(t.Stream, dst.T(), b.T(), a.T()))
			} else {
				t.Must(lib.Mul(t.Stream, dst.Matrix, a.Matrix, b.Matrix))
			}
			dst.holds(t, fmt.Sprint("Mul", size, flipped), want)
		}
	}
}

// halfProduct is so large that MulOwnTranspose makes one triangle, and copies it.
func halfProduct[F lib.Float](t *check.T) {
	x := noise[F](129, 64, 1)
	dst := place(t, noise[F](x.rows, x.rows, 2), true)
	t.Must(lib.MulOwnTranspose(t.Stream, dst.Matrix, place(t, x, false).Matrix))
	dst.holds(t, "MulOwnTranspose", x.times(x.transposed()))
}

// leaves has more rows than the solvers' own kernels take, so that products join them.
func leaves[F lib.Float](t *check.T) {
	n := 256 + 35
	x := dominant[F](n)
	solveOne(t, only(x, lib.Lower), lib.Lower, noise[F](n, 1, 2), false)
	solveOne(t, only(x, lib.Upper), lib.Upper, noise[F](n, 1, 2), true)
	solveOne(t, only(x, lib.Lower), lib.Lower, noise[F](n, 9, 2), true)

	n -= 128
	x = dominant[F](n)
	a := place(t, only(x, lib.Lower), false)
	t.Must(lib.Cholesky(t.Ctx, t.Stream, a.Matrix, a.Matrix))
	a.holds(t, "Cholesky", x.cholesky())

	x.data[140*n+140] = -1
	a = place(t, x, false)
	wantElement(t, lib.Cholesky(t.Ctx, t.Stream, a.Matrix, a.Matrix), lib.ErrNotPositiveDefinite, 140, 140)
}

func solveOne[F lib.Float](t *check.T, x model[F], half lib.Triangle, y model[F], flipped bool) {
	dst := place(t, noise[F](y.rows, y.cols, 3), false)
	t.Must(lib.SolveTriangular(t.Ctx, t.Stream, dst.Matrix, place(t, x, flipped).Matrix, half, place(t, y, false).Matrix))
	dst.holds(t, fmt.Sprint("SolveTriangular ", y.rows, y.cols, half), x.solve(half, y))
}

// hardQuotients has divisions that a reciprocal gets wrong, in the second panel: of a
// negative zero, and by a number whose reciprocal overflows.
func hardQuotients[F lib.Float](t *check.T) {
	const n, at = 70, 40
	x, y := dominant[F](n), noise[F](n, 1, 2)
	least := F(math.Ldexp(1, int(when[F](F(1)+0x1p-30 == 1, -149, -1074))))
	zero := F(math.Copysign(0, -1))
	solved := x.solve(lib.Lower, y)
	for k := range at { // each of this row's terms is a negative zero
		x.data[at*n+k] = when(solved.at(k, 0) > 0, 0, zero)
	}
	for _, quotient := range [][2]F{{zero, 3}, {5 * least, 3 * least}} {
		y.data[at], x.data[at*n+at] = quotient[0], quotient[1]
		solveOne(t, x, lib.Lower, y, false)
	}
}

// wideProduct is large enough for a GPU to make it on matrix units. The products of its first
// rows are subnormal, or underflow to zeros whose signs no padding may disturb.
func wideProduct(t *check.T) {
	x := noise[float64](385, 9, 1).apply(func(v float64, i, _ int) float64 { return when(i < 8, math.Ldexp(v, -1066-i), v) })
	y := noise[float64](9, 353, 2)
	dst := place(t, noise[float64](x.rows, y.cols, 3), false)
	t.Must(lib.Mul(t.Stream, dst.Matrix, place(t, x, false).Matrix, place(t, y, false).Matrix))
	dst.holds(t, "Mul", x.times(y))
}
