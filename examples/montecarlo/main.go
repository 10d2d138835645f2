// Montecarlo prices an option from random paths, which all devices share out
// among themselves as they go.
//
// Who runs which paths differs from run to run, and the answer does not: each
// path gives the same bits anywhere, and exact sums do not depend on their order.
//
// Usage:
//
//	montecarlo [-paths n] [-chunk n] [device ...]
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
	"sync"
	"sync/atomic"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

func main() {
	paths := flag.Int("paths", 1<<22, "the `number` of paths")
	chunk := flag.Int("chunk", 1<<15, "the `number` of paths that a device takes at a time")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, flag.Args(), *paths, *chunk); err != nil {
		log.Fatal(err)
	}
}

var call = option{price: 100, strike: 100, rate: 0.05, volatility: 0.2}

// A tally is what some paths have added up to.
type tally struct {
	paths           int
	values, squares parallel.Accumulator32
}

func run(ctx context.Context, w io.Writer, devices []string, paths, chunk int) error {
	if paths < 1 || chunk < 1 {
		return errors.New("it takes at least one path, and one to a chunk")
	}
	if len(devices) == 0 {
		for _, info := range lockstep.Devices() {
			if info.Unfit == "" {
				devices = append(devices, info.ID)
			}
		}
	}
	var taken atomic.Int64
	take := func() (first, n int) {
		first = int(taken.Add(int64(chunk))) - chunk
		return first, min(chunk, paths-first)
	}
	tallies, errs := make([]tally, len(devices)), make([]error, len(devices))
	var wg sync.WaitGroup
	for i, name := range devices {
		wg.Go(func() { errs[i] = tallies[i].work(ctx, name, take) })
	}
	wg.Wait()
	if err := errors.Join(errs...); err != nil {
		return err
	}

	var all tally
	for i, t := range tallies {
		fmt.Fprintf(w, "%-14s %9d paths\n", devices[i], t.paths)
		all.values.Merge(&t.values)
		all.squares.Merge(&t.squares)
	}
	n := float64(paths)
	mean, meanSquare := float64(all.values.Value())/n, float64(all.squares.Value())/n
	_, err := fmt.Fprintf(w, "price %v ± %.2g\n", mean, math.Sqrt(max(meanSquare-mean*mean, 0)/n))
	return err
}

// work runs paths on one device until none are left.
func (t *tally) work(ctx context.Context, device string, take func() (first, n int)) error {
	dev, err := lockstep.Open(device)
	if err != nil {
		return err
	}
	defer dev.Close()
	for first, n := take(); n > 0; first, n = take() {
		if err := t.add(ctx, dev.Stream(), first, n); err != nil {
			return fmt.Errorf("%s: %w", device, err)
		}
	}
	return nil
}

func (t *tally) add(ctx context.Context, s *lockstep.Stream, first, n int) error {
	const seed = 2026
	s, free := s.Scope()
	defer free()
	values, err1 := lockstep.Alloc[float32](s, n) // from the device's pool, after the first time
	squares, err2 := lockstep.Alloc[float32](s, n)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	t.paths += n
	return errors.Join(
		Payoffs(s, lockstep.Grid(n), values, squares, call, seed, first),
		t.values.AddBuffer(ctx, s, values),
		t.squares.AddBuffer(ctx, s, squares))
}
