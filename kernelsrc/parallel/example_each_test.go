package parallel_test

import (
	"context"
	"fmt"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// contents waits for a stream, and returns what a buffer then holds.
func contents[T any](s *lockstep.Stream, b *lockstep.Buffer[T]) []T {
	return must(lockstep.Download(context.Background(), s, b))
}

func ExampleRows() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	s := dev.Stream()

	x, rows := must(lockstep.Upload(s, []float32{1, 5, 2, 6, 3, 4})), parallel.Rows(2, 3, 3)
	dst, index := must(lockstep.Alloc[float32](s, 2)), must(lockstep.Alloc[int32](s, 2))
	fmt.Println(parallel.SumEach(s, dst, x, rows), contents(s, dst))
	fmt.Println(parallel.DotEach(s, dst, x, x, rows), contents(s, dst))
	fmt.Println(parallel.MaxEach(s, dst, x, rows), contents(s, dst))
	fmt.Println(parallel.ArgMaxEach(s, index, x, rows), contents(s, index))
	fmt.Println(parallel.SortEach(s, x, rows, parallel.Descending), contents(s, x))
	// Output:
	// <nil> [8 13]
	// <nil> [30 61]
	// <nil> [5 6]
	// <nil> [1 0]
	// <nil> [5 2 1 6 4 3]
}

func ExampleColumns() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	s := dev.Stream()

	x := must(lockstep.Upload(s, []float32{
		1e30, 1,
		1, 2,
		-1e30, 3,
	}))
	dst, columns := must(lockstep.Alloc[float32](s, 2)), parallel.Columns(3, 2, 2)
	fmt.Println(parallel.SumEach(s, dst, x, columns), contents(s, dst))
	fmt.Println(parallel.ExactSumEach(s, dst, x, columns), contents(s, dst))
	// Output:
	// <nil> [0 6]
	// <nil> [1 6]
}

func ExampleOffsets() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	s := dev.Stream()

	x, sums := must(lockstep.Upload(s, []int{1, 2, 3, 4, 5})), must(lockstep.Alloc[int](s, 3))
	by := parallel.Offsets(must(lockstep.Upload(s, []int32{0, 2, 2, 5})))
	fmt.Println(parallel.SumEach(s, sums, x, by), contents(s, sums))
	fmt.Println(parallel.InclusiveScanEach(s, x, x, by), contents(s, x))
	// Output:
	// <nil> [3 0 12]
	// <nil> [1 3 3 7 12]
}

// This adds up values by key. Sorting brings equal keys together.
func ExampleRuns() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	s := dev.Stream()

	keys, values := must(lockstep.Upload(s, []int32{7, 2, 7, 2, 9})), must(lockstep.Upload(s, []float64{1, 2, 3, 4, 5}))
	fmt.Println(parallel.SortPairs(s, keys, values))
	unique := must(lockstep.Alloc[int32](s, keys.Len()))
	n := must(parallel.Unique(context.Background(), s, unique, keys))
	sums := must(lockstep.Alloc[float64](s, n))
	fmt.Println(parallel.SumEach(s, sums, values, parallel.Runs(keys)), contents(s, unique)[:n], contents(s, sums))
	// Output:
	// <nil>
	// <nil> [2 7 9] [6 4 5]
}

func ExampleTopK() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	s := dev.Stream()

	x := must(lockstep.Upload(s, []float32{2, 9, 4, 9, 7}))
	best, index := must(lockstep.Alloc[float32](s, 3)), must(lockstep.Alloc[int32](s, 3))
	fmt.Println(parallel.TopK(s, best, index, x, 3, parallel.Descending), contents(s, best), contents(s, index))
	// Output: <nil> [9 9 7] [1 3 4]
}

func ExampleArgSort() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	s := dev.Stream()

	keys, index := must(lockstep.Upload(s, []float32{2, 9, 1, 2})), must(lockstep.Alloc[int](s, 4))
	fmt.Println(parallel.ArgSort(s, index, keys, parallel.Ascending), contents(s, index))
	// Output: <nil> [2 0 3 1]
}

func ExampleExactScan() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	s := dev.Stream()

	x := must(lockstep.Upload(s, []float32{1e30, 1, -1e30}))
	fmt.Println(parallel.ExactScan(s, x, x), contents(s, x))
	// Output: <nil> [1e+30 1e+30 1]
}

func ExampleScatterAddRows() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	s := dev.Stream()

	table, index := must(lockstep.Alloc[float32](s, 6)), must(lockstep.Upload(s, []int32{2, 0, 2}))
	rows := must(lockstep.Upload(s, []float32{1, 2, 3, 4, 5, 6}))
	fmt.Println(parallel.ScatterAddRows(s, table, index, rows, 2), contents(s, table))
	// Output: <nil> [3 4 0 0 6 8]
}

func ExampleArgMaxInto() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	s := dev.Stream()

	x, index := must(lockstep.Upload(s, []float32{2, 9, 4})), must(lockstep.Alloc[int32](s, 1))
	g := must(s.Capture(func(s *lockstep.Stream) error { return parallel.ArgMaxInto(s, index, x) }))
	defer g.Close()
	fmt.Println(g.Replay(s), contents(s, index))
	// Output: <nil> [1]
}
