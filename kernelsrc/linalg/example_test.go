package linalg_test

import (
	"context"
	"fmt"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
)

// matrix uploads elements that are given row by row.
func matrix(s *lockstep.Stream, rows, cols int, data ...float64) linalg.Matrix[float64] {
	return must(linalg.Upload(s, linalg.General[float64]{Rows: rows, Cols: cols, Stride: cols, Data: data}))
}

func ExampleMulAdd() {
	dev := must(lockstep.Open("auto")) // must panics on an error
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	a, c := matrix(s, 1, 2, 1, 2), matrix(s, 2, 2, 100, 0, 0, 100)
	fmt.Println(linalg.MulAdd(s, c, 2, a.T(), a, -1), must(linalg.Download(ctx, s, c)).Data) // c = 2aᵀa - c
	// Output: <nil> [-98 4 4 -92]
}

func ExampleMulVecAdd() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	a, x, r := matrix(s, 2, 2, 1, 2, 3, 4), must(lockstep.Upload(s, []float64{1, 1})), must(lockstep.Upload(s, []float64{3, 8}))
	fmt.Println(linalg.MulVecAdd(s, r, -1, a, x, 1), must(lockstep.Download(ctx, s, r))) // the residual, r - ax
	// Output: <nil> [0 1]
}

func ExampleMulBatch() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	turn := must(lockstep.NewView3(must(lockstep.Upload(s, []float32{0, -1, 1, 0})), 1, 2, 2)) // one item, which is shared
	points := must(lockstep.NewView3(must(lockstep.Upload(s, []float32{1, 2, 3, 4, 5, 6})), 3, 2, 1))
	turned := must(lockstep.NewView3(must(lockstep.Alloc[float32](s, 6)), 3, 2, 1))
	fmt.Println(linalg.MulBatch(s, turned, turn, points), must(lockstep.Download(ctx, s, turned.Buffer())))
	// Output: <nil> [-2 1 -4 3 -6 5]
}

func ExampleMulAddBatch() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	rows := must(lockstep.NewView3(must(lockstep.Upload(s, []float32{1, 2, 3, 4})), 2, 1, 2))
	columns := must(rows.Transpose(1, 2))
	totals := must(lockstep.NewView3(must(lockstep.Upload(s, []float32{100, 200})), 2, 1, 1))
	fmt.Println(linalg.MulAddBatch(s, totals, 1, rows, columns, 1), must(lockstep.Download(ctx, s, totals.Buffer())))
	// Output: <nil> [105 225]
}

func ExampleLU() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	a, pivots := matrix(s, 2, 2, 1, 3, 2, 4), must(lockstep.Alloc[int32](s, 2))
	fmt.Println(linalg.LU(ctx, s, a, pivots, a), must(linalg.Download(ctx, s, a)).Data, must(lockstep.Download(ctx, s, pivots)))
	fmt.Println(linalg.LU(ctx, s, a, pivots, matrix(s, 2, 2, 1, 2, 2, 4)))
	// Output:
	// <nil> [2 4 0.5 1] [1 0]
	// linalg.LU: zero on the diagonal at row 1, column 1
}

func ExampleSolveLU() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	a, x, pivots := matrix(s, 2, 2, 1, 3, 2, 4), matrix(s, 2, 1, 7, 10), must(lockstep.Alloc[int32](s, 2))
	fmt.Println(linalg.LU(ctx, s, a, pivots, a), linalg.SolveLU(s, x, a, pivots, x), must(linalg.Download(ctx, s, x)).Data)
	// Output: <nil> <nil> [1 2]
}

func ExampleSolveCholesky() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	a, x := matrix(s, 2, 2, 4, 2, 2, 10), matrix(s, 2, 1, 8, 22)
	fmt.Println(linalg.Cholesky(ctx, s, a, a), linalg.SolveCholesky(s, x, a, x), must(linalg.Download(ctx, s, x)).Data)
	// Output: <nil> <nil> [1 2]
}

func ExampleMulInt8() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	a := must(lockstep.NewView2(must(lockstep.Upload(s, []int8{127, 127, 127, -128, 1, 2})), 2, 3))
	c := must(lockstep.NewView2(must(lockstep.Alloc[int32](s, 4)), 2, 2))
	fmt.Println(linalg.MulInt8(s, c, a, a.T()), must(lockstep.Download(ctx, s, c.Buffer())))
	// Output: <nil> [48387 -15875 -15875 16389]
}
