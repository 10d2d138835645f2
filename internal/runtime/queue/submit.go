package queue

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
)

// ErrBusy is the answer to [Immediate] work that would have to wait.
var ErrBusy = errors.New("the stream is busy")

// bytesPerNumber staged bytes take as much of a queue's depth as one command.
const bytesPerNumber = 32 << 10

// Submit queues c. A command with no work is only checked.
func (h Handle) Submit(c *Command) error {
	q := h.Queue
	if err := h.Check(c); err != nil || c.Work == nil {
		return err
	}
	if h.Capture != nil {
		return h.capture(c)
	}
	switch w := c.Work.(type) {
	case Deferred:
		h.Caller = cmp.Or(c.caller, h.Caller)
		return w(h)
	case *graphRun:
		for _, part := range w.parts {
			if err := h.orderAfterNewBuffers(part); err != nil {
				return err
			}
		}
	}
	if err := h.orderAfterNewBuffers(c); err != nil {
		return err
	}
	if err := q.lockWithRoom(h.Context); err != nil {
		return err
	}
	defer q.line.Unlock()
	return q.issue(c, h.Caller)
}

// Check returns the error that Submit would, for a closed stream or an unfit buffer.
func (h Handle) Check(c *Command) error {
	if err := h.Queue.line.Err(); err != nil {
		return err
	}
	for i := range c.Accesses {
		a := &c.Accesses[i]
		if err := a.View.UsableBy(h.Queue.dev.Heap, a.Mode&Writes != 0); err != nil {
			return a.blame(err)
		}
	}
	return nil
}

func (a *Access) blame(err error) error {
	if a.Arg == 0 {
		return err
	}
	return errs.Argument(a.Arg, a.Param, err)
}

func (h Handle) orderAfterNewBuffers(c *Command) error {
	for i := range c.Accesses {
		if p := c.Accesses[i].View.Contents().Initialised; p.Timeline != nil && p.Timeline != h.Queue.line && !p.Passed() {
			if err := h.orderAfter(p); err != nil {
				return err
			}
		}
	}
	return nil
}

// A Mark is the work that a queue had at some moment. The zero value has none.
type Mark struct {
	queue *Queue
	at    int64
}

// Mark returns the work so far.
func (h Handle) Mark() Mark { return Mark{h.Queue, h.Queue.line.Issued()} }

// Wait waits until m has finished, and leaves the errors of its work to other waits. It
// retires that work, since any stream may use the data next.
func (m Mark) Wait(ctx context.Context) error {
	at, err := m.queue.checkpointFor(m.at)
	if at == 0 {
		return err
	}
	return m.queue.retireUpTo(ctx, at)
}

// After holds back later work until m has finished. The errors of m follow its data,
// but this queue's waits do not return them.
func (h Handle) After(m Mark) error {
	q := h.Queue
	if m.queue == nil || m.queue == q {
		return nil
	}
	if q.races != nil {
		q.dev.checker.StreamWaits(&q.order, q.dev.checker.Clock(&m.queue.order, m.at))
	}
	at, err := m.queue.checkpointFor(m.at)
	if at == 0 {
		return err
	}
	if err := h.orderAfter(timeline.Point{Timeline: m.queue.line, At: at}); err != nil {
		return err
	}
	if err := q.lockWithRoom(h.Context); err != nil {
		return err
	}
	defer q.line.Unlock()
	q.line.Issue(1)
	q.open.after = append(q.open.after, dependency{queue: m.queue, at: at})
	return nil
}

// orderAfter holds the queue back until another's work has finished.
func (h Handle) orderAfter(p timeline.Point) error {
	h.Queue.line.Lock()
	ordered := h.Queue.after[p.Timeline] >= p.At
	h.Queue.line.Unlock()
	if ordered {
		return nil
	}
	fence, err := p.Fence()
	if fence == nil {
		return err
	}
	defer fence.Release()
	return h.Submit(&Command{Name: "Wait", Work: &waitFor{waiter: h.Queue, line: p.Timeline, fence: fence}})
}

// lockWithRoom locks the timeline once the queue has room for a command. There is
// a checkpoint in each half of its depth, so that it fills as it drains.
func (q *Queue) lockWithRoom(ctx context.Context) error {
	for {
		if err := q.line.LockOpen(); err != nil {
			return err
		}
		issued := q.line.Issued()
		if issued-q.last.at >= q.dev.depth/2 {
			if _, err := q.checkpoint(); err != nil {
				q.line.Unlock()
				return err
			}
		}
		if issued-q.retired < q.dev.depth {
			return nil
		}
		oldest := q.segments[0].end.at
		q.line.Unlock()
		if err := q.retireUpTo(ctx, oldest); err != nil {
			return err
		}
		q.dev.Timelines.Tidy()
	}
}

// issue hands c to the driver, and notes it in the journal. The timeline is locked.
func (q *Queue) issue(c *Command, caller string) error {
	numbers, instant := 1+c.Staged/bytesPerNumber, false
	var err error
	switch w := c.Work.(type) {
	case *Launch, *waitFor:
		err = q.fenceNewBuffers()
	case *graphRun:
		numbers, err = w.numbers(), q.fenceNewBuffers()
	case Nothing:
		instant = q.line.Idle()
	case Immediate:
		if instant = q.line.Idle(); !instant {
			err = ErrBusy
		}
	}
	if err != nil {
		return err
	}

	here := q.line.Issue(numbers)
	if instant {
		defer q.line.Complete(here.At)
	}
	if err := q.claim(c, here); err != nil {
		return err
	}
	var e entry
	e.at, e.queued, e.retired = here.At, ledger.Now(), c.Retired
	if e.name, e.caller = c.Name, caller; c.caller != "" {
		e.caller = c.caller
	}
	switch w := c.Work.(type) {
	case *Launch:
		if err = q.giveRecord(w, &e); err != nil {
			return err
		}
		if err = q.send(c, caller, &e); w.parts == 0 {
			return err
		}
		q.launches += w.parts // even if a later part failed
		e.launches = q.launches
	case *graphRun:
		if err := q.runGraph(w, here, &e); err != nil {
			return err
		}
	case *waitFor:
		if err := w.issue(q.driver); err != nil {
			return err
		}
		q.waited(w)
	default:
		if err := q.send(c, caller, &e); err != nil {
			return err
		}
	}
	q.note(&e, c)
	return err
}

// claim keeps the memory and the code of c until the work here has run.
func (q *Queue) claim(c *Command, here timeline.Point) error {
	for i := range c.Accesses {
		a := &c.Accesses[i]
		if err := a.View.UseAt(here); err != nil {
			return a.blame(err)
		}
		if a.Mode&Initialises != 0 {
			a.View.Contents().Initialised, q.initialised = here, here.At
		}
	}
	if l, ok := c.Work.(*Launch); ok && !l.Code.Note(here) {
		return errs.Closed("program")
	}
	return nil
}

// send gives the driver the work of c.
func (q *Queue) send(c *Command, caller string, e *entry) error {
	if q.dev.Profile != nil {
		return q.sendTimed(c, caller, e)
	}
	return c.Work.issue(q.driver)
}

// fenceNewBuffers comes ahead of work that may take long. It spares another stream
// that uses a new buffer from waiting for that work too.
func (q *Queue) fenceNewBuffers() (err error) {
	if q.initialised > q.line.Completed() && q.dev.queues.Len() > 1 {
		_, err = q.line.Fence(q.initialised)
	}
	q.initialised = 0
	return err
}

// giveRecord gives a launch a fault record, if it needs one.
func (q *Queue) giveRecord(l *Launch, e *entry) error {
	l.parts = 0
	if l.Signature == nil {
		return nil
	}
	if len(l.Signature.Sites) > 0 || q.races != nil {
		index, err := q.records.take(q.driver)
		if err != nil {
			return err
		}
		e.signature, e.record, e.index = l.Signature, q.records.get(index), index
	}
	l.setRecord(q.records.device, e.index)
	return nil
}

// waited notes that the driver has queued w.
func (q *Queue) waited(w *waitFor) {
	maps.DeleteFunc(q.after, func(t *timeline.Timeline, at int64) bool { return t.Completed() >= at })
	q.after[w.line] = max(q.after[w.line], w.fence.At())
	if w.event == nil || w.event.queue == q {
		return
	}
	q.open.after = append(q.open.after, dependency{w.event.queue, w.event.checkpoint.at, &w.event.wait, ledger.Now()})
	if owner := w.event.queue; owner.dev != q.dev {
		owner.hostWaited(w.event.checkpoint) // its checker cannot follow the order through this device
	} else if q.races != nil {
		q.dev.checker.StreamWaits(&q.order, w.event.checkpoint.clock)
	}
}
