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
	return side{name: "plain Go", stream: s, inGo: true, slack: w.plainSlack, run: func(p *place) error {
		w.plain(p)
		return nil
	}}
}

// A rival is a compiler that has built the twins both ways, unless it is missing.
type rival struct {
	name        string
	stream      *lockstep.Stream
	same, usual *peers.Twins
}

type twinBuilder func(context.Context, *lockstep.Device, peers.Arithmetic) (*peers.Twins, error)

func (b *bench) rival(ctx context.Context, name string, dev *lockstep.Device, build twinBuilder) rival {
	r := rival{name: name, stream: dev.Stream()}
	var err error
	if r.same, err = build(ctx, dev, peers.Same); err == nil {
		r.usual, err = build(ctx, dev, peers.Default)
	}
	b.missing(name, err)
	return r
}

// sides returns the twin with Lockstep's arithmetic, and that with default flags.
func (r rival) sides(w *workload) (same, usual side) {
	twin := func(name string, t *peers.Twins, allowed slack) side {
		if t == nil {
			return side{}
		}
		return side{name: name, stream: r.stream, slack: allowed, run: func(p *place) error { return w.twin(p, t) }}
	}
	return twin(r.name, r.same, w.twinSlack), twin(r.name+" with default flags", r.usual, w.defaultSlack)
}

// wanted returns the workloads that the command line asks for.
func (b *bench) wanted(all ...*workload) []*workload {
	return slices.DeleteFunc(all, func(w *workload) bool { return !b.wants(w.name) })
}

func (b *bench) wants(name string) bool { return b.filter.MatchString(name) }
