package kerneltest

import (
	"fmt"
	"iter"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/native"
	"github.com/lockstep-go/lockstep/kernel"
)

// A group runs its threads as coroutines, in rounds that end at a barrier.
type group struct {
	launch   *run
	threads  []*thread
	shared   []allocation
	offered  []any // what each thread passed to Exchange in this round
	received []any // and in the round before
	faulted  bool
}

// An allocation is the result of one call of kernel.Shared.
type allocation struct {
	memory any
	at     stack
	by     *thread
}

// A thread implements native.Peers.
type thread struct {
	native.State
	group *group
	index int

	resume func() (struct{}, bool)
	yield  func(struct{}) bool

	waiting   stack // nil once the thread has ended
	allocated int   // calls of Shared so far
}

func newGroup(r *run, pos point) *group {
	g := &group{launch: r}
	for local := range points(r.group) {
		t := &thread{group: g, index: len(g.threads)}
		t.State = native.State{
			Global:   r.global(pos, local),
			GridSize: r.grid,
			Member:   &native.Member{Local: local, Group: pos, GroupSize: r.group, Peers: t},
		}
		g.threads = append(g.threads, t)
	}
	g.offered, g.received = make([]any, len(g.threads)), make([]any, len(g.threads))
	return g
}

func (g *group) run() {
	for _, t := range g.threads {
		var stop func()
		t.resume, stop = iter.Pull(t.main)
		defer stop()
	}
	for {
		for _, t := range g.threads {
			t.waiting = nil
			t.resume()
		}
		if g.faulted || !g.together() || g.threads[0].waiting == nil {
			return
		}
		g.offered, g.received = g.received, g.offered
	}
}

// together reports whether all threads have come to the same place, by way of
// the same allocations. If not, it records a fault of the first one missing.
func (g *group) together() bool {
	waiter := slices.IndexFunc(g.threads, func(t *thread) bool { return t.waiting != nil })
	for _, t := range g.threads {
		if t.allocated < len(g.shared) {
			missed := g.shared[t.allocated]
			g.diverge(t, missed.by, missed.at)
			return false
		}
		if waiter >= 0 && !slices.Equal(t.waiting, g.threads[waiter].waiting) {
			g.diverge(t, g.threads[waiter], g.threads[waiter].waiting)
			return false
		}
	}
	return true
}

func (g *group) diverge(absent, present *thread, at stack) {
	g.launch.fail(absent.Global, at, fmt.Errorf("%w: thread %v came here, but this one did not", ErrDiverged, present.Global))
}

func (t *thread) main(yield func(struct{}) bool) {
	t.yield = yield
	if !t.group.launch.call(&t.State) {
		t.group.faulted = true
	}
}

func (t *thread) Barrier() {
	t.waiting = here()
	if !t.yield(struct{}{}) {
		panic(leave{})
	}
}

func (t *thread) Shared(alloc func() any) any {
	g, at := t.group, here()
	if t.allocated == len(g.shared) {
		g.shared = append(g.shared, allocation{alloc(), at, t})
	}
	a := g.shared[t.allocated]
	if !slices.Equal(a.at, at) {
		g.diverge(t, a.by, a.at)
		panic(leave{})
	}
	t.allocated++
	return a.memory
}

func (t *thread) Exchange(v any) []any {
	g := t.group
	if len(g.threads)%kernel.SubgroupSize != 0 {
		panic(fmt.Errorf("%w: subgroups need a group size that is a multiple of %d, not %d",
			lockstep.ErrArgument, kernel.SubgroupSize, len(g.threads)))
	}
	g.offered[t.index] = v
	t.Barrier()
	return g.received[t.index-t.index%kernel.SubgroupSize:][:kernel.SubgroupSize]
}
