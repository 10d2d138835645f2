// Package devicetest gives tests and benchmarks the machine's devices.
//
// LOCKSTEP_REQUIRE lists backends, such as "opencl,cuda", whose absence is a
// failure instead of a skip; the PTX emitter's tests also look there for
// "ptxas", and package gltest for "opengl".
// LOCKSTEP_TEST_DEVICES lists the devices to use, in place of all.
// The disk cache is off unless LOCKSTEP_CACHE names a folder.
//
// Of this module, it imports only the root package, backend and registry.
package devicetest

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/registry"
)

// All returns every listed device, and one for each of the CPU's other
// instruction sets, opened once for the whole process. The reference
// device, if it is among them, comes first. Callers must not close them.
func All(tb testing.TB) []*lockstep.Device {
	tb.Helper()
	devices, err := openAll()
	if err != nil {
		tb.Fatal(err)
	}
	return slices.Clone(devices)
}

// Checked is like [All], but by default has the race checker in the place of
// the reference device, whose interpreter it shares.
func Checked(tb testing.TB) []*lockstep.Device {
	tb.Helper()
	devices := All(tb)
	if len(list("LOCKSTEP_TEST_DEVICES")) == 0 {
		devices[0] = Open(tb, "cpu:check")
	}
	return devices
}

// Each runs test as a subtest on each of [All].
func Each(t *testing.T, test func(*testing.T, *lockstep.Device)) {
	t.Helper()
	for _, dev := range All(t) {
		t.Run(dev.Info().ID, func(t *testing.T) { test(t, dev) })
	}
}

// Bench runs bench as a sub-benchmark on each of [All].
func Bench(b *testing.B, bench func(*testing.B, *lockstep.Device)) {
	b.Helper()
	for _, dev := range All(b) {
		b.Run(dev.Info().ID, func(b *testing.B) { bench(b, dev) })
	}
}

// Open opens a device of the test's own, and closes it when the test ends. If
// there is no such device the test is skipped, unless its backend is required.
func Open(tb testing.TB, name string, opts ...lockstep.OpenOption) *lockstep.Device {
	tb.Helper()
	dev, err := open(name, opts...)
	if err != nil {
		backend, _, _ := strings.Cut(strings.Replace(name, AsGPU, "opencl", 1), ":")
		if errors.Is(err, lockstep.ErrNoDevice) && !slices.Contains(list("LOCKSTEP_REQUIRE"), backend) {
			tb.Skip(err)
		}
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := dev.Close(); err != nil {
			tb.Errorf("closing %s: %v", name, err)
		}
	})
	return dev
}

// LacksAtomics reports whether a message is the one refusal that emulation leaves: that
// of a kernel's 64-bit atomics, on a device without them.
func LacksAtomics(dev *lockstep.Device, message string) bool {
	return dev.Info().Has&backend.Atomic64 == 0 && strings.Contains(message, "the device has no 64-bit atomics")
}

var openAll = sync.OnceValues(func() ([]*lockstep.Device, error) {
	for _, name := range list("LOCKSTEP_REQUIRE") {
		if name == "ptxas" || name == "opengl" {
			continue
		}
		dev, err := open(name)
		if err == nil {
			err = dev.Close()
		}
		if err != nil {
			return nil, fmt.Errorf("LOCKSTEP_REQUIRE: %w", err)
		}
	}
	names := list("LOCKSTEP_TEST_DEVICES")
	if len(names) == 0 {
		for _, info := range lockstep.Devices() {
			names = append(names, info.ID)
		}
		names = append(names, slowerSets()...)
	}
	if i := slices.Index(names, "cpu:reference"); i > 0 {
		names[0], names[i] = names[i], names[0]
	}
	var devices []*lockstep.Device
	for _, name := range names {
		dev, err := open(name)
		if err != nil {
			return nil, err
		}
		devices = append(devices, dev)
	}
	return devices, nil
})

// slowerSets returns the devices for the instruction sets that the host has but does not prefer.
func slowerSets() (ids []string) {
	cpu, _ := registry.Backend("cpu")
	infos, _ := cpu.Devices() // it always has some
	for _, info := range infos {
		if info.Unlisted && info.Unfit == "" && strings.HasSuffix(info.Name, " JIT") && info.Name != infos[0].Name {
			ids = append(ids, info.ID)
		}
	}
	return ids
}

func open(name string, opts ...lockstep.OpenOption) (*lockstep.Device, error) {
	if name == AsGPU {
		registry.RegisterBackend(asGPU{})
	}
	if os.Getenv("LOCKSTEP_CACHE") == "" {
		opts = append([]lockstep.OpenOption{lockstep.CacheDir("")}, opts...)
	}
	return lockstep.Open(name, opts...)
}

func list(variable string) []string {
	return strings.FieldsFunc(os.Getenv(variable), func(r rune) bool { return r == ',' || r == ' ' })
}
