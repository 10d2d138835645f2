package linalg

import (
	"context"
	"fmt"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// General is a matrix in host memory: element (i, j) is Data[i*Stride+j]. The
// General types of gonum's blas32 and blas64 convert to it and back.
type General[F Float] struct {
	Rows, Cols int
	Data       []F
	Stride     int
}

// A Matrix is a view of a buffer. Copies of it, and what T and Slice return,
// share its elements.
type Matrix[F Float] struct {
	data *lockstep.Buffer[F]
	layout
	owns bool // its buffer
}

// maxSide bounds sizes and strides, so that no index overflows.
const maxSide = 1<<31 - 1

// rowMajor returns the layout of a matrix in n elements.
func rowMajor(j *job.Job, n, rows, cols, stride int) layout {
	l := layout{rows: rows, cols: cols, rowStep: stride, colStep: 1}
	j.Require(min(rows, cols) >= 0 && max(rows, cols, stride) <= maxSide, "a matrix cannot be %s with stride %d", l.shape(), stride)
	j.Require(stride >= cols, "a stride of %d is less than %d columns", stride, cols)
	j.Require(l.span() <= n, "a %s matrix with stride %d needs %d elements, and there are %d", l.shape(), stride, l.span(), n)
	return l
}

// View returns the matrix whose element (i, j) is data[i*stride+j]. The buffer
// stays the caller's to close.
func View[F Float](data *lockstep.Buffer[F], rows, cols, stride int) (m Matrix[F], err error) {
	err = job.Run("linalg.View", nil, func(j *job.Job) {
		if l := rowMajor(j, data.Len(), rows, cols, stride); j.Require(data != nil, "the buffer is nil") {
			m = Matrix[F]{data: data, layout: l}
		}
	})
	return m, err
}

// New returns a matrix of zeros.
func New[F Float](s *lockstep.Stream, rows, cols int) (m Matrix[F], err error) {
	err = job.Run("linalg.New", s, func(j *job.Job) {
		if l := rowMajor(j, rows*cols, rows, cols, cols); j.OK() {
			if data, err := lockstep.Alloc[F](j.Stream, rows*cols); j.Note(err) {
				m = Matrix[F]{data: data, layout: l, owns: true}
			}
		}
	})
	return m, err
}

// Upload copies g to the device as it lies, stride and all.
func Upload[F Float](s *lockstep.Stream, g General[F]) (m Matrix[F], err error) {
	err = job.Run("linalg.Upload", s, func(j *job.Job) {
		if l := rowMajor(j, len(g.Data), g.Rows, g.Cols, g.Stride); j.OK() {
			if data, err := lockstep.Upload(j.Stream, g.Data[:l.span()]); j.Note(err) {
				m = Matrix[F]{data: data, layout: l, owns: true}
			}
		}
	})
	return m, err
}

// Download returns m with no gaps between its rows, as gonum's mat.NewDense takes
// it. Scratch: a copy of m, unless it lies so already.
func Download[F Float](ctx context.Context, s *lockstep.Stream, m Matrix[F]) (g General[F], err error) {
	err = job.RunContext(ctx, "linalg.Download", s, func(j *job.Job) {
		if m.colStep != 1 || m.rowStep != m.cols || m.span() == 0 {
			m = packed(j, m)
		}
		if data := job.Fetch(j, m.data, m.origin, m.origin+m.rows*m.cols); j.OK() {
			g = General[F]{Rows: m.rows, Cols: m.cols, Data: data, Stride: m.cols}
		}
	})
	return g, err
}

// scratch returns a matrix that must be written before it is read.
func scratch[F Float](j *job.Job, rows, cols int) Matrix[F] {
	return Matrix[F]{data: job.Uninitialized[F](j, rows*cols), layout: packedLayout(rows, cols)}
}

func packedLayout(rows, cols int) layout {
	return layout{rows: rows, cols: cols, rowStep: cols, colStep: 1, planeStep: rows * cols}
}

// asRow returns a vector as a matrix of one row.
func asRow[F Float](x *lockstep.Buffer[F]) Matrix[F] {
	return Matrix[F]{data: x, layout: packedLayout(1, x.Len())}
}

// packed returns a row-major copy of m in scratch memory.
func packed[F Float](j *job.Job, m Matrix[F]) Matrix[F] {
	dst := scratch[F](j, m.rows, m.cols)
	copyMatrix(j, dst, m)
	return dst
}

// Dims returns the numbers of rows and columns.
func (m Matrix[F]) Dims() (rows, cols int) { return m.rows, m.cols }

// Buffer returns the buffer behind m, for kernels of your own. Element (i, j) is
// at origin + i*rowStep + j*colStep.
func (m Matrix[F]) Buffer() (data *lockstep.Buffer[F], origin, rowStep, colStep int) {
	return m.data, m.origin, m.rowStep, m.colStep
}

// View returns m as the argument for a kernel.View2 of your own kernel.
func (m Matrix[F]) View() lockstep.View2[F] {
	data := m.data
	if m.span() < data.Len() {
		if part, err := data.Slice(m.origin, m.origin+m.span()); err == nil {
			data = part // or else m is empty, or its buffer is closed, which a launch will say
		}
	}
	v, _ := lockstep.NewStridedView(data, [2]int{m.rows, m.cols}, [2]int{m.rowStep, m.colStep}) // fails only for the zero Matrix
	return v
}

// Close closes the buffer of a matrix from [New] or [Upload], and so all the
// matrices that share it. What [View], T and Slice return owns no buffer, and
// closing it does nothing.
func (m Matrix[F]) Close() error {
	if !m.owns {
		return nil
	}
	return m.data.Close()
}

// T returns the transpose of m, without copying.
func (m Matrix[F]) T() Matrix[F] {
	m.rows, m.cols, m.rowStep, m.colStep = m.cols, m.rows, m.colStep, m.rowStep
	m.owns = false
	return m
}

// Slice returns the block of rows i to k-1 and columns j to l-1, without copying.
func (m Matrix[F]) Slice(i, k, j, l int) (Matrix[F], error) {
	if i < 0 || k < i || k > m.rows || j < 0 || l < j || l > m.cols {
		return Matrix[F]{}, fmt.Errorf("linalg.Slice: %w: rows [%d:%d] and columns [%d:%d] of a %s matrix", lockstep.ErrArgument, i, k, j, l, m.shape())
	}
	return m.block(i, k, j, l), nil
}

func (m Matrix[F]) block(i, k, j, l int) Matrix[F] {
	m.origin, m.rows, m.cols = m.at(i, j), k-i, l-j
	m.owns = false
	return m
}

// diagonal returns the diagonal as a row.
func (m Matrix[F]) diagonal() Matrix[F] {
	m.rows, m.cols, m.colStep = 1, min(m.rows, m.cols), m.rowStep+m.colStep
	return m
}

// upsideDown returns m with its rows in reverse.
func (m Matrix[F]) upsideDown() Matrix[F] {
	m.origin, m.rowStep = m.at(m.rows-1, 0), -m.rowStep
	return m
}

func (l layout) grid() lockstep.Shape { return lockstep.Grid(l.cols, l.rows) }

// span returns the distance from the first element to past the last.
func (l layout) span() int {
	if l.rows == 0 || l.cols == 0 {
		return 0
	}
	return l.at(l.rows-1, l.cols-1) - l.origin + 1
}

// A shape is formatted only if an error needs it.
type shape struct{ rows, cols int }

func (s shape) String() string { return fmt.Sprintf("%d×%d", s.rows, s.cols) }

func (l layout) shape() shape { return shape{l.rows, l.cols} }
