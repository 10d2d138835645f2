package main

import (
	"context"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/peers"
)

type float interface{ float32 | float64 }

// sweep returns the libraries' routines at every size and shape that is timed.
func sweep(ctx context.Context) []*routine {
	return slices.Concat(sweepOf[float32](ctx), sweepOf[float64](ctx), segmentRoutines[float32](), segmentRoutines[float64](), []*routine{
		scan[uint32](1<<28, randomBits), sorting[uint32](1<<20, randomBits), sorting[uint32](1<<28, randomBits),
	})
}

func sweepOf[F float](ctx context.Context) (all []*routine) {
	gibibyte := 1 << 30 / int(unsafe.Sizeof(F(0)))
	for _, n := range []int{1 << 10, 1 << 16, 1000003, 1 << 24, gibibyte} {
		all = append(all, sum[F](n), scan[F](n, terms[F]()), sorting[F](n, spread[F](-1, 1)))
	}
	square := func(n int) form { return form{rows: n, cols: n} }
	in := func(rows, cols int) form { return form{rows: rows, cols: cols} }
	return append(all,
		exactSum[F](ctx, 1<<16), exactSum[F](ctx, 1<<26),
		scatterAdd[F](1<<16, 1<<12), scatterAdd[F](1<<12, 1<<23), scatterAdd[F](1<<24, 1<<8), scatterAdd[F](1<<24, 1<<22),

		product[F](square(64), square(64)), product[F](square(256), square(256)),
		product[F](square(1024), square(1024)), product[F](square(4096), square(4096)),
		product[F](in(1001, 1003), in(1003, 1005)),
		product[F](square(2048).t(), square(2048)), product[F](square(2048), square(2048).t()),
		product[F](in(16, 4096), square(4096)), product[F](square(4096), in(4096, 16)),
		product[F](in(4096, 32), in(32, 4096)), product[F](in(64, 131072), in(131072, 64)),

		scaledProduct[F](square(2048), square(2048)), scaledProduct[F](in(4096, 32), in(32, 4096)),
		batchProduct[F](1<<18, square(4), square(4)), batchProduct[F](1<<14, square(16), square(16)),
		batchProduct[F](1001, in(31, 33), in(33, 35)), batchProduct[F](1024, square(64), square(64)),
		batchProduct[F](32, in(512, 64), in(512, 64).t()), batchProduct[F](4, square(1024), square(1024)),
		batchProduct[F](256, square(256), in(256, 1)),

		vectorProduct[F](square(256)), vectorProduct[F](in(1001, 1003)), vectorProduct[F](square(2048)),
		vectorProduct[F](square(8192)), vectorProduct[F](square(8192).t()),
		vectorProduct[F](in(64, 1<<20)), vectorProduct[F](in(1<<20, 64).t()), vectorProduct[F](in(1<<20, 64)),

		cholesky[F](ctx, 128), cholesky[F](ctx, 1001), cholesky[F](ctx, 4096),
		solve[F](ctx, square(256), 256), solve[F](ctx, square(1001).t(), 33), solve[F](ctx, square(4096), 1), solve[F](ctx, square(4096), 4096),
		lu[F](ctx, 128), lu[F](ctx, 1001), lu[F](ctx, 4096),
		solveLU[F](1001, 1), solveLU[F](1001, 1001), solveLU[F](4096, 1),
		solveCholesky[F](1001, 1), solveCholesky[F](1001, 1001), solveCholesky[F](4096, 1),
	)
}

// A routine is a row of the sweep: a function of Lockstep's libraries, and its peers.
// It has either blas, or cub and the workload's plain.
type routine struct {
	workload
	allowed tolerance

	blas         func(*dataset, *peers.BLAS) error
	cub, atomics func(*dataset, *peers.CUB) error // the second is only shown beside it

	reset  func(*dataset) error // restores what any side overwrites
	finish func(*dataset) error // puts the peer's result in Lockstep's form
}

func newRoutine[T any](name, size string, allowed tolerance) *routine {
	return &routine{workload: workload{name: fmt.Sprintf("%s/%T/%s", name, *new(T), size)}, allowed: allowed}
}

// sweepPeers are the peers on a stream's device. A missing one is nil.
type sweepPeers struct {
	stream *lockstep.Stream
	onCPU  bool
	blas   *peers.BLAS
	cub    *peers.CUB
}

// sides returns Lockstep, its peer, and float atomics.
func (p sweepPeers) sides(r *routine) []side {
	ours := ourSide(&r.workload, p.stream)
	ours.reset = r.reset
	peer := side{stream: p.stream, inGo: p.onCPU, tolerance: r.allowed, reset: r.reset, finish: r.finish}
	atomics := peer
	switch {
	case r.blas != nil:
		if p.blas != nil {
			peer.name, peer.run = p.blas.Name, func(d *dataset) error { return r.blas(d, p.blas) }
		}
	case p.onCPU:
		peer.name, peer.run = "plain Go", plainSide(&r.workload, p.stream).run
	case p.cub != nil:
		peer.name, peer.run = "CUB", func(d *dataset) error { return r.cub(d, p.cub) }
		if r.atomics != nil {
			atomics.name, atomics.run = "atomics", func(d *dataset) error { return r.atomics(d, p.cub) }
		}
	}
	return []side{ours, peer, atomics}
}

func (b *bench) gpuSweep(ctx context.Context) {
	dev, err := b.open("cuda")
	if b.missing("CUDA", err) {
		return
	}
	b.paragraph("%s. The peer of LU, Cholesky and their solvers is cuSOLVER.", describe(dev))
	p, rows := sweepPeers{stream: dev.Stream()}, b.wantedRoutines(ctx)
	if slices.ContainsFunc(rows, func(r *routine) bool { return r.blas != nil }) {
		p.blas, err = peers.LoadCuBLAS(p.stream)
		b.missing("cuBLAS", err)
	}
	if slices.ContainsFunc(rows, func(r *routine) bool { return r.cub != nil }) {
		p.cub, err = b.toolkit.CUB(ctx)
		b.missing("CUB", err)
	}
	b.sweepTable(ctx, b.gpuHarness(), p, rows)
}

func (b *bench) cpuSweep(ctx context.Context) {
	b.paragraph("%s.", describe(b.cpu.Device()))
	blas, description, err := peers.LoadOpenBLAS(b.openBLASPath)
	if !b.missing("OpenBLAS", err) {
		b.paragraph("%s.", description)
	}
	// OpenBLAS's threads take a while to reach full speed, and then spin for long. The
	// system may show that only at its next tick.
	h := harness{hostClock(b.now, 20*time.Millisecond), 20 * time.Millisecond, b.rounds}
	b.sweepTable(ctx, h, sweepPeers{stream: b.cpu, onCPU: true, blas: blas}, b.wantedRoutines(ctx))
}

func (b *bench) wantedRoutines(ctx context.Context) []*routine {
	return slices.DeleteFunc(sweep(ctx), func(r *routine) bool { return !b.wants(r.name) })
}

func (b *bench) sweepTable(ctx context.Context, h harness, p sweepPeers, routines []*routine) {
	b.table(fmt.Sprintf("%-42s", "Routine"), "Lockstep", "Peer", "Its time", "Atomics' time", "Ratio")
	var rows summary
	for _, r := range routines {
		sides := p.sides(r)
		if t, err := h.measure(ctx, &r.workload, sides...); !b.failed(r.name, err) {
			b.row(r.name, t[0].duration(), sides[1].name, t[1].duration(), t[2].duration(), rows.add(r.name, t[1].over(t[0]))[0])
		}
	}
	b.sumUp("sweep", rows)
}
