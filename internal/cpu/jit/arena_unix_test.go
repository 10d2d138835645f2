//go:build unix

package jit

import (
	"testing"

	"golang.org/x/sys/unix"
)

func newArena(tb testing.TB) arena {
	const size = 1 << 20
	mem, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err == nil {
		tb.Cleanup(func() { _ = unix.Munmap(mem) })
		err = unix.Mprotect(mem[size:2*size], unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return mem[size : 2*size]
}
