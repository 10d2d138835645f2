// Tuning is the case that docs/tuning.md works through. It runs one kernel on the same
// points in two layouts, and prints the profile of each.
//
// Usage:
//
//	tuning [-device name] [-points n]
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
	"github.com/lockstep-go/lockstep/kernelsrc/random"
)

func main() {
	device := flag.String("device", "auto", "the `name` of the device")
	points := flag.Int("points", 1<<20, "the `number` of points")
	flag.Parse()
	for _, byColumn := range []bool{false, true} {
		if err := run(context.Background(), os.Stdout, *device, *points, byColumn); err != nil {
			log.Fatal(err)
		}
	}
}

const dimensions, clusters, rounds = 32, 16, 20

func run(ctx context.Context, w io.Writer, device string, n int, byColumn bool) error {
	dev, err := lockstep.Open(device, lockstep.Profiling())
	if err != nil {
		return err
	}
	defer dev.Close()
	s := dev.Stream()

	points, err1 := normal(s, n, 1)
	centres, err2 := normal(s, clusters, 2)
	labels, err3 := lockstep.Alloc[int32](s, n)
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	if byColumn {
		if points, err = columnMajor(s, points); err != nil {
			return err
		}
	}
	for range rounds {
		if err := Nearest(s, lockstep.Grid(n), labels, points.View(), centres.View()); err != nil {
			return err
		}
	}

	got, err1 := lockstep.Download(ctx, s, labels)
	profile, err2 := dev.Profile(ctx)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s, by column: %t, labels %.8x\n%s\n", dev, byColumn, sha256.Sum256(fmt.Append(nil, got)), profile)
	return err
}

// normal returns random points, one after another.
func normal(s *lockstep.Stream, n int, seed uint64) (linalg.Matrix[float32], error) {
	data, err := lockstep.Alloc[float32](s, n*dimensions)
	if err == nil {
		err = random.Normal(s, data, seed, 0)
	}
	if err != nil {
		return linalg.Matrix[float32]{}, err
	}
	return linalg.View(data, n, dimensions, dimensions)
}

// columnMajor returns the same matrix, stored a column at a time.
func columnMajor(s *lockstep.Stream, m linalg.Matrix[float32]) (linalg.Matrix[float32], error) {
	rows, cols := m.Dims()
	transposed, err := linalg.New[float32](s, cols, rows)
	if err == nil {
		err = linalg.Transpose(s, transposed, m)
	}
	return transposed.T(), err
}
