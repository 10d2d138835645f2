package main

import (
	"context"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/peers"
)

func ourSide(w *workload, s *lockstep.Stream) side {
	return side{name: "Lockstep", stream: s, run: w.ours}
}

// plainSide needs a stream of the CPU, for making and comparing its data.
func plainSide(w *workload, s *lockstep.Stream) side {
	return side{name: "plain Go", stream: s, inGo: true, tolerance: w.plainTolerance, run: func(d *dataset) error {
		w.plain(d)
		return nil
	}}
}

// A peerCompiler holds the baselines as another compiler built them: with Lockstep's
// arithmetic, and with its default flags. Both are nil if it is missing.
type peerCompiler struct {
	name        string
	stream      *lockstep.Stream
	same, usual *peers.Baselines
}

type baselineBuilder func(context.Context, *lockstep.Device, peers.Source, peers.Arithmetic) (*peers.Baselines, error)

// peerCompiler builds a group's baselines for a device, which is nil if it is missing.
func (b *bench) peerCompiler(ctx context.Context, name string, dev *lockstep.Device, build baselineBuilder, g group) peerCompiler {
	if dev == nil {
		return peerCompiler{}
	}
	r := peerCompiler{name: name, stream: dev.Stream()}
	var err error
	if r.same, err = build(ctx, dev, g.baselines, peers.Same); err == nil && g.defaultFlags && !b.brief {
		r.usual, err = build(ctx, dev, g.baselines, peers.Default)
	}
	b.missing(name, err)
	return r
}

// sides returns the baseline with Lockstep's arithmetic, and that with default flags.
func (r peerCompiler) sides(w *workload) (same, usual side) {
	baseline := func(name string, t *peers.Baselines, allowed tolerance) side {
		if t == nil {
			return side{}
		}
		return side{name: name, stream: r.stream, tolerance: allowed, run: func(d *dataset) error { return w.baseline(d, t) }}
	}
	return baseline(r.name, r.same, w.baselineTolerance), baseline(r.name+" with default flags", r.usual, w.defaultTolerance)
}

// wanted returns the workloads that the command line asks for.
func (b *bench) wanted(all ...*workload) []*workload {
	return slices.DeleteFunc(all, func(w *workload) bool { return !b.wants(w.name) })
}

func (b *bench) wants(name string) bool {
	return b.filter.MatchString(name) && !b.skip.MatchString(name)
}
