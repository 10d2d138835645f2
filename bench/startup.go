package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
)

// startup measures how soon kernels can run: from text, and from the cache.
func (b *bench) startup(ctx context.Context) {
	pocl, err := b.openCL(backend.CPU, poclPlatform)
	if b.missing("PoCL", err) {
		return
	}
	b.table("Work", "Time", "Against", "Its time", "Ratio")
	if name := "source to result"; b.wants(name) {
		on := func(s *lockstep.Stream) side {
			return side{name: s.Device().Info().ID, stream: s, run: func(*dataset) error { return firstResult(ctx, s) }}
		}
		if t, err := b.cpuHarness().measure(ctx, new(workload), on(b.cpu), on(pocl.Stream())); !b.failed(name, err) {
			b.row(name+", on the CPU", t[0].duration(), "PoCL", t[1].duration(), t[1].over(t[0]).ratio())
		}
	}
	if name := "all libraries"; b.wants(name) {
		if t, err := coldAndWarm(ctx, pocl.Info().ID); !b.failed(name, err) {
			b.row(name+" for PoCL, cached", t[1].duration(), "an empty cache", t[0].duration(), fmt.Sprintf("%.0f", t[0][0]/t[1][0]))
		}
	}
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

// warmVariable names a device for which this process is only to build the libraries.
const warmVariable = "LOCKSTEP_BENCH_WARM"

// coldAndWarm times two such processes that share a new cache, with PoCL's own off.
func coldAndWarm(ctx context.Context, device string) (times [2]series, err error) {
	self, err := os.Executable()
	if err != nil {
		return times, err
	}
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return times, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	for i := range times {
		cmd := exec.CommandContext(ctx, self)
		cmd.Env = append(os.Environ(), warmVariable+"="+device, "LOCKSTEP_CACHE="+dir+"/ours", "POCL_CACHE_DIR="+dir, "POCL_KERNEL_CACHE=0")
		start := time.Now()
		if log, err := cmd.CombinedOutput(); err != nil {
			return times, fmt.Errorf("%w: %s", err, log)
		}
		times[i] = series{time.Since(start).Seconds()}
	}
	return times, nil
}

func warmLibraries(ctx context.Context, device string) error {
	dev, err := lockstep.Open(device)
	if err != nil {
		return err
	}
	defer dev.Close()
	libraries := slices.DeleteFunc(lockstep.Programs(), func(name string) bool { return !strings.Contains(name, "/kernelsrc/") })
	return dev.Warm(ctx, lockstep.WarmOptions{Programs: libraries})
}
