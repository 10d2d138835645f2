package main

import (
	"context"
	"errors"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/kernels"
)

// A viewPair is a workload with flat indexes, and the same work on views.
type viewPair struct {
	*workload
	onViews func(*dataset) error
}

func viewPairs(z sizes) []viewPair {
	w, h, n := z.width, z.height, z.tiled
	// The workloads declare their output first.
	matrix := func(d *dataset, index, rows, cols int) (lockstep.View2[float32], error) {
		return lockstep.NewView2(array[float32]{index: index}.on(d), rows, cols)
	}
	transposed := transpose(w, h)
	transposed.name = "copy of a transposed view"
	return []viewPair{
		{stencil(w, h), func(d *dataset) error {
			dst, err1 := matrix(d, 0, h, w)
			src, err2 := matrix(d, 1, h, w)
			return errors.Join(err1, err2, kernels.StencilViews(d.stream, lockstep.Grid(w, h), dst, src))
		}},
		{transpose(w, h), func(d *dataset) error {
			dst, err1 := matrix(d, 0, h, w)
			src, err2 := matrix(d, 1, w, h)
			return errors.Join(err1, err2, kernels.TransposeViews(d.stream, lockstep.Grid(w, h), dst, src))
		}},
		{transposed, func(d *dataset) error {
			dst, err1 := matrix(d, 0, h, w)
			src, err2 := matrix(d, 1, w, h)
			return errors.Join(err1, err2, kernels.CopyViews(d.stream, lockstep.Grid(w, h), dst, src.T()))
		}},
		{tiledProduct(n), func(d *dataset) error {
			c, err1 := matrix(d, 0, n, n)
			a, err2 := matrix(d, 1, n, n)
			b, err3 := matrix(d, 2, n, n)
			return errors.Join(err1, err2, err3, kernels.TiledProductViews(d.stream, lockstep.Grid(n, n), c, a, b))
		}},
	}
}

func (p viewPair) sides(s *lockstep.Stream) []side {
	return []side{ourSide(p.workload, s), {name: "views", stream: s, run: p.onViews}}
}

func (b *bench) views(ctx context.Context) {
	cuda, err := b.open("cuda")
	hasCUDA := !b.missing("CUDA", err)
	b.table("Kernel", "Device", "Size", "Flat", "Views", "Ratio")
	rows := func(h harness, s *lockstep.Stream, z sizes) {
		for _, p := range viewPairs(z) {
			if !b.wants(p.name) {
				continue
			}
			if t, err := h.measure(ctx, p.workload, p.sides(s)...); !b.failed(p.name, err) {
				b.row(p.name, s.Device().Info().ID, p.size, t[0].duration(), t[1].duration(), t[0].over(t[1]).ratio())
			}
		}
	}
	if hasCUDA {
		rows(b.gpuHarness(), cuda.Stream(), b.gpuSizes)
	}
	rows(b.cpuHarness(), b.cpu, b.cpuSizes)
}
