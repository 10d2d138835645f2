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
	function := func(name string, launch launcher, namesake func(float64) float64, lo, hi float32) *workload {
		near := slack{tolerance: 1e-6}
		k := &workload{name: name, size: power(n), twinSlack: near, defaultSlack: near, plainSlack: near}
		y, x := output[float32](k, n), input[float32](k, n, between(lo, hi))
		k.ours = func(p *place) error { return launch(p.stream, lockstep.Grid(n), y.on(p), x.on(p)) }
		k.twin = func(p *place, t *peers.Twins) error {
			return t.Launch(p.stream, "each_"+name, peers.Line(n), y.on(p), x.on(p))
		}
		k.plain = func(p *place) { plain.Each(y.in(p), x.in(p), namesake) }
		return k
	}
	return []*workload{
		function("exp", kernels.Exp, math.Exp, -20, 20),
		function("log", kernels.Log, math.Log, 0.001, 1000),
		function("sin", kernels.Sin, math.Sin, -100, 100),
	}
}

// A duel is a routine of Lockstep's libraries, and its peer in another library.
type duel struct {
	*workload
	reset  func(*place) error // for ours
	peer   side               // without its stream
	target float64
}

// against returns the side of one of CUB's routines, which is missing if that is nil.
func against[T any](routine peers.Routine[T], dst, x array[T], allowed slack) side {
	peer := side{name: "CUB", slack: allowed}
	if routine != nil {
		peer.run = func(p *place) error { return routine(p.stream, dst.on(p), x.on(p)) }
	}
	return peer
}

// term has both signs, and yet gives sums that do not cancel.
var term = between(-1, 3)

func sum(n int, cub peers.CUB) duel {
	k := &workload{name: "sum", size: power(n)}
	total, x := output[float32](k, 1), input[float32](k, n, term)
	k.ours = func(p *place) error { return parallel.SumInto(p.stream, total.on(p), x.on(p)) }
	return duel{workload: k, peer: against(cub.Sum, total, x, rounding), target: 0.97}
}

// exactSum returns its result to the host, so CUB's rounded sum is fetched too.
func exactSum(ctx context.Context, n int, cub peers.CUB) duel {
	k := &workload{name: "exact sum", size: power(n)}
	total, x := output[float32](k, 1), input[float32](k, n, term)
	k.ours = func(p *place) error {
		value, err := parallel.ExactSum(ctx, p.stream, x.on(p))
		return errors.Join(err, lockstep.Fill(p.stream, total.on(p), value))
	}
	peer := against(cub.Sum, total, x, rounding)
	if queue := peer.run; queue != nil {
		peer.run = func(p *place) error {
			return errors.Join(queue(p), lockstep.Read(ctx, p.stream, make([]float32, 1), total.on(p)))
		}
	}
	return duel{workload: k, peer: peer, target: 0.8}
}

func scan[T float32 | uint32](name string, n int, fill filler, routine peers.Routine[T], allowed slack) duel {
	k := &workload{name: name, size: power(n)}
	dst, x := output[T](k, n), input[T](k, n, fill)
	k.ours = func(p *place) error { return parallel.InclusiveScan(p.stream, dst.on(p), x.on(p)) }
	return duel{workload: k, peer: against(routine, dst, x, allowed), target: 0.75}
}

func sorting(n int, cub peers.CUB) duel {
	k := &workload{name: "uint32 sort", size: power(n)}
	keys, x := output[uint32](k, n), input[uint32](k, n, randomBits)
	k.ours = func(p *place) error { return parallel.Sort(p.stream, keys.on(p)) }
	unsort := func(p *place) error { return lockstep.Copy(p.stream, keys.on(p), x.on(p)) }
	return duel{k, unsort, against(cub.Sort, keys, x, slack{}), 0.5}
}

// product returns linalg's product, and its arrays for a peer.
func product(n int) (k *workload, c, a, b array[float32]) {
	k = &workload{name: "float32 product", size: by(n, n)}
	c, a, b = matrices(k, n)
	k.ours = func(p *place) error {
		var views [3]linalg.Matrix[float32]
		for i, m := range []array[float32]{c, a, b} {
			var err error
			if views[i], err = linalg.View(m.on(p), n, n, n); err != nil {
				return err
			}
		}
		return linalg.Mul(p.stream, views[0], views[1], views[2])
	}
	return k, c, a, b
}

// longSums covers another order of a product's sums, but not TF32's rounding.
var longSums = slack{tolerance: 1e-3}

// duels gives a table to those that are wanted, and judges them.
func (b *bench) duels(ctx context.Context, t track, s *lockstep.Stream, duels ...duel) {
	b.table("Routine", "Size", "Lockstep", "Peer", "Its time", "Ratio")
	for _, d := range duels {
		if !b.wants(d.name) {
			continue
		}
		var ratio series
		d.peer.stream = s
		times, err := t.race(ctx, d.workload, side{name: "Lockstep", stream: s, run: d.ours, reset: d.reset}, d.peer)
		if !b.failed(d.name, err) {
			ratio = times[1].over(times[0])
			b.row(d.name, d.size, times[0].duration(), d.peer.name, times[1].duration(), ratio.ratio())
		}
		b.judge(d.name+", against "+d.peer.name, d.target, ratio)
	}
}
