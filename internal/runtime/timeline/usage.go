package timeline

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
)

// A Usage knows which queued work needs an object, so that the object can be
// closed at any time and freed once that work is done. The zero value is open.
type Usage struct {
	// Most objects are used by one stream, so the first to come needs no lock. It
	// stores firstAt and then loads closed, and whoever closes does the reverse.
	first   atomic.Pointer[Timeline] // set once, under mu
	firstAt atomic.Int64
	closed  atomic.Bool // set under mu

	mu     sync.Mutex
	others []Point // the last on each other timeline; fixed once closed
}

// Note records that the work being queued at p needs the object, and reports
// whether that is still open. The timeline of p is locked. An object that is just
// being closed may be kept until p has passed although the answer is no.
func (u *Usage) Note(p Point) bool {
	if u.first.Load() != p.Timeline || u.closed.Load() {
		return u.noteLocked(p)
	}
	u.firstAt.Store(p.At)
	return !u.closed.Load()
}

func (u *Usage) noteLocked(p Point) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.closed.Load() {
		return false
	}
	for i := range u.others {
		if u.others[i].Timeline == p.Timeline {
			u.others[i].At = p.At
			return true
		}
	}
	if u.first.Load() == nil {
		u.setFirst(p)
	} else {
		u.others = append(slices.DeleteFunc(u.others, Point.Passed), p)
	}
	return true
}

func (u *Usage) setFirst(p Point) {
	u.firstAt.Store(p.At)
	u.first.Store(p.Timeline)
}

// firstUse returns the last work on the first timeline, or zero.
func (u *Usage) firstUse() Point { return Point{u.first.Load(), u.firstAt.Load()} }

// NoteAll records that whatever has been queued on any stream may need the
// object, by foreign code too.
func (d *Device) NoteAll(u *Usage) {
	for _, t := range d.timelines.List() {
		if t.LockOpen() == nil {
			u.Note(t.Issue(1))
			t.Unlock()
		}
	}
}

// Last returns the last work on each timeline that needs the object.
func (u *Usage) Last() []Point {
	u.mu.Lock()
	defer u.mu.Unlock()
	if p := u.firstUse(); p.Timeline != nil {
		return append([]Point{p}, u.others...)
	}
	return slices.Clone(u.others)
}

// Succeed makes the new u wait for all that the closed old does.
func (u *Usage) Succeed(old *Usage) {
	if p := old.firstUse(); p.Timeline != nil && !p.Passed() {
		u.setFirst(p)
	}
	u.others = old.others
}

// Close refuses further uses, and reports whether it is the first to.
func (u *Usage) Close() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return !u.closed.Swap(true)
}

// Closed reports whether Close has been called.
func (u *Usage) Closed() bool { return u.closed.Load() }

// FreeFor reports whether the closed object is known to be unused, other than by
// earlier work on t, which may be nil.
func (u *Usage) FreeFor(t *Timeline) bool { return u.all(t, Point.Passed) }

// PollFor is like FreeFor, but asks the drivers.
func (u *Usage) PollFor(t *Timeline) bool { return u.all(t, Point.finished) }

func (u *Usage) all(except *Timeline, done func(Point) bool) bool {
	busy := func(p Point) bool { return p.Timeline != nil && p.Timeline != except && !done(p) }
	return !busy(u.firstUse()) && !slices.ContainsFunc(u.others, busy)
}

// deferredFrees holds closed objects until no queued work needs them.
type deferredFrees struct {
	mu      sync.Mutex
	objects []deferredFree
}

type deferredFree struct {
	usage *Usage
	free  func() error
}

// Free calls free once the closed u has no more users: at once, if it can. The
// caller keeps the driver open.
func (d *Device) Free(u *Usage, free func() error) error {
	if u.PollFor(nil) {
		return free()
	}
	d.deferred.mu.Lock()
	defer d.deferred.mu.Unlock()
	d.deferred.objects = append(d.deferred.objects, deferredFree{u, free})
	return nil
}

// FreeUnused does the deferred frees whose work is known to have finished. The
// caller keeps the driver open.
func (d *Device) FreeUnused() error {
	d.deferred.mu.Lock()
	defer d.deferred.mu.Unlock()
	if len(d.deferred.objects) == 0 {
		return nil
	}
	var failures []error
	d.deferred.objects = slices.DeleteFunc(d.deferred.objects, func(o deferredFree) bool {
		unused := o.usage.FreeFor(nil)
		if unused {
			failures = append(failures, o.free())
		}
		return unused
	})
	return errs.Join(failures...)
}

// FreeAll waits until it can do all the frees that are deferred now, and does
// them. The caller keeps the driver open.
func (d *Device) FreeAll(ctx context.Context) error {
	d.deferred.mu.Lock()
	objects := slices.Clone(d.deferred.objects)
	d.deferred.mu.Unlock()
	for _, o := range objects {
		for _, p := range o.usage.Last() {
			if err := p.Wait(ctx); err != nil {
				return err
			}
		}
	}
	return d.FreeUnused()
}

// Tidy is FreeUnused for any caller.
func (d *Device) Tidy() {
	if d.Gate.Enter() == nil {
		defer d.Gate.Leave()
		d.WarnFreeing(d.FreeUnused())
	}
}

// WarnFreeing logs the error, if any, of freeing an object whose owner is gone.
func (d *Device) WarnFreeing(err error) {
	if err != nil {
		d.Log.Warn("freeing a closed object", "error", err)
	}
}
