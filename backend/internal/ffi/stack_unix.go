//go:build unix

package ffi

import (
	"unsafe"

	"github.com/ebitengine/purego"
)

// ThreadStack returns the size of the stack that a driver's threads get unless
// it asks for another.
func ThreadStack() int {
	libc := Binder{Library: symbols(purego.RTLD_DEFAULT)}
	var attributes [32]uintptr // room for any pthread_attr_t
	var size int
	libc.Required("pthread_attr_init").Call(uintptr(unsafe.Pointer(&attributes)))
	libc.Required("pthread_attr_getstacksize").Call(uintptr(unsafe.Pointer(&attributes)), uintptr(unsafe.Pointer(&size)))
	libc.Required("pthread_attr_destroy").Call(uintptr(unsafe.Pointer(&attributes)))
	return size
}
