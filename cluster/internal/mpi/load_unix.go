//go:build unix

package mpi

import (
	"runtime"

	"github.com/ebitengine/purego"

	"github.com/lockstep-go/lockstep/internal/ffi"
	"github.com/lockstep-go/lockstep/internal/fpmode"
)

// load differs from [ffi.Open] in that the library can be unloaded. The goroutine is
// locked to its thread.
func load(name string) (*library, error) {
	handle, err := fpmode.Try(func() (uintptr, error) { return purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL) })
	if err != nil {
		return nil, err
	}
	lib, err := bind(name, ffi.Symbols(handle))
	if err == nil {
		lib.unload = func() error { return purego.Dlclose(handle) }
	}
	return lib, err
}

var schedYield = (&ffi.Binder{Library: ffi.Symbols(purego.RTLD_DEFAULT)}).Required("sched_yield")

// yield lets other goroutines run, and other ranks that share the core.
func yield() {
	runtime.Gosched()
	schedYield.Status()
}
