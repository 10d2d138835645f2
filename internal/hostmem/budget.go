package hostmem

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Budget returns the bytes that all CPU buffers and host buffers together may
// take. The system promises more than it has and kills the process that takes it
// at its word, so this is the only way for running out to be an error.
func Budget() int { return budget() }

var (
	budget   = sync.OnceValue(func() int { return limit() / 4 * 3 })
	reserved atomic.Int64
)

// Reserve takes size bytes out of the [Budget], until [Release].
func Reserve(size int) error {
	if reserved.Add(int64(size)) > int64(Budget()) {
		Release(size)
		return fmt.Errorf("buffers in host memory may take %d bytes in all", Budget())
	}
	return nil
}

// Release ends a [Reserve].
func Release(size int) { reserved.Add(-int64(size)) }

// Aligned returns size zeros on Go's heap, at a multiple of a power of two.
func Aligned(size, align int) []byte {
	mem := make([]byte, size+align)
	skip := -uintptr(unsafe.Pointer(&mem[0])) % uintptr(align)
	return mem[skip:][:size:size]
}

// Pages returns whole pages of zeros on Go's heap, with at least size bytes. They
// stay valid for as long as any slice refers to them.
func Pages(size int) ([]byte, error) {
	const hugePage = 2 << 20
	page := os.Getpagesize()
	size = (size + page - 1) / page * page
	if size < hugePage {
		return Aligned(size, page), nil
	}
	trial, err := mapPages(size + hugePage) // a refusal would be fatal to make
	if err == nil {
		err = unmapPages(trial)
	}
	if err != nil {
		return nil, err
	}
	mem := Aligned(size, hugePage)
	preferHugePages(mem) // a GPU writes small pages about 6% slower
	return mem, nil
}
