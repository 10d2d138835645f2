package sparse_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
	"github.com/lockstep-go/lockstep/kernelsrc/sparse"
)

// In these examples, must panics on an error.

func ExampleCOO_CSR() {
	m := sparse.COO[float32]{Rows: 3, Cols: 4, Entries: []sparse.Triplet[float32]{
		{Row: 2, Col: 3, Value: 1}, {Row: 0, Col: 1, Value: 5}, {Row: 2, Col: 0, Value: 7}, {Row: 2, Col: 3, Value: 0.5},
	}}
	c := must(m.CSR())
	fmt.Println(c.Starts, c.Columns, c.Values)
	// Output: [0 1 1 3] [1 0 3] [5 7 1.5]
}

func ExampleReadMatrixMarket() {
	const banner = "%%MatrixMarket matrix coordinate real symmetric\n"
	fmt.Println(must(sparse.ReadMatrixMarket[float64](strings.NewReader(banner + "2 2 2\n1 1 4\n2 1 -1.5\n"))).Entries)
	_, err := sparse.ReadMatrixMarket[float64](strings.NewReader(banner + "2 2 1\n3 1 4\n"))
	fmt.Println(errors.AsType[*sparse.ParseError](err))
	// Output:
	// [{0 0 4} {1 0 -1.5} {0 1 -1.5}]
	// line 3: the row is "3", and must be a whole number from 1 to 2 true
}

// upper is the matrix [2 1; 0 4].
var upper = sparse.CSR[float64]{Rows: 2, Cols: 2, Starts: []int32{0, 2, 3}, Columns: []int32{0, 1, 1}, Values: []float64{2, 1, 4}}

func ExampleMulVec() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	a := must(sparse.Upload(s, upper))
	defer a.Close()
	x, y := must(lockstep.Upload(s, []float64{1, 10})), must(lockstep.Alloc[float64](s, 2))
	fmt.Println(sparse.MulVec(s, y, a, x), must(lockstep.Download(ctx, s, y)))

	fmt.Println(lockstep.Fill(s, a.Values(), 1))
	fmt.Println(sparse.MulVec(s, y, a, x), must(lockstep.Download(ctx, s, y)))
	// Output:
	// <nil> [12 40]
	// <nil>
	// <nil> [11 10]
}

func ExampleMul() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	b := must(linalg.Upload(s, linalg.General[float64]{Rows: 2, Cols: 3, Stride: 3, Data: []float64{1, 0, 1, 0, 1, 1}}))
	c := must(linalg.New[float64](s, 2, 3))
	fmt.Println(sparse.Mul(s, c, must(sparse.Upload(s, upper)), b), must(linalg.Download(ctx, s, c)).Data)
	// Output: <nil> [2 1 3 0 4 4]
}

func ExampleTranspose() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	lower := must(sparse.Transpose(ctx, s, must(sparse.Upload(s, upper))))
	fmt.Printf("%+v\n", must(sparse.Download(ctx, s, lower)))
	// Output: {Rows:2 Cols:2 Starts:[0 1 3] Columns:[0 0 1] Values:[2 1 4]}
}

func ExampleCG() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	// A rod that is heated evenly, and cooled at both ends.
	const n = 7
	rod := sparse.COO[float64]{Rows: n, Cols: n}
	for i := range n {
		if rod.Entries = append(rod.Entries, sparse.Triplet[float64]{Row: i, Col: i, Value: 2}); i > 0 {
			rod.Entries = append(rod.Entries, sparse.Triplet[float64]{Row: i, Col: i - 1, Value: -1}, sparse.Triplet[float64]{Row: i - 1, Col: i, Value: -1})
		}
	}
	a := must(sparse.Upload(s, must(rod.CSR())))
	x, b := must(lockstep.Alloc[float64](s, n)), must(lockstep.Upload(s, []float64{2, 2, 2, 2, 2, 2, 2}))

	_, err := sparse.CG(ctx, s, x, a, b, sparse.Options{MaxIterations: 2})
	fmt.Println(errors.Is(err, sparse.ErrNoConvergence), err)

	result := must(sparse.CG(ctx, s, x, a, b, sparse.Options{})) // it goes on from x
	fmt.Printf("%.6g %t\n", must(lockstep.Download(ctx, s, x)), result.Residual <= 1e-8)
	// Output:
	// true sparse.CG: no convergence: the residual is 1.04 at iteration 2
	// [7 12 15 16 15 12 7] true
}

func ExampleBiCGSTAB() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	x, b := must(lockstep.Alloc[float64](s, 2)), must(lockstep.Upload(s, []float64{12, 40}))
	_, err := sparse.BiCGSTAB(ctx, s, x, must(sparse.Upload(s, upper)), b, sparse.Options{Tolerance: 1e-12, Preconditioner: sparse.NoPreconditioner})
	fmt.Printf("%v %.9g\n", err, must(lockstep.Download(ctx, s, x)))
	// Output: <nil> [1 10]
}
