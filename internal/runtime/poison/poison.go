// Package poison makes an error follow the data that it has spoilt.
//
// A launch that faults or is dropped poisons the ranges that it may write, and so
// does any command that reads a poisoned range. Nobody can tell which bytes a
// kernel writes, so a write is taken as a cure only if it was queued after a wait
// had reported the error. A command that also reads the range cures it only if
// the error was acknowledged: reported to a caller who had asked about it, and
// not merely to one who read other data. Poison that spreads after that must be
// acknowledged anew, or work in two passes, the second in place, would lose it.
//
// The package sees finished commands, in an order that agrees with their streams
// and events. Of this module, it imports only errs and ranges.
package poison

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/internal/runtime/ranges"
)

// A Ledger is the lock for all types of this package, and its count of
// reported errors. The zero value is ready.
type Ledger struct {
	sync.Mutex
	reports atomic.Uint64
}

// An Epoch tells which errors had been reported at some moment.
type Epoch uint64

// Now returns the present epoch. It needs no lock.
func (l *Ledger) Now() Epoch { return Epoch(l.reports.Load()) }

// A stamp is the epoch that a report began, or zero until it is made.
type stamp Epoch

func (s stamp) by(e Epoch) bool { return s != 0 && Epoch(s) <= e }

func (s *stamp) set(now stamp) { *s = cmp.Or(*s, now) }

// Ranges are the poisoned bytes of one allocation. The zero value has none.
type Ranges struct{ causes ranges.Map[*Cause] }

// Find returns the cause of the first poison in the bytes lo to hi-1, or nil.
func (r *Ranges) Find(lo, hi int) *Cause {
	if lo < hi {
		for p := range r.causes.Meeting(lo, hi) {
			return p.Value
		}
	}
	return nil
}

// An Access is a command's use of the bytes Lo to Hi-1, of which there are some.
type Access struct {
	Ranges        *Ranges
	Lo, Hi        int
	Reads, Writes bool
	// Renews marks a write that begins a new buffer, which has no past.
	Renews bool
	// Volatile marks memory that other code can write unseen. Poison that is
	// acknowledged does not spread from it.
	Volatile bool
}

// Near reports whether there is poison in any allocation that the accesses use. If
// not, [Apply] has nothing to do for commands without faults.
func Near(accesses []Access) bool {
	for i := range accesses {
		if !accesses[i].Ranges.causes.Empty() {
			return true
		}
	}
	return false
}

// Apply does to the poison what a command did to the data. The command was queued
// at an epoch, and own is its fault or nil. Apply returns what spoils its result.
func Apply(accesses []Access, queued Epoch, own *Cause) *Cause {
	if own == nil && !Near(accesses) {
		return nil
	}
	cause := spreading(accesses, queued)
	if cause != nil || own != nil {
		cause = join(cause, unreported(accesses, queued), queued)
		cause = join(cause, own, queued).spread(queued)
	}
	for _, a := range accesses {
		switch {
		case !a.Writes:
		case cause != nil:
			a.Ranges.causes.Set(a.Lo, a.Hi, cause)
		default:
			a.Ranges.causes.Remove(a.Lo, a.Hi, func(c *Cause) bool { return a.Renews || c.reported(queued) })
		}
	}
	return cause
}

// spreading returns the poison that a command reads and passes on, or nil.
func spreading(accesses []Access, queued Epoch) (cause *Cause) {
	for _, a := range accesses {
		if !a.Reads {
			continue
		}
		for p := range a.Ranges.causes.Meeting(a.Lo, a.Hi) {
			excused := p.Value.acknowledged(queued) && (a.Volatile || overwrites(accesses, a.Ranges, max(p.Lo, a.Lo), min(p.Hi, a.Hi)))
			if !excused {
				cause = join(cause, p.Value, queued)
			}
		}
	}
	return cause
}

// unreported returns the poison that a command writes over and that nobody had heard of
// by e, or nil. New poison must not hide it.
func unreported(accesses []Access, e Epoch) (cause *Cause) {
	for _, a := range accesses {
		if !a.Writes || a.Renews {
			continue
		}
		for p := range a.Ranges.causes.Meeting(a.Lo, a.Hi) {
			if !p.Value.reported(e) {
				cause = join(cause, p.Value, e)
			}
		}
	}
	return cause
}

// overwrites reports whether one of the accesses writes the bytes lo to hi-1 of r.
func overwrites(accesses []Access, r *Ranges, lo, hi int) bool {
	return slices.ContainsFunc(accesses, func(a Access) bool { return a.Writes && a.Ranges == r && a.Lo <= lo && hi <= a.Hi })
}
