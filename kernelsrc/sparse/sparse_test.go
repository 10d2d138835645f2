package sparse_test

// The conformance cases check every bit. internal/crosscheck checks that the
// results are accurate, and these tests how the functions treat their arguments.

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/internal/testing/fpmodetest"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
	"github.com/lockstep-go/lockstep/kernelsrc/sparse"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func failure[T any](_ T, err error) error { return err }

// laplacian has 2 on its diagonal and -1 beside it.
func laplacian(n int) sparse.CSR[float64] {
	m := sparse.COO[float64]{Rows: n, Cols: n}
	for i := range n {
		for j := max(i-1, 0); j < min(i+2, n); j++ {
			m.Entries = append(m.Entries, sparse.Triplet[float64]{Row: i, Col: j, Value: 2 - 3*math.Abs(float64(i-j))})
		}
	}
	return must(m.CSR())
}

func TestBadInput(t *testing.T) {
	type F = float64
	ctx, s := t.Context(), devicetest.Open(t, "cpu").Stream()
	upload := func(rows, cols int, starts []int32, columns ...int32) error {
		return failure(sparse.Upload(s, sparse.CSR[F]{Rows: rows, Cols: cols, Starts: starts, Columns: columns, Values: make([]F, len(columns))}))
	}
	a, wide := must(sparse.Upload(s, upper)), must(sparse.Upload(s, sparse.CSR[F]{Rows: 2, Cols: 3, Starts: []int32{0, 0, 0}}))
	x, y, long := must(lockstep.Alloc[F](s, 2)), must(lockstep.Alloc[F](s, 2)), must(lockstep.Alloc[F](s, 3))
	values, dense := must(a.Values().Slice(0, 2)), must(linalg.New[F](s, 2, 4))
	left, middle, right := must(dense.Slice(0, 2, 0, 2)), must(dense.Slice(0, 2, 1, 3)), must(dense.Slice(0, 2, 2, 4))
	if err := errors.Join(sparse.Mul(s, left, a, right), sparse.Mul(s, left.T(), a, right.T())); err != nil {
		t.Errorf("blocks side by side do not overlap: %v", err)
	}
	solve := func(opts sparse.Options) error { return failure(sparse.CG(ctx, s, x, a, y, opts)) }
	for want, err := range map[string]error{
		"cannot be -1×2":                    failure(sparse.COO[F]{Rows: -1, Cols: 2}.CSR()),
		"cannot be 2147483648×1":            failure(sparse.COO[F]{Rows: 1 << 31, Cols: 1}.CSR()),
		"entry 1 is at row 0, column 2":     failure(sparse.COO[F]{Rows: 2, Cols: 2, Entries: []sparse.Triplet[F]{{}, {Col: 2}}}.CSR()),
		"1 columns for 0 values":            failure(sparse.Upload(s, sparse.CSR[F]{Columns: []int32{0}})),
		"2 rows need 3 starts":              upload(2, 2, []int32{0, 0}),
		"starts go from 1 to 1":             upload(1, 2, []int32{1, 1}, 0),
		"row 0 starts at 0 and ends at 9":   upload(2, 2, []int32{0, 9, 1}, 0),
		"row 1 starts at 1 and ends at 0":   upload(3, 2, []int32{0, 1, 0, 1}, 0),
		"row 0 has column 2, of 2":          upload(1, 2, []int32{0, 1}, 2),
		"row 0 has column -1":               upload(1, 2, []int32{0, 1}, -1),
		"row 0 has column 1 after column 1": upload(1, 2, []int32{0, 2}, 1, 1),
		"x must have 3 elements, not 2":     sparse.MulVec(s, y, wide, x),
		"dst must have 2 elements, not 3":   sparse.MulVec(s, long, a, x),
		"dst overlaps x":                    sparse.MulVec(s, x, a, x),
		"dst overlaps a":                    sparse.MulVec(s, values, a, x),
		"a is the zero Matrix":              sparse.MulVec(s, y, sparse.Matrix[F]{}, x),
		"a belongs to another device":       sparse.MulVec(devicetest.Open(t, "cpu").Stream(), y, a, x),
		"a is 2×3 and b is 2×2":             sparse.Mul(s, left, wide, right),
		"dst is 2×4, and must be 2×2":       sparse.Mul(s, dense, a, right),
		"dst overlaps b":                    sparse.Mul(s, left, a, middle),
		"a is 2×3, and must be square":      failure(sparse.BiCGSTAB(ctx, s, long, wide, y, sparse.Options{})),
		"b must have 2 elements, not 3":     failure(sparse.CG(ctx, s, x, a, long, sparse.Options{})),
		"x overlaps b":                      failure(sparse.CG(ctx, s, x, a, x, sparse.Options{})),
		"x overlaps a":                      failure(sparse.CG(ctx, s, values, a, x, sparse.Options{})),
		"the tolerance is NaN":              solve(sparse.Options{Tolerance: math.NaN()}),
		"the tolerance is -1":               solve(sparse.Options{Tolerance: -1}),
		"the limit is -1 iterations":        solve(sparse.Options{MaxIterations: -1}),
		"there is no preconditioner 7":      solve(sparse.Options{Preconditioner: 7}),
	} {
		if !errors.Is(err, lockstep.ErrArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrArgument with %q", err, want)
		}
	}
	if err := errors.Join(a.Close(), a.Close(), solve(sparse.Options{})); !errors.Is(err, lockstep.ErrClosed) {
		t.Errorf("a closed matrix gives %v", err)
	}
}

func TestNothingLeaks(t *testing.T) {
	const n = 2000
	dev := devicetest.Open(t, "cpu", lockstep.MemoryLimit(4<<20))
	ctx, s := t.Context(), dev.Stream()
	a := must(sparse.Upload(s, laplacian(n)))
	x, b := must(lockstep.Alloc[float64](s, n)), must(lockstep.Upload(s, slices.Repeat([]float64{1}, n)))
	transposed := must(sparse.Transpose(ctx, s, a))
	if _, err := sparse.BiCGSTAB(ctx, s, x, transposed, b, sparse.Options{MaxIterations: 5}); !errors.Is(err, sparse.ErrNoConvergence) {
		t.Errorf("got %v, want ErrNoConvergence", err)
	}
	if _, err := sparse.Upload(s, laplacian(150_000)); !errors.Is(err, lockstep.ErrOutOfMemory) {
		t.Errorf("got %v, want ErrOutOfMemory", err)
	}
	if err := errors.Join(a.Close(), transposed.Close(), x.Close(), b.Close(), s.Sync(ctx)); err != nil || dev.Memory().InUse != 0 {
		t.Errorf("got %v, and %d bytes are in use", err, dev.Memory().InUse)
	}
}

func TestProgressAndCancellation(t *testing.T) {
	const n = 500
	s := devicetest.Open(t, "cpu").Stream()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var seen []sparse.Result
	opts := sparse.Options{Progress: func(r sparse.Result) {
		if seen = append(seen, r); len(seen) == 3 {
			cancel()
		}
	}}
	b := make([]float64, n)
	b[0] = 1e6
	_, err := sparse.CG(ctx, s, must(lockstep.Alloc[float64](s, n)), must(sparse.Upload(s, laplacian(n))), must(lockstep.Upload(s, b)), opts)
	if !errors.Is(err, context.Canceled) || len(seen) != 3 {
		t.Fatalf("got %v after %v", err, seen)
	}
	for _, r := range seen { // for this system, iteration k leaves 1/(k+1) of the residual
		if r.Iterations == 0 || math.Abs(r.Residual*float64(r.Iterations+1)-1) > 1e-12 {
			t.Errorf("progress is %v", r)
		}
	}
}

func TestSolversShareAStreamAndAMatrix(t *testing.T) {
	const n = 20
	s := devicetest.Open(t, "cpu").Stream()
	a, b := must(sparse.Upload(s, laplacian(n))), must(lockstep.Upload(s, slices.Repeat([]float64{1}, n)))
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 10 {
				if r, err := sparse.CG(t.Context(), s, must(lockstep.Alloc[float64](s, n)), a, b, sparse.Options{}); err != nil || r.Iterations != n/2 {
					t.Errorf("got %v and %v", r, err)
				}
			}
		})
	}
	wg.Wait()
}

// The host parses, adds duplicates and scales residuals.
func TestThreadsModeChangesNothing(t *testing.T) {
	s := devicetest.Open(t, "cpu").Stream()
	solve := func() [3]uint64 {
		m := must(must(read(general + "2 2 4\n1 1 0.1\n1 1 0.7\n2 2 0.3\n1 2 1e-42")).CSR())
		x, b := must(lockstep.Alloc[float32](s, 2)), must(lockstep.Upload(s, []float32{1e-38, 3e-39}))
		r := must(sparse.CG(t.Context(), s, x, must(sparse.Upload(s, m)), b, sparse.Options{}))
		both := func(v []float32) uint64 { return uint64(math.Float32bits(v[0]))<<32 | uint64(math.Float32bits(v[1])) }
		return [3]uint64{both(m.Values), both(must(lockstep.Download(t.Context(), s, x))), math.Float64bits(r.Residual)}
	}
	want := solve()
	fpmodetest.Each(t, func(t *testing.T) {
		if got := solve(); got != want {
			t.Errorf("got %#x, want %#x", got, want)
		}
	})
}
