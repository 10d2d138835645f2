//go:build unix

package ffi

import (
	"runtime"

	"github.com/ebitengine/purego"
)

func open(name string) (Library, error) {
	runtime.LockOSThread() // the reason for a failure is kept by thread, and fetched by a second call
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	return Symbols(handle), nil
}

// Symbols returns the library that a handle from dlopen names.
func Symbols(handle uintptr) Library {
	return func(symbol string) uintptr {
		addr, _ := purego.Dlsym(handle, symbol) // zero says that it is missing
		return addr
	}
}
