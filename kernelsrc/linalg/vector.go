package linalg

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/internal/job"
)

// asVectorProduct returns the chains of c = ab as those of y = mx, where y and x
// are columns, if c is one column or one row.
func asVectorProduct[F Float](c, a, b Matrix[F]) (y, m, x Matrix[F], ok bool) {
	if c.cols == 1 {
		return c, a, b, true
	}
	return c.T(), b.T(), a.T(), c.rows == 1
}

// A vectorKernel queues the product of a and the column x for each segment of k,
// into a stack of columns that starts with y.
type vectorKernel[F Float] func(s *lockstep.Stream, how mode, y, a, x Matrix[F], by cut) error

func oneChain(terms int) cut { return cut{terms: max(terms, 1)} }

func (c cut) segments(k int) int { return max(job.Pieces(k, c.terms), 1) }

// On a GPU, rows of up to tinyRow terms are not worth staging, and those of up to
// shortRow get stages of that length.
const tinyRow, shortRow = 16, 64

// A staging is a choice of the constants of vectorByGroups.
type staging struct {
	rows, threads int
	defs          []lockstep.Definition
}

// The first is the kernel as it is written. The second wastes less on short rows.
var (
	deepStaging  = staging{stagedRows, vectorThreads, nil}
	shortStaging = staging{32, 32 * 8, []lockstep.Definition{
		lockstep.Define("stagedRows", 32), lockstep.Define("stagedTerms", shortRow), lockstep.Define("rowLoaders", 8),
	}}
)

func vectorKernelFor[F Float](j *job.Job, a Matrix[F]) vectorKernel[F] {
	switch {
	case onCPU(j) || a.cols <= tinyRow:
		return multiplyVectorByRows[F]
	case a.cols <= shortRow:
		return multiplyVectorByGroups[F](shortStaging)
	default:
		return multiplyVectorByGroups[F](deepStaging)
	}
}

func multiplyVectorByRows[F Float](s *lockstep.Stream, how mode, y, a, x Matrix[F], by cut) error {
	grid := lockstep.Grid(a.rows, by.segments(a.cols))
	return launchVectorByRows(s, grid, how, y.data, y.layout, a.data, a.layout, x.data, x.layout, by)
}

func multiplyVectorByGroups[F Float](g staging) vectorKernel[F] {
	return func(s *lockstep.Stream, how mode, y, a, x Matrix[F], by cut) error {
		grid := lockstep.Grid(job.Pieces(a.rows, g.rows)*g.threads, by.segments(a.cols))
		return launchVectorByGroups(s, grid, how, y.data, y.layout, a.data, a.layout, x.data, x.layout, by, g.defs...)
	}
}

// multiplyVectorInBlocks is [multiplyInBlocks] for the columns y and x.
func multiplyVectorInBlocks[F Float](j *job.Job, how mode, y, a, x Matrix[F]) {
	const groupsPerUnit = 4
	by := cut{terms: segmentTerms(job.Pieces(a.rows, stagedRows), a.cols, groupsPerUnit*units(j)), blocked: true}
	sumSegments(j, how, y, a, x, by.terms, maxSegmentSums, func(sums, a, x Matrix[F], _ int) error {
		return vectorKernelFor(j, a)(j.Stream, assign, sums, a, x, by)
	})
}
