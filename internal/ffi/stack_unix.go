//go:build unix

package ffi

import (
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// threadAttributes has room for any pthread_attr_t.
type threadAttributes [32]uintptr

// ThreadStack returns the size of the stack that a thread ordinarily gets, be it
// Go's or a driver's.
func ThreadStack() int { return ordinaryStack() }

var ordinaryStack = sync.OnceValue(defaultStack)

// defaultStack returns the size of the stack that a thread would get now.
func defaultStack() int {
	libc := Binder{Library: Symbols(purego.RTLD_DEFAULT)}
	var attributes threadAttributes
	var size int
	libc.Required("pthread_attr_init").Call(uintptr(unsafe.Pointer(&attributes)))
	libc.Required("pthread_attr_getstacksize").Call(uintptr(unsafe.Pointer(&attributes)), uintptr(unsafe.Pointer(&size)))
	libc.Required("pthread_attr_destroy").Call(uintptr(unsafe.Pointer(&attributes)))
	return size
}
