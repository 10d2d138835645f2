//go:build unix

package hostmem

import "golang.org/x/sys/unix"

func mapPages(size int) ([]byte, error) {
	mem, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		preferHugePages(mem)
	}
	return mem, err
}

func unmapPages(mem []byte) error { return unix.Munmap(mem) }
