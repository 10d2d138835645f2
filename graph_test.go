package lockstep_test

import (
	"bytes"
	"regexp"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/conformance"
)

// A rigGraph stands in for a driver's graph: it keeps each call, and makes it at each run.
type rigGraph struct {
	dev   *rigDevice
	steps []rigStep
}

type rigStep []func(backend.Stream) error

func (d *rigDevice) NewGraph(steps int) (backend.Graph, error) {
	g := &rigGraph{d, make([]rigStep, steps)}
	d.made(g)
	return g, nil
}

func (*rigGraph) String() string { return "a graph" }
func (g *rigGraph) Close() error { g.dev.closing(g); return nil }

func (g *rigGraph) Step(i int) backend.Commands {
	g.steps[i] = nil
	return &g.steps[i]
}

func (g *rigGraph) Run(s backend.Stream) error {
	if g.dev.rig.refusesGraphs {
		return backend.ErrUnsupported
	}
	g.dev.rig.graphRuns.Add(1)
	for _, call := range slices.Concat(g.steps...) {
		if err := call(s); err != nil {
			return err
		}
	}
	return nil
}

func (st *rigStep) add(call func(backend.Stream) error) error {
	*st = append(*st, call)
	return nil
}

func (st *rigStep) Write(dst backend.Buffer, offset int, src []byte) error {
	return st.add(func(s backend.Stream) error { return s.Write(dst, offset, src) })
}

func (st *rigStep) Read(dst []byte, src backend.Buffer, offset int) error {
	return st.add(func(s backend.Stream) error { return s.Read(dst, src, offset) })
}

func (st *rigStep) Copy(dst, src backend.Region, width, rows int) error {
	return st.add(func(s backend.Stream) error { return s.Copy(dst, src, width, rows) })
}

func (st *rigStep) Fill(dst backend.Buffer, offset, size int, pattern []byte) error {
	pattern = bytes.Clone(pattern)
	return st.add(func(s backend.Stream) error { return s.Fill(dst, offset, size, pattern) })
}

func (st *rigStep) Launch(k backend.Kernel, l *backend.Launch) error {
	own := *l
	own.Args = slices.Clone(l.Args)
	for i := range own.Args {
		own.Args[i].Value = bytes.Clone(own.Args[i].Value)
	}
	return st.add(func(s backend.Stream) error { return s.Launch(k, &own) })
}

func TestGraphsOfADriver(t *testing.T) {
	for _, r := range []*rig{{}, {refusesGraphs: true}} {
		report, err := conformance.Run(t.Context(), conformance.Options{Filter: regexp.MustCompile("^host/graphs/")}, r.open(t))
		ok(t, err)
		for _, c := range report.Cases {
			if result := c.Results[0]; result.Status != conformance.Passed {
				t.Errorf("%s: %s", c.Name, result.Reason)
			}
		}
		equal(t, "whether the driver ran graphs", r.graphRuns.Load() > 0, !r.refusesGraphs)
	}
}
