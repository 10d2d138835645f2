package main

import (
	"context"
	"fmt"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/bench/peers"
)

func (b *bench) gpuHarness() harness { return harness{deviceClock, 2 * time.Millisecond, b.rounds} }

func (b *bench) cudaKernels(ctx context.Context) {
	if dev, err := b.open("cuda"); !b.missing("CUDA", err) {
		b.paragraph("%s. The peer is CUDA C++, from `nvcc -O3 -fmad=false`.", describe(dev))
		b.baselineTable(ctx, b.gpuHarness(), b.gpuSizes, "nvcc", dev, b.toolkit.CUDABaselines)
	}
}

func (b *bench) openCLKernels(ctx context.Context) {
	if dev, err := b.openCL(backend.GPU, ""); !b.missing("an OpenCL GPU", err) {
		b.paragraph("%s. The peer is OpenCL C.", describe(dev))
		b.baselineTable(ctx, b.gpuHarness(), b.gpuSizes, "OpenCL C", dev, peers.OpenCLBaselines)
	}
}

func (b *bench) bandwidth(ctx context.Context) {
	dev, err := b.open("cuda")
	if b.missing("CUDA", err) {
		return
	}
	n, s := b.gpuSizes.long, dev.Stream()
	w := saxpy(n)
	baseline, _ := b.peerCompiler(ctx, "nvcc", dev, b.toolkit.CUDABaselines, group{baselines: peers.Twelve}).sides(w)
	copying := side{name: "copy", stream: s, unverified: true, run: func(d *dataset) error { return lockstep.Copy(s, d.words[1], d.words[0]) }}
	b.table("saxpy, "+w.size, "Bandwidth", "Of a copy's")
	times, err := b.gpuHarness().measure(ctx, w, ourSide(w, s), baseline, copying)
	if b.failed(w.name, err) {
		return
	}
	times[2] = times[2].times(1.5) // for as many bytes as saxpy moves
	for i, name := range []string{"Lockstep", "nvcc", "a copy"} {
		if times[i] != nil {
			b.row(name, fmt.Sprintf("%.0f GB/s", 12*float64(n)/times[i].median()/1e9), times[2].over(times[i]).ratio())
		}
	}
}
