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

// A form is the shape of a matrix, and whether it is a transposed view.
type form struct {
	rows, cols int
	transposed bool
}

func (f form) t() form { return form{f.cols, f.rows, !f.transposed} }

// mark is how a row's name shows a transposed operand.
func (f form) mark(operand string) string {
	if f.transposed {
		return " " + operand + ".T"
	}
	return ""
}

// A matrix is an array with a form.
type matrix[F float] struct {
	array[F]
	form
}

// newMatrix declares an input, or an output if fill is nil.
func newMatrix[F float](r *routine, f form, fill filler) matrix[F] {
	return matrix[F]{declare[F](&r.workload, f.rows*f.cols, fill, fill == nil), f}
}

func (m matrix[F]) view(d *dataset) (linalg.Matrix[F], error) {
	if m.transposed {
		v, err := linalg.View(m.on(d), m.cols, m.rows, m.rows)
		return v.T(), err
	}
	return linalg.View(m.on(d), m.rows, m.cols, m.cols)
}

func (m matrix[F]) forPeer(d *dataset) peers.Matrix { return m.at(m.address(d)) }

// at returns a peer's matrix of the form.
func (f form) at(address uintptr) peers.Matrix {
	return peers.Matrix{Address: address, Rows: f.rows, Cols: f.cols, Transposed: f.transposed}
}

// withViews returns what calls f with a side's views of the matrices.
func withViews[F float](f func(*dataset, []linalg.Matrix[F]) error, matrices ...matrix[F]) func(*dataset) error {
	return func(d *dataset) error {
		views, errs := make([]linalg.Matrix[F], len(matrices)), make([]error, len(matrices))
		for i, m := range matrices {
			views[i], errs[i] = m.view(d)
		}
		if err := errors.Join(errs...); err != nil {
			return err
		}
		return f(d, views)
	}
}

// factors makes numbers whose products with k others between -1 and 1 add up to about 1.
// Another order of that sum stays within the tolerance, and TF32's rounding does not, unless it is very long.
func factors[F float](k int) (filler, tolerance) {
	most := 3 / math.Sqrt(float64(k))
	if k > 1<<14 {
		return spread[F](-most, most), longSums
	}
	return spread[F](-most, most), rounding
}

func product[F float](fa, fb form) *routine {
	fill, allowed := factors[F](fa.cols)
	r := newRoutine[F]("Mul", fmt.Sprintf("%dx%dx%d%s%s", fa.rows, fa.cols, fb.cols, fa.mark("a"), fb.mark("b")), allowed)
	c, a, b := newMatrix[F](r, form{rows: fa.rows, cols: fb.cols}, nil), newMatrix[F](r, fa, fill), newMatrix[F](r, fb, spread[F](-1, 1))
	r.ours = withViews(func(d *dataset, m []linalg.Matrix[F]) error { return linalg.Mul(d.stream, m[0], m[1], m[2]) }, c, a, b)
	r.blas = func(d *dataset, blas *peers.BLAS) error {
		return blas.Mul(peers.PrecisionOf[F](), c.address(d), a.forPeer(d), b.forPeer(d))
	}
	return r
}

func scaledProduct[F float](fa, fb form) *routine {
	const alpha, beta = 0.75, -0.5
	fill, allowed := factors[F](fa.cols)
	r := newRoutine[F]("MulAdd", fmt.Sprintf("%dx%dx%d", fa.rows, fa.cols, fb.cols), allowed)
	fc := form{rows: fa.rows, cols: fb.cols}
	c, old, a, b := newMatrix[F](r, fc, nil), newMatrix[F](r, fc, spread[F](-1, 1)), newMatrix[F](r, fa, fill), newMatrix[F](r, fb, spread[F](-1, 1))
	r.reset = func(d *dataset) error { return c.copy(d, old.array) }
	r.ours = withViews(func(d *dataset, m []linalg.Matrix[F]) error {
		return linalg.MulAdd(d.stream, m[0], alpha, m[1], m[2], beta)
	}, c, a, b)
	r.blas = func(d *dataset, blas *peers.BLAS) error {
		return blas.MulAdd(peers.PrecisionOf[F](), c.address(d), alpha, a.forPeer(d), b.forPeer(d), beta)
	}
	return r
}

// batch returns m as the first of so many items.
func (m matrix[F]) batch(d *dataset, items int) (lockstep.View3[F], error) {
	strides := [3]int{m.rows * m.cols, m.cols, 1}
	if m.transposed {
		strides[1], strides[2] = 1, m.rows
	}
	return lockstep.NewStridedView(m.on(d), [3]int{items, m.rows, m.cols}, strides)
}

func batchProduct[F float](items int, fa, fb form) *routine {
	fill, allowed := factors[F](fa.cols)
	r := newRoutine[F]("MulBatch", fmt.Sprintf("%d of %dx%dx%d%s%s", items, fa.rows, fa.cols, fb.cols, fa.mark("a"), fb.mark("b")), allowed)
	stack := func(f form, fill filler) matrix[F] {
		return matrix[F]{declare[F](&r.workload, items*f.rows*f.cols, fill, fill == nil), f}
	}
	c, a, b := stack(form{rows: fa.rows, cols: fb.cols}, nil), stack(fa, fill), stack(fb, spread[F](-1, 1))
	r.ours = func(d *dataset) error {
		dst, errC := c.batch(d, items)
		x, errA := a.batch(d, items)
		y, errB := b.batch(d, items)
		return errors.Join(errC, errA, errB, linalg.MulBatch(d.stream, dst, x, y))
	}
	r.blas = func(d *dataset, blas *peers.BLAS) error {
		return blas.MulBatch(peers.PrecisionOf[F](), items, c.address(d), a.forPeer(d), b.forPeer(d))
	}
	return r
}

func vectorProduct[F float](f form) *routine {
	fill, allowed := factors[F](f.cols)
	r := newRoutine[F]("MulVec", fmt.Sprintf("%dx%d%s", f.rows, f.cols, f.mark("a")), allowed)
	y, a, x := output[F](&r.workload, f.rows), newMatrix[F](r, f, spread[F](-1, 1)), input[F](&r.workload, f.cols, fill)
	r.ours = withViews(func(d *dataset, m []linalg.Matrix[F]) error { return linalg.MulVec(d.stream, y.on(d), m[0], x.on(d)) }, a)
	r.blas = func(d *dataset, blas *peers.BLAS) error {
		return blas.MulVec(peers.PrecisionOf[F](), y.address(d), a.forPeer(d), x.address(d))
	}
	return r
}

// dominant makes a matrix, n by n, whose diagonal is large enough to keep it and its triangles
// well conditioned. If it is symmetric it is positive definite.
func dominant[F float](n int, symmetric bool) filler {
	return func(s *lockstep.Stream, words *lockstep.Buffer[uint32], seed uint64) error {
		a, err := lockstep.Reinterpret[F](words)
		if err != nil {
			return err
		}
		return errors.Join(spread[F](-1, 1)(s, words, seed), launchDominate(s, lockstep.Grid(n, n), a, F(3*math.Sqrt(float64(n))), symmetric))
	}
}

func cholesky[F float](ctx context.Context, n int) *routine {
	r := newRoutine[F]("Cholesky", fmt.Sprint(n), rounding)
	f := form{rows: n, cols: n}
	l, a := newMatrix[F](r, f, nil), newMatrix[F](r, f, dominant[F](n, true))
	r.reset = func(d *dataset) error { return l.copy(d, a.array) }
	r.ours = withViews(func(d *dataset, m []linalg.Matrix[F]) error { return linalg.Cholesky(ctx, d.stream, m[0], m[0]) }, l)
	r.blas = func(d *dataset, blas *peers.BLAS) error {
		return blas.Cholesky(peers.PrecisionOf[F](), n, l.address(d))
	}
	r.finish = func(d *dataset) error { return launchFoldDown(d.stream, lockstep.Grid(n, n), l.on(d)) }
	return r
}

// solve divides some columns by the lower triangle of a matrix of the given form.
func solve[F float](ctx context.Context, f form, columns int) *routine {
	r := newRoutine[F]("SolveTriangular", fmt.Sprintf("%d for %d%s", f.rows, columns, f.mark("t")), rounding)
	sides, most := form{rows: f.rows, cols: columns}, 3*math.Sqrt(float64(f.rows))
	x, t, b := newMatrix[F](r, sides, nil), newMatrix[F](r, f, dominant[F](f.rows, false)), newMatrix[F](r, sides, spread[F](-most, most))
	r.reset = func(d *dataset) error { return x.copy(d, b.array) }
	r.ours = withViews(func(d *dataset, m []linalg.Matrix[F]) error {
		return linalg.SolveTriangular(ctx, d.stream, m[0], m[1], linalg.Lower, m[0])
	}, x, t)
	r.blas = func(d *dataset, blas *peers.BLAS) error {
		return blas.SolveLower(peers.PrecisionOf[F](), x.forPeer(d), t.forPeer(d))
	}
	return r
}
