package queue

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/profile"
)

// A timing is a command's entry in a profile, while the command has yet to run.
type timing struct {
	profile.Span
	start, end backend.Event // nil if the host has timed it
}

// A reading ties a driver's event to the profile's clock.
type reading struct {
	event backend.Event
	at    time.Duration
}

func (r *reading) close() error {
	if r.event == nil {
		return nil
	}
	return r.event.Close()
}

// joinProfile gives a new queue its track. The first also ties the device's clock
// to the host's. It needs no lock for that, since Open makes it before any other.
func (q *Queue) joinProfile() (err error) {
	d := q.dev
	if d.Profile == nil {
		return nil
	}
	if q.track = d.Profile.NewTrack(); d.origin.event != nil {
		return nil
	}
	if d.origin.event, err = q.driver.Record(); err == nil {
		err = d.origin.event.Wait()
	}
	d.origin.at = d.Profile.Now()
	return err
}

// sendTimed gives the driver the work of c between two events.
func (q *Queue) sendTimed(c *Command, caller string) (err error) {
	t := &timing{Span: profile.Span{Name: c.Name, Caller: caller, Track: q.track}}
	switch w := c.Work.(type) {
	case Nothing:
		return nil
	case Immediate:
		t.Start = q.dev.Profile.Now()
		w()
		t.Length, q.open.timings = q.dev.Profile.Now()-t.Start, append(q.open.timings, t)
		return nil
	case *Launch:
		t.Entry, t.FailedPrecondition = w.Profile, w.FailedPrecondition
	}
	if t.start, err = q.driver.Record(); err != nil {
		return err
	}
	if err = c.Work.issue(q.commands); err != nil {
		q.closeTiming(t)
		return err
	}
	if t.end, err = q.driver.Record(); err != nil {
		q.dev.Timelines.Log.Warn("work that is queued could not be timed", "error", err)
	}
	q.open.timings = append(q.open.timings, t)
	return nil
}

// addToProfile adds the commands that have run. Each start is measured from the end
// before it, since CUDA's times lose precision as they grow.
func (q *Queue) addToProfile(timings []*timing) {
	for _, t := range timings {
		if t.end != nil {
			from := cmp.Or(q.clock, q.dev.origin)
			gap, err1 := t.start.Since(from.event)
			length, err2 := t.end.Since(t.start)
			if err := cmp.Or(err1, err2); err != nil { // as on an adopted queue without profiling
				q.dev.Timelines.Log.Debug("work could not be timed", "error", err)
			} else {
				t.Start, t.Length = from.at+gap, length
				q.clock, t.end = reading{t.end, t.Start + length}, q.clock.event
			}
		}
		q.dev.Profile.Add(t.Span)
		q.closeTiming(t)
	}
}

func (q *Queue) closeTiming(t *timing) {
	for _, event := range []backend.Event{t.start, t.end} {
		if event != nil {
			q.dev.Timelines.WarnFreeing(event.Close())
		}
	}
}

// Drain waits for the work of all queues so far, and leaves its errors to their waits.
func (d *Device) Drain(ctx context.Context) error {
	for _, q := range d.queues.List() {
		t, err := Handle{Queue: q}.Ticket()
		if err == nil {
			err = q.retireUpTo(ctx, t.checkpoint.at)
		}
		if err == nil {
			q.hostWaited(t.checkpoint)
		} else if !errors.Is(err, errs.ErrClosed) {
			return err
		}
	}
	return nil
}
