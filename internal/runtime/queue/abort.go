package queue

import (
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
)

// An abort bounds the launches that one call of Abort may have dropped.
type abort struct {
	from, to int64  // their numbers on the timeline are above from, and at most to
	finished uint64 // how many of the stream's launches had ended before the call
}

// Abort stops the kernel that is running and drops the launches that are queued.
// It does not wait for the timeline's lock, which a driver may hold for as long as
// that kernel runs.
func (q *Queue) Abort() error {
	q.aborting.Lock()
	defer q.aborting.Unlock()
	if q.freed {
		return errs.Closed("stream")
	}
	a := abort{from: q.line.Completed()}
	if counter, ok := q.driver.(backend.LaunchCounter); ok {
		a.finished = counter.FinishedLaunches()
	}
	if err := q.driver.Abort(); err != nil {
		return err
	}
	a.to = q.line.Issued()
	if n := len(q.aborts); a.from < a.to && (n == 0 || q.aborts[n-1].to < a.to) {
		q.aborts = append(q.aborts, a)
	}
	return nil
}

func (q *Queue) tryAbort() {
	if err := q.Abort(); err != nil {
		q.dev.Timelines.Log.Debug("closing waits for abandoned work", "reason", err)
	}
}

// takeAborts returns the aborts that may have hit the finished work up to at, and
// forgets those that can hit no other.
func (q *Queue) takeAborts(at int64) []abort {
	q.aborting.Lock()
	defer q.aborting.Unlock()
	all := slices.Clone(q.aborts)
	q.aborts = slices.DeleteFunc(q.aborts, func(a abort) bool { return a.to <= at })
	return all
}

func (a abort) dropped(e *entry) bool {
	return a.from < e.at && e.at <= a.to && e.launches > a.finished
}
