package lockstep

import (
	"cmp"

	"github.com/lockstep-go/lockstep/internal/hostmem"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/graph"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/transfer"
)

// Copy queues a copy of src to dst, which must be as long and on the stream's
// device. Like Go's copy, it works when the two overlap. See also [Transfer].
func Copy[T any](s *Stream, dst, src *Buffer[T]) error {
	if err := checkCopy[T](s, dst.view(), src.view()); err != nil {
		return err
	}
	return s.copy(transfer.Whole(&dst.v, &src.v))
}

func (s *Stream) copy(c queue.Copy) error {
	return s.do(graph.Func("Copy", func(h queue.Handle, v []*memory.View) error {
		c.Dst, c.Src = v[0], v[1]
		return transfer.Copy(h, c)
	}), c.Dst, c.Src)
}

// checkCopy checks that s can be asked to copy between two views of T.
func checkCopy[T any](s *Stream, dst, src *memory.View) error {
	if err := cmp.Or(src.Valid(), dst.Valid(), s.valid()); err != nil {
		return err
	}
	return sameLength(dst.Size()/sizeOf[T](), src.Size()/sizeOf[T]())
}

func sameLength(dst, src int) error {
	if dst != src {
		return errs.Invalid("a copy of %d elements into %d: slice the longer side", src, dst)
	}
	return nil
}

// Copy2D queues a copy of rows that are width elements long. The first starts
// each buffer, and a stride is the number of elements from one row's start to
// the next. The buffers may overlap.
func Copy2D[T any](s *Stream, dst *Buffer[T], dstStride int, src *Buffer[T], srcStride, width, rows int) error {
	if width < 0 || rows < 0 {
		return errs.Invalid("a region of negative size %d x %d", width, rows)
	}
	if err := s.valid(); err != nil {
		return err
	}
	to, err := rectangle(dst, dstStride, width, rows)
	if err != nil {
		return err
	}
	from, err := rectangle(src, srcStride, width, rows)
	if err != nil {
		return err
	}
	size := sizeOf[T]()
	return s.copy(queue.Copy{Dst: to, DstPitch: dstStride * size, Src: from, SrcPitch: srcStride * size, Width: width * size, Rows: rows})
}

// rectangle returns the view from the start of the first row to the end of the last.
func rectangle[T any](b *Buffer[T], stride, width, rows int) (*memory.View, error) {
	if err := b.view().Valid(); err != nil {
		return nil, err
	}
	switch {
	case stride < width:
		return nil, errs.Invalid("rows of %d elements with a stride of %d", width, stride)
	case width == 0 || rows == 0:
		return b.v.Part(0, 0), nil
	case width > b.Len() || rows-1 > (b.Len()-width)/stride:
		return nil, errs.Invalid("%d rows of %d elements with a stride of %d, in a buffer of length %d", rows, width, stride, b.Len())
	}
	return b.v.Part(0, ((rows-1)*stride+width)*sizeOf[T]()), nil
}

// Fill queues the setting of every element of dst to value.
func Fill[T any](s *Stream, dst *Buffer[T], value T) error {
	if err := cmp.Or(dst.view().Valid(), s.valid()); err != nil {
		return err
	}
	return s.do(graph.Fill{Type: dst.elem(), Element: hostmem.Bytes([]T{value})}, &dst.v)
}
