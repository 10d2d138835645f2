package queue

import (
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/ordering"
	"github.com/lockstep-go/lockstep/internal/runtime/poison"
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
	after    []dependency
	records  interval
	end      *checkpoint
}

// An entry is what retiring needs to know of a command.
type entry struct {
	name     string
	caller   string // see [Handle.Caller]
	at       int64
	queued   poison.Epoch
	accesses int
	exports  bool // it gives the host data
	visible  bool // it writes memory that the user can read without a call
	retired  func(*poison.Cause)
	race     error // with another stream

	timing *timing // if the device is profiled

	launches uint64 // the queue's count after it; zero if it is no launch

	// These are zero for work that cannot fault.
	signature *backend.Signature
	record    []byte // where its fault record arrives
	index     int    // of that record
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

// note adds the entry of c to the journal. The timeline is locked.
func (q *Queue) note(e *entry, c *Command) {
	q.open.entries = append(q.open.entries, *e)
	e = &q.open.entries[len(q.open.entries)-1]
	for i := range c.Accesses {
		a := &c.Accesses[i]
		v := a.View
		reads, writes := a.Mode&Reads != 0, a.Writes()
		// A new buffer has no poison to cure, and its first value may be retired after another stream has spoilt it.
		if v.Size() == 0 || !reads && !writes || a.Mode&Initialises != 0 {
			continue
		}
		exports, volatile := a.Mode&Exports != 0, v.Volatile()
		q.open.accesses = append(q.open.accesses, poison.Access{
			Ranges: &v.Contents().Poison, Lo: v.Offset(), Hi: v.Offset() + v.Size(),
			Reads: reads, Writes: writes, Renews: a.Mode&Renews != 0, Volatile: !exports && volatile,
		})
		e.accesses++
		e.exports, e.visible = e.exports || exports, e.visible || writes && volatile
		if q.races != nil {
			q.checkOrder(e, a, writes)
		}
	}
}

// checkOrder gives e an error if its access races with one of another stream.
func (q *Queue) checkOrder(e *entry, a *Access, writes bool) {
	v := a.View
	use := ordering.Use{Offset: v.Offset(), Footprint: ordering.Strided(v.Size()), Writes: writes, At: e.at, Command: e.name, Param: a.Param}
	if a.Footprint != nil {
		use.Footprint = *a.Footprint
	}
	earlier, races := q.dev.checker.Add(&v.Contents().History, &q.order, use)
	if !races || e.race != nil {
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
	e.race = race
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
		clear(s.entries)
		clear(s.accesses)
		j.spare = append(j.spare, segment{entries: s.entries[:0], accesses: s.accesses[:0]})
	}
}
