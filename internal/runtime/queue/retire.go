package queue

import (
	"context"
	"fmt"
	"slices"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/poison"
	"github.com/lockstep-go/lockstep/internal/runtime/report"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
)

// retireUpTo waits for the checkpoint at, and retires the segments up to it. The
// work that a segment has waited for goes first, so poison spreads as data did.
func (q *Queue) retireUpTo(ctx context.Context, at int64) error {
	here := timeline.Point{Timeline: q.line, At: at}
	for {
		if err := here.Wait(ctx); err != nil {
			return err
		}
		q.line.Lock()
		if q.retired >= at {
			q.line.Unlock()
			return nil
		}
		s := q.segments[0]
		q.line.Unlock()

		for _, d := range s.after {
			if err := d.queue.retireUpTo(ctx, d.at); err != nil {
				return err
			}
		}
		if err := q.retire(&s); err != nil || s.end.at >= at {
			return err
		}
	}
}

// retire retires s, unless another goroutine has.
func (q *Queue) retire(s *segment) error {
	q.retiring.Lock()
	defer q.retiring.Unlock()
	if q.lost != nil || q.retired >= s.end.at {
		return q.lost
	}
	aborts := q.takeAborts(s.end.at)
	var callbacks []func()
	faulted := false

	ledger.Lock()
	for _, d := range s.after {
		if d.wait != nil {
			q.notices.Inherit(d.wait, d.queued)
		}
	}
	if len(aborts) > 0 || len(s.outcomes) > 0 || poison.Near(s.accesses) {
		callbacks, faulted = q.findErrors(s, aborts)
	}
	s.end.notices = q.notices.Checkpoint()
	ledger.Unlock()

	q.addToProfile(s.timings)
	for _, f := range callbacks {
		f()
	}
	q.line.Lock()
	defer q.line.Unlock()
	if faulted {
		q.records.markDirty(s.records)
	}
	q.drop()
	return nil
}

// findErrors raises the errors of the commands in s, and lets them follow the data. It
// returns the callbacks to make, and whether a fault record was written. The ledger is locked.
func (q *Queue) findErrors(s *segment, aborts []abort) (callbacks []func(), faulted bool) {
	accesses, outcomes, none := s.accesses, s.outcomes, new(outcome)
	for i := range s.entries {
		e, o := &s.entries[i], none
		if e.hasOutcome {
			o, outcomes = &outcomes[0], outcomes[1:]
		}
		var own *poison.Cause
		switch {
		case o.fault.record != nil && report.Faulted(o.fault.record):
			own, faulted = q.notices.Raise(poison.Fault, q.decodeFault(&o.fault)), true
		case len(aborts) > 0 && slices.ContainsFunc(aborts, func(a abort) bool { return a.dropped(e) }):
			own = q.notices.Raise(poison.Abort, fmt.Errorf("a launch of kernel %s was %w", e.name, errs.ErrAborted))
		case o.race != nil:
			own = q.notices.Raise(poison.Fault, o.race)
		}
		cause := poison.Apply(accesses[:e.accesses], e.queued, own)
		accesses = accesses[e.accesses:]
		if e.visible && cause != nil {
			q.spoilt = e.at
		}
		if retired := o.retired; retired != nil {
			callbacks = append(callbacks, func() { retired(cause) })
		} else if cause != nil && (e.exports || e.visible && own == nil) { // an error of its own has a notice already
			q.notices.Repeat(cause)
		}
	}
	return callbacks, faulted
}

// decodeFault returns the error in the record of f.
func (q *Queue) decodeFault(f *faultSource) error {
	if q.races != nil {
		if race := q.races.TakeRace(uint32(f.index + 1)); race != nil {
			return race
		}
	}
	fault, err := report.DecodeFault(f.signature, f.record)
	if err != nil {
		return err
	}
	fault.CalledBy = f.caller
	return q.dev.newFault(fault)
}

// discard gives up the work of a closed queue whose device is lost.
func (q *Queue) discard(err error) {
	q.retiring.Lock()
	defer q.retiring.Unlock()
	q.lost = err
	q.line.Fail(err)
	q.line.Lock()
	defer q.line.Unlock()
	for _, s := range append(q.segments, q.open) {
		for _, t := range s.timings {
			q.closeTiming(t)
		}
	}
}
