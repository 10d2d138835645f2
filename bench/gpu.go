package main

import (
	"context"
	"fmt"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/bench/peers"
)

func (b *bench) gpuTrack() track { return track{deviceClock, 2 * time.Millisecond, b.rounds} }

func (b *bench) cudaKernels(ctx context.Context) {
	var ratios column
	if dev, err := b.open("cuda"); !b.missing("CUDA", err) {
		b.paragraph("%s. The peer is CUDA C++, from `nvcc -O3 -fmad=false`.", describe(dev))
		ratios = b.gpuKernels(ctx, b.rival(ctx, "nvcc", dev, b.toolkit.CUDATwins))
	}
	b.judgeEach("The twelve against nvcc, each", 0.9, ratios, 12)
	b.judgeMean("The twelve against nvcc, mean", 1, ratios, 12)
}

func (b *bench) openCLKernels(ctx context.Context) {
	var ratios column
	if dev, err := b.openCL(backend.GPU, ""); !b.missing("an OpenCL GPU", err) {
		b.paragraph("%s. The peer is OpenCL C.", describe(dev))
		ratios = b.gpuKernels(ctx, b.rival(ctx, "OpenCL C", dev, peers.OpenCLTwins))
	}
	b.judgeMean("The twelve against OpenCL C on the GPU, mean", 0.9, ratios, 12)
}

// gpuKernels races kernels with their twins, and returns the ratios of the twelve.
func (b *bench) gpuKernels(ctx context.Context, r rival) column {
	rows := func(workloads []*workload) (same, usual column) {
		for _, w := range b.wanted(workloads...) {
			twin, defaultTwin := r.sides(w)
			times, err := b.gpuTrack().race(ctx, w, ourSide(w, r.stream), twin, defaultTwin)
			if !b.failed(w.name, err) {
				b.row(w.name, w.size, times[0].duration(), times[1].duration(),
					same.add(w.name, times[1].over(times[0])), usual.add(w.name, times[2].over(times[0])))
			}
		}
		return same, usual
	}
	b.table("Kernel", "Size", "Lockstep", r.name, "Ratio", "Default flags")
	same, usual := rows(twelve(b.gpuSizes))
	if len(same.ratios) > 1 {
		b.row("**geometric mean**", "", "", "", same.mean().ratio(), usual.mean().ratio())
	}
	rows(maths(b.gpuSizes.vector))
	return same
}

func (b *bench) bandwidth(ctx context.Context) {
	var ratio series
	defer func() { b.judge("Element-wise, against a copy's bandwidth", 0.97, ratio) }()
	dev, err := b.open("cuda")
	if b.missing("CUDA", err) {
		return
	}
	n, s := b.gpuSizes.long, dev.Stream()
	w := saxpy(n)
	twin, _ := b.rival(ctx, "nvcc", dev, b.toolkit.CUDATwins).sides(w)
	copying := side{name: "copy", stream: s, yardstick: true, run: func(p *place) error { return lockstep.Copy(s, p.words[1], p.words[0]) }}
	b.table("saxpy, "+w.size, "Bandwidth", "Of a copy's")
	times, err := b.gpuTrack().race(ctx, w, ourSide(w, s), twin, copying)
	if b.failed(w.name, err) {
		return
	}
	times[2] = times[2].times(1.5) // for as many bytes as saxpy moves
	for i, name := range []string{"Lockstep", "nvcc", "a copy"} {
		if times[i] != nil {
			b.row(name, fmt.Sprintf("%.0f GB/s", 12*float64(n)/times[i].median()/1e9), times[2].over(times[i]).ratio())
		}
	}
	ratio = times[2].over(times[0])
}

func (b *bench) cub(ctx context.Context) {
	dev, err := b.open("cuda")
	if b.missing("CUDA", err) {
		b.judge("Sums, scans and sort, against CUB", 0.5, nil)
		return
	}
	cub, err := b.toolkit.CUB(ctx)
	b.missing("CUB", err)
	n := b.gpuSizes.long
	b.duels(ctx, b.gpuTrack(), dev.Stream(), sum(n, cub), exactSum(ctx, n, cub),
		scan("float32 scan", n, term, cub.ScanFloats, longSums), scan("uint32 scan", n, randomBits, cub.ScanWords, slack{}),
		sorting(n, cub))
}

func (b *bench) cuBLAS(ctx context.Context) {
	const target = 0.7
	dev, err := b.open("cuda")
	if b.missing("CUDA", err) {
		b.judge("float32 product, against cuBLAS", target, nil)
		return
	}
	n := b.gpuSizes.matrix
	w, dst, x, y := product(n)
	peer := side{name: "cuBLAS", slack: longSums}
	if blas, err := peers.LoadCuBLAS(dev.Stream()); !b.missing("cuBLAS", err) {
		peer.run = func(p *place) error { return blas.Mul(dst.on(p), x.on(p), y.on(p), n) }
	}
	b.duels(ctx, b.gpuTrack(), dev.Stream(), duel{workload: w, peer: peer, target: target})
}
