package interp

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/fpmode"
)

// An order is a way to schedule a launch. All but the first are the same every time.
type order uint8

const (
	anyOrder    order = iota // on all cores
	forward                  // one thread at a time, from barrier to barrier
	backward                 // likewise, so any two threads change places
	interleaved              // a few groups at a time, whose threads take turns at atomics
)

// groupsInterleaved is how many groups are under way at once in that order.
const groupsInterleaved = 4

// A trial is one run of a launch, on drafts of its memory.
type trial struct {
	*inquiry
	order  order
	drafts []*draft // by extent
	random *rand.Rand
	taken  atomic.Int64 // tasks
	halted atomic.Bool

	// sought, if set, makes the trial a search for an access that it accepts.
	sought func(e event, met use) bool

	mu      sync.Mutex
	lowest  exec.Fault
	found   *finding // what halted the trial
	suspect *event   // the first atomic that could tell its order
}

// A place is a byte in an extent, or in the shared object -1-extent.
type place struct{ extent, at int }

// An event is an access, or the part of one that falls in one cell.
type event struct {
	in     *instruction
	thread [3]int
	offset int // in the instruction's object
	place  place
	stamp  stamp
	clock  clock
}

// A finding is an event that ends a trial.
type finding struct {
	event
	endless bool // the thread is spinning
}

func (q *inquiry) newTrial(o order) *trial {
	tr := &trial{inquiry: q, order: o, lowest: exec.NoFault}
	for i := range q.extents {
		tr.drafts = append(tr.drafts, newDraft(&q.extents[i]))
	}
	if o == interleaved {
		tr.random = rand.New(rand.NewPCG(1, 2))
	}
	return tr
}

func (tr *trial) run() {
	switch tr.order {
	case anyOrder:
		var crew sync.WaitGroup
		for n := 1; n < min(tr.tasks, runtime.GOMAXPROCS(0), maxWorkers); n++ {
			crew.Go(func() { tr.work(n, 1) })
		}
		tr.work(0, 1)
		crew.Wait()
	case interleaved:
		tr.work(0, min(tr.tasks, groupsInterleaved))
	case forward, backward:
		tr.work(0, 1)
	}
}

// work has n workers take turns on this goroutine, until nothing is left to do.
func (tr *trial) work(first, n int) {
	workers := make([]*worker, n)
	for i := range workers {
		workers[i] = tr.hire(first + i)
		defer workers[i].dismiss()
	}
	fpmode.Do(func() {
		for len(workers) > 0 && !tr.halted.Load() && !tr.checked.Stop.Load() {
			workers = slices.DeleteFunc(workers, func(w *worker) bool { return !w.advance() })
		}
	})
}

func (tr *trial) nextTask() (task int, ok bool) {
	n := int(tr.taken.Add(1))
	if tr.order == backward {
		return tr.tasks - n, n <= tr.tasks
	}
	return n - 1, n <= tr.tasks
}

// arrange puts threads in the order that they take their turns.
func (tr *trial) arrange(threads []int) {
	switch tr.order {
	case backward:
		slices.Reverse(threads)
	case interleaved:
		tr.random.Shuffle(len(threads), func(i, j int) { threads[i], threads[j] = threads[j], threads[i] })
	case anyOrder, forward:
	}
}

// interrupts decides whether a thread's turn ends after an atomic. If all did,
// a loop around a compare-and-swap would go round once for each rival.
func (tr *trial) interrupts(firstSinceBarrier bool) bool {
	return tr.order == interleaved && (firstSinceBarrier || tr.random.IntN(2) == 0)
}

// notice takes note of an access, and of what it met.
func (tr *trial) notice(e event, met use) {
	switch {
	case tr.sought != nil:
		if tr.sought(e, met) {
			tr.halt(&finding{event: e})
		}
	case met == writing || tr.order == anyOrder:
		tr.halt(&finding{event: e})
	case tr.suspect == nil:
		tr.suspect = new(e)
	}
}

func (tr *trial) halt(f *finding) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if !tr.halted.Swap(true) {
		tr.found = f
	}
}

func (tr *trial) commit() {
	for _, d := range tr.drafts {
		d.commit()
	}
}
