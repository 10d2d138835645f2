package cpu

import (
	"fmt"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/hostmem"
)

// minMapped is the size from which a buffer is mapped from the system, and not on Go's heap.
const minMapped = 64 << 10

const cacheLine = 64

// A buffer is device memory and host memory at once.
type buffer struct {
	mem   []byte
	owned bool // allocated here, not wrapped
}

func allocate(size int) (*buffer, error) {
	if err := hostmem.Reserve(size); err != nil {
		return nil, fmt.Errorf("%w: %w", backend.ErrOutOfMemory, err)
	}
	if size < minMapped {
		return &buffer{mem: hostmem.Aligned(size, cacheLine), owned: true}, nil
	}
	mem, err := hostmem.Map(size)
	if err != nil {
		hostmem.Release(size)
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
	hostmem.Release(len(b.mem))
	if len(b.mem) < minMapped {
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
