package linalg

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/kernel"
)

// asVector returns a product of the same chains in which c and b are columns, if c is one
// column or one row.
func (p product[F]) asVector() (_ product[F], ok bool) {
	if p.c.cols != 1 {
		p = p.transposed()
	}
	if p.a.rowStep < 0 { // a CPU then has vector loads for gathers
		p.c, p.a = p.c.upsideDown(), p.a.upsideDown()
	}
	return p, p.c.cols == 1
}

// A vectorKernel queues the product of a and the column b for each segment of k,
// into a stack of columns that starts with c. A batch must have one segment.
type vectorKernel[F Float] func(s *lockstep.Stream, p product[F], by cut) error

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
	case inBands(j, a):
		return multiplyVectorByBands[F](units(j))
	case onCPU(j):
		return multiplyVectorByPieces[F]
	case a.cols <= tinyRow:
		return multiplyVectorByRows[F]
	case a.cols <= shortRow:
		return multiplyVectorByGroups[F](shortStaging)
	default:
		return multiplyVectorByGroups[F](deepStaging)
	}
}

// inBands reports whether a's columns are long enough, and run the right way, for vectorByBands.
func inBands[F Float](j *job.Job, a Matrix[F]) bool {
	return onCPU(j) && a.rowStep == 1 && a.rows >= kernel.SubgroupSize
}

// multiplyVectorByBands makes the bands as high as leaves work for each core.
func multiplyVectorByBands[F Float](cores int) vectorKernel[F] {
	return func(s *lockstep.Stream, p product[F], by cut) error {
		const lanes, leastShare = kernel.SubgroupSize, 4
		segments := by.segments(p.a.cols)
		bands := max(job.Pieces(p.a.rows, bandShare*lanes), job.Pieces(cores, segments*p.items))
		height := max(job.Pieces(p.a.rows, bands*lanes), leastShare) * lanes
		grid := lockstep.Grid(job.Pieces(p.a.rows, height)*lanes, segments, p.items)
		return launchVectorByBands(s, grid, p.how, p.c.data, p.c.layout, p.a.data, p.a.layout, p.b.data, p.b.layout, by.terms, height, p.alpha, p.beta)
	}
}

func multiplyVectorByRows[F Float](s *lockstep.Stream, p product[F], by cut) error {
	grid := lockstep.Grid(p.a.rows, by.segments(p.a.cols), p.items)
	return launchVectorByRows(s, grid, p.how, p.c.data, p.c.layout, p.a.data, p.a.layout, p.b.data, p.b.layout, by, p.alpha, p.beta)
}

func multiplyVectorByPieces[F Float](s *lockstep.Stream, p product[F], by cut) error {
	grid := lockstep.Grid(p.a.rows, by.segments(p.a.cols), p.items)
	return launchVectorByPieces(s, grid, p.how, p.c.data, p.c.layout, p.a.data, p.a.layout, p.b.data, p.b.layout, by, p.alpha, p.beta)
}

func multiplyVectorByGroups[F Float](g staging) vectorKernel[F] {
	return func(s *lockstep.Stream, p product[F], by cut) error {
		grid := lockstep.Grid(job.Pieces(p.a.rows, g.rows)*g.threads, by.segments(p.a.cols), p.items)
		return launchVectorByGroups(s, grid, p.how, p.c.data, p.c.layout, p.a.data, p.a.layout, p.b.data, p.b.layout, by, p.alpha, p.beta, g.defs...)
	}
}

// multiplyVectorInBlocks is [multiplyInBlocks] for the columns c and b.
func multiplyVectorInBlocks[F Float](j *job.Job, p product[F]) {
	const groupsPerUnit = 4
	by := cut{terms: segmentTerms(job.Pieces(p.a.rows, stagedRows), p.a.cols, groupsPerUnit*units(j)), blocked: true}
	if inBands(j, p.a) {
		by.terms = blockTerms
	}
	sumSegments(j, p, by.terms, maxSegmentSums, func(sums, a, x Matrix[F], _ int) error {
		return vectorKernelFor(j, a)(j.Stream, newProduct(assign, sums, a, x), by)
	})
}
