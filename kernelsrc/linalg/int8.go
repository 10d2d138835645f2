package linalg

import (
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/kernel"
)

// MulInt8 sets dst to the product of a and b, which may have any strides. Pass a.T() or
// b.T() for a transpose. Each sum is exact if it fits an int32, as any of fewer than 2^17
// terms does, and otherwise wraps.
//
// The elements of dst must be distinct, and dst apart from a and b, as for [MulBatch].
//
// Scratch: a copy of a and of b, with the number of terms rounded up to a multiple of 64 at
// most. A GPU needs none of an operand whose terms are neighbours, if their number and the other
// stride are multiples of 16. If dst is too small to occupy the device, or has no stride of 1, also
// its partial sums.
func MulInt8(s *lockstep.Stream, dst lockstep.View2[int32], a, b lockstep.View2[int8]) error {
	return job.Run("linalg.MulInt8", s, func(j *job.Job) {
		p := byteProduct{stridedOf(j, "dst", dst), stridedOf(j, "a", a), stridedOf(j, "b", b)}
		j.Require(p.a.cols == p.b.rows, "a is %s and b is %s, but a must have as many columns as b has rows", p.a.shape(), p.b.shape())
		j.Require(p.c.shape() == shape{p.a.rows, p.b.cols}, "dst is %s, and must be %s", p.c.shape(), shape{p.a.rows, p.b.cols})
		item, _ := lockstep.NewStridedView(p.c.data, [3]int{1, p.c.rows, p.c.cols}, [3]int{0, p.c.rowStep, p.c.colStep})
		j.Require(distinct(item), "dst has lengths %v and strides %v, so its elements may coincide", dst.Dims(), dst.Strides())
		written := p.c.extent(j)
		j.Require(!written.Overlaps(p.a.extent(j)), "dst overlaps a")
		j.Require(!written.Overlaps(p.b.extent(j)), "dst overlaps b")
		if j.RequireStream() {
			p = p.alongRows()
			multiplyBytes(j, p, wordKernelFor(j, p.c.layout))
		}
	})
}

// A strided is a matrix of any type.
type strided[T any] struct {
	data *lockstep.Buffer[T]
	layout
}

func stridedOf[T any](j *job.Job, name string, v lockstep.View2[T]) strided[T] {
	dims, steps := v.Dims(), v.Strides()
	j.Require(v.Buffer() != nil, "the buffer of %s is nil", name)
	j.Require(max(dims[0], dims[1]) <= maxSide, "%s cannot be %s", name, shape{dims[0], dims[1]})
	for axis, n := range dims {
		if n == 1 || min(dims[0], dims[1]) == 0 { // the view puts no bound on such a stride
			steps[axis] = 1
		}
	}
	return strided[T]{v.Buffer(), layout{rows: dims[0], cols: dims[1], rowStep: steps[0], colStep: steps[1]}}
}

// extent returns the part of m's buffer from its first element to its last.
func (m strided[T]) extent(j *job.Job) *lockstep.Buffer[T] { return job.Slice(j, m.data, 0, m.span()) }

func (m strided[T]) transposed() strided[T] {
	m.rows, m.cols, m.rowStep, m.colStep = m.cols, m.rows, m.colStep, m.rowStep
	return m
}

type byteProduct struct {
	c    strided[int32]
	a, b strided[int8]
}

// alongRows returns the same product with a column step of 1 in c, and long rows, as far as
// transposing gives that. It leaves nothing to pack for an empty one.
func (p byteProduct) alongRows() byteProduct {
	switch {
	case p.c.span() == 0:
		p.c.layout, p.a.layout, p.b.layout = layout{colStep: 1}, layout{}, layout{}
	case p.c.rowStep == 1 && (p.c.colStep != 1 || p.c.rows > p.c.cols):
		p.c, p.a, p.b = p.c.transposed(), p.b.transposed(), p.a.transposed()
	}
	return p
}

// A wordKernel is a way to multiply int8s.
type wordKernel struct {
	rows, cols int // of the sums that a group makes
	step       int // the words of a row, and of a span, are a multiple of it
	shared     int // bytes for a group
	// queue packs the operands if it must, and multiplies them, into a plane of c for each span.
	queue func(j *job.Job, p byteProduct, words, span int)
}

func (k wordKernel) groups(c layout) int {
	return job.Pieces(c.rows, k.rows) * job.Pieces(c.cols, k.cols)
}

// wordKernelFor picks the largest groups that occupy the device, since they load the least for each sum.
func wordKernelFor(j *job.Job, c layout) wordKernel {
	switch {
	case onCPU(j):
		return wordsInBands(bandHeight(units(j), c, 1))
	case !hasUnits(j, backend.MatrixInt8):
		return wordsInPatches
	}
	for _, k := range slices.Backward(wordsOnUnits) {
		if min(c.rows, c.cols) > k.rows/2 && 2*k.groups(c) >= units(j) && k.shared <= j.Stream.Device().Info().MaxSharedBytes {
			return k
		}
	}
	return wordsOnUnits[0]
}

// multiplyBytes cuts the sums into spans if that is the only way to occupy the device.
func multiplyBytes(j *job.Job, p byteProduct, k wordKernel) {
	const fewestWords = 256 // in a span
	words := max(job.Pieces(p.a.cols, 4*k.step), 1) * k.step
	spans := max(min(2*units(j)/max(k.groups(p.c.layout), 1), words/fewestWords), 1)
	if 2*k.groups(p.c.layout) >= units(j) {
		spans = 1
	}
	span := job.Pieces(words, spans*k.step) * k.step
	if spans = job.Pieces(words, span); spans == 1 && p.c.colStep == 1 {
		k.queue(j, p, words, span)
		return
	}
	c := p.c
	p.c = strided[int32]{job.Uninitialized[int32](j, spans*c.rows*c.cols), packedLayout(c.rows, c.cols)}
	if k.queue(j, p, words, span); j.OK() {
		j.Note(launchAddSpans(j.Stream, c.grid(), c.data, c.layout, p.c.data, spans))
	}
}

// packedDown returns the words of x from packDown, so many to a row.
func packedDown(j *job.Job, x strided[int8], words, pitch int) *lockstep.Buffer[kernel.Int8x4] {
	dst, grid := job.Uninitialized[kernel.Int8x4](j, words*pitch), lockstep.Grid(pitch, words)
	if x.colStep == 1 && (x.cols|x.rowStep)%4 == 0 {
		// This fails if x does not start at a word.
		if whole, err := lockstep.Reinterpret[kernel.Int8x4](x.extent(j)); err == nil && j.OK() {
			j.Note(launchTransposeWords(j.Stream, grid, dst, whole, x.rows, x.cols/4, x.rowStep/4))
			return dst
		}
	}
	if j.OK() {
		j.Note(launchPackDown(j.Stream, grid, dst, x.data, x.layout))
	}
	return dst
}

func wordsInBands(height int) wordKernel {
	return wordKernel{height, breadth, unroll, 0, func(j *job.Job, p byteProduct, words, span int) {
		a, b := job.Uninitialized[kernel.Uint8x4](j, p.c.rows*words), packedDown(j, p.b.transposed(), words, p.c.cols)
		if j.OK() && j.Note(launchPackAcross(j.Stream, lockstep.Grid(words, p.c.rows), a, p.a.data, p.a.layout)) {
			grid := lockstep.Grid(p.c.cols, job.Pieces(p.c.rows, height), job.Pieces(words, span))
			j.Note(launchWordsByColumns(j.Stream, grid, p.c.data, p.c.layout, a, b, words, span, height))
		}
	}}
}

var (
	wordsInPatches = wordsInGroups(launchWordsByPatches, groupShape{wordRows, wordCols, wordsDown, wordsOver, wordSlab, wordBuffers})
	wordsOnUnits   = []wordKernel{
		wordsInGroups(launchWordsByUnits, groupShape{32, 32, 2, 2, 32, 4}),
		wordsInGroups(launchWordsByUnits, groupShape{64, 64, 2, 2, 32, 2}),
		wordsInGroups(launchWordsByUnits, groupShape{128, 128, 2, 2, 32, 2}),
		wordsInGroups(launchWordsByUnits, groupShape{256, 128, 4, 2, 32, 4}),
	}
)

type wordLauncher func(s *lockstep.Stream, grid lockstep.Shape, c *lockstep.Buffer[int32], cl layout, a *lockstep.Buffer[quad], aPitch int, b *lockstep.Buffer[quad], bPitch, quads, span int, defs ...lockstep.Definition) error

func wordsInGroups(launch wordLauncher, g groupShape) wordKernel {
	var defs []lockstep.Definition
	if g != (groupShape{wordRows, wordCols, wordsDown, wordsOver, wordSlab, wordBuffers}) {
		defs = g.define("wordRows", "wordCols", "wordsDown", "wordsOver", "wordSlab", "wordBuffers")
	}
	return wordKernel{g.rows, g.cols, g.slab, 4 * g.buffers * (g.rows + g.cols) * (g.slab + 4), func(j *job.Job, p byteProduct, words, span int) {
		a, aPitch := inQuads(j, p.a)
		if b, bPitch := inQuads(j, p.b.transposed()); j.OK() {
			grid := lockstep.Grid(job.Pieces(p.c.cols, g.cols)*g.threads(), job.Pieces(p.c.rows, g.rows), job.Pieces(words, span))
			j.Note(launch(j.Stream, grid, p.c.data, p.c.layout, a, aPitch, b, bPitch, job.Pieces(p.a.cols, quadTerms), span/4, defs...))
		}
	}}
}

const quadTerms = 16

// inQuads returns the rows of x as whole quads, and how many they are apart. It copies them unless they are so already.
func inQuads(j *job.Job, x strided[int8]) (_ *lockstep.Buffer[quad], pitch int) {
	if x.rows == 1 {
		x.rowStep = 0
	}
	if x.colStep == 1 && (x.cols|x.rowStep)%quadTerms == 0 {
		// This fails if x does not start at a word.
		if whole, err := lockstep.Reinterpret[quad](x.extent(j)); err == nil {
			return whole, x.rowStep / quadTerms
		}
	}
	pitch = job.Pieces(x.cols, quadTerms)
	dst, grid := job.Uninitialized[quad](j, x.rows*pitch), lockstep.Grid(x.rows, pitch).Group(32, 8)
	if x.colStep < x.rowStep {
		grid = grid.Group(8, 16) // so that a subgroup reads fewer cache lines
	}
	if j.OK() {
		j.Note(launchPackRows(j.Stream, grid, dst, x.data, x.layout))
	}
	return dst, pitch
}
