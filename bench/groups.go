package main

import (
	"context"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/peers"
)

// A group is a set of kernels that the tables sum up together.
type group struct {
	name      string
	workloads func(sizes) []*workload
	baselines peers.Source

	defaultFlags bool // its baselines are also timed with their compiler's default arithmetic
	apart        bool // it does not count among all kernels
}

var groups = []group{
	{name: "twelve", workloads: twelve, baselines: peers.Twelve, defaultFlags: true},
	{name: "suite", workloads: func(z sizes) []*workload { return suite(z.field) }, baselines: peers.Suite},
	{name: "held out", workloads: func(z sizes) []*workload { return heldOut(z.field) }, baselines: peers.HeldOut},
	{name: "maths", workloads: func(z sizes) []*workload { return maths(z.arguments) }, baselines: peers.Twelve, defaultFlags: true, apart: true},
}

// kernelTable prints the rows that the command line asks for, and sums up each
// group and then all. prepare builds a group's baselines, and returns what measures a row.
func (b *bench) kernelTable(z sizes, headings []string, prepare func(group) func(*workload) (cells []string, ratios []series, err error)) {
	b.table(append([]string{"Kernel", "Size"}, headings...)...)
	var all summary
	counted := 0
	for _, g := range groups {
		workloads := slices.DeleteFunc(g.workloads(z), func(w *workload) bool { return !b.wants(g.name + "/" + w.name) })
		if len(workloads) == 0 {
			continue
		}
		measure := prepare(g)
		var rows summary
		for _, w := range workloads {
			if cells, ratios, err := measure(w); !b.failed(w.name, err) {
				b.row(slices.Concat([]string{w.name, w.size}, cells, rows.add(w.name, ratios...))...)
			}
		}
		b.sumUp(g.name, rows)
		if !g.apart {
			all = append(all, rows...)
			counted++
		}
	}
	if counted > 1 {
		b.sumUp("all kernels", all)
	}
}

// baselineTable times kernels against their baselines on the same device.
func (b *bench) baselineTable(ctx context.Context, h harness, z sizes, name string, dev *lockstep.Device, build baselineBuilder) {
	b.kernelTable(z, []string{"Lockstep", name, "Ratio", "Default flags"}, func(g group) func(*workload) ([]string, []series, error) {
		compiler := b.peerCompiler(ctx, name, dev, build, g)
		return func(w *workload) ([]string, []series, error) {
			same, usual := compiler.sides(w)
			t, err := h.measure(ctx, w, ourSide(w, dev.Stream()), same, usual)
			if err != nil {
				return nil, nil, err
			}
			return []string{t[0].duration(), t[1].duration()}, []series{t[1].over(t[0]), t[2].over(t[0])}, nil
		}
	})
}
