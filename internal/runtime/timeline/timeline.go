// Package timeline knows how far a stream has come, and so when an object that
// queued work uses can be freed.
//
// A stream numbers its work as it is queued. An object remembers the number of
// the last work that uses it, which costs no call to the driver. Only when
// someone needs to know whether that work has finished is a driver event
// recorded, and one such fence answers for all the work before it.
//
// Locks are taken in this order: a memory pool's or the list of deferred frees,
// one timeline's, a usage's.
//
// Of this module, the package imports only backend, errs and lifetime.
package timeline

import (
	"cmp"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/lifetime"
)

// A Device is what the timelines of one device share.
type Device struct {
	Gate *lifetime.Gate
	Log  *slog.Logger
	// CheapWaits is set if waiting for one of the driver's events holds no OS thread.
	CheapWaits bool

	timelines lifetime.Set[*Timeline]
	deferred  deferredFrees
}

// A Timeline numbers the work of one stream, from 1. Its lock also protects the
// calls to that stream's driver.
type Timeline struct {
	dev    *Device
	driver backend.Stream

	issued    atomic.Int64 // the newest work; changed only under mu
	completed atomic.Int64 // all work up to here has finished
	abandoned atomic.Int64 // the last work that a cancelled wait was for
	closed    atomic.Bool

	mu       sync.Mutex
	fences   []*Fence // those after completed, in order
	watch    *watch   // the wait for the first of them, if one is under way
	failure  error    // why the work after failedAt will never run
	failedAt int64
}

// New returns the timeline of a stream that has no work yet.
func (d *Device) New(driver backend.Stream) *Timeline {
	t := &Timeline{dev: d, driver: driver}
	d.timelines.Add(t)
	return t
}

// Err returns the error for using a closed stream, or nil.
func (t *Timeline) Err() error {
	if !t.closed.Load() {
		return nil
	}
	return t.closedError()
}

func (t *Timeline) closedError() error { return cmp.Or(t.dev.Gate.Err(), errs.Closed("stream")) }

// Lock locks t, whether it is open or not.
func (t *Timeline) Lock() { t.mu.Lock() }

// LockOpen locks t, unless it is closed.
func (t *Timeline) LockOpen() error {
	t.mu.Lock()
	err := t.Err()
	if err != nil {
		t.mu.Unlock()
	}
	return err
}

// Unlock unlocks t.
func (t *Timeline) Unlock() { t.mu.Unlock() }

// Issue numbers the work that is about to be queued, which takes up n numbers. t is locked.
func (t *Timeline) Issue(n int) Point { return Point{t, t.issued.Add(int64(n))} }

// Issued returns the number of the newest work.
func (t *Timeline) Issued() int64 { return t.issued.Load() }

// Completed returns the number up to which work is known to have finished.
func (t *Timeline) Completed() int64 { return t.completed.Load() }

// Idle reports whether all work is known to have finished.
func (t *Timeline) Idle() bool { return t.Completed() == t.Issued() }

// Complete notes that all work up to at has finished. t is locked.
func (t *Timeline) Complete(at int64) {
	passed := t.fences[:t.firstFence(at+1)]
	for _, f := range passed {
		f.Release()
	}
	t.fences = slices.Delete(t.fences, 0, len(passed))
	t.completed.Store(max(t.completed.Load(), at))
}

// firstFence returns the index of the first fence that covers at, or their number.
func (t *Timeline) firstFence(at int64) int {
	i, _ := slices.BinarySearchFunc(t.fences, at, func(f *Fence, at int64) int { return cmp.Compare(f.at, at) })
	return i
}

// Fence returns the first fence that covers the unfinished work at, and records
// one if need be. t is locked, and unless it is retained the fence is good only
// for that long.
func (t *Timeline) Fence(at int64) (*Fence, error) {
	if i := t.firstFence(at); i < len(t.fences) {
		return t.fences[i], nil
	}
	if err := t.Err(); err != nil {
		return nil, err
	}
	event, err := t.driver.Record()
	if err != nil {
		return nil, err
	}
	f := &Fence{Event: event, dev: t.dev, at: t.Issued()}
	f.refs.Store(1)
	t.dev.Gate.Retain()
	t.fences = append(t.fences, f)
	return f, nil
}

// Close refuses further work. t is locked, and a fence covers the work it has.
func (t *Timeline) Close() {
	t.closed.Store(true)
	t.dev.timelines.Remove(t)
}

// Fail gives up the unfinished work of a closed timeline, whose device can do no
// more. What that work uses is free, and waits for it return err.
func (t *Timeline) Fail(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.failure, t.failedAt = err, t.Completed()
	t.Complete(t.Issued())
}

// A Fence is a driver event at a known point of a timeline.
type Fence struct {
	Event backend.Event
	dev   *Device
	at    int64
	refs  atomic.Int32 // the timeline has one until the fence has passed
}

// At returns the number of the last work that f covers.
func (f *Fence) At() int64 { return f.at }

// Retain keeps the event, and the driver, open until a matching Release.
func (f *Fence) Retain() *Fence {
	f.refs.Add(1)
	return f
}

// Release ends a Retain.
func (f *Fence) Release() {
	if f.refs.Add(-1) == 0 {
		f.dev.WarnFreeing(f.Event.Close())
		f.dev.Gate.Leave()
	}
}

// A Point is one piece of a stream's work.
type Point struct {
	Timeline *Timeline
	At       int64
}

// Passed reports whether the work is known to have finished.
func (p Point) Passed() bool { return p.Timeline.Completed() >= p.At }

// Fence returns a retained fence that covers p, or nil if p has passed.
func (p Point) Fence() (*Fence, error) {
	p.Timeline.mu.Lock()
	defer p.Timeline.mu.Unlock()
	if p.Passed() {
		return nil, nil
	}
	f, err := p.Timeline.Fence(p.At)
	if err != nil {
		return nil, err
	}
	return f.Retain(), nil
}
