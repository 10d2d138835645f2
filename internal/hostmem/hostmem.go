// Package hostmem gets memory straight from the operating system, and says how
// much of it the process may use. Go's own allocator ends the process when it is
// refused memory, and is slow to give any back. It also shows a slice as its bytes.
//
// The package imports nothing of this module.
package hostmem

// Limit returns the bytes of memory that the machine has, or that the process's
// control groups allow if that is less.
func Limit() int { return limit() }

// Map returns size bytes of zeros, which start a page. The size must be positive.
func Map(size int) ([]byte, error) { return mapPages(size) }

// Unmap frees what [Map] returned.
func Unmap(mem []byte) error { return unmapPages(mem) }

// PreferHugePages asks for mem, which starts a page, to be backed by huge pages
// where the system has them. [Map] does so itself.
func PreferHugePages(mem []byte) { preferHugePages(mem) }
