//go:build !unix && !windows

package hostmem

// With no way to ask for pages, or how many there are, buffers take a modest
// part of Go's heap.

func limit() int { return 2 << 30 }

func mapPages(size int) ([]byte, error) { return make([]byte, size), nil }

func unmapPages([]byte) error { return nil }

func preferHugePages([]byte) {}
