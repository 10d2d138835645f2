package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/bench/peers"
)

func (b *bench) cpuHarness() harness {
	return harness{hostClock(b.now, time.Millisecond), 5 * time.Millisecond, b.rounds}
}

// The OpenCL runtimes for CPUs, by their platforms' names.
const (
	poclPlatform  = "Portable Computing Language"
	intelPlatform = "Intel"
)

// cpuRuntime returns an OpenCL runtime's device for the CPU, or nil.
func (b *bench) cpuRuntime(name, platform string) *lockstep.Device {
	dev, err := b.openCL(backend.CPU, platform)
	if b.missing(name, err) {
		return nil
	}
	b.paragraph("%s: %s.", name, describe(dev))
	return dev
}

// cpuCompilers finds PoCL and Intel's runtime, and returns what builds a group's baselines with them.
func (b *bench) cpuCompilers(ctx context.Context) func(group) (pocl, intel peerCompiler) {
	var pocl, intel *lockstep.Device
	if !b.brief {
		pocl, intel = b.cpuRuntime("PoCL", poclPlatform), b.cpuRuntime("Intel", intelPlatform)
	}
	return func(g group) (peerCompiler, peerCompiler) {
		return b.peerCompiler(ctx, "PoCL", pocl, peers.OpenCLBaselines, g), b.peerCompiler(ctx, "Intel", intel, peers.OpenCLBaselines, g)
	}
}

// cpuSides returns Lockstep, plain Go, and then the two builds of PoCL and of Intel's runtime.
func cpuSides(w *workload, s *lockstep.Stream, pocl, intel peerCompiler) []side {
	sides := []side{ourSide(w, s), plainSide(w, s), 5: {}}
	sides[2], sides[3] = pocl.sides(w)
	sides[4], sides[5] = intel.sides(w)
	return sides
}

func (b *bench) cpuKernels(ctx context.Context) {
	b.paragraph("%s.", describe(b.cpu.Device()))
	compilers := b.cpuCompilers(ctx)
	headings := []string{"Lockstep", "Plain Go", "PoCL", "Intel", "Of plain Go", "Of the faster", "Default flags"}
	b.kernelTable(b.cpuSizes, headings, func(g group) func(*workload) ([]string, []series, error) {
		pocl, intel := compilers(g)
		return func(w *workload) ([]string, []series, error) {
			t, err := b.cpuHarness().measure(ctx, w, cpuSides(w, b.cpu, pocl, intel)...)
			if err != nil {
				return nil, nil, err
			}
			return []string{t[0].duration(), t[1].duration(), t[2].duration(), t[4].duration()},
				[]series{t[1].over(t[0]), faster(t[2], t[4]).over(t[0]), faster(t[3], t[5]).over(t[0])}, nil
		}
	})
}

func (b *bench) poclKernels(ctx context.Context) {
	if dev := b.cpuRuntime("PoCL", poclPlatform); dev != nil {
		b.baselineTable(ctx, b.cpuHarness(), b.cpuSizes, "OpenCL C", dev, peers.OpenCLBaselines)
	}
}

// scaling compares what ours and plain Go gain from all cores, over one.
func (b *bench) scaling(ctx context.Context) {
	z, cores := b.cpuSizes, runtime.GOMAXPROCS(0)
	bound := []*workload{mandelbrot(z.fractal[0], z.fractal[1]), tiledProduct(z.tiled), nBody(z.bodies), blackScholes(z.vector / 4)}
	b.table("Kernel", "Size", "On one core", fmt.Sprint("Gain on ", cores), "Plain Go's gain", "Ratio")
	for _, w := range b.wanted(bound...) {
		sides := []side{ourSide(w, b.cpu), ourSide(w, b.cpu), plainSide(w, b.cpu), plainSide(w, b.cpu)}
		sides[1].cores, sides[3].cores = 1, 1
		if t, err := b.cpuHarness().measure(ctx, w, sides...); !b.failed(w.name, err) {
			ours, theirs := t[1].over(t[0]), t[3].over(t[2])
			b.row(w.name, w.size, t[1].duration(), ours.ratio(), theirs.ratio(), ours.over(theirs).ratio())
		}
	}
}

// smallLaunches times short saxpys, queued and with a wait after each.
func (b *bench) smallLaunches(ctx context.Context) {
	pocl, intel := b.cpuCompilers(ctx)(group{baselines: peers.Twelve})
	b.table("saxpy", "Size", "Lockstep", "PoCL", "Intel", "Plain Go")
	for _, mode := range []string{"queued", "awaited"} {
		for _, n := range []int{1 << 10, 1 << 16, 1 << 20} {
			w := saxpy(n)
			sides := cpuSides(w, b.cpu, pocl, intel)
			sides = []side{sides[0], sides[2], sides[4], sides[1]}
			for i, s := range sides {
				if mode == "awaited" && s.run != nil && !s.inGo {
					sides[i].run = func(d *dataset) error { return errors.Join(s.run(d), d.stream.Sync(ctx)) }
				}
			}
			if t, err := b.cpuHarness().measure(ctx, w, sides...); !b.failed(mode, err) {
				b.row(mode, w.size, t[0].duration(), t[1].duration(), t[2].duration(), t[3].duration())
			}
		}
	}
}
