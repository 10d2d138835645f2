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
	faulted, accesses := false, s.accesses

	ledger.Lock()
	for _, d := range s.after {
		if d.wait != nil {
			q.notices.Inherit(d.wait, d.queued)
		}
	}
	for i := range s.entries {
		e := &s.entries[i]
		var own *poison.Cause
		switch {
		case e.record != nil && report.Faulted(e.record):
			own, faulted = q.notices.Raise(poison.Fault, q.decodeFault(e)), true
		case len(aborts) > 0 && slices.ContainsFunc(aborts, func(a abort) bool { return a.dropped(e) }):
			own = q.notices.Raise(poison.Abort, fmt.Errorf("a launch of kernel %s was %w", e.name, errs.ErrAborted))
		case e.race != nil:
			own = q.notices.Raise(poison.Fault, e.race)
		}
		cause := poison.Apply(accesses[:e.accesses], e.queued, own)
		accesses = accesses[e.accesses:]
		if e.visible && cause != nil {
			q.spoilt = e.at
		}
		if retired := e.retired; retired != nil {
			callbacks = append(callbacks, func() { retired(cause) })
		} else if cause != nil && (e.exports || e.visible && own == nil) { // an error of its own has a notice already
			q.notices.Repeat(cause)
		}
	}
	s.end.notices = q.notices.Checkpoint()
	ledger.Unlock()

	q.addToProfile(s.entries)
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

// decodeFault returns the error in the fault record of e.
func (q *Queue) decodeFault(e *entry) error {
	if q.races != nil {
		if race := q.races.TakeRace(uint32(e.index + 1)); race != nil {
			return race
		}
	}
	fault, err := report.DecodeFault(e.signature, e.record)
	if err != nil {
		return err
	}
	fault.CalledBy = e.caller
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
		for _, e := range s.entries {
			q.closeTiming(e.timing)
		}
	}
}
