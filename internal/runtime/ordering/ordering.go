// Package ordering finds two uses of one buffer, by different streams, that
// nothing orders. It keeps vector clocks, and so gives the same answer however
// the streams happen to be scheduled.
//
// Of this module, it imports only ranges.
package ordering

import (
	"cmp"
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
	Offset int
	Footprint
	Writes         bool  // or only reads
	At             int64 // the command's number on its stream
	Command, Param string
}

func (u *Use) end() int { return u.Offset + u.size }

// A History holds the uses of one allocation that a later one may race with. The
// zero value is empty.
type History struct {
	byStream map[*Stream]*uses
}

// uses are one stream's last read and last write of each byte, or of each footprint that
// has gaps. Whatever races with an earlier one races with that too.
type uses struct {
	newest        int64
	reads, writes ranges.Map[*Use]
	strided       map[Use]*Use // by the offset, the footprint and Writes
}

func (s *uses) add(u *Use) {
	switch s.newest = u.At; {
	case !u.dense():
		s.strided[Use{Offset: u.Offset, Footprint: u.Footprint, Writes: u.Writes}] = u
	case u.Writes:
		s.writes.Set(u.Offset, u.end(), u)
	default:
		s.reads.Set(u.Offset, u.end(), u)
	}
}

// conflicts returns the uses after a number that share a byte with u, unless both only read it.
func (s *uses) conflicts(u *Use, after int64) []*Use {
	found := slices.Collect(maps.Values(s.strided))
	for _, dense := range []*ranges.Map[*Use]{&s.writes, &s.reads} {
		for e := range dense.Meeting(u.Offset, u.end()) {
			found = append(found, e.Value)
		}
	}
	return slices.DeleteFunc(found, func(v *Use) bool { return v.At <= after || !u.Writes && !v.Writes || !u.meets(v) })
}

// Add adds a use by s to h, and returns the last one that it races with, if any.
func (c *Checker) Add(h *History, s *Stream, u Use) (earlier Use, races bool) {
	if u.size == 0 {
		return Use{}, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var rivals []*Use
	for other, theirs := range h.byStream {
		if theirs.newest <= other.seen {
			delete(h.byStream, other)
		} else if ordered := max(other.seen, s.after[other]); other != s && theirs.newest > ordered {
			rivals = append(rivals, theirs.conflicts(&u, ordered)...)
		}
	}
	if h.byStream == nil {
		h.byStream = map[*Stream]*uses{}
	}
	if h.byStream[s] == nil {
		h.byStream[s] = &uses{strided: map[Use]*Use{}}
	}
	h.byStream[s].add(&u)
	if len(rivals) == 0 {
		return Use{}, false
	}
	return *slices.MaxFunc(rivals, func(a, b *Use) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(b.Param, a.Param)) }), true
}
