// Package poison makes an error follow the data that it has spoilt.
//
// A launch that faults or is dropped poisons the ranges that it may write, and so
// does any command that reads a poisoned range. Nobody can tell which bytes a
// kernel writes, so a write is taken as a cure only if it was queued after a wait
// had reported the error. A command that also reads the range cures it only if
// the error was acknowledged: reported to a caller who had asked about it, and
// not merely to one who read other data.
//
// The package sees finished commands, in an order that agrees with their streams
// and events. Of this module, it imports only errs.
package poison

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

// A Ledger is one device's lock for all types of this package, and its count of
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

// A Cause is what poisoned a range.
type Cause struct {
	Err    error
	notice *notice // that tells of it
}

// newer returns the cause to pass on: the first, unless only the second was still
// unreported at e.
func newer(first, second *Cause, e Epoch) *Cause {
	if first == nil || second != nil && first.notice.reported.by(e) && !second.notice.reported.by(e) {
		return second
	}
	return first
}

// Ranges are the poisoned bytes of one allocation. The zero value has none.
type Ranges struct {
	sorted []poisoned // and disjoint
}

type poisoned struct {
	lo, hi int
	cause  *Cause
}

// within returns the indexes of the ranges that meet the bytes lo to hi-1.
func (r *Ranges) within(lo, hi int) (from, to int) {
	from, _ = slices.BinarySearchFunc(r.sorted, lo+1, func(p poisoned, lo int) int { return cmp.Compare(p.hi, lo) })
	to, _ = slices.BinarySearchFunc(r.sorted, hi, func(p poisoned, hi int) int { return cmp.Compare(p.lo, hi) })
	return from, max(from, to)
}

// Find returns the cause of the first poison in the bytes lo to hi-1, or nil.
func (r *Ranges) Find(lo, hi int) *Cause {
	if from, to := r.within(lo, hi); lo < hi && from < to {
		return r.sorted[from].cause
	}
	return nil
}

// remove takes out of the bytes lo to hi-1 the poison whose cause is chosen.
func (r *Ranges) remove(lo, hi int, chosen func(*Cause) bool) {
	from, to := r.within(lo, hi)
	var kept []poisoned
	for _, p := range r.sorted[from:to] {
		if !chosen(p.cause) {
			kept = append(kept, p)
			continue
		}
		if p.lo < lo {
			kept = append(kept, poisoned{p.lo, lo, p.cause})
		}
		if hi < p.hi {
			kept = append(kept, poisoned{hi, p.hi, p.cause})
		}
	}
	r.sorted = slices.Replace(r.sorted, from, to, kept...)
}

func (r *Ranges) set(lo, hi int, cause *Cause) {
	r.remove(lo, hi, func(*Cause) bool { return true })
	i, _ := r.within(lo, hi)
	r.sorted = slices.Insert(r.sorted, i, poisoned{lo, hi, cause})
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

// Apply does to the poison what a command did to the data. The command was queued
// at an epoch, and own is its fault or nil. Apply returns what spoils its result.
func Apply(accesses []Access, queued Epoch, own *Cause) *Cause {
	if own == nil && !slices.ContainsFunc(accesses, func(a Access) bool { return len(a.Ranges.sorted) > 0 }) {
		return nil
	}
	var cause *Cause
	for _, a := range accesses {
		from, to := a.Ranges.within(a.Lo, a.Hi)
		for _, p := range a.Ranges.sorted[from:to] {
			spreads := a.Reads && !(p.cause.notice.acknowledged.by(queued) &&
				(a.Volatile || overwrites(accesses, a.Ranges, max(p.lo, a.Lo), min(p.hi, a.Hi))))
			// Of two faults that one wait reports, the data keeps the first too.
			if spreads || own != nil && a.Writes && !p.cause.notice.reported.by(queued) {
				cause = newer(cause, p.cause, queued)
			}
		}
	}
	cause = newer(cause, own, queued)
	for _, a := range accesses {
		switch {
		case !a.Writes:
		case cause != nil:
			a.Ranges.set(a.Lo, a.Hi, cause)
		default:
			a.Ranges.remove(a.Lo, a.Hi, func(c *Cause) bool { return a.Renews || c.notice.reported.by(queued) })
		}
	}
	return cause
}

// overwrites reports whether one of the accesses writes the bytes lo to hi-1 of r.
func overwrites(accesses []Access, r *Ranges, lo, hi int) bool {
	return slices.ContainsFunc(accesses, func(a Access) bool { return a.Writes && a.Ranges == r && a.Lo <= lo && hi <= a.Hi })
}
