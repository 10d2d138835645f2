package timeline

import (
	"context"
	"time"
)

// Poll reports whether the work has finished, and asks the driver if it must.
func (p Point) Poll() (bool, error) {
	if p.Passed() {
		return true, nil
	}
	f, err := p.Fence()
	if f == nil {
		return err == nil, err
	}
	defer f.Release()
	happened, err := f.Event.Done()
	if err != nil || !happened {
		return false, err
	}
	p.Timeline.mu.Lock()
	defer p.Timeline.mu.Unlock()
	p.Timeline.Complete(f.at)
	return true, nil
}

// finished is Poll for callers that leave errors to the next wait.
func (p Point) finished() bool {
	done, _ := p.Poll()
	return done
}

// LastAbandoned returns the number of the last work that a cancelled wait was for.
func (t *Timeline) LastAbandoned() int64 { return t.abandoned.Load() }

// Abandoned reports whether there is unfinished work that a cancelled wait was for.
func (t *Timeline) Abandoned() bool { return !Point{t, t.abandoned.Load()}.finished() }

// A watch is the one wait in the driver that all of a timeline's waiters share.
// It is always for the first fence, since any waiter may want no more than that.
type watch struct {
	fence *Fence
	over  chan struct{}
	err   error
}

// Wait waits until the work has finished.
func (p Point) Wait(ctx context.Context) error {
	t := p.Timeline
	for {
		w, isNew, err := t.watchFor(p.At)
		if w == nil {
			return err
		}
		switch {
		case !isNew:
		case ctx.Done() == nil:
			t.run(w)
		default:
			go t.run(w) // a driver's wait cannot be interrupted
		}
		select {
		case <-w.over:
			if w.err != nil {
				return w.err
			}
		case <-ctx.Done():
			t.abandon(p.At)
			return ctx.Err()
		}
	}
}

func (t *Timeline) abandon(at int64) {
	for old := t.abandoned.Load(); old < at && !t.abandoned.CompareAndSwap(old, at); {
		old = t.abandoned.Load()
	}
}

// watchFor returns the watch to wait for, or nil if at has passed. The caller
// must run a new one.
func (t *Timeline) watchFor(at int64) (w *watch, isNew bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.failure != nil && at > t.failedAt {
		return nil, false, t.failure
	}
	if t.Completed() >= at {
		return nil, false, nil
	}
	if _, err := t.Fence(at); err != nil {
		return nil, false, err
	}
	if isNew = t.watch == nil; isNew {
		t.watch = &watch{fence: t.fences[0].Retain(), over: make(chan struct{})}
	}
	return t.watch, isNew, nil
}

func (t *Timeline) run(w *watch) {
	w.err = w.fence.wait()
	t.mu.Lock()
	if t.watch = nil; w.err == nil {
		t.Complete(w.fence.at)
	}
	t.mu.Unlock()
	w.fence.Release()
	close(w.over)
}

// threads bounds the OS threads that wait inside drivers. Go ends a process
// that has ten thousand, and a program may have that many streams.
var threads = make(chan struct{}, 64)

// wait blocks until f has happened. It polls while no thread can be spared.
func (f *Fence) wait() error {
	if f.dev.CheapWaits {
		return f.Event.Wait()
	}
	for pause := 50 * time.Microsecond; ; pause = min(2*pause, 5*time.Millisecond) {
		select {
		case threads <- struct{}{}:
			defer func() { <-threads }()
			return f.Event.Wait()
		default:
		}
		if happened, err := f.Event.Done(); happened || err != nil {
			return err
		}
		time.Sleep(pause)
	}
}
