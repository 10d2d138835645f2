package queue

import (
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/ordering"
	"github.com/lockstep-go/lockstep/internal/runtime/poison"
	"github.com/lockstep-go/lockstep/internal/runtime/reuse"
)

// A journal lists a queue's commands until they are retired.
type journal struct {
	open     segment     // the commands since the last checkpoint
	segments []segment   // those that have ended, in order
	last     *checkpoint // the newest
	retired  int64       // the end of the last segment to go
	spare    []segment   // empty ones, so that a launch allocates nothing
}

// A segment is the commands between two checkpoints.
type segment struct {
	entries  []entry
	accesses []poison.Access // of all entries, in order
	outcomes []outcome       // of the entries that have one, in order
	timings  []*timing       // if the device is profiled
	after    []dependency
	records  interval
	end      *checkpoint
}

// An entry is what retiring needs to know of every command. It is small, since the
// journal's memory has left the cache by the time that it is used again.
type entry struct {
	name string
	position
	launches   uint64 // the queue's count after it; zero if it is no launch
	accesses   int32
	exports    bool // it gives the host data
	visible    bool // it writes memory that the user can read without a call
	hasOutcome bool
}

// A position says when a command was queued.
type position struct {
	at     int64
	queued poison.Epoch
}

// An outcome is the rest of an entry whose command can fail by itself, or has a callback.
type outcome struct {
	retired func(*poison.Cause)
	race    error // with another stream
	fault   faultSource
}

// A faultSource is what it takes to decode a launch's fault. It is zero for work that cannot fault.
type faultSource struct {
	signature *backend.Signature
	caller    string // see [Handle.Caller]
	record    []byte // where the fault record arrives
	index     int    // of that record
}

// outcome returns that of the last entry, which gets one if it has none.
func (s *segment) outcome() *outcome {
	if e := &s.entries[len(s.entries)-1]; !e.hasOutcome {
		e.hasOutcome, s.outcomes = true, append(s.outcomes, outcome{})
	}
	return &s.outcomes[len(s.outcomes)-1]
}

// A dependency is a checkpoint of another queue that is to be retired first.
type dependency struct {
	queue *Queue
	at    int64

	// These are set if the user waited for an event there, whose errors are inherited.
	wait   *poison.Wait
	queued poison.Epoch
}

// A checkpoint is a point where the work before it has finished and its fault
// records are on the host.
type checkpoint struct {
	at      int64
	clock   ordering.Clock // if races are looked for
	notices poison.Notices // set when it is retired
}

// note adds an entry for c to the journal. The timeline is locked.
func (q *Queue) note(c *Command, pos position, launches uint64) {
	s := &q.open
	e := reuse.Extend(&s.entries)
	e.name, e.position, e.launches = c.Name, pos, launches
	e.accesses, e.exports, e.visible, e.hasOutcome = 0, false, false, false
	if c.Retired != nil {
		s.outcome().retired = c.Retired
	}
	accesses := c.Accesses
	for i := range accesses {
		a := &accesses[i]
		v := a.View
		reads, writes := a.Mode&Reads != 0, a.Writes()
		// A new buffer has no poison to cure, and its first value may be retired after another stream has spoilt it.
		if v.Size() == 0 || !reads && !writes || a.Mode&Initialises != 0 {
			continue
		}
		exports, volatile := a.Mode&Exports != 0, v.Volatile()
		e.accesses++
		if exports {
			e.exports = true
		}
		if volatile && writes {
			e.visible = true
		}
		p := reuse.Extend(&s.accesses)
		p.Ranges, p.Lo, p.Hi = &v.Contents().Poison, v.Offset(), v.Offset()+v.Size()
		p.Reads, p.Writes, p.Renews, p.Volatile = reads, writes, a.Mode&Renews != 0, !exports && volatile
		if q.races != nil {
			q.checkOrder(e, a)
		}
	}
}

// checkOrder gives the last entry, e, an error if its access races with one of another stream.
func (q *Queue) checkOrder(e *entry, a *Access) {
	v := a.View
	use := ordering.Use{Offset: v.Offset(), Footprint: ordering.Strided(v.Size()), Writes: a.Writes(), At: e.at, Command: e.name, Param: a.Param}
	if a.Footprint != nil {
		use.Footprint = *a.Footprint
	}
	earlier, races := q.dev.checker.Add(&v.Contents().History, &q.order, use)
	if !races || q.open.outcome().race != nil {
		return
	}
	race := &backend.RaceError{Kernel: e.name, Kind: backend.StreamRace}
	for _, u := range []ordering.Use{earlier, use} {
		access := backend.Access{Op: "read", Work: u.Command, Location: backend.Location{Name: u.Param}}
		if u.Writes {
			access.Op = "write"
		}
		race.Accesses = append(race.Accesses, access)
	}
	q.open.outcome().race = race
}

// checkpoint ends the open segment, unless it is empty, and returns the checkpoint
// after all work so far. The timeline is locked.
func (q *Queue) checkpoint() (*checkpoint, error) {
	if q.line.Issued() == q.last.at {
		return q.last, nil
	}
	records, err := q.records.fetch(q.driver)
	if records.lo < records.hi {
		q.line.Issue(1)
	}
	if err != nil {
		return nil, err
	}
	end := &checkpoint{at: q.line.Issued()}
	if q.races != nil {
		end.clock = q.dev.checker.Clock(&q.order, end.at)
	}
	q.open.records, q.open.end = records, end
	q.segments, q.last, q.open = append(q.segments, q.open), end, segment{}
	if n := len(q.spare); n > 0 {
		q.open, q.spare = q.spare[n-1], q.spare[:n-1]
	}
	if q.line.Completed() < end.at {
		_, err = q.line.Fence(end.at)
	}
	return end, err
}

// checkpointFor returns the number of the first checkpoint that covers the work at,
// and makes one if need be. It returns zero if that work is retired.
func (q *Queue) checkpointFor(at int64) (int64, error) {
	q.line.Lock()
	defer q.line.Unlock()
	if at <= q.retired {
		return 0, nil
	}
	if i := slices.IndexFunc(q.segments, func(s segment) bool { return s.end.at >= at }); i >= 0 {
		return q.segments[i].end.at, nil
	}
	if err := q.line.Err(); err != nil {
		return 0, err
	}
	c, err := q.checkpoint()
	if err != nil {
		return 0, err
	}
	return c.at, nil
}

// drop removes the first segment, which has been retired. The timeline is locked.
func (j *journal) drop() {
	const maxSpare = 8
	s := j.segments[0]
	j.segments[0] = segment{}
	j.segments, j.retired = j.segments[1:], s.end.at
	if len(j.spare) < maxSpare {
		clear(s.accesses)
		clear(s.outcomes)
		j.spare = append(j.spare, segment{entries: s.entries[:0], accesses: s.accesses[:0], outcomes: s.outcomes[:0]})
	}
}
