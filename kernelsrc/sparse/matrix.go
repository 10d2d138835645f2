package sparse

import (
	"context"
	"errors"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// A Matrix is a [CSR] on a device, with a plan that shares its rows evenly among
// threads. The positions of its entries are fixed, and their values can be changed
// through [Matrix.Values]. Copies of it share all of that.
type Matrix[F Float] struct {
	rows, cols int
	data       csrBuffers[F]
	plan       *plan
	owned      []lockstep.AnyBuffer
}

// Upload copies m to the device.
func Upload[F Float](s *lockstep.Stream, m CSR[F]) (a Matrix[F], err error) {
	err = job.Run("sparse.Upload", s, func(j *job.Job) {
		if j.RequireStream() && requireValid(j, m) {
			o := &owner{Job: j}
			data := csrBuffers[F]{starts: upload(o, m.Starts), columns: upload(o, m.Columns), values: upload(o, m.Values)}
			a = assemble(o, m.Cols, m.Starts, data)
		}
	})
	return a, err
}

// Download returns a copy of a.
func Download[F Float](ctx context.Context, s *lockstep.Stream, a Matrix[F]) (m CSR[F], err error) {
	err = job.RunContext(ctx, "sparse.Download", s, func(j *job.Job) {
		if !requireMatrix(j, a) {
			return
		}
		n := a.Values().Len()
		starts, columns, values := job.Fetch(j, a.data.starts, 0, a.rows+1), job.Fetch(j, a.data.columns, 0, n), job.Fetch(j, a.data.values, 0, n)
		if j.OK() {
			m = CSR[F]{Rows: a.rows, Cols: a.cols, Starts: starts, Columns: columns, Values: values}
		}
	})
	return m, err
}

// Transpose returns a new matrix that is the transpose of a.
//
// Scratch: at most 18 bytes for each entry, and 16 KiB more.
func Transpose[F Float](ctx context.Context, s *lockstep.Stream, a Matrix[F]) (t Matrix[F], err error) {
	err = job.RunContext(ctx, "sparse.Transpose", s, func(j *job.Job) {
		if !requireMatrix(j, a) {
			return
		}
		// The sort is stable, so the rows ascend within each column.
		n := a.Values().Len()
		columns, order := job.Uninitialized[int32](j, n), job.Uninitialized[uint32](j, n)
		if j.Note(lockstep.Copy(j.Stream, columns, a.data.columns)) && j.Note(launchNumber(j.Stream, lockstep.Grid(n), order)) {
			j.Note(parallel.SortPairs(j.Stream, columns, order))
		}
		o := &owner{Job: j}
		data := csrBuffers[F]{starts: alloc[int32](o, a.cols+1), columns: alloc[int32](o, n), values: alloc[F](o, n)}
		var starts []int32
		if j.OK() && j.Note(launchTranspose(j.Stream, lockstep.Grid(max(n, a.cols+1)), data, a.data, columns, order)) {
			starts = job.Fetch(j, data.starts, 0, a.cols+1)
		}
		t = assemble(o, a.rows, starts, data)
	})
	return t, err
}

// Dims returns the numbers of rows and columns.
func (m Matrix[F]) Dims() (rows, cols int) { return m.rows, m.cols }

// Values returns the values of the entries, in the order of a [CSR]. Later products
// and solutions see what is written there. The buffer stays the matrix's to close.
func (m Matrix[F]) Values() *lockstep.Buffer[F] { return m.data.values }

// Close frees the matrix, and so all its copies.
func (m Matrix[F]) Close() error { return closeAll(m.owned) }

func closeAll(buffers []lockstep.AnyBuffer) (err error) {
	for _, b := range buffers {
		err = errors.Join(err, b.Close())
	}
	return err
}

func requireMatrix[F Float](j *job.Job, a Matrix[F]) bool {
	return j.RequireStream() && j.Require(a.plan != nil, "a is the zero Matrix") &&
		j.Require(a.data.starts.Device() == j.Stream.Device(), "a belongs to another device")
}

// An owner makes the buffers of a new matrix, which outlast the job.
type owner struct {
	*job.Job
	buffers []lockstep.AnyBuffer
}

func own[T any](o *owner, create func() (*lockstep.Buffer[T], error)) (b *lockstep.Buffer[T]) {
	if o.OK() {
		var err error
		if b, err = create(); o.Note(err) {
			o.buffers = append(o.buffers, b)
		}
	}
	return b
}

func upload[T any](o *owner, data []T) *lockstep.Buffer[T] {
	return own(o, func() (*lockstep.Buffer[T], error) { return lockstep.Upload(o.Stream, data) })
}

func alloc[T any](o *owner, n int) *lockstep.Buffer[T] {
	return own(o, func() (*lockstep.Buffer[T], error) { return lockstep.AllocUninitialized[T](o.Stream, n) })
}

// assemble plans a matrix and hands it the owner's buffers. If the job fails it closes them.
func assemble[F Float](o *owner, cols int, starts []int32, data csrBuffers[F]) Matrix[F] {
	if o.OK() {
		if p := newPlan(o, starts, data.starts); o.OK() {
			return Matrix[F]{rows: len(starts) - 1, cols: cols, data: data, plan: p, owned: o.buffers}
		}
	}
	o.Note(closeAll(o.buffers))
	return Matrix[F]{}
}
