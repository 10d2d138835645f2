package cpu

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/hostmem"
)

// Blocks from this size on come straight from the system.
const mapFrom = 64 << 10

const cacheLine = 64

// capacity is how much all CPU devices together may allocate. The system
// promises more than it has and kills the process that takes it at its word, so
// this is the only way for running out to be an error.
var capacity = sync.OnceValue(func() int { return hostmem.Limit() / 4 * 3 })

var allocated atomic.Int64

// A buffer is device memory and host memory at once.
type buffer struct {
	mem   []byte
	owned bool // allocated here, not wrapped
}

func allocate(size int) (*buffer, error) {
	if allocated.Add(int64(size)) > int64(capacity()) {
		allocated.Add(-int64(size))
		return nil, fmt.Errorf("%w: CPU buffers may take %d bytes in all", backend.ErrOutOfMemory, capacity())
	}
	if size < mapFrom {
		mem := make([]byte, size+cacheLine)
		skip := -uintptr(unsafe.Pointer(&mem[0])) % cacheLine
		return &buffer{mem: mem[skip:][:size], owned: true}, nil
	}
	mem, err := hostmem.Map(size)
	if err != nil {
		allocated.Add(-int64(size))
		return nil, fmt.Errorf("%w: %w", backend.ErrOutOfMemory, err)
	}
	return &buffer{mem: mem, owned: true}, nil
}

func (b *buffer) Bytes() []byte { return b.mem }

func (b *buffer) Handle() uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b.mem))) }

func (b *buffer) Close() error {
	if !b.owned {
		return nil
	}
	allocated.Add(-int64(len(b.mem)))
	if len(b.mem) < mapFrom {
		return nil
	}
	return hostmem.Unmap(b.mem)
}

// bytesOf returns the memory of one of this backend's buffers, or nil for none.
func bytesOf(b backend.Buffer) []byte {
	if b == nil {
		return nil
	}
	return b.(*buffer).mem
}
