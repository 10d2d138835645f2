package kernel

import (
	"strconv"

	"github.com/lockstep-go/lockstep/internal/bounds"
)

// The operations that views are built on. The compiler supplies their meaning,
// and adds the view's name to the text of a fault.

// element returns &data[i], for an i that other checks have vouched for.
func element[T any](data []T, i int) *T { return &data[i] }

// checkIndex faults unless i is an index into an axis of length n.
func checkIndex(axis, i, n int) {
	if uint(i) >= uint(n) {
		bounds.Index.Panic("axis "+strconv.Itoa(axis), i, n)
	}
}

// checkRange faults unless lo:hi is a part of an axis of length n.
func checkRange(axis, lo, hi, n int) {
	if uint(hi) > uint(n) {
		bounds.HighLength.Panic("axis "+strconv.Itoa(axis), hi, n)
	}
	if uint(lo) > uint(hi) {
		bounds.LowHigh.Panic("axis "+strconv.Itoa(axis), lo, hi)
	}
}

// checkAxis faults unless a view of the given rank has the axis.
func checkAxis(axis, rank int) {
	if uint(axis) >= uint(rank) {
		bounds.Index.Panic("the axes", axis, rank)
	}
}

// checkSpan faults unless a view that spans so many elements fits a slice of length n.
func checkSpan(span, n int) {
	if span > n {
		bounds.HighLength.Panic("the data of a new view", span, n)
	}
}
