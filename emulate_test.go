package lockstep_test

import (
	"math"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/registry"
)

func TestEmulatedCodeIsKeptApart(t *testing.T) {
	t.Setenv("LOCKSTEP_EMULATE", "")
	cache, text := lockstep.CacheDir(t.TempDir()), source(`//lockstep:kernel
func halve(t kernel.Thread, x []float32) { x[0] *= 0.5 }`)
	native := devicetest.Open(t, "opencl", cache)
	if native.Info().Emulated&backend.EmulateSubnormals != 0 {
		t.Skip("the device has no native code for subnormals")
	}
	exported := must(must(native.Build(t.Context(), text)).Export(t.Context()))

	t.Setenv("LOCKSTEP_EMULATE", "subnormals, atomic64")
	dev := devicetest.Open(t, "opencl", cache, lockstep.Profiling())
	const asked = backend.EmulateSubnormals | backend.EmulateAtomic64
	equal(t, "emulations", dev.Info().Emulated&asked, asked) // a driver that is told to flush may need more
	equal(t, "64-bit atomics", dev.Info().Has&backend.Atomic64, 0)
	prog := must(dev.Build(t.Context(), lockstep.Exported(exported)))
	equal(t, "origin", prog.Origin(), lockstep.FromSource)

	x := must(lockstep.Upload(dev.Stream(), []float32{0x1p-148}))
	ok(t, must(prog.Kernel("halve")).Launch(dev.Stream(), lockstep.Grid(1), x))
	equal(t, "half", must(lockstep.Download(t.Context(), dev.Stream(), x))[0], math.SmallestNonzeroFloat32)
	matches(t, must(dev.Profile(t.Context())).String(), `^k\.halve emulates subnormals$`)

	_, err := must(dev.Build(t.Context(), source(`//lockstep:kernel
func highest(t kernel.Thread, x []int64) { kernel.AtomicMax(&x[0], 1) }`))).Kernel("highest")
	fails(t, err, lockstep.ErrUnsupported, "highest", "64-bit atomics")
}

func TestUnknownEmulation(t *testing.T) {
	t.Setenv("LOCKSTEP_EMULATE", "float64,doubles")
	_, err := lockstep.Open("cpu")
	fails(t, err, lockstep.ErrArgument, "LOCKSTEP_EMULATE", `"doubles"`, "subnormals")
}

// A probing is a rig whose device turns out to be slow only when it is open.
type probing struct{ *rig }

func (p probing) Open(index int, opts backend.Options) (backend.Device, error) {
	d, err := p.rig.Open(index, opts)
	return slowDevice{d}, err
}

type slowDevice struct{ backend.Device }

func (slowDevice) Probe(info *backend.DeviceInfo) { info.Slow = "it emulates fma" }

func TestAutoPassesOverASlowDevice(t *testing.T) {
	t.Setenv("LOCKSTEP_DEVICE", "")
	if id := devicetest.Open(t, "auto").Info().ID; id != "cpu" {
		t.Skipf("%s would come before the rig", id)
	}
	registry.RegisterBackend(probing{(&rig{describe: func(info *backend.DeviceInfo) { info.Kind = backend.GPU }}).install(t)})
	if dev := devicetest.Open(t, "auto"); dev.Info().ID != "cpu" || !strings.Contains(dev.Fallback().Error(), "rig:0: it emulates fma") {
		t.Errorf("got %s because of %v, want the CPU because the rig is slow", dev, dev.Fallback())
	}
	equal(t, "by name", devicetest.Open(t, "rig").Info().Slow, "it emulates fma")
}
