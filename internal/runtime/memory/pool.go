package memory

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
)

// slack is an amount of memory too small to be worth economising on: a pool may
// always keep this much idle, and forgotten buffers may take this much.
const slack = 256 << 20

// A pool recycles blocks of one kind of memory. A block goes back to the stream
// that used it last at once, since that stream's order keeps the old work ahead
// of the new, and to another only when that work has finished.
type pool struct {
	heap     *Heap
	create   func(size int) (block, error)
	limit    int          // bytes in all
	largest  int          // bytes in a block
	reserved atomic.Int64 // bytes that the driver has given and not got back

	mu        sync.Mutex
	live      map[*allocation]struct{}
	idle      list.List          // of *allocation, oldest first
	bySize    map[int]*list.List // the same, by capacity
	liveBytes int
	idleBytes int
	peakBytes int // of liveBytes
	collectAt int // the liveBytes at which to look for forgotten buffers
	created   int
}

func newPool(h *Heap, limit, largest int, create func(int) (block, error)) *pool {
	return &pool{
		heap: h, create: create, limit: limit, largest: largest, collectAt: slack,
		live: map[*allocation]struct{}{}, bySize: map[int]*list.List{},
	}
}

// capacityFor rounds a size up so that similar ones share blocks: by at most an
// eighth, and to no coarser than 2 MiB.
func capacityFor(size int) int {
	step := min(max(1<<bits.Len(uint(size-1))/16, 256), 2<<20)
	return (size + step - 1) / step * step
}

// take returns size bytes, not zeroed, that work on t may use at once. If t is
// nil, so may the host. The caller keeps the driver open and holds no lock.
func (p *pool) take(ctx context.Context, size int, t *timeline.Timeline) (*allocation, error) {
	if size > p.largest {
		return nil, fmt.Errorf("%w: %d bytes, and a buffer on %s takes at most %d", backend.ErrOutOfMemory, size, p.heap.id, p.largest)
	}
	a := &allocation{pool: p, size: size}
	capacity := min(capacityFor(size), p.largest)
	if p.recycle(a, capacity, t) {
		return a, nil
	}
	if p.dueForCollection() && p.collect() && p.recycle(a, capacity, t) {
		return a, nil
	}
	err := p.grow(a, capacity)
	if errors.Is(err, backend.ErrOutOfMemory) {
		if err = p.heap.Reclaim(ctx); err == nil {
			err = p.grow(a, capacity)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("allocating %d bytes on %s: %w", size, p.heap.id, err)
	}
	return a, nil
}

// recycle gives a an idle block, if one will do.
func (p *pool) recycle(a *allocation, capacity int, t *timeline.Timeline) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	old := usable(p.bySize[capacity], t)
	if old == nil {
		return false
	}
	p.unlist(old)
	a.block = old.block
	a.usage.Succeed(&old.usage)
	p.admit(a)
	return true
}

// usable returns an idle allocation that t may use, or nil. It tries the newest
// few, which may be in the cache, and then the one most likely to be free.
func usable(idle *list.List, t *timeline.Timeline) *allocation {
	const few = 64
	if idle == nil || idle.Len() == 0 {
		return nil
	}
	for e, n := idle.Back(), 0; e != nil && n < few; e, n = e.Prev(), n+1 {
		if a := e.Value.(*allocation); a.usage.FreeFor(t) {
			return a
		}
	}
	if oldest := idle.Front().Value.(*allocation); oldest.usage.PollFor(t) {
		return oldest
	}
	return nil
}

// grow gives a a new block.
func (p *pool) grow(a *allocation, capacity int) error {
	var err error
	if total := int(p.reserved.Add(int64(capacity))); total > p.limit {
		err = fmt.Errorf("%w: %d of %d bytes are in use", backend.ErrOutOfMemory, total-capacity, p.limit)
	} else {
		a.block, err = p.create(capacity)
	}
	if err != nil {
		p.reserved.Add(-int64(capacity))
		return err
	}
	a.capacity, a.fresh = capacity, true
	p.mu.Lock()
	defer p.mu.Unlock()
	p.created++
	p.admit(a)
	return nil
}

// adopt returns an allocation for a block that the pool did not make.
func (p *pool) adopt(b block, size int) *allocation {
	a := &allocation{block: b, pool: p, size: size, foreign: true}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.admit(a)
	return a
}

func (p *pool) admit(a *allocation) {
	p.live[a] = struct{}{}
	p.liveBytes += a.capacity
	p.peakBytes = max(p.peakBytes, p.liveBytes)
}

// put takes back an allocation that is closed.
func (p *pool) put(a *allocation) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.live, a)
	p.liveBytes -= a.capacity
	if a.foreign {
		return p.heap.timelines.Free(&a.usage, a.free)
	}
	if p.bySize[a.capacity] == nil {
		p.bySize[a.capacity] = list.New()
	}
	a.inOrder, a.inSize = p.idle.PushBack(a), p.bySize[a.capacity].PushBack(a)
	p.idleBytes += a.capacity
	return p.shrink(max(slack, min(2*p.peakBytes, p.limit/2)))
}

func (p *pool) unlist(a *allocation) {
	p.idle.Remove(a.inOrder)
	p.bySize[a.capacity].Remove(a.inSize)
	p.idleBytes -= a.capacity
}

// shrink gives up the oldest idle blocks, down to keep bytes. p.mu is held.
func (p *pool) shrink(keep int) error {
	var err error
	for p.idleBytes > keep {
		oldest := p.idle.Front().Value.(*allocation)
		p.unlist(oldest)
		err = cmp.Or(err, p.heap.timelines.Free(&oldest.usage, oldest.free))
	}
	return err
}

func (p *pool) trim() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.shrink(0)
}

// The garbage collector cannot see what a forgotten buffer weighs, and might
// never run. So the pool runs it whenever the memory in use has doubled.
func (p *pool) dueForCollection() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.liveBytes >= p.collectAt
}

// collect releases the forgotten buffers, and reports whether there were any.
func (p *pool) collect() bool {
	holders := p.heap.collectHolders()
	if holders {
		runtime.GC() // for the buffers that only they referred to
	}
	var forgotten []*allocation
	p.mu.Lock()
	kept := p.liveBytes
	for a := range p.live {
		if a.owner != (weak.Pointer[owner]{}) && a.owner.Value() == nil {
			forgotten = append(forgotten, a)
			kept -= a.capacity
		}
	}
	p.collectAt = max(slack, 2*kept)
	p.mu.Unlock()
	for _, a := range forgotten {
		a.release()
	}
	return holders || len(forgotten) > 0
}

// close frees every block. Nothing else is using the device.
func (p *pool) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	failures := []error{p.shrink(0)}
	for a := range p.live {
		a.usage.Close()
		failures = append(failures, a.free())
	}
	clear(p.live)
	p.liveBytes = 0
	return errs.Join(failures...)
}
