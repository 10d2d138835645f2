package linalg

import (
	"context"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/internal/job"
)

// SolveTriangular sets dst to the x for which t times x is b. It reads only the
// given triangle of t, and dst may be b. A zero on the diagonal is an
// [ElementError], and leaves dst as it was; the call waits only for that check.
//
// The order, for Lower: x(i, j) starts at b(i, j), becomes FMA(-t(i, k), x(k, j),
// itself) for k from 0 up to i-1, and is divided by t(i, i). For Upper, k runs
// from the last row down to i+1.
func SolveTriangular[F Float](ctx context.Context, s *lockstep.Stream, dst, t Matrix[F], half Triangle, b Matrix[F]) error {
	return job.Run("linalg.SolveTriangular", s, func(j *job.Job) {
		j.Require(b.rows == t.rows, "t is %s and b is %s, but they must have as many rows", t.shape(), b.shape())
		requireShape(j, "dst", dst, b.rows, b.cols)
		requireAlike(j, dst, "b", b)
		requireSolvable(ctx, j, dst, t)
		apply(j, opCopy, dst, b, b, 0)
		solve(j, dst, t, half)
	})
}

// InvertTriangular sets dst to the inverse of the given triangle of t: what
// [SolveTriangular] gives for the identity, with +0 in the other triangle.
func InvertTriangular[F Float](ctx context.Context, s *lockstep.Stream, dst, t Matrix[F], half Triangle) error {
	return job.Run("linalg.InvertTriangular", s, func(j *job.Job) {
		requireShape(j, "dst", dst, t.rows, t.cols)
		requireSolvable(ctx, j, dst, t)
		set(j, dst, 0, 1)
		solve(j, dst, t, half)
		keepTriangle(j, dst, dst, half)
	})
}

func requireSolvable[F Float](ctx context.Context, j *job.Job, dst, t Matrix[F]) {
	requireSquare(j, "t", t)
	requireApart(j, dst, "t", t)
	checkDiagonal(ctx, j, t)
}

// solve works in place, a panel of rows at a time.
func solve[F Float](j *job.Job, x, t Matrix[F], half Triangle) {
	if half == Upper { // read from the far corner, it is a lower triangle
		x, t = x.upsideDown(), t.upsideDown().T().upsideDown().T()
	}
	n := t.rows
	for lo := 0; lo < n; lo += panel {
		hi := min(lo+panel, n)
		done := x.block(lo, hi, 0, x.cols)
		solvePanel(j, done, t.block(lo, hi, lo, hi))
		multiply(j, subtract, x.block(hi, n, 0, x.cols), t.block(hi, n, lo, hi), done)
	}
}

func solvePanel[F Float](j *job.Job, x, l Matrix[F]) {
	if j.OK() {
		j.Note(launchSubstitute(j.Stream, lockstep.Grid(x.cols), x.data, x.layout, l.data, l.layout))
	}
}

// Cholesky sets dst to the lower triangular l for which l times its transpose is a.
// It reads only the lower triangle of a, and dst may be a. If a pivot is not
// positive and finite, it returns an [ElementError] and leaves dst as it was.
//
// The order: l(i, j) starts at a(i, j), and becomes FMA(-l(i, k), l(j, k), itself)
// for k from 0 up to j-1. On the diagonal that is the pivot, whose square root is
// taken. Below, it is divided by l(j, j).
//
// Scratch: a copy of a.
func Cholesky[F Float](ctx context.Context, s *lockstep.Stream, dst, a Matrix[F]) error {
	return job.Run("linalg.Cholesky", s, func(j *job.Job) {
		n := a.rows
		requireSquare(j, "a", a)
		requireShape(j, "dst", dst, n, n)
		l, failed := scratch[F](j, n, n), job.Scratch[int](j, 1)
		keepTriangle(j, l, a, Lower)
		for lo := 0; lo < n && j.OK(); lo += panel {
			hi := min(lo+panel, n)
			corner, below := l.block(lo, hi, lo, hi), l.block(hi, n, lo, hi)
			j.Note(launchFactor(s, lockstep.Grid(panel), l.data, corner.layout, failed, lo))
			solvePanel(j, below.T(), corner)
			multiply(j, subtractLower, l.block(hi, n, hi, n), below, below.T())
		}
		if pivot := job.Fetch(ctx, j, failed, 0, 1)[0] - 1; pivot >= 0 {
			j.Note(&ElementError{pivot, pivot, ErrNotPositiveDefinite})
		}
		keepTriangle(j, dst, l, Lower)
	})
}
