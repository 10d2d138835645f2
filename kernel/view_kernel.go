package kernel

import "math/bits"

// A View2 is a matrix in a slice, with a length and a stride for each axis. Axis 0
// counts rows. As with a slice, copies of a view share its elements, and the
// zero value is empty.
//
// Each index is checked against its own axis, so none can run over into the next
// row. As a kernel's parameter, it takes a lockstep.View2 from the host.
type View2[T any] struct {
	data   []T
	origin int
	axes   [2]dimension
}

// A View1 is a row or a column of a [View2].
type View1[T any] struct {
	data   []T
	origin int
	axes   [1]dimension
}

// A View3 is like a [View2], with three axes.
type View3[T any] struct {
	data   []T
	origin int
	axes   [3]dimension
}

// A View4 is like a [View2], with four axes.
type View4[T any] struct {
	data   []T
	origin int
	axes   [4]dimension
}

// A dimension describes one axis of a view. Whoever makes a view ensures that indexes
// below the lengths lead to elements of its data.
type dimension struct{ len, stride int }

// offset returns how far index i of a, which is axis k of its view, lies from index 0.
func (a dimension) offset(k, i int) int {
	checkIndex(k, i, a.len)
	return i * a.stride
}

// axisAt returns axis k of a view.
func axisAt(axes []dimension, k int) *dimension {
	checkAxis(k, len(axes))
	return element(axes, k)
}

// narrow cuts axis k down to lo:hi, and returns how far that moves the origin.
func narrow(axes []dimension, k, lo, hi int) int {
	a := axisAt(axes, k)
	checkRange(k, lo, hi, a.len)
	a.len = hi - lo
	return lo * a.stride
}

func swap(axes []dimension, k, l int) {
	a, b := axisAt(axes, k), axisAt(axes, l)
	*a, *b = *b, *a
}

// without returns axis j of those that are left once axis k is gone.
func without(axes []dimension, k, j int) dimension {
	if j < k {
		return axes[j]
	}
	return axes[j+1]
}

// unit is an axis that adds nothing to a view.
func unit() dimension { return dimension{len: 1} }

// span returns the distance from the first element of a view to past its last.
func span(a, b, c, d dimension) int {
	n, overflow, signs := uint64(1), uint64(0), 0
	add := func(a dimension) {
		high, low := bits.Mul64(uint64(a.len-1), uint64(a.stride))
		n += low
		overflow |= high | (low|n)>>63
		signs |= a.len | a.stride
	}
	add(a)
	add(b)
	add(c)
	add(d)
	if min(a.len, b.len, c.len, d.len) == 0 {
		n, overflow = 0, 0
	}
	if overflow|uint64(signs)>>63 != 0 {
		panic("a view's length or stride is negative or too large")
	}
	return int(n)
}

// NewView2 returns the start of data as a matrix whose rows follow one another.
// It faults if data is too short.
func NewView2[T any](data []T, rows, cols int) View2[T] {
	return NewStridedView2(data, [2]int{rows, cols}, [2]int{cols, 1})
}

// NewView3 is like [NewView2]. Elements that differ in the last index are neighbours.
func NewView3[T any](data []T, n0, n1, n2 int) View3[T] {
	return NewStridedView3(data, [3]int{n0, n1, n2}, [3]int{n1 * n2, n2, 1})
}

// NewView4 is like [NewView2]. Elements that differ in the last index are neighbours.
func NewView4[T any](data []T, n0, n1, n2, n3 int) View4[T] {
	return NewStridedView4(data, [4]int{n0, n1, n2, n3}, [4]int{n1 * n2 * n3, n2 * n3, n3, 1})
}

// NewStridedView2 returns the view whose element (i, j) is data[i*strides[0]+j*strides[1]].
// It faults if data is too short, or a length or stride is negative.
func NewStridedView2[T any](data []T, dims, strides [2]int) View2[T] {
	a := [2]dimension{{dims[0], strides[0]}, {dims[1], strides[1]}}
	checkSpan(span(a[0], a[1], unit(), unit()), len(data))
	return View2[T]{data, 0, a}
}

// NewStridedView3 is like [NewStridedView2].
func NewStridedView3[T any](data []T, dims, strides [3]int) View3[T] {
	a := [3]dimension{{dims[0], strides[0]}, {dims[1], strides[1]}, {dims[2], strides[2]}}
	checkSpan(span(a[0], a[1], a[2], unit()), len(data))
	return View3[T]{data, 0, a}
}

// NewStridedView4 is like [NewStridedView2].
func NewStridedView4[T any](data []T, dims, strides [4]int) View4[T] {
	a := [4]dimension{{dims[0], strides[0]}, {dims[1], strides[1]}, {dims[2], strides[2]}, {dims[3], strides[3]}}
	checkSpan(span(a[0], a[1], a[2], a[3]), len(data))
	return View4[T]{data, 0, a}
}

// At returns element i.
func (v View1[T]) At(i int) T { return *v.Ptr(i) }

// Set stores x in element i.
func (v View1[T]) Set(i int, x T) { *v.Ptr(i) = x }

// Ptr returns a pointer to element i.
func (v View1[T]) Ptr(i int) *T {
	return element(v.data, v.origin+v.axes[0].offset(0, i))
}

// Len returns the number of elements.
func (v View1[T]) Len() int { return v.axes[0].len }

// Slice returns the elements lo to hi-1.
func (v View1[T]) Slice(lo, hi int) View1[T] {
	moved := narrow(v.axes[:], 0, lo, hi)
	return View1[T]{v.data, v.origin + moved, v.axes}
}

// At returns element (i, j).
func (v View2[T]) At(i, j int) T { return *v.Ptr(i, j) }

// Set stores x in element (i, j).
func (v View2[T]) Set(i, j int, x T) { *v.Ptr(i, j) = x }

// Ptr returns a pointer to element (i, j).
func (v View2[T]) Ptr(i, j int) *T {
	return element(v.data, v.origin+v.axes[0].offset(0, i)+v.axes[1].offset(1, j))
}

// Dims returns the length of each axis.
func (v View2[T]) Dims() (rows, cols int) {
	return v.axes[0].len, v.axes[1].len
}

// Len returns the length of an axis.
func (v View2[T]) Len(axis int) int { return axisAt(v.axes[:], axis).len }

// Slice returns the part whose index along an axis is from lo to hi-1.
func (v View2[T]) Slice(axis, lo, hi int) View2[T] {
	moved := narrow(v.axes[:], axis, lo, hi)
	return View2[T]{v.data, v.origin + moved, v.axes}
}

// Row returns row i.
func (v View2[T]) Row(i int) View1[T] {
	return View1[T]{v.data, v.origin + v.axes[0].offset(0, i), [1]dimension{v.axes[1]}}
}

// Col returns column j.
func (v View2[T]) Col(j int) View1[T] {
	return View1[T]{v.data, v.origin + v.axes[1].offset(1, j), [1]dimension{v.axes[0]}}
}

// T returns the transpose.
func (v View2[T]) T() View2[T] {
	return View2[T]{v.data, v.origin, [2]dimension{v.axes[1], v.axes[0]}}
}

// At returns element (i, j, k).
func (v View3[T]) At(i, j, k int) T { return *v.Ptr(i, j, k) }

// Set stores x in element (i, j, k).
func (v View3[T]) Set(i, j, k int, x T) { *v.Ptr(i, j, k) = x }

// Ptr returns a pointer to element (i, j, k).
func (v View3[T]) Ptr(i, j, k int) *T {
	return element(v.data, v.origin+v.axes[0].offset(0, i)+v.axes[1].offset(1, j)+v.axes[2].offset(2, k))
}

// Dims returns the length of each axis.
func (v View3[T]) Dims() (n0, n1, n2 int) {
	return v.axes[0].len, v.axes[1].len, v.axes[2].len
}

// Len returns the length of an axis.
func (v View3[T]) Len(axis int) int { return axisAt(v.axes[:], axis).len }

// Slice returns the part whose index along an axis is from lo to hi-1.
func (v View3[T]) Slice(axis, lo, hi int) View3[T] {
	moved := narrow(v.axes[:], axis, lo, hi)
	return View3[T]{v.data, v.origin + moved, v.axes}
}

// Pick returns the part whose index along an axis is i, without that axis.
func (v View3[T]) Pick(axis, i int) View2[T] {
	a := v.axes[:]
	return View2[T]{v.data, v.origin + axisAt(a, axis).offset(axis, i), [...]dimension{without(a, axis, 0), without(a, axis, 1)}}
}

// Transpose returns v with two axes swapped.
func (v View3[T]) Transpose(a, b int) View3[T] {
	swap(v.axes[:], a, b)
	return v
}

// At returns element (i, j, k, l).
func (v View4[T]) At(i, j, k, l int) T { return *v.Ptr(i, j, k, l) }

// Set stores x in element (i, j, k, l).
func (v View4[T]) Set(i, j, k, l int, x T) { *v.Ptr(i, j, k, l) = x }

// Ptr returns a pointer to element (i, j, k, l).
func (v View4[T]) Ptr(i, j, k, l int) *T {
	return element(v.data, v.origin+v.axes[0].offset(0, i)+v.axes[1].offset(1, j)+v.axes[2].offset(2, k)+v.axes[3].offset(3, l))
}

// Dims returns the length of each axis.
func (v View4[T]) Dims() (n0, n1, n2, n3 int) {
	return v.axes[0].len, v.axes[1].len, v.axes[2].len, v.axes[3].len
}

// Len returns the length of an axis.
func (v View4[T]) Len(axis int) int { return axisAt(v.axes[:], axis).len }

// Slice returns the part whose index along an axis is from lo to hi-1.
func (v View4[T]) Slice(axis, lo, hi int) View4[T] {
	moved := narrow(v.axes[:], axis, lo, hi)
	return View4[T]{v.data, v.origin + moved, v.axes}
}

// Pick returns the part whose index along an axis is i, without that axis.
func (v View4[T]) Pick(axis, i int) View3[T] {
	a := v.axes[:]
	return View3[T]{v.data, v.origin + axisAt(a, axis).offset(axis, i), [...]dimension{without(a, axis, 0), without(a, axis, 1), without(a, axis, 2)}}
}

// Transpose returns v with two axes swapped.
func (v View4[T]) Transpose(a, b int) View4[T] {
	swap(v.axes[:], a, b)
	return v
}
