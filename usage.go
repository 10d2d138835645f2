package lockstep

import (
	"context"
	"slices"
	"sync"
)

// A usage knows which queued work needs an object, so that the object can be
// closed at any time and freed once that work is done.
//
// Locks are taken in this order: a pool's or the graveyard's, a stream's, a usage's.
type usage struct {
	mu     sync.Mutex
	closed bool
	last   []place // on each stream; fixed once closed
}

// A place is one operation of one stream.
type place struct {
	stream *Stream
	at     int64
}

func (p place) passed() bool { return p.stream.done.Load() >= p.at }

// note records that the operation which s is queueing needs the object, and
// reports whether that is still open. s.mu is held.
func (u *usage) note(s *Stream) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.closed {
		return false
	}
	for i := range u.last {
		if u.last[i].stream == s {
			u.last[i].at = s.queued
			return true
		}
	}
	u.last = append(slices.DeleteFunc(u.last, place.passed), place{s, s.queued})
	return true
}

// close refuses further uses, and reports whether it is the first to.
func (u *usage) close() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	first := !u.closed
	u.closed = true
	return first
}

func (u *usage) open() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return !u.closed
}

// freeFor reports whether the closed object is known to be unused, other than
// by earlier work on s, which may be nil.
func (u *usage) freeFor(s *Stream) bool {
	return !slices.ContainsFunc(u.last, func(p place) bool { return p.stream != s && !p.passed() })
}

// pollFor is like freeFor, but asks the drivers.
func (u *usage) pollFor(s *Stream) bool {
	return !slices.ContainsFunc(u.last, func(p place) bool { return p.stream != s && !p.stream.poll(p.at) })
}

// A graveyard holds closed objects until no queued work needs them.
type graveyard struct {
	mu     sync.Mutex
	graves []grave
}

type grave struct {
	*usage
	free func() error
}

// bury calls free once the closed u has no more users: at once, if it can.
func (g *graveyard) bury(u *usage, free func() error) error {
	if u.pollFor(nil) {
		return free()
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.graves = append(g.graves, grave{u, free})
	return nil
}

// reap frees the objects that are known to be unused.
func (g *graveyard) reap() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.graves) == 0 {
		return nil
	}
	var errs []error
	g.graves = slices.DeleteFunc(g.graves, func(dead grave) bool {
		unused := dead.freeFor(nil)
		if unused {
			errs = append(errs, dead.free())
		}
		return unused
	})
	return together(errs...)
}

// drain waits until all that is buried now can be freed, and frees it.
func (g *graveyard) drain(ctx context.Context) error {
	g.mu.Lock()
	graves := slices.Clone(g.graves)
	g.mu.Unlock()
	for _, dead := range graves {
		for _, p := range dead.last {
			if err := p.stream.await(ctx, p.at); err != nil {
				return err
			}
		}
	}
	return g.reap()
}

// tidy frees what finished work has stopped needing. Whoever closed those
// objects is gone, so errors go to the log.
func (d *Device) tidy() {
	if d.enter() != nil {
		return
	}
	defer d.leave()
	d.warnFreeing(d.retired.reap())
}

func (d *Device) warnFreeing(err error) {
	if err != nil {
		d.log.Warn("freeing a closed object", "error", err)
	}
}
