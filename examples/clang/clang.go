// Package clang is a whole backend in a module of its own, written against the
// exported API alone. It compiles a program's OpenCL C for the host with Clang,
// and runs it on one core. It is meant to be read, and is far slower than "cpu".
//
// Importing it registers the device "clang". It needs Linux, and a Clang named
// by the variable CLANG or else "clang".
package clang

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"sync"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/registry"
)

func init() { registry.RegisterBackend(driver{}) }

type driver struct{}

func (driver) Name() string { return "clang" }

func findClang() (string, error) { return exec.LookPath(cmp.Or(os.Getenv("CLANG"), "clang")) }

const features = backend.Float64 | backend.Atomic64

func (driver) Devices() ([]backend.DeviceInfo, error) {
	path, err := findClang()
	if err != nil {
		return nil, err
	}
	const memory, most = 2 << 30, backend.MaxGroupSize
	return []backend.DeviceInfo{{
		Name: "one core", Driver: path, Kind: backend.CPU, Units: 1, AddressBits: 64, Has: features,
		MemoryBytes: memory, MaxBufferBytes: memory, MaxSharedBytes: 1 << 20, MaxArgBytes: 4096,
		MaxGroupSize: most, MaxGroup: [3]int{most, most, most}, GroupSize: 64,
		MaxGroups: [3]int{math.MaxInt32, math.MaxInt32, math.MaxInt32},
	}}, nil
}

func (driver) Open(_ int, opts backend.Options) (backend.Device, error) {
	if opts.Context != 0 {
		return nil, lacks("contexts")
	}
	path, err := findClang()
	return &device{clang: path}, err
}

func lacks(what string) error {
	return fmt.Errorf("%w: the clang backend has no %s", backend.ErrUnsupported, what)
}

type device struct {
	clang string
	// One kernel runs at a time, so shared memory can be static and atomics plain.
	running sync.Mutex
}

func (*device) Handle() uintptr { return 0 }
func (*device) Close() error    { return nil }
