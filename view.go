package lockstep

import (
	"math/bits"
	"reflect"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
)

// Axes holds a number for each axis of a [View], such as its length.
type Axes interface {
	[1]int | [2]int | [3]int | [4]int
}

// A View is a buffer with a length and a stride for each of its axes: what a
// kernel's kernel.View2 or its like takes. All its elements lie in the buffer.
//
// A view owns nothing. Copies of it, and the views that come from it, share the
// elements, and can be used while the buffer is open.
type View[T any, A Axes] struct{ parts viewParts[T, A] }

type (
	// View1 is the argument for a kernel.View1.
	View1[T any] = View[T, [1]int]
	// View2 is the argument for a kernel.View2.
	View2[T any] = View[T, [2]int]
	// View3 is the argument for a kernel.View3.
	View3[T any] = View[T, [3]int]
	// View4 is the argument for a kernel.View4.
	View4[T any] = View[T, [4]int]
)

// viewParts is a field of View, so that a struct that embeds a View is no anyView.
type viewParts[T any, A Axes] struct {
	data          *Buffer[T]
	dims, strides A
}

type anyView interface{ addTo(*launch.Call) }

func (p viewParts[T, A]) addTo(c *launch.Call) {
	var axes [4]launch.Axis
	for k := range len(p.dims) {
		axes[k] = launch.Axis{Len: p.dims[k], Stride: p.strides[k]}
	}
	c.AddView(reflect.TypeFor[T](), p.data.view(), axes[:len(p.dims)])
}

// NewView2 returns the start of b as a matrix whose rows follow one another.
func NewView2[T any](b *Buffer[T], rows, cols int) (View2[T], error) {
	return NewStridedView(b, [2]int{rows, cols}, [2]int{cols, 1})
}

// NewView3 is like [NewView2]. Elements that differ in the last index are neighbours.
func NewView3[T any](b *Buffer[T], n0, n1, n2 int) (View3[T], error) {
	return NewStridedView(b, [3]int{n0, n1, n2}, [3]int{n1 * n2, n2, 1})
}

// NewView4 is like [NewView2]. Elements that differ in the last index are neighbours.
func NewView4[T any](b *Buffer[T], n0, n1, n2, n3 int) (View4[T], error) {
	return NewStridedView(b, [4]int{n0, n1, n2, n3}, [4]int{n1 * n2 * n3, n2 * n3, n3, 1})
}

// NewStridedView returns the view whose element (i, j, ...) is that of b at
// i*strides[0] + j*strides[1] + .... No length or stride may be negative. A stride
// of zero repeats elements.
func NewStridedView[T any, A Axes](b *Buffer[T], dims, strides A) (View[T, A], error) {
	switch n, ok := span(dims, strides); {
	case b.view() == nil:
		return View[T, A]{}, errs.Nil("buffer")
	case !ok:
		return View[T, A]{}, errs.Invalid("a view's lengths %v or strides %v are negative or too large", dims, strides)
	case n > b.Len():
		return View[T, A]{}, errs.Invalid("a view with lengths %v and strides %v spans %d elements, and the buffer has %d", dims, strides, n, b.Len())
	}
	return View[T, A]{viewParts[T, A]{b, dims, strides}}, nil
}

// span returns the distance from a view's first element to past its last. It
// reports false if that overflows, or a length or stride is negative.
func span[A Axes](dims, strides A) (n int, ok bool) {
	total, empty, overflow := uint(1), false, false
	for k := range len(dims) {
		if dims[k] < 0 || strides[k] < 0 {
			return 0, false
		}
		high, low := bits.Mul(uint(dims[k]-1), uint(strides[k]))
		total += low
		empty, overflow = empty || dims[k] == 0, overflow || high != 0 || int(low|total) < 0
	}
	if empty {
		return 0, true
	}
	return int(total), !overflow
}

// Buffer returns the buffer behind v. Its first element is v's.
func (v View[T, A]) Buffer() *Buffer[T] { return v.parts.data }

// Dims returns the length of each axis.
func (v View[T, A]) Dims() A { return v.parts.dims }

// Strides returns, for each axis, how many elements of the buffer lie from one index to the next.
func (v View[T, A]) Strides() A { return v.parts.strides }

// T returns v with its axes in reverse: for a matrix, the transpose.
func (v View[T, A]) T() View[T, A] {
	for k, rank := 0, len(v.parts.dims); k < rank/2; k++ {
		v.parts.swap(k, rank-1-k)
	}
	return v
}

// Transpose returns v with two axes swapped.
func (v View[T, A]) Transpose(a, b int) (View[T, A], error) {
	if err := v.checkAxes(a, b); err != nil {
		return View[T, A]{}, err
	}
	v.parts.swap(a, b)
	return v, nil
}

func (p *viewParts[T, A]) swap(a, b int) {
	p.dims[a], p.dims[b], p.strides[a], p.strides[b] = p.dims[b], p.dims[a], p.strides[b], p.strides[a]
}

func (v View[T, A]) checkAxes(axes ...int) error {
	for _, axis := range axes {
		if rank := len(v.parts.dims); axis < 0 || axis >= rank {
			return errs.Invalid("a View%d has no axis %d", rank, axis)
		}
	}
	return v.parts.data.view().Valid()
}

// Slice returns the part whose index along an axis is from lo to hi-1.
func (v View[T, A]) Slice(axis, lo, hi int) (_ View[T, A], err error) {
	if err := v.checkAxes(axis); err != nil {
		return View[T, A]{}, err
	}
	p := v.parts
	if lo < 0 || hi < lo || hi > p.dims[axis] {
		return View[T, A]{}, errs.Invalid("slice [%d:%d] of axis %d, with length %d", lo, hi, axis, p.dims[axis])
	}
	p.dims[axis] = hi - lo
	first := lo * p.strides[axis]
	n, _ := span(p.dims, p.strides)
	if n == 0 {
		first = 0 // it might lie past the buffer
	}
	if p.data, err = p.data.Slice(first, first+n); err != nil {
		return View[T, A]{}, err
	}
	return View[T, A]{p}, nil
}

// PickView1 returns the part of v whose index along an axis is i: a row or a column.
func PickView1[T any](v View2[T], axis, i int) (View1[T], error) { return pick[[1]int](v, axis, i) }

// PickView2 returns the part of v whose index along an axis is i, without that axis.
func PickView2[T any](v View3[T], axis, i int) (View2[T], error) { return pick[[2]int](v, axis, i) }

// PickView3 returns the part of v whose index along an axis is i, without that axis.
func PickView3[T any](v View4[T], axis, i int) (View3[T], error) { return pick[[3]int](v, axis, i) }

func pick[Fewer Axes, T any, A Axes](v View[T, A], axis, i int) (part View[T, Fewer], err error) {
	if err := v.checkAxes(axis); err != nil {
		return part, err
	}
	if n := v.parts.dims[axis]; i < 0 || i >= n {
		return part, errs.Invalid("index %d out of range for axis %d, with length %d", i, axis, n)
	}
	if v, err = v.Slice(axis, i, i+1); err != nil {
		return part, err
	}
	part.parts.data = v.parts.data
	for k := range len(part.parts.dims) {
		from := k
		if k >= axis {
			from++
		}
		part.parts.dims[k], part.parts.strides[k] = v.parts.dims[from], v.parts.strides[from]
	}
	return part, nil
}
