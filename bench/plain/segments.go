package plain

import (
	"cmp"
	"slices"
)

// eachSegment calls f on the segments that start at the offsets, on as many cores as is worth it.
func eachSegment(offsets []int32, f func(i, lo, hi int)) {
	count := len(offsets) - 1
	inPieces(count, min(pieces(int(offsets[count])), count), func(_, first, end int) {
		for i := first; i < end; i++ {
			f(i, int(offsets[i]), int(offsets[i+1]))
		}
	})
}

// RunOffsets appends to offsets where each run of equal keys starts, and where the last ends.
func RunOffsets(offsets, keys []int32) []int32 {
	for i, key := range keys {
		if i == 0 || key != keys[i-1] {
			offsets = append(offsets, int32(i))
		}
	}
	return append(offsets, int32(len(keys)))
}

// SumEach adds up each segment.
func SumEach[T Number](dst, x []T, offsets []int32) {
	eachSegment(offsets, func(i, lo, hi int) { dst[i] = serialSum(x[lo:hi]) })
}

// DotEach adds up each segment's products.
func DotEach[T Number](dst, x, y []T, offsets []int32) {
	eachSegment(offsets, func(i, lo, hi int) {
		var a, b, c, d T
		x, y := x[lo:hi], y[lo:hi]
		for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
			a, b, c, d = a+x[0]*y[0], b+x[1]*y[1], c+x[2]*y[2], d+x[3]*y[3]
		}
		for k, v := range x {
			a += v * y[k]
		}
		dst[i] = a + b + (c + d)
	})
}

// MaxEach finds the greatest of each segment, which has no NaN and is not empty.
func MaxEach[T Number](dst, x []T, offsets []int32) {
	eachSegment(offsets, func(i, lo, hi int) {
		most := x[lo]
		for _, v := range x[lo:hi] {
			if v > most {
				most = v
			}
		}
		dst[i] = most
	})
}

// ScanEach sets dst to the inclusive running sums of each segment.
func ScanEach[T Number](dst, x []T, offsets []int32) {
	eachSegment(offsets, func(_, lo, hi int) {
		var sum T
		out := dst[lo:hi]
		for k, v := range x[lo:hi] {
			sum += v
			out[k] = sum
		}
	})
}

// SortEach sorts each segment, a long one by radix with as many spare elements.
func SortEach[T Number](keys, spare []T, offsets []int32) {
	eachSegment(offsets, func(_, lo, hi int) {
		if hi-lo < 256 {
			slices.Sort(keys[lo:hi])
		} else {
			Sort(keys[lo:hi], spare[lo:hi])
		}
	})
}

// TopK gives the k greatest of each segment and their positions, earlier ones first among equals.
// It collects what beats the kth so far, and sorts whenever it has twice as many as it needs.
func TopK[T Number](dst []T, index []int32, x []T, k int, offsets []int32) {
	type entry struct {
		value    T
		position int32
	}
	eachSegment(offsets, func(i, lo, hi int) {
		best, full := make([]entry, 0, min(2*k, hi-lo)), false
		trim := func() {
			slices.SortFunc(best, func(a, b entry) int { return cmp.Or(cmp.Compare(b.value, a.value), int(a.position-b.position)) })
			best, full = best[:k], true
		}
		for position, v := range x[lo:hi] {
			if !full || v > best[k-1].value {
				if best = append(best, entry{v, int32(position)}); len(best) == 2*k {
					trim()
				}
			}
		}
		trim()
		for rank, e := range best {
			dst[i*k+rank], index[i*k+rank] = e.value, e.position
		}
	})
}

// ScatterAddRows adds each row of values to its row of dst. Each core has some of the columns.
func ScatterAddRows[T Number](dst []T, index []int32, values []T, cols int) {
	inPieces(cols, min(pieces(len(values)), max(cols/16, 1)), func(_, lo, hi int) {
		for i, row := range index {
			out := dst[int(row)*cols:][lo:hi]
			for k, v := range values[i*cols:][lo:hi] {
				out[k] += v
			}
		}
	})
}
