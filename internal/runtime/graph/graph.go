// Package graph records calls that queue work, and replays them.
//
// Each call is a step. It is planned by running it against a [queue.Capture], which
// leaves the commands that it would have submitted. A replay submits those again, as
// one driver graph where there are such. A step whose values or buffers have changed
// is planned anew, so it gets the checks and the code that a fresh call would.
//
// Of this module, it imports backend, and the runtime's errs, memory, queue, transfer
// and launch.
package graph

import (
	"context"
	"errors"
	"fmt"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
)

// MaxSteps is how many calls a graph can hold.
const MaxSteps = 1 << 20

// A Graph is a recording, and then what it has recorded.
type Graph struct {
	dev *queue.Device

	mu       mutex
	state    state
	refused  error // a call that the recording could not hold
	steps    []*step
	kernels  map[*launch.Kernel]struct{}
	settings map[settingKey]setting
	byName   map[string][]*step // nil until a value is set
	buffers

	stale  []*step      // to be planned before the next replay
	driver *queue.Graph // nil if the commands are submitted one by one
	last   queue.Mark   // of the last replay, whose memory the next one uses
}

// A mutex is a lock that a caller can give up waiting for, as behind a replay that
// is waiting for room. Its capacity is one.
type mutex chan struct{}

func (m mutex) Lock()   { m <- struct{}{} }
func (m mutex) Unlock() { <-m }

func (m mutex) LockContext(ctx context.Context) error {
	select {
	case m <- struct{}{}:
		return nil
	default:
	}
	select {
	case m <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

type state int

const (
	recording state = iota
	recorded
	closed
)

// A step is one recorded call, and its plan.
type step struct {
	Call
	origin Origin
	index  int
	slots  []*slot // of its buffers
	plan   queue.Capture
	stale  bool
}

// plan makes the commands of s, or leaves them as they were.
func (g *Graph) plan(h queue.Handle, s *step) error {
	views := make([]*memory.View, len(s.slots))
	for i, slot := range s.slots {
		views[i] = slot.current
	}
	var plan queue.Capture
	h.Capture, h.Caller = &plan, s.origin.Caller()
	if err := s.Queue(h, views); err != nil {
		release(plan.Holds)
		return err
	}
	release(s.plan.Holds)
	s.plan = plan
	return nil
}

func release(holds []memory.Hold) {
	for _, h := range holds {
		h.Release()
	}
}

func (g *Graph) markStale(s *step) {
	if !s.stale {
		s.stale, g.stale = true, append(g.stale, s)
	}
}

// lock locks g, if it has been recorded and is open.
func (g *Graph) lock(ctx context.Context) error {
	if err := g.mu.LockContext(ctx); err != nil {
		return err
	}
	if g.state != recorded {
		g.mu.Unlock()
		return errs.Closed("graph")
	}
	return nil
}

// Replay queues the work of g on h, after its last replay.
func (g *Graph) Replay(h queue.Handle) error {
	if user := h.Queue.Device(); user != g.dev {
		return errs.OtherDevice("graph", g.dev.ID, user.ID)
	}
	if err := g.lock(h.Context); err != nil {
		return err
	}
	defer g.mu.Unlock()
	if err := g.update(h); err != nil {
		return err
	}
	if err := g.check(h); err != nil {
		return err
	}
	if err := h.After(g.last); err != nil {
		return err
	}
	defer func() { g.last = h.Mark() }()
	if g.driver != nil {
		if err := g.orWithoutDriver(h.Run(g.driver)); err != nil || g.driver != nil {
			return err
		}
	}
	for _, s := range g.steps {
		for _, c := range s.plan.Commands {
			if err := h.Submit(c); err != nil {
				return s.blame(err)
			}
		}
	}
	return nil
}

// update plans the steps that have changed.
func (g *Graph) update(h queue.Handle) error {
	for ; len(g.stale) > 0; g.stale = g.stale[1:] {
		s := g.stale[0]
		if err := g.plan(h, s); err != nil {
			return s.blame(err)
		}
		if err := g.tellDriver(s); err != nil {
			return err
		}
		s.stale = false
	}
	return g.checkOverlaps()
}

// check finds what would stop a replay halfway.
func (g *Graph) check(h queue.Handle) error {
	for k := range g.kernels {
		if err := k.Ready(); err != nil {
			return fmt.Errorf("kernel %s: %w", k.Name(), err)
		}
	}
	for _, s := range g.steps {
		for _, c := range s.plan.Commands {
			if err := h.Check(c); err != nil {
				return s.blame(err)
			}
		}
	}
	return h.Check(new(queue.Command))
}

func (s *step) blame(err error) error {
	name := s.Name()
	if caller := s.origin.Caller(); caller != "" {
		name += " in " + caller
	}
	return fmt.Errorf("step %d (%s): %w", s.index+1, name, err)
}

func (g *Graph) tellDriver(s *step) error {
	if g.driver == nil {
		return nil
	}
	return g.orWithoutDriver(g.driver.Set(s.index, s.plan.Commands))
}

// orWithoutDriver returns err, unless it means that the driver cannot make a graph of
// this work. From then on the commands are submitted one by one.
func (g *Graph) orWithoutDriver(err error) error {
	if !errors.Is(err, backend.ErrUnsupported) {
		return err
	}
	if g.driver != nil {
		g.dev.Timelines.Log.Debug("a graph is replayed command by command", "because", err)
		g.driver.Close()
		g.driver = nil
	}
	return nil
}

// Close frees g, once its replays have run.
func (g *Graph) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.driver != nil {
		g.driver.Close()
	}
	for _, s := range g.steps {
		release(s.plan.Holds)
	}
	release(g.holds)
	for _, b := range g.made {
		b.hold.Release()
	}
	g.state, g.buffers = closed, buffers{}
	g.steps, g.stale, g.kernels, g.settings, g.byName, g.driver = nil, nil, nil, nil, nil, nil
}
