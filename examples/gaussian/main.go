// Gaussian fits a Gaussian process to noisy samples of a sine. The data and the
// results are gonum's matrices, and the Cholesky factor is found on a device.
//
// Usage:
//
//	gaussian [-device name] [-samples n]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"

	"gonum.org/v1/gonum/mat"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernel/kmath"
	"github.com/lockstep-go/lockstep/kernel/krand"
)

func main() {
	device := flag.String("device", "auto", "the `name` of the device to use")
	samples := flag.Int("samples", 1000, "the `number` of observations")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *device, *samples); err != nil {
		log.Fatal(err)
	}
}

var (
	smooth  = prior{length: 1.5, noise: 1.0 / 16}
	queries = []float64{1, 3, 5, 7, 9, 11} // the last two lie beyond the data
)

// observe samples a sine between 0 and 8. Packages krand and kmath give the same
// bits in ordinary Go too, and the scales are exact, so every host has these data.
func observe(n int) (x []float64, y *mat.Dense) {
	r := krand.New(1, 0)
	x, y = make([]float64, n), mat.NewDense(n, 1, nil)
	for i := range x {
		x[i] = 8 * r.Float64()
		z, _ := r.Normal64()
		y.Set(i, 0, kmath.Sin(x[i])+z/4)
	}
	return x, y
}

func run(ctx context.Context, w io.Writer, device string, samples int) error {
	if samples < 1 {
		return errors.New("it takes at least one sample")
	}
	dev, err := lockstep.Open(device)
	if err != nil {
		return err
	}
	defer dev.Close()
	x, y := observe(samples)
	mean, cov, err := smooth.predict(ctx, dev.Stream(), x, y, queries)
	if err != nil {
		return err
	}
	fmt.Fprintln(w, " x   sin x  fit")
	for i, q := range queries {
		fmt.Fprintf(w, "%2.0f  %+.3f  %+.17f ± %.3f\n", q, kmath.Sin(q), mean.At(i, 0), math.Sqrt(cov.At(i, i)))
	}
	return nil
}
