//go:build unix

package execmem

import "golang.org/x/sys/unix"

func allocate(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func protect(mem []byte) error {
	if err := checkSigning(); err != nil {
		return err
	}
	syncCaches(mem)
	return unix.Mprotect(mem, unix.PROT_READ|unix.PROT_EXEC)
}

func release(mem []byte) error { return unix.Munmap(mem) }
