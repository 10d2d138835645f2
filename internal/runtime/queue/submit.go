package queue

import (
	"context"
	"errors"
	"maps"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
)

// ErrBusy is the answer to [Immediate] work that would have to wait.
var ErrBusy = errors.New("the stream is busy")

// Submit queues c. A command with no work is only checked.
func (h *Handle) Submit(c *Command) error {
	q := h.Queue
	unordered, err := q.check(c)
	if err != nil || c.Work == nil {
		return err
	}
	if h.Capture != nil {
		return h.capture(c)
	}
	caller := h.Caller
	if c.caller != "" {
		caller = c.caller
	}
	if w, ok := c.Work.(Deferred); ok {
		return w(Handle{Queue: q, Context: h.Context, Caller: caller})
	}
	if unordered {
		if err := h.orderAfterNewBuffers(c); err != nil {
			return err
		}
	}
	if err := q.lockWithRoom(h.Context); err != nil {
		return err
	}
	defer q.line.Unlock()
	switch w := c.Work.(type) {
	case *Launch:
		return q.issueLaunch(w, c, caller)
	case *graphRun:
		return q.issueGraph(w, c, caller)
	}
	return q.issue(c, caller)
}

// Check returns the error that Submit would, for a closed stream or an unfit buffer.
func (h Handle) Check(c *Command) error {
	_, err := h.Queue.check(c)
	return err
}

// check is [Handle.Check]. It also reports whether another queue has yet to initialise a buffer of c.
func (q *Queue) check(c *Command) (unordered bool, err error) {
	if err := q.line.Err(); err != nil {
		return false, err
	}
	accesses := c.Accesses
	for i := range accesses {
		a := &accesses[i]
		if err := a.View.UsableBy(q.dev.Heap, a.Mode&Writes != 0); err != nil {
			return false, a.blame(err)
		}
		unordered = unordered || q.mustAwait(a.View.Contents().Initialised)
	}
	return unordered, nil
}

// mustAwait reports whether p, which may be zero, is unfinished work of another queue.
func (q *Queue) mustAwait(p timeline.Point) bool {
	return p.Timeline != q.line && p.Timeline != nil && !p.Passed()
}

func (a *Access) blame(err error) error {
	if a.Arg == 0 {
		return err
	}
	return errs.Argument(a.Arg, a.Param, err)
}

func (h Handle) orderAfterNewBuffers(commands ...*Command) error {
	for _, c := range commands {
		for i := range c.Accesses {
			if p := c.Accesses[i].View.Contents().Initialised; h.Queue.mustAwait(p) {
				if err := h.orderAfter(p); err != nil {
					return err
				}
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
func (q *Queue) issue(c *Command, caller string) (err error) {
	instant := false
	switch c.Work.(type) {
	case *waitFor:
		err = q.fenceNewBuffers()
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
	here, queued := q.line.Issue(c.numbers()), ledger.Now()
	if instant {
		defer q.line.Complete(here.At)
	}
	if err := q.claim(c, here); err != nil {
		return err
	}
	switch w, isWait := c.Work.(*waitFor); {
	case isWait:
		if err = w.issue(q.commands); err == nil {
			q.waited(w)
		}
	case q.dev.Profile == nil:
		err = c.Work.issue(q.commands)
	default:
		err = q.sendTimed(c, caller)
	}
	if err == nil {
		q.note(c, position{here.At, queued}, 0)
	}
	return err
}

// issueLaunch is issue for a launch, which may need a fault record.
func (q *Queue) issueLaunch(l *Launch, c *Command, caller string) (err error) {
	if err := q.fenceNewBuffers(); err != nil {
		return err
	}
	here, queued := q.line.Issue(c.numbers()), ledger.Now()
	if err := q.claim(c, here); err != nil {
		return err
	}
	const none = -1
	record := none
	if l.Signature != nil {
		if len(l.Signature.Sites) > 0 || q.races != nil {
			if record, err = q.records.take(q.driver); err != nil {
				return err
			}
		}
		l.setRecord(q.records.device, max(record, 0))
	}
	if l.parts = 0; q.dev.Profile == nil {
		err = l.issue(q.commands)
	} else {
		err = q.sendTimed(c, caller)
	}
	if l.parts == 0 {
		return err
	}
	q.launches += l.parts // even if a later part failed
	q.note(c, position{here.At, queued}, q.launches)
	if record != none {
		q.open.outcome().fault = faultSource{l.Signature, caller, q.records.get(record), record}
	}
	return err
}

// claim keeps the memory and the code of c until the work here has run.
func (q *Queue) claim(c *Command, here timeline.Point) error {
	accesses := c.Accesses
	for i := range accesses {
		a := &accesses[i]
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

// fenceNewBuffers comes ahead of work that may take long. It spares another stream
// that uses a new buffer from waiting for that work too.
func (q *Queue) fenceNewBuffers() error {
	if q.initialised == 0 {
		return nil
	}
	return q.fenceInitialised()
}

// fenceInitialised is the rare part of fenceNewBuffers, which Go can then inline.
func (q *Queue) fenceInitialised() (err error) {
	if q.initialised > q.line.Completed() && q.dev.queues.Len() > 1 {
		_, err = q.line.Fence(q.initialised)
	}
	q.initialised = 0
	return err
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
