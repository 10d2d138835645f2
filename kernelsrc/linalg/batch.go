package linalg

import (
	"cmp"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/job"
)

// MulBatch sets each item of dst to the product of that item of a and of b, with the
// bits that [Mul] gives for it alone. The axes of a view are item, row and column, so
// its Transpose(1, 2) transposes every item. An operand with one item, or with a stride of
// zero between items, is shared by all.
//
// The elements of dst must be distinct: going by its strides from the least, each must
// step past all that the ones before reach. No operand may lie between its first and its last.
//
// Scratch: that of [Mul] for each item. If neither the rows nor the columns of dst have
// a stride of 1, also its size.
func MulBatch[F Float](s *lockstep.Stream, dst, a, b lockstep.View3[F]) error {
	return job.Run("linalg.MulBatch", s, func(j *job.Job) {
		if p := batchProduct(j, dst, a, b); j.OK() {
			multiplyInOrder(j, p)
		}
	})
}

// MulAddBatch is [MulAdd] for each item of a batch, which is given as to [MulBatch].
//
// Scratch: that of both.
func MulAddBatch[F Float](s *lockstep.Stream, dst lockstep.View3[F], alpha F, a, b lockstep.View3[F], beta F) error {
	return job.Run("linalg.MulAddBatch", s.Within("linalg.MulAddBatch", "alpha", "beta"), func(j *job.Job) {
		if p := batchProduct(j, dst, a, b); j.OK() {
			multiplyInOrder(j, p.scaled(alpha, beta))
		}
	})
}

// batchProduct checks the operands of a batch.
func batchProduct[F Float](j *job.Job, dst, a, b lockstep.View3[F]) product[F] {
	items := dst.Dims()[0]
	p := newProduct(assign, firstItem(j, "dst", dst, items), firstItem(j, "a", a, items), firstItem(j, "b", b, items))
	requireProductShapes(j, p.c, p.a, p.b)
	j.Require(distinct(dst), "dst has lengths %v and strides %v, so its elements may coincide", dst.Dims(), dst.Strides())
	written := extent(j, dst)
	j.Require(!written.Overlaps(extent(j, a)), "dst overlaps a")
	j.Require(!written.Overlaps(extent(j, b)), "dst overlaps b")
	if p.items = items; isEmpty(dst) { // one empty launch still checks the buffers
		p.c, p.a, p.b, p.items = p.c.block(0, 0, 0, 0), p.a.block(0, 0, 0, 0), p.b.block(0, 0, 0, 0), 1
	}
	return p
}

// firstItem returns the stack of matrices that v is, for a batch of so many items.
func firstItem[F Float](j *job.Job, name string, v lockstep.View3[F], items int) Matrix[F] {
	dims, steps := v.Dims(), v.Strides()
	j.Require(v.Buffer() != nil, "the buffer of %s is nil", name)
	j.Require(dims[0] == items || dims[0] == 1, "%s has %d items, and must have 1 or the %d of dst", name, dims[0], items)
	j.Require(max(dims[1], dims[2]) <= maxSide, "the items of %s cannot be %s", name, shape{dims[1], dims[2]})
	for axis, n := range dims {
		if n == 1 || isEmpty(v) { // the view puts no bound on such a stride
			steps[axis] = [3]int{0, 1, 1}[axis]
		}
	}
	return Matrix[F]{data: v.Buffer(), layout: layout{rows: dims[1], cols: dims[2], planeStep: steps[0], rowStep: steps[1], colStep: steps[2]}}
}

func isEmpty[T any](v lockstep.View3[T]) bool {
	dims := v.Dims()
	return slices.Contains(dims[:], 0)
}

// distinct reports whether each axis of v steps past all that those with lesser strides reach.
func distinct[T any](v lockstep.View3[T]) bool {
	dims, strides, axes := v.Dims(), v.Strides(), [3]int{0, 1, 2}
	slices.SortFunc(axes[:], func(x, y int) int { return cmp.Compare(strides[x], strides[y]) })
	reach := 0
	for _, axis := range axes {
		if dims[axis] > 1 && strides[axis] <= reach {
			return isEmpty(v)
		}
		reach += (dims[axis] - 1) * strides[axis]
	}
	return true
}

// extent returns the part of its buffer from the first element of v to the last.
func extent[F Float](j *job.Job, v lockstep.View3[F]) *lockstep.Buffer[F] {
	if isEmpty(v) {
		return nil
	}
	last, strides := 0, v.Strides()
	for axis, n := range v.Dims() {
		last += (n - 1) * strides[axis]
	}
	return job.Slice(j, v.Buffer(), 0, last+1)
}

// item returns the product of plane z alone.
func (p product[F]) item(z int) product[F] {
	p.c.layout, p.a.layout, p.b.layout, p.items = p.c.plane(z), p.a.plane(z), p.b.plane(z), 1
	return p
}

// merged returns a batch as one product if it is one: if an operand is shared, and the
// items of the other and of c continue one another.
func (p product[F]) merged() product[F] {
	if p.items == 1 {
		return p
	}
	// stack returns all the rows of m's items, if they are evenly spaced.
	stack := func(m Matrix[F]) (_ Matrix[F], ok bool) {
		if m.rows == 1 {
			m.rowStep = m.planeStep
		}
		ok = m.planeStep == m.rows*m.rowStep
		m.rows *= p.items
		return m, ok
	}
	for _, q := range [...]product[F]{p, p.transposed()} {
		c, evenC := stack(q.c)
		if a, evenA := stack(q.a); q.b.planeStep == 0 && evenC && evenA {
			q.c, q.a, q.items = c, a, 1
			return q
		}
	}
	return p
}

// smallItemsKernel returns the kernel for a batch whose items would leave most of a
// group idle, and nil for any other product.
func smallItemsKernel[F Float](j *job.Job, p product[F]) func(*lockstep.Stream, product[F]) error {
	const (
		fewItems, cpuSide = 8, 10
		gpuSide, gpuTerms = 16, 32
		gpuArea, busyUnit = 64, 256 // elements of an item, and threads
		unitSide          = 12      // from which matrix units are faster, though most of a tile is wasted
	)
	rows, cols := p.c.rows, p.c.cols
	switch {
	case p.items == 1:
	case onCPU(j):
		if p.items >= fewItems && max(rows, cols) <= cpuSide {
			return multiplyByItems[F]
		}
	case isDouble[F]() && min(rows, cols, p.a.cols) >= unitSide && hasUnits(j, backend.MatrixFloat64):
	case min(rows, cols) <= gpuSide && p.a.cols <= gpuTerms, rows*cols < gpuArea && p.items*rows*cols >= busyUnit*units(j):
		return multiplyByElements[F]
	}
	return nil
}

func multiplyByItems[F Float](s *lockstep.Stream, p product[F]) error {
	return launchProductByItems(s, lockstep.Grid(p.items), p.how, p.c.data, p.c.layout, p.a.data, p.a.layout, p.b.data, p.b.layout, p.alpha, p.beta)
}

func multiplyByElements[F Float](s *lockstep.Stream, p product[F]) error {
	p = p.alongRows()
	grid := lockstep.Grid(p.items * p.c.rows * p.c.cols)
	return launchProductByElements(s, grid, p.how, p.c.data, p.c.layout, p.a.data, p.a.layout, p.b.data, p.b.layout, p.alpha, p.beta)
}
