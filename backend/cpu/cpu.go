// Package cpu is the backend that runs kernels on the host's cores, in pure Go.
// Package lockstep always links it.
//
// It lists two devices. "cpu" turns kernels into vector machine code at run time,
// and interprets them where that is not possible. "cpu:reference" always
// interprets them, unoptimised, and so defines what they mean. The others open
// only by name: "cpu:check" is the reference with a race checker, and
// "cpu:avx2" and the like are "cpu" with that instruction set.
//
// Unlike other backends it imports the compiler, since it runs the IR itself.
package cpu

import (
	"fmt"
	"log/slog"
	"math"
	"runtime"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/hostmem"
	"github.com/lockstep-go/lockstep/registry"
)

func init() { registry.RegisterBackend(driver{}) }

type driver struct{}

func (driver) Name() string { return "cpu" }

func (driver) Devices() ([]backend.DeviceInfo, error) {
	var infos []backend.DeviceInfo
	for _, m := range models() {
		info := backend.DeviceInfo{
			ID:             m.id,
			Name:           runtime.GOARCH + " " + m.name,
			Unlisted:       m.unlisted,
			Vendor:         "Lockstep",
			Driver:         runtime.Version(),
			Kind:           backend.CPU,
			Units:          runtime.GOMAXPROCS(0),
			AddressBits:    64,
			Has:            backend.Float64 | backend.Atomic64,
			MemoryBytes:    hostmem.Budget(),
			MaxBufferBytes: hostmem.Budget(),
			MaxSharedBytes: 1 << 20,
			MaxArgBytes:    64 << 10,
			MaxGroupSize:   backend.MaxGroupSize,
			MaxGroup:       [3]int{backend.MaxGroupSize, backend.MaxGroupSize, backend.MaxGroupSize},
			MaxGroups:      [3]int{math.MaxInt, math.MaxInt, math.MaxInt},
			GroupSize:      1,
		}
		if m.absent != nil {
			info.Unfit = m.absent.Error()
		}
		infos = append(infos, info)
	}
	return infos, nil
}

func (driver) Open(index int, opts backend.Options) (backend.Device, error) {
	if opts.Context != 0 {
		return nil, errNoHandles
	}
	m := models()[index]
	if m.fallback != nil {
		opts.Logger.Warn("kernels will be interpreted", "reason", m.fallback)
	}
	return &device{engine: m.engine, log: opts.Logger}, nil
}

var errNoHandles = fmt.Errorf("%w: the CPU has no foreign contexts, streams or pointers; Wrap shares a Go slice", backend.ErrUnsupported)

// A device implements [backend.HostDevice].
type device struct {
	engine engine
	log    *slog.Logger
}

func (*device) Handle() uintptr { return 0 }

func (*device) Alloc(size int) (backend.Buffer, error) { return allocate(size) }

func (*device) AllocHost(size int) (backend.HostBuffer, error) { return allocate(size) }

func (*device) Wrap(mem []byte) backend.Buffer { return &buffer{mem: mem} }

func (*device) AdoptBuffer(uintptr, int) (backend.Buffer, error) { return nil, errNoHandles }

func (d *device) NewStream() (backend.Stream, error) {
	s := newStream()
	if d.engine.name == checker.name {
		return checkedStream{s}, nil
	}
	return s, nil
}

func (*device) AdoptStream(uintptr) (backend.Stream, error) { return nil, errNoHandles }

func (*device) Reaches(other backend.Device) bool {
	_, ok := other.(*device)
	return ok
}

func (*device) Close() error { return nil }
