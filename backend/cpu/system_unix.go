//go:build unix

package cpu

import "golang.org/x/sys/unix"

const hugePage = 2 << 20

func mapPages(size int) ([]byte, error) {
	length := size
	if size >= hugePage { // Linux aligns a mapping to huge pages only if it is a whole number of them
		length = (size + hugePage - 1) &^ (hugePage - 1)
	}
	mem, err := unix.Mmap(-1, 0, length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, err
	}
	preferHugePages(mem[:size])
	return mem[:size], nil
}

func unmapPages(mem []byte) error { return unix.Munmap(mem[:cap(mem)]) }
