// Package lazy makes a backend that leaves the system's driver alone until it is
// first asked for a device.
//
// Of this module, it imports only backend and ffi.
package lazy

import (
	"sync"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

// Hardware is a device that has been found.
type Hardware interface {
	Info() backend.DeviceInfo
	Open(backend.Options) (backend.Device, error)
}

// New returns a backend that calls discover once, and keeps the driver from
// replacing the process's signal handlers meanwhile.
func New[H Hardware](name string, discover func() ([]H, error)) backend.Backend {
	return &driver[H]{name, sync.OnceValues(func() ([]H, error) {
		defer ffi.KeepSignals()()
		return discover()
	})}
}

type driver[H Hardware] struct {
	name     string
	hardware func() ([]H, error)
}

func (d *driver[H]) Name() string { return d.name }

func (d *driver[H]) Devices() ([]backend.DeviceInfo, error) {
	all, err := d.hardware()
	var infos []backend.DeviceInfo
	for _, hw := range all {
		infos = append(infos, hw.Info())
	}
	return infos, err
}

func (d *driver[H]) Open(index int, opts backend.Options) (backend.Device, error) {
	all, err := d.hardware()
	if err != nil {
		return nil, err
	}
	return all[index].Open(opts)
}
