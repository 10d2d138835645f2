package cpu

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/lockstep-go/lockstep/internal/compiler/exec"
)

const (
	// worthSharing is the least work that repays waking another thread.
	worthSharing = 12 * time.Microsecond
	// worthACore is the least work that repays bringing in one more core, or
	// taking a piece from a share that other cores are taking from.
	worthACore = 4 * time.Microsecond
	// linger is how long an idle goroutine polls before it gives up its core.
	// Waking a whole crew takes about as long, and launches tend to come in runs.
	linger = 200 * time.Microsecond
)

// Divisible is work made of independent tasks.
type divisible interface {
	run(lo, hi int) exec.Fault
}

// A crew spreads one stream's work over the cores. The stream's goroutine leads
// it. Helpers are started when there is work for them and end when there has
// been none for a while, so an idle stream costs nothing.
type crew struct {
	job     atomic.Pointer[job]
	present []*atomic.Bool // whether the helper for each share but the leader's is running
	back    bool           // whether the last job ran backwards
}

// spread runs all tasks of w, which one core is expected to need the given time
// for. It returns their lowest fault and the time that all cores spent together.
func (c *crew) spread(w divisible, tasks int, expected time.Duration) (exec.Fault, time.Duration) {
	start := time.Now()
	fault, next := exec.NoFault, 0
	if tasks == 1 || expected < worthSharing {
		// Try the first part alone, in case the expectation is wrong.
		next = (tasks + 7) / 8
		fault = w.run(0, next)
		expected = time.Since(start) * time.Duration((tasks-next)/next)
	}
	pieces, cores := min(tasks-next, int(expected/worthACore)), 1
	if expected >= worthSharing {
		cores = min(pieces, runtime.GOMAXPROCS(0))
	}
	if cores <= 1 {
		if next < tasks {
			fault = min(fault, w.run(next, tasks))
		}
		return fault, time.Since(start)
	}

	alone := time.Since(start)
	j := newJob(w, next, tasks, cores, pieces)
	c.back = !c.back
	j.back = c.back
	c.post(j)
	j.work(0)
	if !poll(func() bool { return j.left.Load() == 0 }) {
		<-j.finished
	}
	c.job.Store(nil)
	return min(fault, exec.Fault(j.fault.Load())), alone + time.Duration(j.spent.Load())
}

// post offers j to the helpers, and starts those that it lacks.
func (c *crew) post(j *job) {
	c.job.Store(j)
	for len(c.present) < len(j.shares)-1 {
		c.present = append(c.present, new(atomic.Bool))
	}
	for i, present := range c.present[:len(j.shares)-1] {
		if present.CompareAndSwap(false, true) {
			go c.help(i+1, present)
		}
	}
}

func (c *crew) help(share int, present *atomic.Bool) {
	var j *job
	posted := func() bool {
		next := c.job.Load()
		if next == nil || next == j || share >= len(next.shares) {
			return false
		}
		j = next
		return true
	}
	for {
		if !poll(posted) {
			// A job posted just before this store found the helper still present.
			present.Store(false)
			if !posted() || !present.CompareAndSwap(false, true) {
				return
			}
		}
		j.work(share)
	}
}

// poll reports whether ready comes true within linger. It does not yield, for
// each yield would wake an idle thread, which costs more than the whole wait.
func poll(ready func() bool) bool {
	for start := time.Now(); time.Since(start) < linger; {
		for range 256 {
			if ready() {
				return true
			}
		}
	}
	return false
}

// A job is work being done by several cores. Each has a share of the tasks,
// and moves on to the others' when that is used up. The same shares from launch
// to launch keep data in the same caches, and a core that comes late or never
// holds nobody up. Every other job takes each share's pieces from its far end,
// and so starts with the data that the job before has just left in the cache.
type job struct {
	divisible
	shares   []share
	grain    int64 // the fewest tasks taken at once
	back     bool  // shares are taken from their ends
	left     atomic.Int64
	finished chan struct{}
	fault    atomic.Uint64
	spent    atomic.Int64 // nanoseconds
}

type share struct {
	next       atomic.Int64
	start, end int64
	_          [cacheLine - 24]byte
}

// newJob shares out tasks lo to hi-1, to be taken in about so many pieces at most.
func newJob(w divisible, lo, hi, cores, pieces int) *job {
	tasks := hi - lo
	j := &job{divisible: w, shares: make([]share, cores), grain: int64(tasks / pieces), finished: make(chan struct{})}
	for i := range j.shares {
		s := &j.shares[i]
		s.start, s.end = int64(lo+tasks*i/cores), int64(lo+tasks*(i+1)/cores)
		s.next.Store(s.start)
	}
	j.left.Store(int64(tasks))
	j.fault.Store(uint64(exec.NoFault))
	return j
}

// work runs tasks until none is left to take, starting with the given share.
func (j *job) work(first int) {
	start := time.Now()
	fault, done := exec.NoFault, int64(0)
	for i := range j.shares {
		s := &j.shares[(first+i)%len(j.shares)]
		for lo := s.next.Load(); lo < s.end; lo = s.next.Load() {
			// Pieces are small and shrink towards the end, so that all cores
			// finish together even if some are slow.
			hi := min(lo+max((s.end-lo)/16, j.grain), s.end)
			if s.next.CompareAndSwap(lo, hi) {
				if j.back {
					lo, hi = s.start+s.end-hi, s.start+s.end-lo
				}
				fault = min(fault, j.run(int(lo), int(hi)))
				done += hi - lo
			}
		}
	}
	if done == 0 {
		return
	}
	for old := j.fault.Load(); uint64(fault) < old && !j.fault.CompareAndSwap(old, uint64(fault)); {
		old = j.fault.Load()
	}
	j.spent.Add(int64(time.Since(start)))
	if j.left.Add(-done) == 0 {
		close(j.finished)
	}
}
