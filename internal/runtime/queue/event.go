package queue

import (
	"context"
	"sync"
	"time"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/poison"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
)

// An Event is a ticket that other queues can wait for, and that has a time.
type Event struct {
	Ticket
	mu    sync.Mutex
	fence *timeline.Fence // ahead of the read of fault records, which should not be timed; nil once closed
}

// Record returns an event for the work so far.
func (h Handle) Record() (*Event, error) {
	q := h.Queue
	began := ledger.Now()
	if err := q.lockWithRoom(h.Context); err != nil {
		return nil, err
	}
	defer q.line.Unlock()
	fence, err := q.line.Fence(q.line.Issue(1).At)
	if err != nil {
		return nil, err
	}
	c, err := q.checkpoint()
	if err != nil {
		return nil, err
	}
	e := &Event{Ticket: Ticket{q, c, poison.Wait{Notices: &c.notices, Began: began}}, fence: fence.Retain()}
	if !q.dev.events.Add(e) {
		e.Close()
		return nil, errs.Closed("device")
	}
	return e, nil
}

// WaitFor holds back later work until e has happened. If the driver cannot wait for
// the events of that device, the caller does.
func (h Handle) WaitFor(e *Event) error {
	fence, err := e.hold()
	if err != nil {
		return err
	}
	defer fence.Release()
	w := &waitFor{waiter: h.Queue, line: e.queue.line, fence: fence, event: e}
	if owner := e.queue.dev; owner != h.Queue.dev && !h.Queue.dev.Reaches(owner) {
		if err := (Mark{e.queue, fence.At()}).Wait(h.Context); err != nil {
			return err
		}
		w.passed = true
	}
	return h.Submit(&Command{Name: "Wait", Work: w})
}

// hold returns the event's fence, retained.
func (e *Event) hold() (*timeline.Fence, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.fence == nil {
		return nil, errs.Closed("event")
	}
	return e.fence.Retain(), nil
}

// Wait is [Ticket.Wait], if e is open.
func (e *Event) Wait(ctx context.Context) error {
	fence, err := e.hold()
	if err != nil {
		return err
	}
	fence.Release()
	return e.Ticket.Wait(ctx)
}

// Done reports whether e has happened, and if so returns what Wait would.
func (e *Event) Done() (bool, error) {
	fence, err := e.hold()
	if err != nil {
		return false, err
	}
	fence.Release()
	if done, err := (timeline.Point{Timeline: e.queue.line, At: e.checkpoint.at}).Poll(); !done {
		return false, err
	}
	return true, e.Ticket.Wait(context.Background())
}

// Since returns the device's time from start to e.
func (e *Event) Since(start *Event) (time.Duration, error) {
	var fences [2]*timeline.Fence
	for i, event := range [2]*Event{start, e} {
		fence, err := event.hold()
		if err != nil {
			return 0, err
		}
		defer fence.Release()
		if happened, err := fence.Event.Done(); err != nil {
			return 0, err
		} else if !happened {
			return 0, errs.Invalid("the event has not happened yet: wait for it first")
		}
		fences[i] = fence
	}
	if from, to := start.queue.dev, e.queue.dev; from != to {
		return 0, errs.OtherDevice("starting event", from.ID, to.ID)
	}
	return fences[1].Event.Since(fences[0].Event)
}

// Close frees the driver's event. Queues that wait for it still do.
func (e *Event) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.fence != nil {
		e.queue.dev.events.Remove(e)
		e.fence.Release()
		e.fence = nil
	}
}
