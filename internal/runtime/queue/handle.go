package queue

import (
	"bytes"
	"context"
	"slices"

	"github.com/lockstep-go/lockstep/internal/runtime/memory"
)

// A Handle is one caller's way to a queue.
type Handle struct {
	Queue *Queue
	// Context ends any wait for room in the queue, or for memory.
	Context context.Context
	// Caller says, for a profile, what the work is a part of. It may be empty.
	Caller string
	// Capture, if set, gets the commands in place of the queue.
	Capture *Capture
}

// A Capture collects commands, to be submitted later and any number of times.
type Capture struct {
	Commands []*Command
	// Holds keep the memory that was taken for them.
	Holds []memory.Hold
}

// Alloc makes v own size bytes of device memory, with any contents, for work on the queue.
func (h Handle) Alloc(v *memory.View, size int) error {
	line := h.Queue.line
	if err := line.Err(); err != nil {
		return err
	}
	if h.Capture != nil {
		line = nil // the commands may go to any queue
	}
	return h.took(v, h.Queue.dev.Heap.Alloc(h.Context, v, size, line))
}

// Stage makes v own size bytes of pinned host memory, with any contents.
func (h Handle) Stage(v *memory.View, size int) error {
	return h.took(v, h.Queue.dev.Heap.Stage(h.Context, v, size))
}

func (h Handle) took(v *memory.View, err error) error {
	if err != nil || h.Capture == nil {
		return err
	}
	hold, err := v.Hold()
	if err == nil {
		h.Capture.Holds = append(h.Capture.Holds, hold)
	}
	return err
}

// capture keeps a copy of c that shares nothing with it that could change.
func (h Handle) capture(c *Command) error {
	kept := *c
	kept.caller, kept.Accesses = h.Caller, slices.Clone(c.Accesses)
	for i := range kept.Accesses {
		a := &kept.Accesses[i]
		if a.View = a.View.Borrow(); a.Mode&Initialises != 0 {
			a.Mode = a.Mode&^Initialises | Renews
		}
	}
	switch w := c.Work.(type) {
	case Immediate:
		return ErrBusy
	case *Launch:
		l := *w
		l.Args = slices.Clone(l.Args)
		for i := range l.Args {
			l.Args[i].Value = bytes.Clone(l.Args[i].Value)
		}
		kept.Work = &l
	}
	h.Capture.Commands = append(h.Capture.Commands, &kept)
	return nil
}
