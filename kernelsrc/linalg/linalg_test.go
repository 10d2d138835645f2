package linalg_test

// The conformance cases check every bit. internal/crosscheck checks that the
// results are accurate, and these tests that bad input is refused.

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func failure[T any](_ T, err error) error { return err }

func ExampleCholesky() {
	dev := must(lockstep.Open("auto")) // must panics on an error
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	a := must(linalg.Upload(s, linalg.General[float64]{Rows: 2, Cols: 2, Stride: 2, Data: []float64{4, 2, 2, 10}}))
	fmt.Println(linalg.Cholesky(ctx, s, a, a), must(linalg.Download(ctx, s, a)).Data)
	fmt.Println(linalg.Fill(s, a, 1), linalg.Cholesky(ctx, s, a, a))
	// Output:
	// <nil> [2 0 1 3]
	// <nil> linalg.Cholesky: not positive definite at row 1, column 1
}

func TestOnlyOwnersClose(t *testing.T) {
	s := devicetest.Open(t, "cpu").Stream()
	made := must(linalg.New[float32](s, 2, 2))
	uploaded := must(linalg.Upload(s, linalg.General[float32]{Rows: 2, Cols: 2, Stride: 2, Data: make([]float32, 4)}))
	for _, owner := range []linalg.Matrix[float32]{made, uploaded} {
		data, _, _, _ := owner.Buffer()
		whole := must(owner.Slice(0, 2, 0, 2))
		views := errors.Join(whole.Close(), owner.T().Close(), must(linalg.View(data, 2, 2, 2)).Close())
		if err := errors.Join(views, linalg.Scale(s, owner, 2, whole), owner.Close()); err != nil {
			t.Errorf("after closing views: %v", err)
		}
		if err := linalg.Fill(s, whole, 1); !errors.Is(err, lockstep.ErrClosed) {
			t.Errorf("after closing the owner: got %v, want ErrClosed", err)
		}
	}
}

func TestBadInput(t *testing.T) {
	ctx, s := t.Context(), devicetest.Open(t, "cpu").Stream()
	data := must(lockstep.Alloc[float32](s, 16))
	square, wide := must(linalg.View(data, 4, 4, 4)), must(linalg.New[float32](s, 2, 4))
	left, right, middle := must(square.Slice(0, 4, 0, 2)), must(square.Slice(0, 4, 2, 4)), must(square.Slice(0, 4, 1, 3))
	if err := errors.Join(linalg.Copy(s, left, right), linalg.Copy(s, left.T(), right.T())); err != nil {
		t.Errorf("blocks side by side do not overlap: %v", err)
	}
	batch := func(data *lockstep.Buffer[float32], items, rows, cols, step int) lockstep.View3[float32] {
		return must(lockstep.NewStridedView(data, [3]int{items, rows, cols}, [3]int{step, cols, 1}))
	}
	out, in := batch(data, 4, 2, 2, 4), must(lockstep.Alloc[float32](s, 16))
	four, huge := batch(in, 4, 2, 2, 4), must(lockstep.NewStridedView(in, [3]int{1, 2, 1 << 40}, [3]int{}))
	pivots, other := must(lockstep.Alloc[int32](s, 4)), must(linalg.View(in, 4, 4, 4))
	for want, err := range map[string]error{
		"pivots must have 2 elements, not 4":            linalg.LU(ctx, s, wide, pivots, wide),
		"LU: invalid argument: dst is 4×4":              linalg.LU(ctx, s, square, pivots, wide),
		"dst overlaps pivots":                           linalg.LU(ctx, s, square, must(lockstep.Reinterpret[int32](must(data.Slice(4, 8)))), square),
		"dst overlaps lu":                               linalg.SolveLU(s, square, square, pivots, other),
		"lu is 4×2, and must be square":                 linalg.SolveLU(s, other, left, pivots, other),
		"SolveLU: invalid argument: dst overlaps b":     linalg.SolveLU(s, left, other, pivots, middle),
		"l is 4×4 and b is 2×4":                         linalg.SolveCholesky(s, wide, square, wide),
		"b has 3 items, and must have 1 or the 4":       linalg.MulBatch(s, out, four, batch(in, 3, 2, 2, 4)),
		"a is 2×1 and b is 2×2":                         linalg.MulBatch(s, out, batch(in, 4, 2, 1, 4), four),
		"strides [3 2 1], so its elements may":          linalg.MulBatch(s, batch(data, 4, 2, 2, 3), four, four),
		"strides [0 2 1], so its elements may":          linalg.MulBatch(s, batch(data, 4, 2, 2, 0), four, four),
		"MulBatch: invalid argument: dst overlaps a":    linalg.MulBatch(s, out, batch(data, 1, 2, 2, 0), four),
		"MulAddBatch: invalid argument: dst overlaps b": linalg.MulAddBatch(s, out, 1, four, out, 1),
		"the items of a cannot be 2×1099511627776":      linalg.MulBatch(s, out, huge, must(huge.Transpose(1, 2))),
		"MulAdd: invalid argument: dst overlaps a":      linalg.MulAdd(s, square, 1, square, square, 1),
		"dst must have 4 elements, not 16":              linalg.MulVecAdd(s, in, 1, square, must(in.Slice(0, 4)), 1),
		"cannot be -1×2":                                failure(linalg.New[float32](s, -1, 2)),
		"cannot be 4294967296×4294967296":               failure(linalg.New[float32](s, 1<<32, 1<<32)),
		"stride of 3 is less than 4":                    failure(linalg.View(data, 4, 4, 3)),
		"needs 19 elements, and there are 16":           failure(linalg.View(data, 4, 4, 5)),
		"needs 4 elements, and there are 0":             failure(linalg.Upload(s, linalg.General[float32]{Rows: 2, Cols: 2, Stride: 2})),
		"rows [1:5]":                                    failure(square.Slice(1, 5, 0, 0)),
		"b is 2×4, and must be 4×4":                     linalg.Add(s, square, square, wide),
		"linalg.Copy: invalid argument: dst o":          linalg.Copy(s, left, middle),
		"dst overlaps b":                                linalg.Sub(s, square, square, square.T()),
		"dst overlaps a":                                linalg.Transpose(s, square, square),
		"a is 4×4 and b is 2×4":                         linalg.Mul(s, wide, square, wide),
		"dst is 2×4, and must be 4×4":                   linalg.MulOwnTranspose(s, wide, square),
		"x must have 4 elements, not 16":                linalg.MulVec(s, data, square, data),
		"a is 2×4, and must be square":                  linalg.Cholesky(ctx, s, wide, wide),
		"dst overlaps t":                                linalg.InvertTriangular(ctx, s, square, square, linalg.Lower),
		"t is 4×4 and b is 2×4":                         linalg.SolveTriangular(ctx, s, wide, square, linalg.Lower, wide),
		"the tolerance is -1":                           linalg.CheckSymmetric(ctx, s, square, -1),
		"the stream is nil":                             linalg.MulOwnTranspose(nil, must(linalg.New[float32](s, 2, 2)), wide),
		"nil":                                           linalg.Fill(s, linalg.Matrix[float32]{}, 1),
	} {
		if !errors.Is(err, lockstep.ErrArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrArgument with %q", err, want)
		}
	}
}
