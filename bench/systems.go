package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
)

// Lockstep reads rows and LAPACK columns. So that each works in its own layout, the inputs of
// these rows are symmetric, and the peer's result is transposed afterwards.

// symmetric makes a matrix, n by n, of numbers up to most, plus something on each diagonal.
func symmetric[F float](n int, most, falling, rising float64) filler {
	return func(s *lockstep.Stream, words *lockstep.Buffer[uint32], seed uint64) error {
		a, err := lockstep.Reinterpret[F](words)
		if err != nil {
			return err
		}
		return errors.Join(spread[F](-most, most)(s, words, seed), launchMirrorWithCross(s, lockstep.Grid(n, n), a, F(falling), F(rising)))
	}
}

// perRow makes an integer for each row.
func perRow(f func(i int) int) filler {
	return func(s *lockstep.Stream, words *lockstep.Buffer[uint32], _ uint64) error {
		values := make([]uint32, words.Len())
		for i := range values {
			values[i] = uint32(f(i))
		}
		return lockstep.Write(s, words, values)
	}
}

func (m matrix[F]) transposeInPlace(d *dataset) error {
	return launchTransposeSquare(d.stream, lockstep.Grid(m.cols, m.rows), m.on(d))
}

// lu has its pivots on the rising diagonal, where no rounding can make the sides choose differently.
func lu[F float](ctx context.Context, n int) *routine {
	r := newRoutine[F]("LU", fmt.Sprint(n), rounding)
	f := form{rows: n, cols: n}
	dst, a := newMatrix[F](r, f, nil), newMatrix[F](r, f, symmetric[F](n, 1, 0, 3*math.Sqrt(float64(n))))
	pivots := input[int32](&r.workload, n, zeros) // not compared, since each side has its own form
	r.reset = func(d *dataset) error { return dst.copy(d, a.array) }
	r.ours = withViews(func(d *dataset, m []linalg.Matrix[F]) error {
		return linalg.LU(ctx, d.stream, m[0], pivots.on(d), m[0])
	}, dst)
	r.blas = func(d *dataset, blas *peers.BLAS) error {
		return blas.LU(peers.PrecisionOf[F](), n, dst.address(d), pivots.address(d))
	}
	r.finish = dst.transposeInPlace
	return r
}

// factored starts a row that solves for 1 or n columns x in place, with well conditioned factors.
func factored[F float](name string, n, columns int) (r *routine, x, factors matrix[F]) {
	r = newRoutine[F](name, fmt.Sprintf("%d for %d", n, columns), rounding)
	sides, fill := form{rows: n, cols: columns}, spread[F](-1, 1)
	if x = newMatrix[F](r, sides, nil); columns > 1 {
		fill, r.finish = symmetric[F](n, 1, 0, 0), x.transposeInPlace
	}
	b := newMatrix[F](r, sides, fill)
	r.reset = func(d *dataset) error { return x.copy(d, b.array) }
	return r, x, newMatrix[F](r, form{rows: n, cols: n}, symmetric[F](n, 1/(3*math.Sqrt(float64(n))), 1, 0))
}

// solveLU has pivots that reverse the rows.
func solveLU[F float](n, columns int) *routine {
	r, x, factors := factored[F]("SolveLU", n, columns)
	pivots := input[int32](&r.workload, n, perRow(func(i int) int { return n - 1 - i }))
	exchanges := input[int32](&r.workload, n, perRow(func(i int) int { return 1 + max(i, n-1-i) }))
	r.ours = withViews(func(d *dataset, m []linalg.Matrix[F]) error {
		return linalg.SolveLU(d.stream, m[0], m[1], pivots.on(d), m[0])
	}, x, factors)
	r.blas = func(d *dataset, blas *peers.BLAS) error {
		return blas.SolveLU(peers.PrecisionOf[F](), n, columns, x.address(d), factors.address(d), exchanges.address(d))
	}
	return r
}

func solveCholesky[F float](n, columns int) *routine {
	r, x, l := factored[F]("SolveCholesky", n, columns)
	r.ours = withViews(func(d *dataset, m []linalg.Matrix[F]) error { return linalg.SolveCholesky(d.stream, m[0], m[1], m[0]) }, x, l)
	r.blas = func(d *dataset, blas *peers.BLAS) error {
		return blas.SolveCholesky(peers.PrecisionOf[F](), n, columns, x.address(d), l.address(d))
	}
	return r
}
