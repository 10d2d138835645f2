// Package cpu is the backend that runs kernels on the host's cores, in pure Go.
// Package lockstep always links it.
//
// It has two devices. "cpu" turns kernels into vector machine code at run time,
// and interprets them where that is not possible. "cpu:reference" always
// interprets them, unoptimised, and so defines what they mean.
//
// Unlike other backends it imports the compiler, since it runs the IR itself.
package cpu

import (
	"fmt"
	"math"
	"runtime"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/registry"
)

func init() { registry.RegisterBackend(driver{}) }

// The indexes of the devices.
const (
	fastest = iota
	reference
)

type driver struct{}

func (driver) Name() string { return "cpu" }

func (driver) Devices() ([]backend.DeviceInfo, error) {
	describe := func(id string, e engine) backend.DeviceInfo {
		return backend.DeviceInfo{
			ID:             id,
			Name:           runtime.GOARCH + " " + e.name,
			Vendor:         "Lockstep",
			Driver:         runtime.Version(),
			Kind:           backend.CPU,
			Units:          runtime.GOMAXPROCS(0),
			AddressBits:    64,
			Has:            backend.Float64 | backend.Atomic64,
			MemoryBytes:    capacity(),
			MaxBufferBytes: capacity(),
			MaxSharedBytes: 1 << 20,
			MaxArgBytes:    64 << 10,
			MaxGroupSize:   backend.MaxGroupSize,
			MaxGroup:       [3]int{backend.MaxGroupSize, backend.MaxGroupSize, backend.MaxGroupSize},
			MaxGroups:      [3]int{math.MaxInt, math.MaxInt, math.MaxInt},
			GroupSize:      1,
		}
	}
	best, _ := bestEngine() // Open logs the reason
	return []backend.DeviceInfo{
		fastest:   describe("cpu", best),
		reference: describe("cpu:reference", interpreter),
	}, nil
}

func (driver) Open(index int, opts backend.Options) (backend.Device, error) {
	if opts.Context != 0 {
		return nil, errNoHandles
	}
	if index == reference {
		return &device{engine: interpreter}, nil
	}
	best, err := bestEngine()
	if err != nil {
		opts.Logger.Warn("kernels will be interpreted", "reason", err)
	}
	return &device{engine: best}, nil
}

var errNoHandles = fmt.Errorf("%w: the CPU has no foreign contexts, streams or pointers; Wrap shares a Go slice", backend.ErrUnsupported)

// A device implements [backend.HostDevice].
type device struct {
	engine engine
}

func (*device) Handle() uintptr { return 0 }

func (*device) Alloc(size int) (backend.Buffer, error) { return allocate(size) }

func (*device) AllocHost(size int) (backend.HostBuffer, error) { return allocate(size) }

func (*device) Wrap(mem []byte) backend.Buffer { return &buffer{mem: mem} }

func (*device) AdoptBuffer(uintptr, int) (backend.Buffer, error) { return nil, errNoHandles }

func (*device) NewStream() (backend.Stream, error) { return newStream(), nil }

func (*device) AdoptStream(uintptr) (backend.Stream, error) { return nil, errNoHandles }

func (*device) Close() error { return nil }
