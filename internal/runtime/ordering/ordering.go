// Package ordering finds two uses of one buffer, by different streams, that
// nothing orders. It keeps vector clocks, and so gives the same answer however
// the streams happen to be scheduled.
//
// Of this module, it imports only ranges.
package ordering

import (
	"maps"
	"slices"
	"sync"

	"github.com/lockstep-go/lockstep/internal/runtime/ranges"
)

// A Checker is one device's lock for all types of this package. The zero value is ready.
type Checker struct{ mu sync.Mutex }

// A Stream knows which work of the others its next command is ordered after. The
// zero value has waited for nothing.
type Stream struct {
	after Clock
	seen  int64 // the last of its own work that the host has waited for
}

// A Clock holds the number of each stream's last work that is ordered before some point.
type Clock map[*Stream]int64

// Clock returns the clock of the point just after the work of s with a number.
func (c *Checker) Clock(s *Stream, at int64) Clock {
	c.mu.Lock()
	defer c.mu.Unlock()
	clock := Clock{s: at}
	maps.Copy(clock, s.after)
	return clock
}

// StreamWaits orders the later work of s after a point.
func (c *Checker) StreamWaits(s *Stream, point Clock) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.after == nil {
		s.after = Clock{}
	}
	for other, at := range point {
		s.after[other] = max(s.after[other], at)
	}
	maps.DeleteFunc(s.after, func(other *Stream, at int64) bool { return other == s || at <= other.seen })
}

// HostWaits orders the later work of all streams after a point.
func (c *Checker) HostWaits(point Clock) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for s, at := range point {
		s.seen = max(s.seen, at)
	}
}

// A Use is one command's use of a buffer.
type Use struct {
	Range
	At             int64 // the command's number on its stream
	Command, Param string
}

// A Range is the bytes Lo to Hi-1, and whether they are written or only read.
type Range struct {
	Lo, Hi int
	Writes bool
}

// A History holds the uses of one allocation that a later one may race with. The
// zero value is empty.
type History struct {
	byStream map[*Stream]*uses
}

// uses are one stream's last read and last write of each byte. Whatever races with
// an earlier one races with that too.
type uses struct {
	newest        int64
	reads, writes ranges.Map[Use]
}

// Add adds a use by s to h, and returns the last one that it races with, if any.
func (c *Checker) Add(h *History, s *Stream, u Use) (earlier Use, races bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for other, theirs := range h.byStream {
		ordered := max(other.seen, s.after[other])
		if theirs.newest <= other.seen {
			delete(h.byStream, other)
		}
		if other == s || theirs.newest <= ordered {
			continue
		}
		conflicts := theirs.writes.Meeting(u.Lo, u.Hi)
		if u.Writes {
			conflicts = slices.Concat(conflicts, theirs.reads.Meeting(u.Lo, u.Hi))
		}
		for _, e := range conflicts {
			if e.Value.At > ordered && (!races || e.Value.At > earlier.At) {
				earlier, races = e.Value, true
			}
		}
	}
	if h.byStream == nil {
		h.byStream = map[*Stream]*uses{}
	}
	own := h.byStream[s]
	if own == nil {
		own = new(uses)
		h.byStream[s] = own
	}
	if own.newest = u.At; u.Writes {
		own.writes.Set(u.Lo, u.Hi, u)
	} else {
		own.reads.Set(u.Lo, u.Hi, u)
	}
	return earlier, races
}
