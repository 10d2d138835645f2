package linalg

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/job"
)

// A product is the work of multiplying a by b into c, in each of some planes.
type product[F Float] struct {
	how     mode
	c, a, b Matrix[F]
	// A graph can change the factors of the mode scale, so only kernels may look at them.
	alpha, beta F
	items       int // planes
}

func newProduct[F Float](how mode, c, a, b Matrix[F]) product[F] {
	return product[F]{how: how, c: c, a: a, b: b, items: 1}
}

func (p product[F]) scaled(alpha, beta F) product[F] {
	p.how, p.alpha, p.beta = scale, alpha, beta
	return p
}

// transposed returns a product of the same chains into the transpose of c.
func (p product[F]) transposed() product[F] {
	p.c, p.a, p.b = p.c.T(), p.b.T(), p.a.T()
	return p
}

// alongRows returns a product of the same chains, in which c has a column step of 1
// if it had such a step at all, forward or backward.
func (p product[F]) alongRows() product[F] {
	if p.c.colStep != 1 {
		p = p.transposed()
	}
	if p.c.colStep < 0 {
		p.c, p.b = p.c.T().upsideDown().T(), p.b.T().upsideDown().T()
	}
	return p
}

// multiplyInOrder makes a product in the order that its length calls for.
func multiplyInOrder[F Float](j *job.Job, p product[F]) {
	if p.a.cols <= maxChain {
		multiply(j, p)
		return
	}
	p = p.merged()
	for z := 0; z < p.items && j.OK(); z++ {
		multiplyInBlocks(j, p.item(z))
	}
}

// onCPU and units describe the device of a job that has one.
func onCPU(j *job.Job) bool { return j.Stream.Device().Info().Kind == backend.CPU }
func units(j *job.Job) int  { return max(j.Stream.Device().Info().Units, 1) }

// multiply starts or continues one chain for each element of c, with the kernel
// that suits the device and the shape.
func multiply[F Float](j *job.Job, p product[F]) {
	if !j.RequireStream() {
		return
	}
	if launch := smallItemsKernel(j, p); launch != nil {
		j.Note(launch(j.Stream, p))
		return
	}
	p = p.merged()
	if v, ok := p.asVector(); ok {
		j.Note(vectorKernelFor(j, v.a)(j.Stream, v, oneChain(v.a.cols)))
		return
	}
	p = p.alongRows()
	j.Scope(func() {
		switch {
		case p.c.colStep != 1, onCPU(j) && p.how == scale && p.a.cols > chunk:
			multiplyThroughScratch(j, p)
		case onCPU(j):
			p.a = forColumns(j, p)
			j.Note(multiplyByColumns(j.Stream, bandHeight(units(j), p.c.layout, p.items), p))
		default:
			best := func(all []tiling) tiling { return tilingFor(all, units(j), p.how, p.c.layout, p.a.cols, p.items) }
			j.Note(multiplyByTiles(j.Stream, tilingOn[F](j, false, best), p))
		}
	})
}

// multiplyThroughScratch assigns or scales a product whose kernel cannot work in c.
func multiplyThroughScratch[F Float](j *job.Job, p product[F]) {
	plain := p
	plain.how, plain.c = assign, scratchPlanes[F](j, p.c.layout, p.items)
	multiply(j, plain)
	p.deliver(j, plain.c)
}

// scratchPlanes returns a stack of packed matrices that have the shape of l.
func scratchPlanes[F Float](j *job.Job, l layout, planes int) Matrix[F] {
	return Matrix[F]{data: job.Uninitialized[F](j, planes*l.rows*l.cols), layout: packedLayout(l.rows, l.cols)}
}

// deliver gives c the finished sums.
func (p product[F]) deliver(j *job.Job, sums Matrix[F]) {
	if j.OK() {
		grid := lockstep.Grid(p.c.cols, p.c.rows, p.items)
		j.Note(launchDeliverPlanes(j.Stream, grid, p.how, p.c.data, p.c.layout, sums.data, sums.layout, p.alpha, p.beta))
	}
}

// forColumns returns a, or a row-major copy if enough groups of a CPU's kernel
// will walk along its rows to repay one.
func forColumns[F Float](j *job.Job, p product[F]) Matrix[F] {
	if max(p.a.colStep, -p.a.colStep) <= 1 || p.c.cols <= 4*breadth {
		return p.a
	}
	if p.items == 1 || p.a.planeStep == 0 {
		shared := packed(j, p.a)
		shared.planeStep = 0
		return shared
	}
	copies := product[F]{how: assign, c: scratchPlanes[F](j, p.a.layout, p.items), items: p.items}
	copies.deliver(j, p.a)
	return copies.c
}

func multiplyByColumns[F Float](s *lockstep.Stream, height int, p product[F]) error {
	grid := lockstep.Grid(p.c.cols, job.Pieces(p.c.rows, height), p.items)
	return launchProductByColumns(s, grid, p.how, p.c.data, p.c.layout, p.a.data, p.a.layout, p.b.data, p.b.layout, height, p.alpha, p.beta)
}

// bandHeight returns how many rows of c a thread of productByColumns makes: enough
// to repay the copy of its column, yet few enough to leave each core several tasks.
func bandHeight(cores int, c layout, items int) int {
	const fewest, most, tasksEach = 8 * strip, 64 * strip, 8
	bands := max(job.Pieces(c.rows, most), job.Pieces(tasksEach*cores, job.Pieces(max(c.cols, 1), breadth)*max(items, 1)))
	return max(job.Pieces(c.rows, bands*strip)*strip, fewest)
}

func multiplyByTiles[F Float](s *lockstep.Stream, t tiling, p product[F]) error {
	grid := lockstep.Grid(job.Pieces(p.c.cols, t.cols)*t.threads, job.Pieces(p.c.rows, t.rows), p.items)
	if t.onUnits {
		p := any(p).(product[float64])
		return launchProductByUnits(s, grid, p.how, p.c.data, p.c.layout, p.a.data, p.a.layout, p.b.data, p.b.T().layout, p.alpha, p.beta, t.defsFor(p.how, p.c.layout, p.a.layout, p.b.T().layout)...)
	}
	return launchProductByTiles(s, grid, p.how, p.c.data, p.c.layout, p.a.data, p.a.layout, p.b.data, p.b.T().layout, p.alpha, p.beta, t.defs...)
}
