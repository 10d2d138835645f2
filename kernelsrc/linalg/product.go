package linalg

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// Mul sets dst to the product of a and b. Pass a.T() or b.T() for a transpose.
//
// The order, if a has up to 16384 columns: dst(i, j) starts at +0, and becomes
// FMA(a(i, k), b(k, j), itself) for k from 0 upward. If it has more, each block of
// 128 terms is such a chain, and the blocks' sums are added pairwise: neighbours
// first, then pairs of pairs, with a value that has no partner passed on.
//
// Scratch: on a CPU, and only if a or dst is transposed, a copy of one operand.
// Past 16384 columns, also up to 2^25 elements.
func Mul[F Float](s *lockstep.Stream, dst, a, b Matrix[F]) error {
	return job.Run("linalg.Mul", s, func(j *job.Job) {
		requireProduct(j, dst, a, b)
		multiplyInOrder(j, newProduct(assign, dst, a, b))
	})
}

// MulAdd sets dst to alpha times the product of a and b, plus beta times dst, as BLAS's
// gemm does. If beta is zero, what dst held has no effect, even if it is NaN. If alpha is
// zero, a and b have none.
//
// The order: with p(i, j) from [Mul], dst(i, j) becomes FMA(alpha, p(i, j), beta*itself).
// If alpha or beta is zero it becomes the other term alone, and if both are, +0.
//
// Scratch: that of [Mul]. On a CPU, if a has more than 256 columns, also the size of dst.
func MulAdd[F Float](s *lockstep.Stream, dst Matrix[F], alpha F, a, b Matrix[F], beta F) error {
	return job.Run("linalg.MulAdd", s.Within("linalg.MulAdd", "alpha", "beta"), func(j *job.Job) {
		requireProduct(j, dst, a, b)
		multiplyInOrder(j, newProduct(assign, dst, a, b).scaled(alpha, beta))
	})
}

// MulOwnTranspose sets dst to a times its own transpose, in the order of [Mul]. The
// result is exactly symmetric.
func MulOwnTranspose[F Float](s *lockstep.Stream, dst, a Matrix[F]) error {
	return job.Run("linalg.MulOwnTranspose", s, func(j *job.Job) {
		const manyRows, manyTerms = 129, 64 // from which half the product costs more than a copy
		if requireProduct(j, dst, a, a.T()); a.rows < manyRows || a.cols < manyTerms {
			multiplyInOrder(j, newProduct(assign, dst, a, a.T()))
			return
		}
		dst := dst.rowMajor()
		multiplyInOrder(j, newProduct(assignLower, dst, a, a.T()))
		apply(j, opStrictOnly, dst.T(), dst, dst, 0)
	})
}

// MulVec sets dst to the product of a and the vector x, in the order of [Mul].
//
// Scratch: past 16384 columns, up to 2^25 elements.
func MulVec[F Float](s *lockstep.Stream, dst *lockstep.Buffer[F], a Matrix[F], x *lockstep.Buffer[F]) error {
	return job.Run("linalg.MulVec", s, func(j *job.Job) { multiplyInOrder(j, vectorProduct(j, dst, a, x)) })
}

// MulVecAdd sets dst to alpha times the product of a and the vector x, plus beta times
// dst, as BLAS's gemv does. It has the rules and the order of [MulAdd].
//
// Scratch: past 16384 columns, up to 2^25 elements.
func MulVecAdd[F Float](s *lockstep.Stream, dst *lockstep.Buffer[F], alpha F, a Matrix[F], x *lockstep.Buffer[F], beta F) error {
	return job.Run("linalg.MulVecAdd", s.Within("linalg.MulVecAdd", "alpha", "beta"), func(j *job.Job) {
		multiplyInOrder(j, vectorProduct(j, dst, a, x).scaled(alpha, beta))
	})
}

// vectorProduct checks the operands of dst = ax.
func vectorProduct[F Float](j *job.Job, dst *lockstep.Buffer[F], a Matrix[F], x *lockstep.Buffer[F]) product[F] {
	j.Require(x.Len() == a.cols, "a is %s, so x must have %d elements, not %d", a.shape(), a.cols, x.Len())
	j.Require(dst.Len() == a.rows, "a is %s, so dst must have %d elements, not %d", a.shape(), a.rows, dst.Len())
	requireApart(j, asRow(dst), "a", a)
	j.Require(!dst.Overlaps(x), "dst overlaps x")
	return newProduct(assign, asRow(dst).T(), a, asRow(x).T())
}

func requireProduct[F Float](j *job.Job, dst, a, b Matrix[F]) {
	requireProductShapes(j, dst, a, b)
	requireApart(j, dst, "a", a)
	requireApart(j, dst, "b", b)
}

func requireProductShapes[F Float](j *job.Job, dst, a, b Matrix[F]) {
	j.Require(a.cols == b.rows, "a is %s and b is %s, but a must have as many columns as b has rows", a.shape(), b.shape())
	requireShape(j, "dst", dst, a.rows, b.cols)
}
