package linalg

import (
	"context"
	"math/bits"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// SolveTriangular sets dst to the x for which t times x is b. It reads only the
// given triangle of t, and dst may be b. A zero on the diagonal is an
// [ElementError], and leaves dst as it was; the call waits only for that check.
//
// The order, for Lower: x(i, j) starts at b(i, j), becomes FMA(-t(i, k), x(k, j),
// itself) for k from 0 up to i-1, and is divided by t(i, i). For Upper, k runs
// from the last row down to i+1.
//
// More than 16384 terms are first cut into pieces by the binary digits of their
// number, the longest first. Each piece of 32 or more is summed as a long [Mul]
// sums, in blocks of up to 128, and subtracted. The chain takes the last terms.
//
// Scratch: on a CPU, and only if t is transposed, a copy of part of its triangle.
// Past 16385 rows, also up to 2^25 elements.
func SolveTriangular[F Float](ctx context.Context, s *lockstep.Stream, dst, t Matrix[F], half Triangle, b Matrix[F]) error {
	return job.RunContext(ctx, "linalg.SolveTriangular", s, func(j *job.Job) {
		requireSystem(j, dst, "t", t, b)
		checkDiagonal(j, t)
		if !same(dst, b) {
			apply(j, opCopy, dst, b, b, 0)
		}
		solve(j, dst, t, half)
	})
}

// InvertTriangular sets dst to the inverse of the given triangle of t: what
// [SolveTriangular] gives for the identity, with +0 in the other triangle.
func InvertTriangular[F Float](ctx context.Context, s *lockstep.Stream, dst, t Matrix[F], half Triangle) error {
	return job.RunContext(ctx, "linalg.InvertTriangular", s, func(j *job.Job) {
		requireShape(j, "dst", dst, t.rows, t.cols)
		requireSystem(j, dst, "t", t, dst)
		checkDiagonal(j, t)
		set(j, dst, 0, 1)
		solve(j, dst, t, half)
		keepTriangle(j, dst, dst, half)
	})
}

// requireSystem checks the operands of a solver, whose matrix m has the given name.
func requireSystem[F Float](j *job.Job, dst Matrix[F], name string, m, b Matrix[F]) {
	j.Require(b.rows == m.rows, "%s is %s and b is %s, but they must have as many rows", name, m.shape(), b.shape())
	requireShape(j, "dst", dst, b.rows, b.cols)
	requireAlike(j, dst, "b", b)
	requireSquare(j, name, m)
	requireApart(j, dst, name, m)
}

// solve works in place.
func solve[F Float](j *job.Job, x, t Matrix[F], half Triangle) {
	if half == Upper { // read from the far corner, it is a lower triangle
		x, t = x.upsideDown(), t.upsideDown().T().upsideDown().T()
	}
	solveLower(j, x, t, storedDiagonal, maxChain+1)
}

// solveLower goes by halves, so that most of the work is in a few large products.
// Each of the first chained rows is one chain, and the others are summed in blocks.
func solveLower[F Float](j *job.Job, x, l Matrix[F], kind diagonalKind, chained int) {
	n := l.rows
	if !j.RequireStream() {
		return
	}
	if most := leafRows(j, x); isLeaf(n, most, chained) {
		if onCPU(j) {
			j.Note(solveByColumns(j.Stream, x, l, kind))
		} else {
			j.Note(solveByGroups(j.Stream, most, x, l, kind))
		}
		return
	}
	mid := powerOfTwoBelow(n)
	solved := x.block(0, mid, 0, x.cols)
	solveLower(j, solved, l.block(0, mid, 0, mid), kind, chained)
	update(mid, n, chained, func(by order[F], from, to int) {
		by(j, newProduct(subtract, x.block(from, to, 0, x.cols), l.block(from, to, 0, mid), solved))
	})
	solveLower(j, x.block(mid, n, 0, x.cols), l.block(mid, n, mid, n), kind, chained-mid)
}

// halfLeaf is the leaf of a GPU's Cholesky, and of its solver for many columns. Those have
// more work in products, which [multiply] does faster than a leaf's kernel.
const halfLeaf = leaf / 2

// leafRows returns the most rows of x that one launch solves.
func leafRows[F Float](j *job.Job, x Matrix[F]) int {
	if !onCPU(j) && job.Pieces(x.cols, subgroups) > units(j) {
		return halfLeaf
	}
	return leaf
}

// isLeaf reports whether n rows or columns need no further cut. A leaf's sums are chains.
func isLeaf(n, most, chained int) bool { return n <= max(panel, min(most, chained)) }

// powerOfTwoBelow returns the greatest power of two that is less than n, which is
// at least 2. Cutting there gives a sum the pieces that its binary digits name.
func powerOfTwoBelow(n int) int { return 1 << (bits.Len(uint(n-1)) - 1) }

// An order is [multiply] or [multiplyInBlocks].
type order[F Float] func(*job.Job, product[F])

// update calls f for the parts of lo to hi-1 on either side of chained,
// each with the product that has its order.
func update[F Float](lo, hi, chained int, f func(by order[F], from, to int)) {
	if lo < chained {
		f(multiply, lo, min(hi, chained))
	}
	if chained < hi {
		f(multiplyInBlocks, max(lo, chained), hi)
	}
}

func solveByColumns[F Float](s *lockstep.Stream, x, l Matrix[F], kind diagonalKind) error {
	return launchSubstitute(s, lockstep.Grid(x.cols), x.data, x.layout, l.data, l.layout, kind)
}

func solveByGroups[F Float](s *lockstep.Stream, most int, x, l Matrix[F], kind diagonalKind) error {
	var defs []lockstep.Definition
	if most != leaf { // it then needs fewer registers, and more groups share a unit
		defs = append(defs, lockstep.Define("leaf", most))
	}
	grid := lockstep.Grid(job.Pieces(x.cols, subgroups) * leafThreads)
	return launchSubstituteLeaf(s, grid, x.data, x.layout, l.data, l.layout, kind, defs...)
}

// Cholesky sets dst to the lower triangular l for which l times its transpose is a.
// It reads only the lower triangle of a, and dst may be a. If a pivot is not
// positive and finite, it returns an [ElementError] and leaves dst as it was.
//
// The order: l(i, j) starts at a(i, j), and becomes FMA(-l(i, k), l(j, k), itself)
// for k from 0 up to j-1. On the diagonal that is the pivot, whose square root is
// taken. Below, it is divided by l(j, j). More than 16384 terms are cut into
// pieces as in [SolveTriangular].
//
// Scratch: a copy of a, with 32 more columns. Past 16385 rows, also up to 2^25 elements.
func Cholesky[F Float](ctx context.Context, s *lockstep.Stream, dst, a Matrix[F]) error {
	return job.RunContext(ctx, "linalg.Cholesky", s, func(j *job.Job) {
		n := a.rows
		requireSquare(j, "a", a)
		requireShape(j, "dst", dst, n, n)
		switch {
		case !j.RequireStream():
		case onCPU(j) && n <= leaf:
			factorAtOnce(j, dst, a)
		case n <= heldRows:
			factorInOneGroup(j, dst, a)
		default:
			factorByHalves(j, dst, a)
		}
	})
}

func factorAtOnce[F Float](j *job.Job, dst, a Matrix[F]) {
	l, good := job.Uninitialized[F](j, a.rows*a.rows), job.Uninitialized[int32](j, 1)
	j.Note(launchFactorSmall(j.Stream, lockstep.Grid(panel), dst.data, dst.layout, a.data, a.T().layout, l, good))
	requireGoodPivots(j, good, a.rows)
}

func factorInOneGroup[F Float](j *job.Job, dst, a Matrix[F]) {
	good := job.Uninitialized[int32](j, 1)
	j.Note(launchFactorInRegisters(j.Stream, lockstep.Grid(heldSide*heldSide), dst.data, dst.layout, a.data, a.layout, good))
	requireGoodPivots(j, good, a.rows)
}

// requireGoodPivots waits for the number of pivots before any bad one.
func requireGoodPivots(j *job.Job, good *lockstep.Buffer[int32], want int) {
	if at := int(job.Fetch(j, good, 0, 1)[0]); at < want {
		j.Note(&ElementError{at, at, ErrNotPositiveDefinite})
	}
}

func factorByHalves[F Float](j *job.Job, dst, a Matrix[F]) {
	n := a.rows
	l := scratch[F](j, n, n+cornerShift).block(0, n, 0, n)
	keepTriangle(j, l, a, Lower)
	factorColumns(j, l, 0, n, maxChain+1)
	if at, found := search(j, flawPivot, l.corners().diagonal(), 0); found {
		j.Note(&ElementError{at, at, ErrNotPositiveDefinite})
	}
	apply(j, opFactor, dst, l, l.corners(), 0)
}

// corners returns the matrix that has the factors of m's corners in their places.
func (m Matrix[F]) corners() Matrix[F] { return m.block(0, m.rows, cornerShift, m.cols+cornerShift) }

// factorColumns finishes columns lo to hi-1 of l, from which the terms before lo
// have been subtracted. It goes by halves like solveLower, and chained counts columns.
func factorColumns[F Float](j *job.Job, l Matrix[F], lo, hi, chained int) {
	n := l.rows
	switch {
	case !j.RequireStream():
	case !onCPU(j) && isLeaf(hi-lo, halfLeaf, chained):
		factorLeaf(j, l.block(lo, n, lo, hi))
	case hi-lo <= panel:
		corner := l.block(lo, hi, lo, hi)
		j.Note(launchFactorCorner(j.Stream, lockstep.Grid(panel), l.data, corner.layout))
		j.Note(solveByColumns(j.Stream, l.block(hi, n, lo, hi).T(), corner.corners(), storedDiagonal))
	default:
		mid := lo + powerOfTwoBelow(hi-lo)
		factorColumns(j, l, lo, mid, chained)
		update(mid, hi, chained, func(by order[F], from, to int) {
			by(j, newProduct(subtractLower, l.block(from, n, from, to), l.block(from, n, lo, mid), l.block(from, to, lo, mid).T()))
		})
		factorColumns(j, l, mid, hi, chained)
	}
}

// factorLeaf is for GPUs. It finishes all columns of l, which starts on the diagonal.
func factorLeaf[F Float](j *job.Job, l Matrix[F]) {
	for top := 0; top < l.cols && j.OK(); top += panel {
		rest := l.block(top, l.rows, 0, min(top+panel, l.cols))
		groups := max(job.Pieces(rest.rows, panel)-1, 1)
		j.Note(launchFactorPanel(j.Stream, lockstep.Grid(groups*leafThreads), l.data, rest.layout))
	}
}
