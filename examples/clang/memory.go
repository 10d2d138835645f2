package clang

import (
	"fmt"
	"syscall"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
)

// memory serves as device memory and as pinned host memory. It lies outside
// Go's heap, so that compiled code may hold its address.
type memory []byte

func allocate(size int) (*memory, error) {
	m, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", backend.ErrOutOfMemory, err)
	}
	return new(memory(m)), nil
}

func (*device) Alloc(size int) (backend.Buffer, error)         { return allocate(size) }
func (*device) AllocHost(size int) (backend.HostBuffer, error) { return allocate(size) }

func (*device) AdoptBuffer(uintptr, int) (backend.Buffer, error) { return nil, lacks("foreign memory") }

func (m *memory) Bytes() []byte   { return *m }
func (m *memory) Handle() uintptr { return uintptr(unsafe.Pointer(&(*m)[0])) }
func (m *memory) Close() error    { return syscall.Munmap(*m) }

func bytesOf(b backend.Buffer) []byte { return *b.(*memory) }
