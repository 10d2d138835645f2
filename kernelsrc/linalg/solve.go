package linalg

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// SolveLU sets dst to the x for which a times x is b, given the square lu and the pivots that
// [LU] made of a. dst may be b.
//
// It only queues work, so a graph can hold it. A zero on the diagonal, which LU has
// reported, or a pivot that names no row is a [lockstep.FaultError] from the stream's next
// wait and from any reading of dst.
//
// The order: row i starts as row pivots[i] of b. It is solved as [SolveTriangular] does, first
// for l and then for u.
//
// Scratch: that of SolveTriangular, and if dst is b a copy of it.
func SolveLU[F Float](s *lockstep.Stream, dst, lu Matrix[F], pivots *lockstep.Buffer[int32], b Matrix[F]) error {
	return job.Run("linalg.SolveLU", s, func(j *job.Job) {
		requireSystem(j, dst, "lu", lu, b)
		requirePivots(j, dst, pivots)
		j.Scope(func() {
			if same(dst, b) {
				b = packed(j, b)
			}
			prepare(j, dst, b, lu, pivots)
		})
		solveLower(j, dst, lu, unitDiagonal, maxChain+1)
		solve(j, dst, lu, Upper)
	})
}

// SolveCholesky sets dst to the x for which a times x is b, given the l that [Cholesky] made of a.
// It reads only the lower triangle of l, and dst may be b. Like [SolveLU] it only queues work, and
// a zero on the diagonal is a fault.
//
// The order and the scratch are those of [SolveTriangular], first for l and then for its transpose.
func SolveCholesky[F Float](s *lockstep.Stream, dst, l, b Matrix[F]) error {
	return job.Run("linalg.SolveCholesky", s, func(j *job.Job) {
		requireSystem(j, dst, "l", l, b)
		prepare(j, dst, b, l, job.Uninitialized[int32](j, 0))
		solve(j, dst, l, Lower)
		solve(j, dst, l.T(), Upper)
	})
}

// prepare sets x to the right-hand sides, and has the device check the factor.
func prepare[F Float](j *job.Job, x, b, factor Matrix[F], pivots *lockstep.Buffer[int32]) {
	if j.OK() {
		j.Note(launchStartSolution(j.Stream, x.grid(), x.data, x.layout, b.data, b.layout, factor.data, factor.layout, pivots))
	}
}
