package jit

import (
	"log/slog"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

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
	credit  atomic.Int64 // nanoseconds: a match may go on while it is positive

	mu       sync.Mutex // held by the one core that times a slice
	layouts  []vectorize.Layout
	programs []*program // by layout, nil until its first match
	next     int        // the layout that challenges the best now, or next
	lanes    int        // of the best layout that is not scalar
	match    match
}

const (
	// The kernel must run for so many times what a match has cost, before the next.
	firstPrice, laterPrice = 2, 256
	// likelySlowdown is how many times the time of a task is paid ahead of a match.
	likelySlowdown = 4
	// creditUnit is the least time that is added to the credit, which all cores share.
	creditUnit = 64 * time.Microsecond
	// firstPieces is how many pieces a launch is run in until the tuner is settled,
	// so that it need not wait for the end of a long one.
	firstPieces = 32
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
			if !t.settled.Load() {
				end = min(hi, lo+t.Tasks(l)/firstPieces+1)
			}
			var took time.Duration
			if f, took = t.run(t.best.Load(), l, lo, end); rand.N(creditUnit) < took {
				t.credit.Add(int64(max(took, creditUnit)))
			}
		}
		fault, lo = exec.Lowest(fault, f), end
	}
	return fault
}

// run has p run the threads of tasks lo to hi-1.
func (t *tuner) run(p *program, l *exec.Launch, lo, hi int) (exec.Fault, time.Duration) {
	if parts := t.task[0] / p.Task[0]; parts > 1 {
		row, own := int(countTasks(l, t.task)[0]), int(countTasks(l, p.Task)[0])
		lo, hi = lo/row*own+lo%row*parts, hi/row*own+hi%row*parts
	}
	return t.time(p, l, lo, hi)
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
	fault, took := t.run(p, l, lo, end)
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
		// Wide batches are dear to compile, so they are tried a step at a time. A narrow one
		// may win by far when those in between do not, if only its assumptions hold.
		if l := t.layouts[t.next]; t.programs[t.next] != t.best.Load() && (isScalar(l) || l.Lanes <= 2*t.lanes) {
			break
		}
	}
	t.credit.Store(min(t.credit.Load(), 0))
	t.charge(cost)
}

// Close implements [exec.Code]. The programs belong to whatever compiled them.
func (t *tuner) Close() error { return nil }

var began = time.Now()

// timeRun runs some of p's tasks. It reads only the monotonic clock, which takes half as long as [time.Now].
func timeRun(p *program, l *exec.Launch, lo, hi int) (exec.Fault, time.Duration) {
	start := time.Since(began)
	fault := p.Run(l, lo, hi)
	return fault, time.Since(began) - start
}
