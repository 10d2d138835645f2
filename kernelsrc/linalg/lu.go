package linalg

import (
	"context"
	"math"
	"unsafe"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/kernel"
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
// Scratch: a copy of a, with up to 31 more rows, and 4 bytes for each pivot.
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
		copyMatrix(j, work.T(), a.T())
		if onCPU(j) {
			factorOnCPU(j, work, pivots)
		} else {
			factorOnGPU(j, work, pivots, panelsFor[F](j.Stream.Device().Info().MaxGroupSize))
		}
		copyMatrix(j, dst, work)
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

// eliminateColumns takes the terms of the finished columns lo to mid-1 from columns mid to hi-1.
func eliminateColumns[F Float](j *job.Job, a Matrix[F], lo, mid, hi int) {
	if mid == hi {
		return
	}
	u := a.block(lo, mid, mid, hi)
	solveLower(j, u, a.block(lo, mid, lo, mid), unitDiagonal, maxSide)
	if mid < a.rows {
		multiply(j, newProduct(subtract, a.block(mid, a.rows, mid, hi), a.block(mid, a.rows, lo, mid), u))
	}
}

// factorOnCPU works in place, on a matrix with a row step of 1, and by halves like solveLower.
// It exchanges rows as late as it can, for the fewest passes over memory.
func factorOnCPU[F Float](j *job.Job, a Matrix[F], pivots *lockstep.Buffer[int32]) {
	n := min(a.rows, a.cols)
	partners := job.Uninitialized[int32](j, n)
	exchange := func(lo, hi, left, right int) {
		if j.OK() {
			part := a.block(0, a.rows, left, right)
			j.Note(launchExchangeRows(j.Stream, lockstep.Grid(job.Pieces(part.cols, exchangeColumns)), a.data, part.layout, partners, lo, hi))
		}
	}
	var factor func(lo, hi int)
	factor = func(lo, hi int) {
		switch {
		case !j.OK():
		case hi-lo <= panel:
			j.Note(launchPanelBySubgroup(j.Stream, lockstep.Grid(kernel.SubgroupSize), a.data, a.block(lo, a.rows, lo, hi).layout, partners, lo))
		default:
			mid := lo + powerOfTwoBelow(hi-lo)
			factor(lo, mid)
			exchange(lo, mid, mid, hi)
			eliminateColumns(j, a, lo, mid, hi)
			factor(mid, hi)
			exchange(mid, hi, lo, mid)
		}
	}
	if numberPivots(j, pivots); n == 0 {
		return
	}
	factor(0, n)
	exchange(0, n, n, a.cols)
	eliminateColumns(j, a, 0, n, a.cols)
	if j.OK() {
		j.Note(launchExchangeRows(j.Stream, lockstep.Grid(1), pivots, packedLayout(a.rows, 1), partners, 0, n))
	}
}

// A panels gives the most columns of a panel with so many rows, and the size of its group.
type panels func(rows int) (width, threads int)

func panelsFor[F Float](maxGroup int) panels {
	const mostThreads = 1024
	return func(rows int) (width, threads int) {
		// One unit reads half the panel for each column. With long columns that takes
		// longer than the launches that narrower panels add.
		width, threads = panel, pivotThreads
		if bytes := rows * int(unsafe.Sizeof(F(0))); bytes > 64<<10 {
			width = panel / 4
		} else if bytes > 8<<10 {
			width = panel / 2
		}
		if rows > 2*pivotThreads && maxGroup >= mostThreads {
			threads = mostThreads
		}
		return width, threads
	}
}

// factorOnGPU is like factorOnCPU, but moves whole rows after each panel, for the fewest launches.
func factorOnGPU[F Float](j *job.Job, a Matrix[F], pivots *lockstep.Buffer[int32], choose panels) {
	n, moves := min(a.rows, a.cols), job.Uninitialized[move](j, panel)
	var factor func(lo, hi int)
	factor = func(lo, hi int) {
		switch width, threads := choose(a.rows - lo); {
		case !j.OK():
		case hi-lo <= width:
			var defs []lockstep.Definition
			if threads != pivotThreads {
				defs = append(defs, lockstep.Define("pivotThreads", threads))
			}
			j.Note(launchPanelByGroup(j.Stream, lockstep.Grid(threads), a.data, a.block(lo, a.rows, lo, hi).layout, moves, defs...))
			j.Note(launchMoveRows(j.Stream, lockstep.Grid(panel, a.cols), a.data, a.block(lo, a.rows, 0, a.cols).layout, pivots, moves, lo, hi-lo))
		default:
			mid := lo + powerOfTwoBelow(hi-lo)
			factor(lo, mid)
			eliminateColumns(j, a, lo, mid, hi)
			factor(mid, hi)
		}
	}
	if numberPivots(j, pivots); n > 0 {
		factor(0, n)
		eliminateColumns(j, a, 0, n, a.cols)
	}
}

func numberPivots(j *job.Job, pivots *lockstep.Buffer[int32]) {
	if j.OK() {
		j.Note(launchNumberRows(j.Stream, lockstep.Grid(pivots.Len()), pivots))
	}
}
