package queue

import (
	"context"
	"errors"
	"maps"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
)

// A Handle is one caller's way to a queue.
type Handle struct {
	Queue *Queue
	// Context ends any wait for room in the queue, or for memory.
	Context context.Context
}

// Alloc makes v own size bytes of device memory, with any contents, for work on the queue.
func (h Handle) Alloc(v *memory.View, size int) error {
	if err := h.Queue.line.Err(); err != nil {
		return err
	}
	return h.Queue.dev.Heap.Alloc(h.Context, v, size, h.Queue.line)
}

// ErrBusy is the answer to [Immediate] work that would have to wait.
var ErrBusy = errors.New("the stream is busy")

// bytesPerNumber makes staged bytes count towards a queue's depth.
const bytesPerNumber = 32 << 10

// Submit queues c. A command with no work is only checked.
func (h Handle) Submit(c *Command) error {
	q := h.Queue
	if err := q.check(c); err != nil || c.Work == nil {
		return err
	}
	for i := range c.Accesses {
		if p := c.Accesses[i].View.Contents().Initialised; p.Timeline != nil && p.Timeline != q.line && !p.Passed() {
			if err := h.orderAfter(p); err != nil {
				return err
			}
		}
	}
	if err := q.lockWithRoom(h.Context); err != nil {
		return err
	}
	defer q.line.Unlock()
	return q.issue(c)
}

func (q *Queue) check(c *Command) error {
	if err := q.line.Err(); err != nil {
		return err
	}
	for i := range c.Accesses {
		a := &c.Accesses[i]
		if err := a.View.UsableBy(q.dev.Heap, a.Mode&Writes != 0); err != nil {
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
	return h.Submit(&Command{Name: "Wait", Work: &waitFor{line: p.Timeline, fence: fence}})
}

// lockWithRoom locks the timeline once the queue has room for a command. There is
// a checkpoint in each quarter of its depth, so that it fills as it drains.
func (q *Queue) lockWithRoom(ctx context.Context) error {
	for {
		if err := q.line.LockOpen(); err != nil {
			return err
		}
		issued := q.line.Issued()
		if issued-q.last.at >= q.dev.depth/4 {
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
func (q *Queue) issue(c *Command) error {
	var launch *Launch
	var wait *waitFor
	idle, instant := q.line.Completed() == q.line.Issued(), false
	switch w := c.Work.(type) {
	case *Launch:
		launch = w
	case *waitFor:
		wait = w
	case Nothing:
		instant = idle
	case Immediate:
		if instant = idle; !idle {
			return ErrBusy
		}
	}
	if launch != nil || wait != nil {
		if err := q.fenceNewBuffers(); err != nil {
			return err
		}
	}

	here := q.line.Issue(1 + c.Staged/bytesPerNumber)
	if instant {
		defer q.line.Complete(here.At)
	}
	for i := range c.Accesses {
		a := &c.Accesses[i]
		if err := a.View.UseAt(here); err != nil {
			return a.blame(err)
		}
		if a.Mode&Initialises != 0 {
			a.View.Contents().Initialised, q.initialised = here, here.At
		}
	}

	e := entry{at: here.At, queued: q.dev.ledger.Now(), record: noRecord, retired: c.Retired}
	if launch != nil {
		if err := q.prepare(launch, here, &e); err != nil {
			return err
		}
	}
	err := c.Work.issue(q.driver)
	switch {
	case launch != nil && launch.parts > 0: // even if a later part failed
		q.launches += launch.parts
		e.launches = q.launches
	case err != nil:
		return err
	case wait != nil:
		q.waited(wait)
	}
	q.note(&e, c)
	return err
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

// prepare holds a launch's code, and gives it a fault record if it needs one.
func (q *Queue) prepare(l *Launch, here timeline.Point, e *entry) (err error) {
	if !l.Code.Note(here) {
		return errs.Closed("program")
	}
	if l.Signature == nil {
		return nil
	}
	if len(l.Signature.Sites) > 0 || q.races != nil {
		e.signature = l.Signature
		e.record, err = q.records.take(q.driver)
	}
	l.setRecord(q.records.device, max(e.record, 0))
	return err
}

// waited notes that the driver has queued w.
func (q *Queue) waited(w *waitFor) {
	maps.DeleteFunc(q.after, func(t *timeline.Timeline, at int64) bool { return t.Completed() >= at })
	q.after[w.line] = max(q.after[w.line], w.fence.At())
	if w.event == nil || w.event.queue == q {
		return
	}
	q.open.waits = append(q.open.waits, eventWait{w.event, q.dev.ledger.Now()})
	if q.races != nil {
		q.dev.checker.StreamWaits(&q.order, w.event.checkpoint.clock)
	}
}
