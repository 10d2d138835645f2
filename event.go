package lockstep

import (
	"context"
	"runtime"
	"time"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
)

// An Event is a point in a stream. It happens when the work queued before it
// has finished. One that is never closed is freed by the garbage collector.
type Event struct{ event *queue.Event }

// Record returns an event for the work queued so far.
func (s *Stream) Record() (*Event, error) {
	if err := s.live("an event"); err != nil {
		return nil, err
	}
	event, err := s.handle.Record()
	if err != nil {
		return nil, err
	}
	e := &Event{event}
	runtime.AddCleanup(e, (*queue.Event).Close, event)
	return e, nil
}

func (e *Event) exists() bool { return e != nil && e.event != nil }

// Wait holds back the work queued after it until e has happened. It does not
// block the caller if e is from the same device, or both are CUDA's or the CPU's. For
// an event of any other device the caller waits, as [Stream.WithContext] allows.
//
// If a kernel has faulted ahead of e, and no wait has returned that yet, both
// streams report the fault. Both report a launch that was dropped too.
func (s *Stream) Wait(e *Event) error {
	if !e.exists() {
		return errs.Nil("event")
	}
	if err := s.live("a wait for an event"); err != nil {
		return err
	}
	defer runtime.KeepAlive(e)
	return s.handle.WaitFor(e.event)
}

// Wait blocks until the event has happened. Like [Stream.Sync], it returns the
// errors of the work before it.
func (e *Event) Wait(ctx context.Context) error {
	switch {
	case !e.exists():
		return errs.Nil("event")
	case ctx == nil:
		return errs.Nil("context")
	}
	defer runtime.KeepAlive(e)
	return e.event.Wait(ctx)
}

// Done reports whether the event has happened. If so it counts as a wait, and
// returns what [Event.Wait] would.
func (e *Event) Done() (bool, error) {
	if !e.exists() {
		return false, errs.Nil("event")
	}
	defer runtime.KeepAlive(e)
	return e.event.Done()
}

// Since returns the time from start to e on the device's own clock. Both must
// have happened.
func (e *Event) Since(start *Event) (time.Duration, error) {
	if !e.exists() || !start.exists() {
		return 0, errs.Nil("event")
	}
	defer runtime.KeepAlive([2]*Event{start, e})
	return e.event.Since(start.event)
}

// Close frees the event. Streams that wait for it still do.
func (e *Event) Close() error {
	if e.exists() {
		e.event.Close()
	}
	return nil
}
