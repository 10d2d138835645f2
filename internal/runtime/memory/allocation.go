package memory

import (
	"container/list"
	"io"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/ordering"
	"github.com/lockstep-go/lockstep/internal/runtime/poison"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
)

// A block is a piece of memory as the driver gave it.
type block struct {
	io.Closer
	buffer   backend.Buffer // nil for host memory
	handle   uintptr        // of buffer
	bytes    []byte         // nil if the host cannot address it
	capacity int            // what it adds to the pool's reserved bytes

	start   backend.Extent
	located bool // comparing starts finds every overlap with another block
}

func (h *Heap) deviceBlock(b backend.Buffer) block {
	blk := block{Closer: b, buffer: b, handle: b.Handle(), located: true}
	if host, ok := b.(backend.HostBuffer); ok {
		blk.bytes = host.Bytes()
	}
	switch locator, ok := b.(backend.Locator); {
	case ok:
		blk.start = locator.Locate()
	case blk.bytes != nil:
		blk.start.Offset = uintptr(unsafe.Pointer(&blk.bytes[0]))
	case h.addresses:
		blk.start.Offset = blk.handle
	default:
		blk.start.Space, blk.located = blk.handle, false
	}
	return blk
}

// hostSpace sets host memory apart from a device's, whose addresses may be the same numbers.
const hostSpace = ^uintptr(0)

func hostBlock(c io.Closer, bytes []byte) block {
	return block{Closer: c, bytes: bytes, located: true, start: backend.Extent{Space: hostSpace, Offset: uintptr(unsafe.Pointer(&bytes[0]))}}
}

// An allocation is a block while one buffer uses it.
type allocation struct {
	block
	Contents
	pool    *pool
	size    int
	foreign bool        // the block is the user's to write, and is never recycled
	fresh   bool        // nothing has used the block before
	exposed atomic.Bool // foreign code has its handle, and may use it on any stream
	usage   timeline.Usage
	ending  sync.Once

	// Protected by pool.mu.
	label           string
	holds           int
	ownerless       bool
	owner           weak.Pointer[owner] // zero unless it is to be released when that is collected
	inSize, inOrder *list.Element       // its places in the pool's lists, while it is idle
}

// Contents is what streams know about the data in an allocation.
type Contents struct {
	// Initialised is the work that gives the data its first value, or zero if it
	// needs none. It is set before the user gets the buffer.
	Initialised timeline.Point
	Poison      poison.Ranges
	History     ordering.History
}

// release ends the allocation for its owner, and altogether unless it has a [Hold].
func (a *allocation) release() {
	a.pool.mu.Lock()
	a.ownerless = true
	held := a.holds > 0
	a.pool.mu.Unlock()
	if !held {
		a.end()
	}
}

// end ends the allocation. Work that is queued may go on using the block. A pool that
// is short of memory may call it beside a cleanup, and then waits until that has finished.
func (a *allocation) end() { a.ending.Do(a.giveBack) }

func (a *allocation) giveBack() {
	timelines := a.pool.heap.timelines
	if timelines.Gate.Enter() != nil {
		return // closing the device frees it
	}
	defer timelines.Gate.Leave()
	if a.exposed.Load() {
		timelines.NoteAll(&a.usage)
	}
	if a.usage.Close() && a.size > 0 {
		timelines.WarnFreeing(a.pool.put(a))
	}
}

func (a *allocation) free() error {
	defer a.pool.reserved.Add(-int64(a.capacity))
	return a.Close()
}
