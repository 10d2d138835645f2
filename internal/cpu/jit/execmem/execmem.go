// Package execmem gives machine code a place to run. Its memory is first
// writable and then executable, never both.
//
// The package imports nothing of this module.
package execmem

import (
	"fmt"
	"unsafe"
)

// A Mapping is executable memory.
type Mapping struct{ mem []byte }

// Map copies code, which is not empty, to the start of a page of executable
// memory. On arm64 a core must run an ISB before it first jumps there.
func Map(code []byte) (*Mapping, error) {
	mem, err := allocate(len(code))
	if err != nil {
		return nil, fmt.Errorf("cannot map %d bytes for code: %w", len(code), err)
	}
	copy(mem, code)
	if err := protect(mem); err != nil {
		_ = release(mem) // the refusal is what the caller needs to hear
		return nil, fmt.Errorf("the host refuses executable memory: %w", err)
	}
	return &Mapping{mem}, nil
}

// Address returns the address of the code's first byte.
func (m *Mapping) Address() uintptr { return uintptr(unsafe.Pointer(&m.mem[0])) }

// Close frees the memory.
func (m *Mapping) Close() error { return release(m.mem) }
