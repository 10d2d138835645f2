package fft_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/fft"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ExamplePlan() {
	dev := must(lockstep.Open("cpu"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	plan := must(fft.NewPlan[complex64](ctx, s, 4))
	defer plan.Close()
	x := must(lockstep.Upload(s, []complex64{1, 2, 3, 4, 0, 1, 0, 0})) // a batch of two
	fmt.Println(plan.Forward(s, x, x), must(lockstep.Download(ctx, s, x)))
	fmt.Println(plan.Inverse(s, x, x), must(lockstep.Download(ctx, s, x)))
	// Output:
	// <nil> [(10+0i) (-2+2i) (-2+0i) (-2-2i) (1+0i) (0-1i) (-1+0i) (0+1i)]
	// <nil> [(1+0i) (2+0i) (3+0i) (4+0i) (0+0i) (1+0i) (0+0i) (0+0i)]
}

func ExamplePlan_WithNorm() {
	dev := must(lockstep.Open("cpu"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	plan := must(fft.NewPlan[complex128](ctx, s, 4))
	defer plan.Close()
	x, y := must(lockstep.Upload(s, []complex128{1, 1, 1, 1})), must(lockstep.Alloc[complex128](s, 4))
	for _, norm := range []fft.Norm{fft.NormBackward, fft.NormOrtho, fft.NormForward} {
		fmt.Println(plan.WithNorm(norm).Forward(s, y, x), must(lockstep.Download(ctx, s, y))[0])
	}
	// Output:
	// <nil> (4+0i)
	// <nil> (2+0i)
	// <nil> (1+0i)
}

func ExampleRealPlan() {
	dev := must(lockstep.Open("cpu"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	plan := must(fft.NewRealPlan[float32, complex64](ctx, s, 2, 4))
	defer plan.Close()
	x := must(lockstep.Upload(s, []float32{
		1, 2, 3, 4,
		0, 1, 0, 0,
	}))
	spectrum := must(lockstep.Alloc[complex64](s, plan.SpectrumLen())) // 2 by 3
	err := errors.Join(plan.Forward(s, spectrum, x), plan.Inverse(s, x, spectrum))
	fmt.Println(err, must(lockstep.Download(ctx, s, spectrum)), must(lockstep.Download(ctx, s, x)))
	// Output:
	// <nil> [(11+0i) (-2+1i) (-3+0i) (9+0i) (-2+3i) (-1+0i)] [1 2 3 4 0 1 0 0]
}
