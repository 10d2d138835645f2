package lockstep

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/lockstep-go/lockstep/backend"
)

// generous is an amount of memory too small to be worth economising on: a pool
// may always keep this much idle, and forgotten buffers may take this much.
const generous = 256 << 20

// A pool recycles blocks of one kind of memory. A block goes back to the stream
// that used it last at once, since that stream's order keeps the old work ahead
// of the new, and to another only when that work has finished.
type pool struct {
	dev      *Device
	create   func(size int) (block, error)
	limit    int          // bytes in all
	largest  int          // bytes in a block
	reserved atomic.Int64 // bytes that the driver has given and not got back

	mu        sync.Mutex
	live      map[*allocation]struct{}
	idle      map[int][]*allocation // by capacity, oldest first
	liveBytes int
	idleBytes int
	peakBytes int // of liveBytes
	collectAt int // the liveBytes at which to look for forgotten buffers
	created   int
	releases  int
}

// A block is a piece of memory as the driver gave it.
type block struct {
	io.Closer
	buffer   backend.Buffer // nil for pinned host memory
	handle   uintptr        // of buffer
	bytes    []byte         // nil if the host cannot address it
	capacity int            // zero for foreign memory, which is never recycled
}

func (b *block) foreign() bool { return b.capacity == 0 && b.buffer != nil }

func deviceBlock(b backend.Buffer) block {
	blk := block{Closer: b, buffer: b, handle: b.Handle()}
	if host, ok := b.(backend.HostBuffer); ok {
		blk.bytes = host.Bytes()
	}
	return blk
}

// An allocation is one tenancy of a block.
type allocation struct {
	block
	pool    *pool
	size    int
	fresh   bool // nothing has used the block before
	usage   usage
	exposed atomic.Bool // foreign code has its handle, and may use it on any stream

	// Guarded by pool.mu.
	label    string
	tenant   weak.Pointer[tenant] // zero unless it is to be released when that is collected
	released int                  // orders the idle allocations
}

func newDevicePool(d *Device, limit int) *pool {
	limit = min(cmp.Or(limit, backend.MaxLen), d.info.MemoryBytes)
	return newPool(d, limit, min(limit, d.info.MaxBufferBytes), func(size int) (block, error) {
		b, err := d.driver.Alloc(size)
		if err != nil {
			return block{}, err
		}
		return deviceBlock(b), nil
	})
}

func newPinnedPool(d *Device) *pool {
	return newPool(d, backend.MaxLen, backend.MaxLen, func(size int) (block, error) {
		b, err := d.driver.AllocHost(size)
		if err != nil {
			return block{}, err
		}
		return block{Closer: b, bytes: b.Bytes()}, nil
	})
}

func newPool(d *Device, limit, largest int, create func(int) (block, error)) *pool {
	return &pool{
		dev: d, create: create, limit: limit, largest: largest, collectAt: generous,
		live: map[*allocation]struct{}{}, idle: map[int][]*allocation{},
	}
}

// capacityFor rounds a size up so that similar ones share blocks: by at most an
// eighth, and to no coarser than 2 MiB.
func capacityFor(size int) int {
	step := min(max(1<<bits.Len(uint(size-1))/16, 256), 2<<20)
	return (size + step - 1) / step * step
}

// take returns size bytes, not zeroed, that work on s may use at once. If s is
// nil, so may the host. The caller keeps the driver open and holds no lock.
func (p *pool) take(size int, s *Stream) (*allocation, error) {
	if size > p.largest {
		return nil, fmt.Errorf("%w: %d bytes, and a buffer on %s takes at most %d", ErrOutOfMemory, size, p.dev.info.ID, p.largest)
	}
	a := &allocation{pool: p, size: size}
	capacity := min(capacityFor(size), p.largest)
	if p.recycle(a, capacity, s) {
		return a, nil
	}
	if p.dueForCollection() && p.collect() && p.recycle(a, capacity, s) {
		return a, nil
	}
	err := p.grow(a, capacity)
	if errors.Is(err, ErrOutOfMemory) {
		if err = p.dev.reclaim(); err == nil {
			err = p.grow(a, capacity)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("allocating %d bytes on %s: %w", size, p.dev.info.ID, err)
	}
	return a, nil
}

// recycle gives a an idle block, if one will do.
func (p *pool) recycle(a *allocation, capacity int, s *Stream) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.idle[capacity]
	i := len(idle) - 1
	for i >= 0 && !idle[i].usage.freeFor(s) {
		i--
	}
	if i < 0 {
		if i = 0; len(idle) == 0 || !idle[0].usage.pollFor(s) {
			return false
		}
	}
	old := p.wake(capacity, i)
	a.block, a.usage.last = old.block, old.usage.last
	p.admit(a)
	return true
}

// grow gives a a new block.
func (p *pool) grow(a *allocation, capacity int) error {
	var err error
	if total := int(p.reserved.Add(int64(capacity))); total > p.limit {
		err = fmt.Errorf("%w: %d of %d bytes are in use", ErrOutOfMemory, total-capacity, p.limit)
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

// adopt returns an allocation for foreign memory.
func (p *pool) adopt(b backend.Buffer, size int) *allocation {
	a := &allocation{block: deviceBlock(b), pool: p, size: size}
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

// wake removes an allocation from the idle ones.
func (p *pool) wake(capacity, i int) *allocation {
	a := p.idle[capacity][i]
	p.idle[capacity] = slices.Delete(p.idle[capacity], i, i+1)
	p.idleBytes -= capacity
	return a
}

// release ends the tenancy. Work that is queued may go on using the block.
func (a *allocation) release() {
	p := a.pool
	if p.dev.enter() != nil {
		return // closing the device frees it
	}
	defer p.dev.leave()
	if a.exposed.Load() {
		for _, s := range p.dev.streams.list() {
			if s.lock() == nil {
				s.queued++
				a.usage.note(s)
				s.mu.Unlock()
			}
		}
	}
	if !a.usage.close() || a.Closer == nil {
		return
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.live, a)
	if a.capacity == 0 {
		p.dev.warnFreeing(p.dev.retired.bury(&a.usage, a.free))
		return
	}
	p.releases++
	a.released = p.releases
	p.idle[a.capacity] = append(p.idle[a.capacity], a)
	p.liveBytes -= a.capacity
	p.idleBytes += a.capacity
	p.dev.warnFreeing(p.shrink(max(generous, min(2*p.peakBytes, p.limit/2))))
}

func (a *allocation) free() error {
	defer a.pool.reserved.Add(-int64(a.capacity))
	return a.Close()
}

// shrink gives up the oldest idle blocks, down to keep bytes. p.mu is held.
func (p *pool) shrink(keep int) error {
	var err error
	for p.idleBytes > keep {
		var oldest *allocation
		for _, idle := range p.idle {
			if len(idle) > 0 && (oldest == nil || idle[0].released < oldest.released) {
				oldest = idle[0]
			}
		}
		p.wake(oldest.capacity, 0)
		err = cmp.Or(err, p.dev.retired.bury(&oldest.usage, oldest.free))
	}
	return err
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
	runtime.GC()
	var forgotten []*allocation
	p.mu.Lock()
	kept := p.liveBytes
	for a := range p.live {
		if a.tenant != (weak.Pointer[tenant]{}) && a.tenant.Value() == nil {
			forgotten = append(forgotten, a)
			kept -= a.capacity
		}
	}
	p.collectAt = max(generous, 2*kept)
	p.mu.Unlock()
	for _, a := range forgotten {
		a.release()
	}
	return len(forgotten) > 0
}

// close frees every block. Nothing else is using the device.
func (p *pool) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	errs := []error{p.shrink(0)}
	for a := range p.live {
		a.usage.close()
		errs = append(errs, a.free())
	}
	clear(p.live)
	p.liveBytes = 0
	return together(errs...)
}
