// Package opencl is the backend for OpenCL devices of version 1.2 and later.
//
// Importing it registers the backend under the name "opencl"; package lockstep
// does that under the build tag of the same name. It needs no cgo and no SDK.
// The system's OpenCL loader is opened on first use, so a program that links
// the package still starts where there is none.
//
// Of this module, it imports only backend, kernel, registry and backend/internal.
package opencl

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/backend/internal/lazy"
	"github.com/lockstep-go/lockstep/internal/ffi"
	"github.com/lockstep-go/lockstep/registry"
)

func init() { registry.RegisterBackend(newDriver(openLibrary)) }

func newDriver(open func() (ffi.Library, error)) backend.Backend {
	return lazy.New("opencl", func() ([]*hardware, error) {
		lib, err := open()
		if err != nil {
			return nil, fmt.Errorf("no OpenCL loader is installed: %w", err)
		}
		cl, err := bind(lib)
		if err != nil {
			return nil, fmt.Errorf("the OpenCL loader is older than version 1.2: %w", err)
		}
		var all []*hardware
		ffi.OnUsualStack(func() {
			defer ffi.StartWorkers()() // PoCL starts its threads when it first lists its devices
			all, err = discover(cl)
		})
		return all, err
	})
}

func (hw *hardware) Info() backend.DeviceInfo { return hw.info }

// discover lists the devices of all platforms, the most useful first. A broken
// platform matters only if no other has a device.
func discover(cl *api) ([]*hardware, error) {
	platforms, err := enumerate(func(n uintptr, ids *uintptr, count *uint32) error {
		return cl.getPlatformIDs.call(n, uintptr(unsafe.Pointer(ids)), uintptr(unsafe.Pointer(count)))
	})
	if err != nil && !errors.Is(err, errPlatformNotFound) {
		return nil, err
	}
	if len(platforms) == 0 {
		return nil, errors.New("the OpenCL loader finds no platform: no vendor's driver is installed")
	}

	var all []*hardware
	failures := []error{errors.New("no OpenCL platform has a device")}
	for _, platform := range platforms {
		ids, err := enumerate(func(n uintptr, ids *uintptr, count *uint32) error {
			return cl.getDeviceIDs.call(platform, deviceTypeAll, n, uintptr(unsafe.Pointer(ids)), uintptr(unsafe.Pointer(count)))
		})
		failures = append(failures, err)
		for _, id := range ids {
			hw, err := describe(cl, platform, id)
			if err != nil {
				failures = append(failures, err)
				continue
			}
			all = append(all, hw)
		}
	}
	if len(all) == 0 {
		return nil, errors.Join(failures...)
	}
	slices.SortStableFunc(all, func(a, b *hardware) int { return a.rank - b.rank })
	return all, nil
}

// enumerate asks for a count of objects, and then for the objects.
func enumerate(list func(n uintptr, ids *uintptr, count *uint32) error) ([]uintptr, error) {
	var count uint32
	if err := list(0, nil, &count); err != nil || count == 0 {
		return nil, err
	}
	ids := make([]uintptr, count)
	if err := list(uintptr(count), &ids[0], nil); err != nil {
		return nil, err
	}
	return ids, nil
}
