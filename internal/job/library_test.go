package job_test

// These tests hold every function of the libraries to the rules that they share.

import (
	"context"
	"errors"
	"image"
	"reflect"
	"runtime"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/fft"
	"github.com/lockstep-go/lockstep/kernelsrc/imaging"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
	"github.com/lockstep-go/lockstep/kernelsrc/random"
	"github.com/lockstep-go/lockstep/kernelsrc/sparse"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A call is a function and arguments that it accepts.
type call []any

func (c call) String() string { return runtime.FuncForPC(reflect.ValueOf(c[0]).Pointer()).Name() }

// with makes the call with argument i, counted from 1, replaced.
func (c call) with(i int, arg reflect.Value) error {
	fn := reflect.ValueOf(c[0])
	args := make([]reflect.Value, len(c)-1)
	for n := range args {
		if args[n] = reflect.ValueOf(c[n+1]).Convert(fn.Type().In(n)); n+1 == i {
			args[n] = arg
		}
	}
	results := fn.Call(args)
	err, _ := results[len(results)-1].Interface().(error)
	return err
}

func one[T any](s *lockstep.Stream, v T) *lockstep.Buffer[T] { return must(lockstep.Upload(s, []T{v})) }

func pixel[T any](s *lockstep.Stream) imaging.Image[T] { return must(imaging.NewImage[T](s, 1, 1)) }

func calls(ctx context.Context, s *lockstep.Stream) []call {
	type F = float32
	f, u := func() *lockstep.Buffer[F] { return one[F](s, 1) }, func() *lockstep.Buffer[uint32] { return one[uint32](s, 0) }
	m, p := func() linalg.Matrix[F] { return must(linalg.View(f(), 1, 1, 1)) }, func() imaging.Image[imaging.RGBA] { return pixel[imaging.RGBA](s) }
	batch := func() lockstep.View3[F] { return must(lockstep.NewView3(f(), 1, 1, 1)) }
	csr := sparse.CSR[F]{Rows: 1, Cols: 1, Starts: []int32{0, 1}, Columns: []int32{0}, Values: []F{1}}
	a := must(sparse.Upload(s, csr))
	by := parallel.Rows(1, 1, 1)
	bytes := must(lockstep.NewView2(one[int8](s, 1), 1, 1))
	z := func() *lockstep.Buffer[complex64] { return one[complex64](s, 1) }
	plan, realPlan := must(fft.NewPlan[complex64](ctx, s, 1)), must(fft.NewRealPlan[F, complex64](ctx, s, 1))
	var at image.Point
	return []call{
		{parallel.Sum[F], ctx, s, f()}, {parallel.SumInto[F], s, f(), f()},
		{parallel.Dot[F], ctx, s, f(), f()}, {parallel.DotInto[F], s, f(), f(), f()},
		{parallel.Min[F], ctx, s, f()}, {parallel.Max[F], ctx, s, f()}, {parallel.ArgMin[F], ctx, s, f()}, {parallel.ArgMax[F], ctx, s, f()},
		{parallel.MinInto[F], s, f(), f()}, {parallel.MaxInto[F], s, f(), f()}, {parallel.ArgMinInto[uint32, F], s, u(), f()}, {parallel.ArgMaxInto[uint32, F], s, u(), f()},
		{parallel.ExactSumInto[F], s, f(), f()}, {parallel.CompactInto[F], s, f(), one(s, 0), f(), one(s, true)},
		{parallel.InclusiveScan[F], s, f(), f()}, {parallel.ExclusiveScan[F], s, f(), f()},
		{parallel.Compact[F], ctx, s, f(), f(), one(s, true)},
		{parallel.Count[uint32, uint32], s, u(), u()}, {parallel.Histogram[uint32, F], s, u(), f(), -1, 1},
		{parallel.Sort[F], s, f()}, {parallel.SortPairs[F, F], s, f(), f()},
		{parallel.ExactSum[F], ctx, s, f()}, {parallel.ScatterAdd[F, uint32], s, f(), u(), f()},
		{parallel.SumEach[F], s, f(), f(), by}, {parallel.DotEach[F], s, f(), f(), f(), by}, {parallel.ExactSumEach[F], s, f(), f(), by},
		{parallel.MinEach[F], s, f(), f(), by}, {parallel.MaxEach[F], s, f(), f(), by},
		{parallel.ArgMinEach[uint32, F], s, u(), f(), by}, {parallel.ArgMaxEach[uint32, F], s, u(), f(), by},
		{parallel.InclusiveScanEach[F], s, f(), f(), by}, {parallel.ExclusiveScanEach[F], s, f(), f(), by},
		{parallel.ExactScan[F], s, f(), f()}, {parallel.ExactScanEach[F], s, f(), f(), by},
		{parallel.SortDescending[F], s, f()}, {parallel.SortPairsDescending[F, F], s, f(), f()}, {parallel.ArgSort[uint32, F], s, u(), f(), 1},
		{parallel.SortEach[F], s, f(), by, 1}, {parallel.SortPairsEach[F, F], s, f(), f(), by, 1}, {parallel.ArgSortEach[uint32, F], s, u(), f(), by, 1},
		{parallel.TopK[uint32, F], s, f(), u(), f(), 1, 1}, {parallel.TopKEach[uint32, F], s, f(), u(), f(), 1, by, 1},
		{parallel.Unique[F], ctx, s, f(), f()}, {parallel.UniqueInto[F], s, f(), one(s, 0), f()},
		{parallel.ScatterAddRows[F, uint32], s, f(), u(), f(), 1},
		{(*parallel.Accumulator32).AddBuffer, new(parallel.Accumulator32), ctx, s, f()},
		{(*parallel.Accumulator64).AddBuffer, new(parallel.Accumulator64), ctx, s, one(s, 1.0)},
		{(*parallel.Accumulator32).UnmarshalBinary, new(parallel.Accumulator32), must(parallel.Accumulator32{}.MarshalBinary())},
		{(*parallel.Accumulator64).UnmarshalText, new(parallel.Accumulator64), must(parallel.Accumulator64{}.MarshalText())},

		{random.Bits, s, u(), 1, 1}, {random.Uniform[F], s, f(), 1, 1}, {random.Normal[F], s, f(), 1, 1}, {random.Below[uint32], s, u(), 1, 1, 1},

		{linalg.View[F], f(), 1, 1, 1}, {linalg.New[F], s, 1, 1}, {linalg.Download[F], ctx, s, m()},
		{linalg.Upload[F], s, linalg.General[F]{Rows: 1, Cols: 1, Stride: 1, Data: []F{1}}},
		{linalg.Matrix[F].Close, m()}, {linalg.Matrix[F].Slice, m(), 0, 0, 0, 0},
		{linalg.Fill[F], s, m(), 1}, {linalg.Identity[F], s, m()}, {linalg.Copy[F], s, m(), m()}, {linalg.Transpose[F], s, m(), m()},
		{linalg.Add[F], s, m(), m(), m()}, {linalg.Sub[F], s, m(), m(), m()}, {linalg.Scale[F], s, m(), 1, m()}, {linalg.ScaleDiagonal[F], s, m(), 1},
		{linalg.CopyTriangle[F], s, m(), m(), true}, {linalg.Mirror[F], s, m(), true},
		{linalg.CheckNaN[F], ctx, s, m()}, {linalg.CheckSymmetric[F], ctx, s, m(), 0}, {linalg.CheckDiagonal[F], ctx, s, m()},
		{linalg.Mul[F], s, m(), m(), m()}, {linalg.MulVec[F], s, f(), m(), f()}, {linalg.MulOwnTranspose[F], s, m(), m()},
		{linalg.MulAdd[F], s, m(), 1, m(), m(), 1}, {linalg.MulVecAdd[F], s, f(), 1, m(), f(), 1},
		{linalg.MulInt8, s, must(lockstep.NewView2(one[int32](s, 0), 1, 1)), bytes, bytes},
		{linalg.MulBatch[F], s, batch(), batch(), batch()}, {linalg.MulAddBatch[F], s, batch(), 1, batch(), batch(), 1},
		{linalg.SolveTriangular[F], ctx, s, m(), m(), true, m()}, {linalg.InvertTriangular[F], ctx, s, m(), m(), true}, {linalg.Cholesky[F], ctx, s, m(), m()},
		{linalg.LU[F], ctx, s, m(), one[int32](s, 0), m()}, {linalg.SolveLU[F], s, m(), m(), one[int32](s, 0), m()}, {linalg.SolveCholesky[F], s, m(), m(), m()},

		{sparse.Upload[F], s, csr}, {sparse.Download[F], ctx, s, a}, {sparse.Transpose[F], ctx, s, a},
		{sparse.MulVec[F], s, f(), a, f()}, {sparse.Mul[F], s, m(), a, m()},
		{sparse.CG[F], ctx, s, f(), a, f(), sparse.Options{}}, {sparse.BiCGSTAB[F], ctx, s, f(), a, f(), sparse.Options{}},

		// Only the plan for a large prime runs kernels.
		{func(ctx context.Context, s *lockstep.Stream) (any, error) { return fft.NewPlan[complex64](ctx, s, 211) }, ctx, s},
		{(*fft.Plan[complex64]).Forward, plan, s, z(), z()}, {(*fft.Plan[complex64]).Inverse, plan, s, z(), z()},
		{(*fft.RealPlan[F, complex64]).Forward, realPlan, s, z(), f()}, {(*fft.RealPlan[F, complex64]).Inverse, realPlan, s, f(), z()},

		{imaging.NewImage[F], s, 1, 1}, {imaging.Upload, s, image.NewGray(image.Rect(0, 0, 1, 1))}, {imaging.Download, ctx, s, p()},
		{imaging.CountInputs, s, p(), p(), at}, {imaging.StitchingError, s, p(), p(), at}, {imaging.ExposureDiffRGB, s, p(), p(), at},
		{imaging.CheckerMerge, s, p(), p(), at, 1}, {imaging.NoBlend, s, p(), p(), at},
		{imaging.ColorMap, s, p()}, {imaging.Amplitude, s, p()}, {imaging.DisregardNoDiffArea, s, p()},
		{imaging.Subsample[F], s, pixel[F](s), pixel[F](s)}, {imaging.SubsampleRGBA, s, p(), p()}, {imaging.SubsampleMask, s, pixel[uint8](s), pixel[uint8](s)},
		{imaging.Upsample[F], s, pixel[F](s), pixel[F](s), true}, {imaging.UpsampleRGBA, s, p(), p(), true},
		{imaging.UpsampleRGB210, s, pixel[imaging.RGB210](s), pixel[imaging.RGB210](s), true},
	}
}

func TestZeroArguments(t *testing.T) {
	for _, c := range calls(t.Context(), devicetest.Open(t, "cpu").Stream()) {
		if err := c.with(0, reflect.Value{}); err != nil {
			t.Errorf("%v: %v", c, err)
		}
		fn := reflect.TypeOf(c[0])
		var zeros []reflect.Value
		for i := 1; i < len(c); i++ {
			typ := fn.In(i - 1)
			zeros = append(zeros, reflect.Zero(typ))
			// Some zero numbers and structs are valid, and no nil is.
			err := c.with(i, reflect.Zero(typ))
			if kind := typ.Kind(); (err != nil || kind == reflect.Pointer || kind == reflect.Interface) && !errors.Is(err, lockstep.ErrArgument) {
				t.Errorf("%v with a zero argument %d: got %v, want ErrArgument", c, i, err)
			}
			if _, isHandle := c[i].(interface{ Device() *lockstep.Device }); isHandle && c.with(i, reflect.New(typ.Elem())) == nil {
				t.Errorf("%v takes a pointer to a zero %v", c, typ.Elem())
			}
		}
		reflect.ValueOf(c[0]).Call(zeros) // must not panic
	}
}

func TestBrokenImages(t *testing.T) {
	s, bounds := devicetest.Open(t, "cpu").Stream(), image.Rect(0, 0, 2, 2)
	for _, m := range []image.Image{(*image.RGBA)(nil), &image.Gray{Rect: bounds}, image.NewPaletted(bounds, nil), &image.Uniform{}} {
		if _, err := imaging.Upload(s, m); !errors.Is(err, lockstep.ErrArgument) {
			t.Errorf("a %T gives %v, want ErrArgument", m, err)
		}
	}
}
