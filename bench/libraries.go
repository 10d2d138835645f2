package main

import (
	"context"
	"errors"
	"math"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/kernels"
	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/bench/plain"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// maths returns float32 functions of kmath, against each peer's own.
func maths(n int) []*workload {
	type launcher func(*lockstep.Stream, lockstep.Shape, *lockstep.Buffer[float32], *lockstep.Buffer[float32], ...lockstep.Definition) error
	function := func(name string, launch launcher, inGo func(float64) float64, lo, hi float32) *workload {
		near := tolerance{epsilon: 1e-6}
		k := &workload{name: name, size: power(n), baselineTolerance: near, defaultTolerance: near, plainTolerance: near}
		y, x := output[float32](k, n), input[float32](k, n, between(lo, hi))
		k.ours = func(d *dataset) error { return launch(d.stream, lockstep.Grid(n), y.on(d), x.on(d)) }
		k.baseline = func(d *dataset, t *peers.Baselines) error {
			return t.Launch(d.stream, "each_"+name, peers.Line(n), y.on(d), x.on(d))
		}
		k.plain = func(d *dataset) { plain.Each(y.in(d), x.in(d), inGo) }
		return k
	}
	return []*workload{
		function("exp", kernels.Exp, math.Exp, -20, 20),
		function("log", kernels.Log, math.Log, 0.001, 1000),
		function("sin", kernels.Sin, math.Sin, -100, 100),
	}
}

// A routineRow is a row that compares a routine of Lockstep's libraries with its peer in another library.
type routineRow struct {
	*workload
	reset func(*dataset) error // for ours
	peer  side                 // without its stream
}

// against returns the side of one of CUB's routines, which is missing if that is nil.
func against[T any](routine peers.Routine[T], dst, x array[T], allowed tolerance) side {
	peer := side{name: "CUB", tolerance: allowed}
	if routine != nil {
		peer.run = func(d *dataset) error { return routine(d.stream, dst.on(d), x.on(d)) }
	}
	return peer
}

// term makes terms of both signs, whose sums still do not cancel.
var term = between(-1, 3)

func sum(n int, cub peers.CUB) routineRow {
	k := &workload{name: "sum", size: power(n)}
	total, x := output[float32](k, 1), input[float32](k, n, term)
	k.ours = func(d *dataset) error { return parallel.SumInto(d.stream, total.on(d), x.on(d)) }
	return routineRow{workload: k, peer: against(cub.Sum, total, x, rounding)}
}

// exactSum returns its result to the host, so CUB's rounded sum is fetched too.
func exactSum(ctx context.Context, n int, cub peers.CUB) routineRow {
	k := &workload{name: "exact sum", size: power(n)}
	total, x := output[float32](k, 1), input[float32](k, n, term)
	k.ours = func(d *dataset) error {
		value, err := parallel.ExactSum(ctx, d.stream, x.on(d))
		return errors.Join(err, lockstep.Fill(d.stream, total.on(d), value))
	}
	peer := against(cub.Sum, total, x, rounding)
	if queue := peer.run; queue != nil {
		peer.run = func(d *dataset) error {
			return errors.Join(queue(d), lockstep.Read(ctx, d.stream, make([]float32, 1), total.on(d)))
		}
	}
	return routineRow{workload: k, peer: peer}
}

func scan[T float32 | uint32](name string, n int, fill filler, routine peers.Routine[T], allowed tolerance) routineRow {
	k := &workload{name: name, size: power(n)}
	dst, x := output[T](k, n), input[T](k, n, fill)
	k.ours = func(d *dataset) error { return parallel.InclusiveScan(d.stream, dst.on(d), x.on(d)) }
	return routineRow{workload: k, peer: against(routine, dst, x, allowed)}
}

func sorting(n int, cub peers.CUB) routineRow {
	k := &workload{name: "uint32 sort", size: power(n)}
	keys, x := output[uint32](k, n), input[uint32](k, n, randomBits)
	k.ours = func(d *dataset) error { return parallel.Sort(d.stream, keys.on(d)) }
	restore := func(d *dataset) error { return lockstep.Copy(d.stream, keys.on(d), x.on(d)) }
	return routineRow{k, restore, against(cub.Sort, keys, x, tolerance{})}
}

// product returns linalg's product, and its arrays for a peer.
func product(n int) (k *workload, c, a, b array[float32]) {
	k = &workload{name: "float32 product", size: by(n, n)}
	c, a, b = matrices(k, n)
	k.ours = func(d *dataset) error {
		var views [3]linalg.Matrix[float32]
		for i, m := range []array[float32]{c, a, b} {
			var err error
			if views[i], err = linalg.View(m.on(d), n, n, n); err != nil {
				return err
			}
		}
		return linalg.Mul(d.stream, views[0], views[1], views[2])
	}
	return k, c, a, b
}

// longSums covers another order of a product's sums, but not TF32's rounding.
var longSums = tolerance{epsilon: 1e-3}

// libraryTable times the routines that the command line asks for against their peers.
func (b *bench) libraryTable(ctx context.Context, h harness, s *lockstep.Stream, rows ...routineRow) {
	b.table("Routine", "Size", "Lockstep", "Peer", "Its time", "Ratio")
	for _, r := range rows {
		if !b.wants(r.name) {
			continue
		}
		r.peer.stream = s
		times, err := h.measure(ctx, r.workload, side{name: "Lockstep", stream: s, run: r.ours, reset: r.reset}, r.peer)
		if !b.failed(r.name, err) {
			b.row(r.name, r.size, times[0].duration(), r.peer.name, times[1].duration(), times[1].over(times[0]).ratio())
		}
	}
}
