package parallel

import (
	"fmt"
	"slices"

	"github.com/lockstep-go/lockstep/conformance/internal/check"
	lib "github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// A cut is some segments, as the library takes them and as lists of positions.
type cut struct {
	name     string
	by       lib.Segments
	n        int // elements in the buffer
	segments [][]int
	spare    int // segments that a buffer of results has room for, beyond those
}

// untouched fills what a call must leave alone.
const untouched = 77

func sequence(start, n, step int) []int {
	positions := make([]int, n)
	for i := range positions {
		positions[i] = start + i*step
	}
	return positions
}

// matrixSize is a little more than a matrix needs.
func matrixSize(rows, cols, stride int) int { return max((rows-1)*stride+cols, 0) + 2 }

func rowsOf(rows, cols, stride int) cut {
	c := cut{name: fmt.Sprintf("Rows(%d, %d, %d)", rows, cols, stride), by: lib.Rows(rows, cols, stride), n: matrixSize(rows, cols, stride)}
	for i := range rows {
		c.segments = append(c.segments, sequence(i*stride, cols, 1))
	}
	return c
}

func columnsOf(rows, cols, stride int) cut {
	c := cut{name: fmt.Sprintf("Columns(%d, %d, %d)", rows, cols, stride), by: lib.Columns(rows, cols, stride), n: matrixSize(rows, cols, stride)}
	for i := range cols {
		c.segments = append(c.segments, sequence(i, rows, stride))
	}
	return c
}

// offsetsOf has segments of the given lengths, with margin elements before and after them.
func offsetsOf[I lib.Index](t *check.T, margin int, lengths ...int) cut {
	c, offsets := cut{n: margin}, []I{I(margin)}
	for _, n := range lengths {
		c.segments = append(c.segments, sequence(c.n, n, 1))
		c.n += n
		offsets = append(offsets, I(c.n))
	}
	c.n += margin
	c.name, c.by = fmt.Sprintf("%d offsets into %d", len(offsets), c.n), lib.Offsets(check.Upload(t, offsets))
	return c
}

// runsOf has runs of those of the given lengths that are not 0. Keys recur, and differ only as floats' bits.
func runsOf(t *check.T, spare int, lengths ...int) cut {
	c, keys := cut{spare: spare}, []float32{}
	for _, n := range lengths {
		if n > 0 {
			keys = append(keys, slices.Repeat([]float32{[]float32{0, float32(minusZero), float32(nan)}[len(c.segments)%3]}, n)...)
			c.segments = append(c.segments, sequence(c.n, n, 1))
			c.n += n
		}
	}
	c.name, c.by = fmt.Sprintf("%d runs in %d", len(c.segments), c.n), lib.Runs(check.Upload(t, keys))
	return c
}

// cuts has segments that are empty, that a few lanes take, a subgroup, a group, and several groups.
func cuts(t *check.T) []cut {
	few := make([]int, 150)
	for i := range few {
		few[i] = i * i % 7
	}
	few[70], few[71] = 37, 300
	return []cut{
		rowsOf(0, 3, 3), rowsOf(3, 0, 2), rowsOf(1, 1, 1), rowsOf(149, 13, 13), rowsOf(3, 1031, 1033),
		columnsOf(0, 2, 2), columnsOf(1, 3, 4), columnsOf(5, 37, 38), columnsOf(263, 3, 3),
		offsetsOf[int32](t, 0), offsetsOf[int32](t, 3, 0, 1, 2, 0, 0, 31, 257, 1024, 1025, 0, 8209, 5, 0), offsetsOf[int](t, 0, few...),
		runsOf(t, 1), runsOf(t, 2, slices.Concat(few, []int{1100})...),
	}
}

// smallCuts are one of each kind, for types that the library has less reason to get wrong.
func smallCuts(t *check.T) []cut {
	return []cut{columnsOf(67, 3, 4), offsetsOf[int32](t, 1, 0, 1, 7, 67, 1031)}
}

// oneCut takes few kernels, and has room for all of the special values.
func oneCut(t *check.T) []cut {
	return []cut{offsetsOf[int32](t, 1, 0, 1, 2, 3, 7, 5, 67, 4, 0, 3, 1, 33, 131, 9, 1, 13, 2, 31)}
}

// sortingCuts has segments that a GPU sorts in one run, and in one and two merges.
func sortingCuts(t *check.T) []cut {
	return []cut{rowsOf(3, 0, 2), rowsOf(23, 13, 14), columnsOf(5, 7, 8), offsetsOf[int32](t, 3, 0, 1, 2, 0, 31, 1025, 2053), runsOf(t, 1, 3, 70, 1)}
}

// longRows has rows that a GPU sorts by radix, all at once.
func longRows(*check.T) []cut { return []cut{rowsOf(2, 3853, 3853)} }

// severalGroups has a row that several groups of an exact scan share.
func severalGroups(*check.T) []cut { return []cut{rowsOf(1, 4001, 4001)} }

// mixedLengths has neighbouring segments for every number of lanes, and several rounds' worth of the narrow ones.
func mixedLengths(t *check.T) []cut {
	lengths := make([]int, 70)
	for i := range lengths {
		lengths[i] = 1<<(i*i%9) + i%3 - 1
	}
	return []cut{offsetsOf[int32](t, 1, lengths...)}
}

// raggedTiles has segments that end on and around the lines and tiles of a GPU's scan, many empty ones in a row, and wide margins.
func raggedTiles(t *check.T) []cut {
	lengths := slices.Concat([]int{1024, 16, 2048, 15, 17, 3077}, make([]int, 500), []int{1023, 1, 32, 9*1024 + 529}, slices.Repeat([]int{3}, 400))
	return []cut{offsetsOf[int32](t, 2100, lengths...), runsOf(t, 0, 2048, 1024, 1040)}
}

// wideColumns has columns that a GPU's groups add up in one launch, and in two.
func wideColumns(*check.T) []cut { return []cut{columnsOf(67, 33, 34), columnsOf(1031, 33, 33)} }

// wholeBlocks has rows of one and of two of a sum's blocks.
func wholeBlocks(*check.T) []cut { return []cut{rowsOf(2, 8192, 8192), rowsOf(2, 16384, 16384)} }

func gather[T any](x []T, positions []int) []T {
	segment := make([]T, len(positions))
	for i, p := range positions {
		segment[i] = x[p]
	}
	return segment
}

// reduced returns the k results of each segment of x, and the spare room as it was.
func reduced[R lib.Number, T any](c cut, x []T, k int, results func(segment []T) []R) (want []R) {
	for _, positions := range c.segments {
		want = append(want, results(gather(x, positions))...)
	}
	return append(want, blank[R](c.spare*k)...)
}

// mapped returns old with each segment replaced by what f makes of that segment of x.
func mapped[R, T any](c cut, old []R, x []T, f func(segment []T) []R) []R {
	want := slices.Clone(old)
	for _, positions := range c.segments {
		for i, v := range f(gather(x, positions)) {
			want[positions[i]] = v
		}
	}
	return want
}

func blank[T lib.Number](n int) []T { return slices.Repeat([]T{untouched}, n) }

// onCuts returns a case that makes the checks on each cut.
func onCuts(cuts func(*check.T) []cut, checks ...func(*check.T, cut)) func(*check.T) {
	return func(t *check.T) {
		for _, c := range cuts(t) {
			for _, run := range checks {
				run(t, c)
			}
		}
	}
}
