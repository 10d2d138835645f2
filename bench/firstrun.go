package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// jobVariable names a device and then, after a space, the one job that this process is to time on it.
const jobVariable = "LOCKSTEP_BENCH_JOB"

// jobs holds work that is timed in a process of its own, which has built nothing yet.
var jobs = map[string]func(context.Context, *lockstep.Stream) error{
	"first sort":    firstSort,
	"first product": firstProduct,
	"all libraries": warmLibraries,
}

// coldAndWarm times a job in two processes that share new caches: ours, and the driver's.
func coldAndWarm(ctx context.Context, device, job string) (times [2]series, err error) {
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
		var log strings.Builder
		cmd := exec.CommandContext(ctx, self)
		cmd.Stderr = &log
		cmd.Env = append(os.Environ(), jobVariable+"="+device+" "+job, "LOCKSTEP_CACHE="+dir+"/ours",
			"POCL_CACHE_DIR="+dir+"/pocl", "CUDA_CACHE_PATH="+dir+"/cuda")
		out, err := cmd.Output()
		if err != nil {
			return times, fmt.Errorf("%w: %s", err, &log)
		}
		seconds, err := strconv.ParseFloat(string(out), 64)
		if err != nil {
			return times, err
		}
		times[i] = series{seconds}
	}
	return times, nil
}

// runJob prints the seconds that a job takes on a device that is open.
func runJob(ctx context.Context, device, job string) error {
	if jobs[job] == nil {
		return fmt.Errorf("there is no job %q", job)
	}
	dev, err := lockstep.Open(device)
	if err != nil {
		return err
	}
	defer dev.Close()
	start := time.Now()
	err = jobs[job](ctx, dev.Stream())
	fmt.Print(time.Since(start).Seconds())
	return err
}

func firstSort(ctx context.Context, s *lockstep.Stream) error {
	falling := make([]float32, 1<<20)
	for i := range falling {
		falling[i] = float32(len(falling) - i)
	}
	keys, err := lockstep.Upload(s, falling)
	if err != nil {
		return err
	}
	if err := parallel.Sort(s, keys); err != nil {
		return err
	}
	return startsWith(ctx, s, keys, 1)
}

func firstProduct(ctx context.Context, s *lockstep.Stream) error {
	const n = 1024
	ones, err1 := lockstep.Upload(s, slices.Repeat([]float32{1}, n*n))
	product, err2 := lockstep.Alloc[float32](s, n*n)
	a, err3 := linalg.View(ones, n, n, n)
	c, err4 := linalg.View(product, n, n, n)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	if err := linalg.Mul(s, c, a, a); err != nil {
		return err
	}
	return startsWith(ctx, s, product, n)
}

func startsWith(ctx context.Context, s *lockstep.Stream, b *lockstep.Buffer[float32], want float32) error {
	got, err := element(ctx, s, b, 0)
	if err == nil && got != want {
		err = fmt.Errorf("%w: got %v, want %v", errMismatch, got, want)
	}
	return err
}

func warmLibraries(ctx context.Context, s *lockstep.Stream) error {
	libraries := slices.DeleteFunc(lockstep.Programs(), func(name string) bool { return !strings.Contains(name, "/kernelsrc/") })
	return s.Device().Warm(ctx, lockstep.WarmOptions{Programs: libraries})
}
