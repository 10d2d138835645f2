package graph

import (
	"cmp"
	"slices"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/transfer"
)

// New begins a recording.
func New(dev *queue.Device) *Graph {
	g := &Graph{dev: dev, mu: make(mutex, 1), kernels: map[*launch.Kernel]struct{}{}, settings: map[settingKey]setting{}}
	g.slots, g.byRoot = map[slotKey]*slot{}, map[memory.Root][]*slot{}
	return g
}

// lockRecording locks g, if it is being recorded.
func (g *Graph) lockRecording() error {
	g.mu.Lock()
	if g.state != recording {
		g.mu.Unlock()
		return errs.Closed("recording")
	}
	return nil
}

// Add records a call with its buffers. It returns what queueing it on h would.
func (g *Graph) Add(h queue.Handle, origin Origin, c Call, buffers ...*memory.View) error {
	if err := g.lockRecording(); err != nil {
		return err
	}
	defer g.mu.Unlock()
	if len(g.steps) == MaxSteps {
		g.refused = cmp.Or(g.refused, errs.Invalid("a graph holds at most %d calls", MaxSteps))
		return g.refused
	}
	s := &step{Call: c, origin: origin, index: len(g.steps)}
	for _, v := range buffers {
		s.slots = append(s.slots, g.slotFor(v, g.dev.Heap))
	}
	if err := g.plan(h, s); err != nil {
		return err
	}
	g.steps = append(g.steps, s)
	for _, slot := range s.slots {
		slot.steps = append(slot.steps, s)
		slot.noteWrites(s.plan.Commands)
	}
	if l, ok := c.(*launch.Recorded); ok {
		g.kernels[l.Kernel()] = struct{}{}
	}
	return nil
}

// Write records a copy to dst of the bytes that src has now.
func (g *Graph) Write(h queue.Handle, origin Origin, dst *memory.View, src []byte, mode queue.Mode) error {
	gate := g.dev.Timelines.Gate
	if err := gate.Enter(); err != nil {
		return err
	}
	defer gate.Leave()
	stage := new(memory.View)
	if err := h.Stage(stage, len(src)); err != nil {
		return err
	}
	defer stage.Close() // which leaves it to the graph
	copy(stage.Bytes(), src)
	return g.Add(h, origin, Func("Write", func(h queue.Handle, v []*memory.View) error {
		return transfer.WriteAsync(h, v[0], v[1], mode)
	}), dst, stage)
}

// Refuse returns the error for a call that no graph can hold, which fails the recording.
func (g *Graph) Refuse(what string) error {
	if err := g.lockRecording(); err != nil {
		return err
	}
	defer g.mu.Unlock()
	err := errs.Invalid("%s inside a recording, where work is only noted and does not run", what)
	g.refused = cmp.Or(g.refused, err)
	return err
}

// Finish ends the recording. The graph keeps the buffers that were closed during
// it. The others stay the user's to close.
func (g *Graph) Finish(h queue.Handle) (err error) {
	if err := g.lockRecording(); err != nil {
		return err
	}
	defer g.mu.Unlock()
	if g.state = recorded; g.refused != nil {
		return g.refused
	}
	g.holds = slices.DeleteFunc(g.holds, func(hold memory.Hold) bool {
		open := !hold.BufferClosed()
		if open {
			hold.Release()
		}
		return open
	})
	g.sortSlots()
	if err := g.separateResults(h); err != nil || len(g.steps) == 0 {
		return err
	}
	g.driver, err = h.NewGraph(len(g.steps))
	err = g.orWithoutDriver(err)
	for i := 0; err == nil && i < len(g.steps); i++ {
		err = g.tellDriver(g.steps[i])
	}
	return err
}
