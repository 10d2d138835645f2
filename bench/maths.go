package main

import (
	"math"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/kernels"
	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/bench/plain"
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
