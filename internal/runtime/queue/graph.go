package queue

import (
	"cmp"
	"errors"
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/poison"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
)

// A Graph is captured commands that a driver runs in one call. The journal still
// gets an entry for each, so errors and lifetimes are those of submitting them one by
// one. Its methods are called one at a time, and each run must come after the last.
type Graph struct {
	dev    *Device
	driver backend.Graph
	usage  timeline.Usage
	steps  [][]*Command

	// The driver keeps a launch's arguments, so a step has a fault record of its own.
	records memory.View
}

// NewGraph returns a graph of empty steps, or [backend.ErrUnsupported]. A profile
// needs each command timed, and a search for races needs the queue's own records.
func (h Handle) NewGraph(steps int) (*Graph, error) {
	d := h.Queue.dev
	grapher, ok := d.Driver.(backend.Grapher)
	if !ok || d.Profile != nil || h.Queue.races != nil {
		return nil, backend.ErrUnsupported
	}
	if err := d.Timelines.Gate.Enter(); err != nil {
		return nil, err
	}
	defer d.Timelines.Gate.Leave()
	driver, err := grapher.NewGraph(steps)
	if err != nil {
		return nil, err
	}
	g := &Graph{dev: d, driver: driver, steps: make([][]*Command, steps)}
	d.graphs.Add(g)
	if err := d.Heap.Alloc(h.Context, &g.records, steps*backend.FaultSize, nil); err != nil {
		g.Close()
		return nil, err
	}
	g.records.SetLabel(GraphLabel)
	return g, nil
}

// GraphLabel names the memory that a graph takes for itself.
const GraphLabel = "graph"

// Set gives a step its commands, of which one at most is a launch. It returns
// [backend.ErrUnsupported] for those that no graph can hold.
func (g *Graph) Set(step int, commands []*Command) error {
	if err := g.dev.Timelines.Gate.Enter(); err != nil {
		return err
	}
	defer g.dev.Timelines.Gate.Leave()
	g.steps[step] = commands
	to := g.driver.Step(step)
	for _, c := range commands {
		switch w := c.Work.(type) {
		case Deferred:
			return backend.ErrUnsupported
		case *Launch:
			if w.Signature != nil {
				w.setRecord(g.records.Buffer(), step)
			}
		}
		if err := c.Work.issue(to); err != nil {
			return err
		}
	}
	return nil
}

// Close frees g once its runs have finished.
func (g *Graph) Close() {
	timelines := g.dev.Timelines
	if timelines.Gate.Enter() != nil {
		return // closing the device frees it
	}
	defer timelines.Gate.Leave()
	if g.usage.Close() {
		g.steps = nil // their buffers may be collected while the runs finish
		g.records.Close()
		g.dev.graphs.Remove(g)
		timelines.WarnFreeing(timelines.Free(&g.usage, g.driver.Close))
	}
}

// A graphRun is the work of one run of a graph.
type graphRun struct {
	graph *Graph
	parts []*Command

	// The records of the steps that can fault lie among these, and come back to arrived.
	records interval
	arrived *memory.View
}

func (*graphRun) issue(backend.Commands) error { return errors.ErrUnsupported }

// numbers returns how much of a queue's depth the run takes, which bounds the journal.
func (r *graphRun) numbers() int {
	const partsPerNumber = 16
	return 1 + min(len(r.parts)/partsPerNumber, int(r.graph.dev.depth/4))
}

// canFault returns the signature of a launch that needs its fault record read, or nil.
func canFault(c *Command) *backend.Signature {
	if l, ok := c.Work.(*Launch); ok && l.Signature != nil && len(l.Signature.Sites) > 0 {
		return l.Signature
	}
	return nil
}

// Run submits a run of g, whose commands the caller has checked. After
// [backend.ErrUnsupported] none of them is queued.
func (h Handle) Run(g *Graph) error {
	r := &graphRun{graph: g, parts: slices.Concat(g.steps...)}
	if err := h.orderAfterNewBuffers(r.parts...); err != nil {
		return err
	}
	for step, commands := range g.steps {
		if slices.ContainsFunc(commands, func(c *Command) bool { return canFault(c) != nil }) {
			if r.records.hi == 0 {
				r.records.lo = step
			}
			r.records.hi = step + 1
		}
	}
	c := &Command{Name: "Graph", Work: r, Accesses: []Access{{View: &g.records}}}
	if size := (r.records.hi - r.records.lo) * backend.FaultSize; size > 0 {
		arrived := new(memory.View)
		if err := h.Stage(arrived, size); err != nil {
			return err
		}
		r.arrived, c.Accesses = arrived, append(c.Accesses, Access{View: arrived})
		c.Retired = func(*poison.Cause) { arrived.Close() }
	}
	err := h.Submit(c)
	if err != nil {
		r.arrived.Close()
	}
	return err
}

// issueGraph is issue for a run of a graph, each of whose parts gets an entry too.
func (q *Queue) issueGraph(r *graphRun, run *Command, caller string) error {
	if err := q.fenceNewBuffers(); err != nil {
		return err
	}
	g, here, queued := r.graph, q.line.Issue(r.numbers()), ledger.Now()
	if err := q.claim(run, here); err != nil {
		return err
	}
	if !g.usage.Note(here) {
		return errs.Closed("graph")
	}
	for _, c := range r.parts {
		if err := q.claim(c, here); err != nil {
			return err
		}
	}
	offset, size := r.records.lo*backend.FaultSize, (r.records.hi-r.records.lo)*backend.FaultSize
	if size > 0 {
		if err := q.driver.Fill(g.records.Buffer(), offset, size, zeroWord); err != nil {
			return err
		}
	}
	if err := g.driver.Run(q.driver); err != nil {
		return err
	}
	if size > 0 {
		if err := q.driver.Read(r.arrived.Bytes(), g.records.Buffer(), offset); err != nil {
			return err
		}
	}
	for step, commands := range g.steps {
		for _, c := range commands {
			var launches uint64
			if l, ok := c.Work.(*Launch); ok {
				q.launches += l.parts
				launches = q.launches
			}
			q.note(c, position{here.At, queued}, launches)
			if signature := canFault(c); signature != nil {
				record := r.arrived.Bytes()[step*backend.FaultSize-offset:][:backend.FaultSize]
				q.open.outcome().fault = faultSource{signature: signature, caller: cmp.Or(c.caller, caller), record: record}
			}
		}
	}
	q.note(run, position{here.At, queued}, 0)
	return nil
}
