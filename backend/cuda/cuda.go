// Package cuda is the backend for NVIDIA GPUs, through the CUDA driver API.
//
// Importing it registers the backend under the name "cuda"; package lockstep
// does that under the build tag of the same name. It needs no cgo and no
// toolkit. The driver is opened on first use, so a program that links the
// package still starts where there is none.
//
// Of this module, it imports only backend, registry and backend/internal.
package cuda

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/backend/internal/lazy"
	"github.com/lockstep-go/lockstep/internal/ffi"
	"github.com/lockstep-go/lockstep/registry"
)

func init() { registry.RegisterBackend(newDriver(openLibrary, openAssembler)) }

func newDriver(open, openAssembler func() (ffi.Library, error)) backend.Backend {
	return lazy.New("cuda", func() ([]*hardware, error) {
		lib, err := open()
		if err != nil {
			return nil, fmt.Errorf("no NVIDIA driver is installed: %w", err)
		}
		cu, err := bind(lib)
		if err != nil {
			return nil, fmt.Errorf("the NVIDIA driver is too old: %w", err)
		}
		cu.assembler = sync.OnceValues(func() (*assembler, error) { return loadAssembler(openAssembler) })
		return discover(cu)
	})
}

func (hw *hardware) Info() backend.DeviceInfo { return hw.info }

// discover lists the devices in the driver's order, which is the fastest first.
func discover(cu *api) ([]*hardware, error) {
	if err := cu.init.call(0); errors.Is(err, errStubLibrary) { // which cannot even name its error
		return nil, fmt.Errorf("the library path leads to the toolkit's stub, not to the driver: %w", err)
	} else if err != nil {
		return nil, err
	}
	var count int32
	if err := cu.deviceGetCount.call(uintptr(unsafe.Pointer(&count))); err != nil {
		return nil, err
	}
	if count == 0 {
		return nil, errors.New("the NVIDIA driver finds no device")
	}
	all := make([]*hardware, count)
	for ordinal := range all {
		var err error
		if all[ordinal], err = describe(cu, ordinal); err != nil {
			return nil, err
		}
	}
	return all, forwardLogs(cu)
}
