package kernel

import (
	"errors"
	"fmt"
)

// The operations that views are built on. The compiler supplies their meaning,
// and adds the view's name to the text of a fault.

// element returns &data[i], for an i that the checks on the axes have vouched for.
func element[T any](data []T, i int) *T { return &data[i] }

// checkIndex faults unless i is an index into an axis of length n.
func checkIndex(axis, i, n int) {
	if uint(i) >= uint(n) {
		panic(fmt.Errorf("index %d out of range for axis %d, with length %d", i, axis, n))
	}
}

// checkRange faults unless lo:hi is a part of an axis of length n.
func checkRange(axis, lo, hi, n int) {
	if uint(hi) > uint(n) {
		panic(fmt.Errorf("slice bounds [:%d] out of range for axis %d, with length %d", hi, axis, n))
	}
	if uint(lo) > uint(hi) {
		panic(fmt.Errorf("slice bounds [%d:%d] out of range for axis %d", lo, hi, axis))
	}
}

// checkAxis faults unless a view of the given rank has the axis.
func checkAxis(axis, rank int) {
	if uint(axis) >= uint(rank) {
		panic(fmt.Errorf("axis %d out of range, with rank %d", axis, rank))
	}
}

// checkSpan faults unless a view that spans so many elements fits a slice of
// length n. A negative span is that of an invalid shape.
func checkSpan(span, n int) {
	if span < 0 {
		panic(errors.New("a view's length or stride is negative or too large"))
	}
	if span > n {
		panic(fmt.Errorf("a view spans %d elements of a slice with length %d", span, n))
	}
}
