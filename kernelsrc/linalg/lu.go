package linalg

import (
	"context"
	"math"
	"unsafe"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernelsrc/internal/job"
)

// LU factors a, which may have any shape, with partial pivoting. It sets dst, which may be a,
// to l below the diagonal and to u on and above it. The diagonal of l is ones. Row i of l times
// u is row pivots[i] of a, so pivots must have an element for each row.
//
// The order: an element at (i, j) starts as in a, and becomes FMA(-l(i, k), u(k, j), itself)
// for k from 0 up to min(i, j)-1, as one chain at any length. The pivot of column j is the
// greatest in magnitude of those sums on and below the diagonal, and of equals the first,
// where a NaN counts as infinite. Its row is exchanged with row j, and the sums below
// are divided by it, unless it is zero.
//
// The first pivot that is zero, NaN or infinite is an [ElementError] with [ErrSingular],
// [ErrNaN] or [ErrInfinite]. The factors and pivots are complete even so.
//
// Scratch: a copy of a, with up to 31 more rows.
func LU[F Float](ctx context.Context, s *lockstep.Stream, dst Matrix[F], pivots *lockstep.Buffer[int32], a Matrix[F]) error {
	return job.RunContext(ctx, "linalg.LU", s, func(j *job.Job) {
		requireShape(j, "dst", dst, a.rows, a.cols)
		requirePivots(j, dst, pivots)
		if !j.RequireStream() {
			return
		}
		// An odd number of cache lines from column to column spreads a row over the cache.
		const line = 16
		work := scratch[F](j, a.cols, (job.Pieces(a.rows, line)|1)*line).block(0, a.cols, 0, a.rows).T()
		apply(j, opCopy, work.T(), a.T(), a, 0)
		factorLU(j, work, pivots, pivotingFor[F](j))
		apply(j, opCopy, dst, work, work, 0)
		checkPivots(j, work)
	})
}

func requirePivots[F Float](j *job.Job, dst Matrix[F], pivots *lockstep.Buffer[int32]) {
	j.Require(pivots != nil, "pivots is nil")
	j.Require(pivots.Len() == dst.rows, "dst is %s, so pivots must have %d elements, not %d", dst.shape(), dst.rows, pivots.Len())
	if dst.span() > 0 {
		j.Require(!pivots.Overlaps(job.Slice(j, dst.data, dst.origin, dst.origin+dst.span())), "dst overlaps pivots")
	}
}

func checkPivots[F Float](j *job.Job, lu Matrix[F]) {
	n, found := search(j, flawDivisor, lu.diagonal(), 0)
	if !found {
		return
	}
	pivot, cause := job.Fetch(j, lu.data, lu.at(n, n), lu.at(n, n)+1)[0], ErrNaN
	fpmode.Do(func() {
		if pivot == 0 {
			cause = ErrSingular
		} else if math.IsInf(float64(pivot), 0) {
			cause = ErrInfinite
		}
	})
	j.Note(&ElementError{n, n, cause})
}

// A pivoting chooses the most columns of a panel with so many rows, and the size of its group.
type pivoting func(rows int) (width, threads int)

func pivotingFor[F Float](j *job.Job) pivoting {
	if onCPU(j) {
		return func(int) (_, _ int) { return panel, kernel.SubgroupSize }
	}
	const mostThreads = 1024
	large := j.Stream.Device().Info().MaxGroupSize >= mostThreads
	return func(rows int) (width, threads int) {
		// One unit reads half the panel for each column. With long columns that takes
		// longer than the launches that narrower panels add.
		width, threads = panel, pivotThreads
		if bytes := rows * int(unsafe.Sizeof(F(0))); bytes > 64<<10 {
			width = panel / 4
		} else if bytes > 8<<10 {
			width = panel / 2
		}
		if large && rows > 2*pivotThreads {
			threads = mostThreads
		}
		return width, threads
	}
}

// factorLU works in place, on a matrix with a row step of 1. It goes by halves like solveLower.
func factorLU[F Float](j *job.Job, a Matrix[F], pivots *lockstep.Buffer[int32], choose pivoting) {
	moves := job.Uninitialized[move](j, panel)
	if !j.OK() || !j.Note(launchNumberRows(j.Stream, lockstep.Grid(a.rows), pivots)) {
		return
	}
	// factor finishes columns lo to hi-1, from which the terms before lo have been subtracted.
	var factor func(lo, hi int)
	factor = func(lo, hi int) {
		switch width, threads := choose(a.rows - lo); {
		case !j.OK():
		case hi-lo <= width:
			below := a.block(lo, a.rows, 0, a.cols)
			j.Note(launchPanel(j.Stream, threads, below.block(0, below.rows, lo, hi), moves))
			j.Note(launchMoveRows(j.Stream, lockstep.Grid(panel, a.cols), a.data, below.layout, pivots, moves, lo, hi-lo))
		default:
			mid := lo + powerOfTwoBelow(hi-lo)
			factor(lo, mid)
			u := a.block(lo, mid, mid, hi)
			solveLower(j, u, a.block(lo, mid, lo, mid), unitDiagonal, maxSide)
			multiply(j, newProduct(subtract, a.block(mid, a.rows, mid, hi), a.block(mid, a.rows, lo, mid), u))
			factor(mid, hi)
		}
	}
	if n := min(a.rows, a.cols); n > 0 {
		if factor(0, n); n < a.cols {
			solveLower(j, a.block(0, n, n, a.cols), a.block(0, n, 0, n), unitDiagonal, maxSide)
		}
	}
}

func launchPanel[F Float](s *lockstep.Stream, threads int, a Matrix[F], moves *lockstep.Buffer[move]) error {
	if threads == kernel.SubgroupSize {
		return launchPanelBySubgroup(s, lockstep.Grid(threads), a.data, a.layout, moves)
	}
	var defs []lockstep.Definition
	if threads != pivotThreads {
		defs = append(defs, lockstep.Define("pivotThreads", threads))
	}
	return launchPanelByGroup(s, lockstep.Grid(threads), a.data, a.layout, moves, defs...)
}
