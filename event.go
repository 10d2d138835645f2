package lockstep

import (
	"context"
	"runtime"
	"sync"
	"time"
)

// An Event is a point in a stream. It happens when the work queued before it
// has finished. One that is never closed is freed by the garbage collector.
type Event struct {
	stream   *Stream
	held     *heldMark
	reported int64 // where the faults of the work before the event are known
}

// Record returns an event for the work queued so far.
func (s *Stream) Record() (*Event, error) {
	if err := s.begin(context.Background(), 0); err != nil {
		return nil, err
	}
	m, err := s.markAt(s.queued)
	if err == nil {
		m.refs.Add(1)
	}
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}

	e := &Event{stream: s, held: &heldMark{mark: m}}
	if !s.dev.events.add(e.held) {
		err = closed("device")
	} else {
		e.reported, err = s.checkpoint()
	}
	if err != nil {
		e.held.drop()
		return nil, err
	}
	runtime.AddCleanup(e, (*heldMark).drop, e.held)
	return e, nil
}

// Wait holds back the work queued after it until e has happened. It does not
// block the caller. The event must come from the same device.
//
// If a kernel has faulted ahead of e, and no wait has returned that yet, both
// streams report the fault.
func (s *Stream) Wait(e *Event) error {
	m, err := e.hold()
	if err != nil {
		return err
	}
	defer m.release()
	l := e.stream.bequeath(e.reported)
	if err = s.begin(context.Background(), 0); err == nil {
		if m.dev != s.dev {
			err = s.dev.stranger("event", m.dev)
		} else {
			err = s.driver.Wait(m.event)
		}
		if l.since = s.queued; err == nil && e.stream != s {
			s.legacies, l = append(s.legacies, l), nil
		}
		s.mu.Unlock()
	}
	if l != nil {
		_ = l.claim() // nobody inherits it
	}
	return err
}

// Wait blocks until the event has happened. Like [Stream.Sync], it returns the
// stream's first fault.
func (e *Event) Wait(ctx context.Context) error {
	m, err := e.hold()
	if err != nil {
		return err
	}
	m.release()
	return e.stream.finish(ctx, e.reported)
}

// Done reports whether the event has happened.
func (e *Event) Done() (bool, error) {
	m, err := e.hold()
	if err != nil {
		return false, err
	}
	defer m.release()
	return m.event.Done()
}

// Since returns the time from start to e on the device's own clock. Both must
// have happened.
func (e *Event) Since(start *Event) (time.Duration, error) {
	var marks [2]*mark
	for i, event := range [2]*Event{start, e} {
		m, err := event.hold()
		if err != nil {
			return 0, err
		}
		defer m.release()
		if happened, err := m.event.Done(); err != nil {
			return 0, err
		} else if !happened {
			return 0, invalid("the event has not happened yet: wait for it first")
		}
		marks[i] = m
	}
	if marks[0].dev != marks[1].dev {
		return 0, marks[1].dev.stranger("starting event", marks[0].dev)
	}
	return marks[1].event.Since(marks[0].event)
}

// Close frees the event. Streams that wait for it still do.
func (e *Event) Close() error {
	if e != nil && e.held != nil {
		e.held.drop()
	}
	return nil
}

// hold returns a reference to the event's mark.
func (e *Event) hold() (*mark, error) {
	if e == nil || e.held == nil {
		return nil, invalid("the event is nil")
	}
	defer runtime.KeepAlive(e)
	e.held.mu.Lock()
	defer e.held.mu.Unlock()
	if e.held.mark == nil {
		return nil, closed("event")
	}
	e.held.mark.refs.Add(1)
	return e.held.mark, nil
}

// A heldMark is an Event's reference to its mark. It stands apart so that the
// device can list it without keeping the Event alive.
type heldMark struct {
	mu   sync.Mutex
	mark *mark // nil once dropped
}

func (h *heldMark) drop() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.mark != nil {
		h.mark.dev.events.remove(h)
		h.mark.release()
		h.mark = nil
	}
}

// stranger returns the error for an object of another device.
func (d *Device) stranger(what string, owner *Device) error {
	if owner.info.ID == d.info.ID {
		return invalid("the %s belongs to another device: %s was opened twice", what, d.info.ID)
	}
	return invalid("the %s belongs to another device: %s, not %s", what, owner.info.ID, d.info.ID)
}
