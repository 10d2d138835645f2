package kerneltest

import (
	"fmt"
	"iter"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/native"
	"github.com/lockstep-go/lockstep/kernel"
)

// A group runs its threads as coroutines, in rounds that end at a barrier or a
// subgroup operation.
type group struct {
	launch   *run
	threads  []*thread
	shared   []allocation
	offered  []any // what each thread has passed to Exchange
	received []any // what it had, when its subgroup last went on
	parted   bool  // some subgroups have come to an operation that others have not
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
	exchanges bool  // it waits at a subgroup operation
	faulted   bool
	allocated int // calls of Shared so far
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
	for ready := g.threads; len(ready) > 0; ready = g.release() {
		for _, t := range ready {
			t.waiting, t.exchanges = nil, false
			t.resume()
		}
	}
}

func (t *thread) hasFaulted() bool   { return t.faulted }
func (t *thread) isExchanging() bool { return t.exchanges }

// release returns the threads that can go on: the subgroups that wait at an
// operation of their own, or else the whole group at a barrier. A fault stops the
// group, or only its subgroup once the group has parted.
func (g *group) release() (ready []*thread) {
	if i := slices.IndexFunc(g.threads, (*thread).isExchanging); i >= 0 && !g.parted {
		g.parted = slices.ContainsFunc(g.threads, func(t *thread) bool { return !t.faulted && !slices.Equal(t.waiting, g.threads[i].waiting) })
	}
	faulted := slices.ContainsFunc(g.threads, (*thread).hasFaulted)
	if faulted && !g.parted {
		return nil
	}
	for subgroup := range slices.Chunk(g.threads, kernel.SubgroupSize) {
		if slices.ContainsFunc(subgroup, (*thread).hasFaulted) || !slices.ContainsFunc(subgroup, (*thread).isExchanging) {
			continue
		}
		if !g.together(subgroup) {
			return nil
		}
		first := subgroup[0].index
		copy(g.received[first:], g.offered[first:][:len(subgroup)])
		ready = append(ready, subgroup...)
	}
	if len(ready) == 0 && !faulted && g.allocatedAlike() && g.together(g.threads) && g.threads[0].waiting != nil {
		return g.threads
	}
	return ready
}

// together reports whether the threads have come to the same place. If not, it
// records a fault of the first one missing.
func (g *group) together(threads []*thread) bool {
	waiter := slices.IndexFunc(threads, func(t *thread) bool { return t.waiting != nil })
	for _, t := range threads {
		if waiter >= 0 && !slices.Equal(t.waiting, threads[waiter].waiting) {
			g.diverge(t, threads[waiter], threads[waiter].waiting)
			return false
		}
	}
	return true
}

// allocatedAlike is like together, for the calls of kernel.Shared so far.
func (g *group) allocatedAlike() bool {
	for _, t := range g.threads {
		if t.allocated < len(g.shared) {
			missed := g.shared[t.allocated]
			g.diverge(t, missed.by, missed.at)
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
	t.faulted = !t.group.launch.call(&t.State)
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
	g.offered[t.index], t.exchanges = v, true
	t.Barrier()
	return g.received[t.index-t.index%kernel.SubgroupSize:][:kernel.SubgroupSize]
}
