package cpu

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/lockstep-go/lockstep/internal/clock"
	"github.com/lockstep-go/lockstep/internal/compiler/exec"
)

const (
	// minParallelWork is the least work that pays for waking another thread.
	minParallelWork = 12 * time.Microsecond
	// minChunkWork is the least work that pays for one more core, or for taking
	// a chunk from a partition that other cores take from too.
	minChunkWork = 4 * time.Microsecond
	// spinTime is how long an idle worker polls before it gives up its core.
	// Waking all workers takes about as long, and launches tend to come in runs.
	spinTime = 200 * time.Microsecond
)

// A taskSet is work made of independent tasks, numbered from zero.
type taskSet interface {
	run(lo, hi int) exec.Fault
}

// A workerPool runs one stream's work on several cores. The stream's goroutine is
// worker 0. The others are started when there is work for them and exit when there
// has been none for a while, so an idle stream costs nothing.
type workerPool struct {
	job      atomic.Pointer[job]
	running  []*atomic.Bool // for each worker from 1 on, whether its goroutine exists
	reversed bool           // whether the last job ran backwards
}

// run runs all tasks of w, which one core is expected to need the given time
// for. It returns their lowest fault and the time that all cores spent together.
func (p *workerPool) run(w taskSet, tasks int, expected time.Duration) (exec.Fault, time.Duration) {
	start := clock.Now()
	fault, next := exec.NoFault, 0
	if tasks == 1 || expected < minParallelWork {
		// Try the first part alone, in case the expectation is wrong.
		next = (tasks + 7) / 8
		fault = w.run(0, next)
		expected = (clock.Now() - start) * time.Duration((tasks-next)/next)
	}
	numChunks, cores := min(tasks-next, int(expected/minChunkWork)), 1
	if expected >= minParallelWork {
		cores = min(numChunks, runtime.GOMAXPROCS(0))
	}
	if cores <= 1 {
		if next < tasks {
			fault = exec.Lowest(fault, w.run(next, tasks))
		}
		return fault, clock.Now() - start
	}

	alone := clock.Now() - start
	j := newJob(w, next, tasks, cores, numChunks)
	p.reversed = !p.reversed
	j.reversed = p.reversed
	p.post(j)
	j.work(0)
	if !poll(func() bool { return j.pending.Load() == 0 }) {
		<-j.finished
	}
	p.job.Store(nil)
	return exec.Lowest(fault, *j.fault.Load()), alone + time.Duration(j.spent.Load())
}

// post offers j to the workers, and starts those that are not running.
func (p *workerPool) post(j *job) {
	p.job.Store(j)
	for len(p.running) < len(j.partitions)-1 {
		p.running = append(p.running, new(atomic.Bool))
	}
	for i, running := range p.running[:len(j.partitions)-1] {
		if running.CompareAndSwap(false, true) {
			go p.serve(i+1, running)
		}
	}
}

func (p *workerPool) serve(worker int, running *atomic.Bool) {
	var j *job
	posted := func() bool {
		next := p.job.Load()
		if next == nil || next == j || worker >= len(next.partitions) {
			return false
		}
		j = next
		return true
	}
	for {
		if !poll(posted) {
			// A job posted just before this store found the worker still running.
			running.Store(false)
			if !posted() || !running.CompareAndSwap(false, true) {
				return
			}
		}
		j.work(worker)
	}
}

// poll reports whether ready comes true within spinTime. It does not yield, for
// each yield would wake an idle thread, which costs more than the whole wait.
func poll(ready func() bool) bool {
	for start := clock.Now(); clock.Now()-start < spinTime; {
		for range 256 {
			if ready() {
				return true
			}
		}
	}
	return false
}

// A job is a taskSet that several workers are running. Each has a partition of
// the tasks, and steals from the others when its own is empty, so a worker that
// starts late delays nothing. The same partitions from launch to launch keep data
// in the same caches. Every other job runs each partition in reverse, and so
// starts with the data that the job before has just left in the cache.
type job struct {
	taskSet
	partitions []partition
	grain      int64 // the fewest tasks taken at once
	reversed   bool  // partitions are run from their ends
	pending    atomic.Int64
	finished   chan struct{}
	fault      atomic.Pointer[exec.Fault]
	spent      atomic.Int64 // nanoseconds
}

type partition struct {
	next       atomic.Int64
	start, end int64
	_          [cacheLine - 24]byte
}

// newJob partitions tasks lo to hi-1, to be taken in at most about so many chunks.
func newJob(w taskSet, lo, hi, cores, numChunks int) *job {
	tasks := hi - lo
	j := &job{taskSet: w, partitions: make([]partition, cores), grain: int64(tasks / numChunks), finished: make(chan struct{})}
	for i := range j.partitions {
		s := &j.partitions[i]
		s.start, s.end = int64(lo+tasks*i/cores), int64(lo+tasks*(i+1)/cores)
		s.next.Store(s.start)
	}
	j.pending.Store(int64(tasks))
	j.fault.Store(&exec.NoFault)
	return j
}

// work runs tasks until none is left to take, starting with the given partition.
func (j *job) work(first int) {
	start := clock.Now()
	fault, done := exec.NoFault, int64(0)
	for i := range j.partitions {
		s := &j.partitions[(first+i)%len(j.partitions)]
		for lo := s.next.Load(); lo < s.end; lo = s.next.Load() {
			// Chunks are small and shrink towards the end, so that all cores
			// finish together even if some are slow.
			hi := min(lo+max((s.end-lo)/16, j.grain), s.end)
			if s.next.CompareAndSwap(lo, hi) {
				if j.reversed {
					lo, hi = s.start+s.end-hi, s.start+s.end-lo
				}
				fault = exec.Lowest(fault, j.run(int(lo), int(hi)))
				done += hi - lo
			}
		}
	}
	if done == 0 {
		return
	}
	for old := j.fault.Load(); fault.Key < old.Key && !j.fault.CompareAndSwap(old, new(fault)); {
		old = j.fault.Load()
	}
	j.spent.Add(int64(clock.Now() - start))
	if j.pending.Add(-done) == 0 {
		close(j.finished)
	}
}
