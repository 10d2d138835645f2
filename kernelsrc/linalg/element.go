package linalg

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// Fill sets every element of dst to v.
func Fill[F Float](s *lockstep.Stream, dst Matrix[F], v F) error {
	return job.Run("linalg.Fill", s, func(j *job.Job) { set(j, dst, v, v) })
}

// Identity sets the diagonal of dst to 1, and the rest to 0.
func Identity[F Float](s *lockstep.Stream, dst Matrix[F]) error {
	return job.Run("linalg.Identity", s, func(j *job.Job) { set(j, dst, 0, 1) })
}

// Copy sets dst to a. To copy a block, slice either side.
func Copy[F Float](s *lockstep.Stream, dst, a Matrix[F]) error {
	return job.Run("linalg.Copy", s, func(j *job.Job) {
		requireAlike(j, dst, "a", a)
		copyMatrix(j, dst, a)
	})
}

// Transpose sets dst to the transpose of a.
func Transpose[F Float](s *lockstep.Stream, dst, a Matrix[F]) error {
	return job.Run("linalg.Transpose", s, func(j *job.Job) {
		requireShape(j, "dst", dst, a.cols, a.rows)
		requireApart(j, dst, "a", a)
		copyMatrix(j, dst, a.T())
	})
}

// Add sets dst to a + b. It may be either of them.
func Add[F Float](s *lockstep.Stream, dst, a, b Matrix[F]) error {
	return elementwise("linalg.Add", s, opAdd, dst, a, b, 0)
}

// Sub sets dst to a - b. It may be either of them.
func Sub[F Float](s *lockstep.Stream, dst, a, b Matrix[F]) error {
	return elementwise("linalg.Sub", s, opSub, dst, a, b, 0)
}

// Scale sets dst to factor times a. It may be a.
func Scale[F Float](s *lockstep.Stream, dst Matrix[F], factor F, a Matrix[F]) error {
	return elementwise("linalg.Scale", s.Within("linalg.Scale", "factor"), opScale, dst, a, a, factor)
}

// ScaleDiagonal multiplies the diagonal of m by factor.
func ScaleDiagonal[F Float](s *lockstep.Stream, m Matrix[F], factor F) error {
	d := m.diagonal()
	return elementwise("linalg.ScaleDiagonal", s.Within("linalg.ScaleDiagonal", "factor"), opScale, d, d, d, factor)
}

// A Triangle is one half of a matrix, with the diagonal.
type Triangle bool

// The triangles.
const (
	Lower Triangle = false
	Upper Triangle = true
)

// CopyTriangle sets dst to one triangle of a, and zero elsewhere. It may be a.
func CopyTriangle[F Float](s *lockstep.Stream, dst, a Matrix[F], half Triangle) error {
	return job.Run("linalg.CopyTriangle", s, func(j *job.Job) {
		requireAlike(j, dst, "a", a)
		keepTriangle(j, dst, a, half)
	})
}

// Mirror makes the square m symmetric, by transposing one triangle onto the other.
func Mirror[F Float](s *lockstep.Stream, m Matrix[F], from Triangle) error {
	return job.Run("linalg.Mirror", s, func(j *job.Job) {
		if requireSquare(j, "m", m); from == Upper {
			m = m.T()
		}
		apply(j, opStrictOnly, m.T(), m, m, 0)
	})
}

func elementwise[F Float](name string, s *lockstep.Stream, op operation, dst, a, b Matrix[F], factor F) error {
	return job.Run(name, s, func(j *job.Job) {
		requireAlike(j, dst, "a", a)
		requireAlike(j, dst, "b", b)
		apply(j, op, dst, a, b, factor)
	})
}

// copyMatrix copies a to dst, which is apart from it or the very same.
func copyMatrix[F Float](j *job.Job, dst, a Matrix[F]) {
	if dst.colStep != 1 {
		dst, a = dst.T(), a.T()
	}
	if j.RequireStream() && onCPU(j) && dst.colStep == 1 && a.rowStep == 1 && min(a.rows, a.cols) >= breadth {
		grid := lockstep.Grid(dst.cols, job.Pieces(dst.rows, transposeBand))
		j.Note(launchTransposeByColumns(j.Stream, grid, dst.data, dst.layout, a.data, a.layout))
		return
	}
	apply(j, opCopy, dst, a, a, 0)
}

func keepTriangle[F Float](j *job.Job, dst, a Matrix[F], half Triangle) {
	if half == Upper {
		dst, a = dst.T(), a.T()
	}
	apply(j, opLower, dst, a, a, 0)
}

func set[F Float](j *job.Job, dst Matrix[F], v, diagonal F) {
	if j.OK() {
		j.Note(launchFill(j.Stream, dst.grid(), dst.data, dst.layout, v, diagonal))
	}
}

func apply[F Float](j *job.Job, op operation, dst, a, b Matrix[F], factor F) {
	if j.OK() {
		j.Note(launchCombine(j.Stream, dst.grid(), op, dst.data, dst.layout, a.data, a.layout, b.data, b.layout, factor))
	}
}
