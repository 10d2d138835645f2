package linalg

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/kernelsrc/internal/job"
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
		multiplyInOrder(j, assign, dst, a, b)
	})
}

// MulOwnTranspose sets dst to a times its own transpose, in the order of [Mul]. The
// result is exactly symmetric.
func MulOwnTranspose[F Float](s *lockstep.Stream, dst, a Matrix[F]) error {
	return job.Run("linalg.MulOwnTranspose", s, func(j *job.Job) {
		const manyRows, manyTerms = 129, 64 // from which half the product costs more than a copy
		if requireProduct(j, dst, a, a.T()); a.rows < manyRows || a.cols < manyTerms {
			multiplyInOrder(j, assign, dst, a, a.T())
			return
		}
		dst := dst.rowMajor()
		multiplyInOrder(j, assignLower, dst, a, a.T())
		apply(j, opStrictOnly, dst.T(), dst, dst, 0)
	})
}

// MulVec sets dst to the product of a and the vector x, in the order of [Mul].
//
// Scratch: past 16384 columns, up to 2^25 elements.
func MulVec[F Float](s *lockstep.Stream, dst *lockstep.Buffer[F], a Matrix[F], x *lockstep.Buffer[F]) error {
	return job.Run("linalg.MulVec", s, func(j *job.Job) {
		j.Require(x.Len() == a.cols, "a is %s, so x must have %d elements, not %d", a.shape(), a.cols, x.Len())
		j.Require(dst.Len() == a.rows, "a is %s, so dst must have %d elements, not %d", a.shape(), a.rows, dst.Len())
		requireApart(j, asRow(dst), "a", a)
		j.Require(!dst.Overlaps(x), "dst overlaps x")
		multiplyInOrder(j, assign, asRow(dst).T(), a, asRow(x).T())
	})
}

func requireProduct[F Float](j *job.Job, dst, a, b Matrix[F]) {
	j.Require(a.cols == b.rows, "a is %s and b is %s, but a must have as many columns as b has rows", a.shape(), b.shape())
	requireShape(j, "dst", dst, a.rows, b.cols)
	requireApart(j, dst, "a", a)
	requireApart(j, dst, "b", b)
}

// multiplyInOrder makes a product in the order that its length calls for.
func multiplyInOrder[F Float](j *job.Job, how mode, c, a, b Matrix[F]) {
	if a.cols > maxChain {
		multiplyInBlocks(j, how, c, a, b)
	} else {
		multiply(j, how, c, a, b)
	}
}

// onCPU and units describe the device of a job that has one.
func onCPU(j *job.Job) bool { return j.Stream.Device().Info().Kind == backend.CPU }
func units(j *job.Job) int  { return max(j.Stream.Device().Info().Units, 1) }

// multiply starts or continues one chain for each element of c, with the kernel
// that suits the device and the shape.
func multiply[F Float](j *job.Job, how mode, c, a, b Matrix[F]) {
	if !j.RequireStream() {
		return
	}
	if y, m, x, ok := asVectorProduct(c, a, b); ok {
		j.Note(vectorKernelFor(j, m)(j.Stream, how, y, m, x, oneChain(m.cols)))
		return
	}
	c, a, b = alongRows(c, a, b)
	if !onCPU(j) {
		j.Note(multiplyByTiles(j.Stream, tilingFor[F](units(j), how, c.layout, a.cols), how, c, a, b))
		return
	}
	j.Scope(func() {
		j.Note(multiplyByColumns(j.Stream, bandHeight(units(j), c.layout), how, c, forColumns(j, c, a), b))
	})
}

// forColumns returns a, or a row-major copy if enough groups of a CPU's kernel
// will walk along its rows to repay one.
func forColumns[F Float](j *job.Job, c, a Matrix[F]) Matrix[F] {
	if max(a.colStep, -a.colStep) > 1 && c.cols > 4*breadth {
		return packed(j, a)
	}
	return a
}

// alongRows returns a product of the same chains, in which c has a column step of 1.
func alongRows[F Float](c, a, b Matrix[F]) (_, _, _ Matrix[F]) {
	if c.colStep != 1 {
		c, a, b = c.T(), b.T(), a.T()
	}
	if c.colStep < 0 {
		c, b = c.T().upsideDown().T(), b.T().upsideDown().T()
	}
	return c, a, b
}

func multiplyByColumns[F Float](s *lockstep.Stream, height int, how mode, c, a, b Matrix[F]) error {
	grid := lockstep.Grid(c.cols, job.Pieces(c.rows, height))
	return launchProductByColumns(s, grid, how, c.data, c.layout, a.data, a.layout, b.data, b.layout, height)
}

// bandHeight returns how many rows of c a thread of productByColumns makes: enough
// to repay the copy of its column, yet few enough to leave each core several tasks.
func bandHeight(cores int, c layout) int {
	const fewest, most, tasksEach = 8 * strip, 64 * strip, 8
	bands := max(job.Pieces(c.rows, most), job.Pieces(tasksEach*cores, job.Pieces(max(c.cols, 1), breadth)))
	return max(job.Pieces(c.rows, bands*strip)*strip, fewest)
}

func multiplyByTiles[F Float](s *lockstep.Stream, t tiling, how mode, c, a, b Matrix[F]) error {
	grid := lockstep.Grid(job.Pieces(c.cols, t.side)*t.threads, job.Pieces(c.rows, t.side))
	return launchProductByTiles(s, grid, how, c.data, c.layout, a.data, a.layout, b.data, b.T().layout, t.defs...)
}
