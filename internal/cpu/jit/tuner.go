package jit

import (
	"log/slog"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep-go/lockstep/internal/clock"
	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/vectorize"
)

// A tuner runs a kernel in whichever size of batch has proved fastest.
//
// No analysis can tell which that is. It depends on how ragged the data makes the
// loops, on the caches, and on gathers whose speed differs severalfold between
// processors. But all sizes give the same results, so each task may run in any
// of them, and a [match] can time two on a launch's real work.
//
// The time that the kernel has run pays for matches and for compiling, so a kernel
// that is seldom used is never tuned. Matches go on at a low rate, since data changes.
type tuner struct {
	// task is the size of the tasks that callers see. Along x it is a multiple of each layout's.
	task    [3]int
	compile func(vectorize.Layout) (*program, error)
	time    func(p *program, l *exec.Launch, lo, hi int) (exec.Fault, time.Duration)
	log     *slog.Logger

	best    atomic.Pointer[program]
	settled atomic.Bool  // each layout has had a match
	brief   atomic.Bool  // the last run that was timed took less than briefRun
	credit  atomic.Int64 // nanoseconds: a match may go on while it is positive

	mu       sync.Mutex // held by the one core that times a slice
	layouts  []vectorize.Layout
	programs []*program // by layout, nil until its first match
	next     int        // the layout that challenges the best now, or next
	lanes    int        // of the best layout that is not scalar
	match    match
}

const (
	// Before the next match, the kernel must run for firstPrice times what the last
	// has cost, or laterPrice times once the tuner is settled.
	firstPrice, laterPrice = 2, 256
	// likelySlowdown is how many times the time of a task is paid ahead of a match.
	likelySlowdown = 4
	// All cores share the credit, so a run shorter than creditUnit adds a whole unit, in proportionally few cases.
	creditUnit = 64 * time.Microsecond
	// Until the tuner is settled, a launch is run in firstPieces pieces of at least
	// minPiece tasks, so that matches need not wait for the end of a long one.
	firstPieces, minPiece = 32, 128
	// Reading the clock would slow a run shorter than briefRun, so one in briefSampling is timed.
	briefRun, briefSampling = 2 * time.Microsecond, 32
)

func newTuner(first *program, rivals []vectorize.Layout, compile func(vectorize.Layout) (*program, error), log *slog.Logger) *tuner {
	t := &tuner{task: first.Task, lanes: first.Lanes, compile: compile, time: timeRun, log: log, layouts: append(rivals, first.Layout)}
	t.programs = append(make([]*program, len(rivals)), first)
	for _, l := range rivals {
		t.task[0] = max(t.task[0], l.Task[0])
	}
	t.best.Store(first)
	t.charge(compileCost(first))
	return t
}

// compileCost estimates the cost of making p, which may keep all cores waiting.
func compileCost(p *program) time.Duration {
	const perInstruction = 700 * time.Nanosecond
	return onAllCores(perInstruction * time.Duration(p.size))
}

func onAllCores(d time.Duration) time.Duration { return d * time.Duration(runtime.GOMAXPROCS(0)) }

func (t *tuner) charge(cost time.Duration) {
	price := int64(firstPrice)
	if t.settled.Load() {
		price = laterPrice
	}
	t.credit.Add(-price * int64(cost))
}

// Tasks implements [exec.Code].
func (t *tuner) Tasks(l *exec.Launch) int {
	tasks := countTasks(l, t.task)
	return int(tasks[0] * tasks[1] * tasks[2])
}

// Run implements [exec.Code].
func (t *tuner) Run(l *exec.Launch, lo, hi int) exec.Fault {
	fault := exec.NoFault
	for lo < hi && !l.Stop.Load() {
		var f exec.Fault
		end := hi
		if t.credit.Load() > 0 && t.mu.TryLock() {
			f, end = t.runSlice(l, lo, hi)
			t.mu.Unlock()
		} else {
			if hi-lo > minPiece && !t.settled.Load() {
				end = min(hi, lo+max(t.Tasks(l)/firstPieces, minPiece))
			}
			f = t.runBest(l, lo, end)
		}
		fault, lo = exec.Lowest(fault, f), end
	}
	return fault
}

// runBest runs some tasks in the best program, and adds their time to the credit.
func (t *tuner) runBest(l *exec.Launch, lo, hi int) exec.Fault {
	p, brief := t.best.Load(), t.brief.Load()
	lo, hi = t.tasksOf(p, l, lo, hi)
	if brief && rand.N(briefSampling) > 0 {
		return p.Run(l, lo, hi)
	}
	fault, took := t.time(p, l, lo, hi)
	if brief != (took < briefRun) {
		t.brief.Store(!brief)
	}
	if rand.N(creditUnit) < took {
		t.credit.Add(int64(max(took, creditUnit)))
	}
	return fault
}

// tasksOf returns the tasks of p that hold the threads of tasks lo to hi-1.
func (t *tuner) tasksOf(p *program, l *exec.Launch, lo, hi int) (int, int) {
	if t.task == p.Task {
		return lo, hi
	}
	parts, row, own := t.task[0]/p.Task[0], int(countTasks(l, t.task)[0]), int(countTasks(l, p.Task)[0])
	return lo/row*own + lo%row*parts, hi/row*own + hi%row*parts
}

// runSlice runs some tasks from lo on as part of a match, and returns where it has stopped.
func (t *tuner) runSlice(l *exec.Launch, lo, hi int) (fault exec.Fault, end int) {
	best, rival := t.best.Load(), t.rival()
	if rival == nil {
		t.endMatch(time.Second)
		return exec.NoFault, lo
	}
	p := best
	if t.match.isRivalsTurn() {
		p = rival
	}
	end = lo + t.match.sliceSize(hi-lo)
	from, to := t.tasksOf(p, l, lo, end)
	fault, took := t.time(p, l, from, to)
	if t.match.slices == 0 { // even one task may take long, and a slow rival would keep all cores waiting for it
		t.charge(onAllCores(likelySlowdown * took))
	}
	if t.match.record(end-lo, took); t.match.isOver() {
		if t.match.rivalLeads() {
			if t.best.Store(rival); !isScalar(rival.Layout) {
				t.lanes = rival.Lanes
			}
			t.log.Debug("another size of batch is faster", "kernel", rival.kernel.Name, "lanes", rival.Lanes, "before", best.Lanes)
		}
		t.endMatch(t.match.cost)
	}
	return fault, end
}

// rival returns the program that challenges the best, or nil if it cannot be made.
func (t *tuner) rival() *program {
	if t.programs[t.next] == nil {
		p, err := t.compile(t.layouts[t.next])
		if err != nil {
			t.log.Warn("a size of batch cannot be tried", "lanes", t.layouts[t.next].Lanes, "reason", err)
			return nil
		}
		t.programs[t.next] = p
		t.match.cost += compileCost(p)
	}
	return t.programs[t.next]
}

// endMatch picks the next rival, and pays for the last.
func (t *tuner) endMatch(cost time.Duration) {
	for t.match = (match{}); ; {
		// The last layout is the first guess, which the others have been compared with.
		if t.next = (t.next + 1) % len(t.layouts); t.next == len(t.layouts)-1 {
			t.settled.Store(true)
		}
		// Wide batches take long to compile, so they are tried a step at a time. All narrower
		// ones are tried, since one may avoid a bailout that the sizes in between all take.
		if l := t.layouts[t.next]; t.programs[t.next] != t.best.Load() && (isScalar(l) || l.Lanes <= 2*t.lanes) {
			break
		}
	}
	t.credit.Store(min(t.credit.Load(), 0))
	t.charge(cost)
}

// Close implements [exec.Code]. The programs belong to whatever compiled them.
func (t *tuner) Close() error { return nil }

// timeRun runs some of p's tasks.
func timeRun(p *program, l *exec.Launch, lo, hi int) (exec.Fault, time.Duration) {
	start := clock.Now()
	fault := p.Run(l, lo, hi)
	return fault, clock.Now() - start
}
