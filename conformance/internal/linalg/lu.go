package linalg

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/kernel"
	lib "github.com/lockstep-go/lockstep/kernelsrc/linalg"
)

// lu is the textbook's elimination. It leaves the one NaN that a kernel stores.
func (m model[F]) lu() (_ model[F], pivots []int32) {
	rows := make([][]F, m.rows)
	for i := range rows {
		rows[i], pivots = slices.Clone(m.data[i*m.cols:][:m.cols]), append(pivots, int32(i))
	}
	isNaN := func(v F) bool { return math.IsNaN(float64(v)) }
	size := func(v F) F { return when(isNaN(v), F(math.Inf(1)), kernel.Abs(v)) }
	for k := range min(m.rows, m.cols) {
		p := k
		for i := k; i < m.rows; i++ {
			if size(rows[i][k]) > size(rows[p][k]) {
				p = i
			}
		}
		rows[k], rows[p], pivots[k], pivots[p] = rows[p], rows[k], pivots[p], pivots[k]
		for _, row := range rows[k+1:] {
			row[k] /= when(rows[k][k] == 0, 1, rows[k][k])
			for j := k + 1; j < m.cols; j++ {
				row[j] = kernel.FMA(-row[k], rows[k][j], row[j])
			}
		}
	}
	nan := F(math.Float32frombits(0x7fc00000))
	return m.apply(func(_ F, i, j int) F { return when(isNaN(rows[i][j]), nan, rows[i][j]) }), pivots
}

// factor checks the factors and the pivots of x, and returns the error of LU.
func factor[F lib.Float](t *check.T, what string, x model[F], flipped bool) error {
	a, pivots := place(t, x, flipped), check.Upload(t, make([]int32, x.rows))
	dst := a
	if flipped {
		dst = place(t, noise[F](x.rows, x.cols, 2), x.rows%2 == 0)
	}
	err := lib.LU(t.Ctx, t.Stream, dst.Matrix, pivots, a.Matrix)
	if _, ok := errors.AsType[*lib.ElementError](err); !ok {
		t.Must(err)
	}
	want, wantPivots := x.lu()
	dst.holds(t, "LU of "+what, want)
	check.Holds(t, "pivots of "+what, pivots, wantPivots)
	return err
}

func factorisations[F lib.Float](t *check.T) {
	for n, size := range [][2]int{{0, 0}, {0, 3}, {3, 0}, {1, 1}, {1, 5}, {5, 1}, {2, 2}, {31, 31}, {32, 37}, {67, 67}, {37, 41}, {293, 11}} {
		t.Must(factor(t, fmt.Sprint(size), noise[F](size[0], size[1], 1), n%2 == 0))
	}
	ties := noise[F](293, 9, 1).apply(func(v F, _, _ int) F { return kernel.Copysign(1, v) })
	t.Must(factor(t, "ties", ties, false))
}

func badPivots[F lib.Float](t *check.T) {
	const n = 35
	nan, inf := F(math.NaN()), F(math.Inf(1))
	with := func(v F, where func(i, j int) bool) model[F] {
		return noise[F](n, n, 1).apply(func(old F, i, j int) F { return when(where(i, j), v, old) })
	}
	for _, c := range []struct {
		name  string
		x     model[F]
		cause error
		at    int
	}{
		{"zeros", model[F]{2, 3, make([]F, 6)}, lib.ErrSingular, 0},
		{"dependent rows", model[F]{3, 3, []F{1, 2, 3, 4, 0, 1, 2, 4, 6}}, lib.ErrSingular, 2},
		{"two columns of zeros", with(0, func(_, j int) bool { return j == 7 || j == 33 }), lib.ErrSingular, 7},
		{"a NaN", with(nan, func(i, j int) bool { return i == 20 && j == 33 }), lib.ErrNaN, 33},
		{"a NaN above an infinity", model[F]{3, 2, []F{1, 2, nan, 3, inf, 4}}, lib.ErrNaN, 0},
		{"an infinity above a NaN", model[F]{3, 2, []F{1, 2, -inf, 3, nan, 4}}, lib.ErrInfinite, 0},
	} {
		wantElement(t, factor(t, c.name, c.x, false), c.cause, c.at, c.at)
	}
}

func solveFactored[F lib.Float](t *check.T) {
	for k, size := range [][2]int{{0, 2}, {2, 0}, {1, 1}, {31, 1}, {67, 3}} {
		n, b := size[0], noise[F](size[0], size[1], 2)
		lu, pivots := noise[F](n, n, 1).lu()
		l := lu.apply(func(v F, i, j int) F { return when(i == j, 1, v) })
		want := lu.solve(lib.Upper, l.solve(lib.Lower, b.apply(func(_ F, i, j int) F { return b.at(int(pivots[i]), j) })))
		factors, order, sides, dst := place(t, lu, k%2 == 0), check.Upload(t, pivots), place(t, b, false), place(t, b, true)
		for _, x := range []placed[F]{dst, sides} {
			t.Must(lib.SolveLU(t.Stream, x.Matrix, factors.Matrix, order, sides.Matrix))
			x.holds(t, fmt.Sprint("SolveLU", size), want)
		}

		l = dominant[F](n).cholesky()
		want = l.transposed().solve(lib.Upper, l.solve(lib.Lower, b))
		factors, sides = place(t, only(l, lib.Lower), k%2 != 0), place(t, b, false)
		for _, x := range []placed[F]{dst, sides} {
			t.Must(lib.SolveCholesky(t.Stream, x.Matrix, factors.Matrix, sides.Matrix))
			x.holds(t, fmt.Sprint("SolveCholesky", size), want)
		}
	}

	regular, singular := place(t, identity[F](2, 2), false).Matrix, place(t, model[F]{2, 2, []F{1, 2, 3, 0}}, false).Matrix
	fails := func(what string, solve func(x lib.Matrix[F]) error) {
		x := place(t, noise[F](2, 1, 2), false).Matrix
		t.Must(solve(x))
		for range 2 { // from the wait, and then from the data
			if _, err := lib.Download(t.Ctx, t.Stream, x); !errors.As(err, new(*lockstep.FaultError)) {
				t.Errorf("the solution with %s is read with %v, want a fault", what, err)
			}
		}
	}
	withPivots := func(lu lib.Matrix[F], pivots ...int32) func(lib.Matrix[F]) error {
		return func(x lib.Matrix[F]) error { return lib.SolveLU(t.Stream, x, lu, check.Upload(t, pivots), x) }
	}
	fails("a singular u", withPivots(singular, 0, 1))
	fails("a pivot past the end", withPivots(regular, 2, 1))
	fails("a negative pivot", withPivots(regular, 0, -1))
	fails("a singular l", func(x lib.Matrix[F]) error { return lib.SolveCholesky(t.Stream, x, singular, x) })
}
