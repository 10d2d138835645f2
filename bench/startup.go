package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
)

// startup measures how soon kernels can run: from text, and from the cache.
func (b *bench) startup(ctx context.Context) {
	gpu, gpuErr := b.open("cuda")
	pocl, poclErr := b.openCL(backend.CPU, poclPlatform)
	noGPU, noPoCL := b.missing("CUDA", gpuErr), b.missing("PoCL", poclErr)
	b.table("Work", "Time", "Against", "Its time", "Ratio")
	firstRun := func(dev *lockstep.Device, driver, job string) {
		if name := job + " for " + driver; b.wants(name) {
			if t, err := coldAndWarm(ctx, dev.Info().ID, job); !b.failed(name, err) {
				b.row(name+", cached", t[1].duration(), "empty caches", t[0].duration(), figure(t[0][0]/t[1][0]))
			}
		}
	}
	if !noGPU {
		firstRun(gpu, "CUDA", "first sort")
		firstRun(gpu, "CUDA", "first product")
		firstRun(gpu, "CUDA", "all libraries")
	}
	if noPoCL {
		return
	}
	if name := "source to result"; b.wants(name) {
		on := func(s *lockstep.Stream) side {
			return side{name: s.Device().Info().ID, stream: s, run: func(*dataset) error { return firstResult(ctx, s) }}
		}
		if t, err := b.cpuHarness().measure(ctx, new(workload), on(b.cpu), on(pocl.Stream())); !b.failed(name, err) {
			b.row(name+", on the CPU", t[0].duration(), "PoCL", t[1].duration(), t[1].over(t[0]).ratio())
		}
	}
	firstRun(pocl, "PoCL", "first sort")
	firstRun(pocl, "PoCL", "first product")
	firstRun(pocl, "PoCL", "all libraries")
}

const freshKernel = `package p

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func saxpy(t kernel.Thread, a float32, x, y []float32) {
	i := t.X()
	y[i] = a*x[i] + y[i] + %d
}`

// firstResult builds and runs a kernel that no cache is likely to have seen.
func firstResult(ctx context.Context, s *lockstep.Stream) error {
	n := rand.IntN(1 << 23)
	program, err := s.Device().Build(ctx, lockstep.GoSource("saxpy.go", fmt.Sprintf(freshKernel, n)))
	if err != nil {
		return err
	}
	defer program.Close()
	k, err := program.Kernel("saxpy")
	if err != nil {
		return err
	}
	x, err := lockstep.Upload(s, slices.Repeat([]float32{1}, 1024))
	if err != nil {
		return err
	}
	defer x.Close()
	if err := k.Launch(s, lockstep.Grid(x.Len()), float32(2), x, x); err != nil {
		return err
	}
	got, err := element(ctx, s, x, x.Len()-1)
	if err == nil && got != float32(3+n) {
		err = fmt.Errorf("%w: got %v, want %d", errMismatch, got, 3+n)
	}
	return err
}
