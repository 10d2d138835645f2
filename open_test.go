package lockstep_test

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/registry"
)

func TestUnknownDevices(t *testing.T) {
	for name, hint := range map[string]string{
		"": "the backends are", "metal": "cuda, opencl", "CPU": "the backends are",
		"cpu:2": "cpu:reference", "cpu:-1": "cpu:reference", "cpu:": "cpu:reference", "cuda:99": "", "opencl:99": "",
	} {
		_, err := lockstep.Open(name)
		fails(t, err, lockstep.ErrNoDevice, `"`+name+`"`, hint)
	}
}

func TestInstructionSetsOpenByName(t *testing.T) {
	var names []string
	for _, set := range []string{"AVX512", "AVX2", "NEON"} {
		id := "cpu:" + strings.ToLower(set)
		equal(t, id+" is listed", slices.ContainsFunc(lockstep.Devices(), func(d lockstep.DeviceInfo) bool { return d.ID == id }), false)
		dev, err := lockstep.Open(id)
		if err != nil {
			fails(t, err, lockstep.ErrNoDevice, id)
			equal(t, err.Error()+" is about an unknown name", strings.Contains(err.Error(), "there are"), false)
			continue
		}
		equal(t, "name", dev.Info().Name, runtime.GOARCH+" "+set+" JIT")
		names = append(names, dev.Info().Name)
		ok(t, dev.Close())
	}
	names = append(names, runtime.GOARCH+" interpreter")
	equal(t, "the default", devicetest.Open(t, "cpu").Info().Name, names[0])
}

func TestEveryListedDeviceOpensAgainAndAgain(t *testing.T) {
	for _, info := range lockstep.Devices() {
		for range 3 {
			dev := must(lockstep.Open(info.ID))
			equal(t, "info", dev.Info(), info)
			b := must(lockstep.Upload(dev.Stream(), []int{42}))
			equal(t, "element", must(lockstep.Download(t.Context(), dev.Stream(), b))[0], 42)
			ok(t, dev.Close())
			ok(t, dev.Close())
		}
	}
}

func TestAbsentBackendsSayWhy(t *testing.T) {
	var names []string
	for _, b := range lockstep.Backends() {
		names = append(names, b.Name)
		equal(t, b.Name+" has an error", b.Err != nil, len(b.Devices) == 0)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "rig" })
	equal(t, "order", strings.Join(names, " "), "cuda opencl cpu")
}

func TestVariableDecidesAuto(t *testing.T) {
	t.Setenv("LOCKSTEP_DEVICE", "cpu:reference")
	equal(t, "auto", devicetest.Open(t, "auto").Info().ID, "cpu:reference")
	equal(t, "cpu", devicetest.Open(t, "cpu").Info().ID, "cpu")

	t.Setenv("LOCKSTEP_DEVICE", "cuda:99")
	_, err := lockstep.Open("auto")
	fails(t, err, lockstep.ErrNoDevice, "LOCKSTEP_DEVICE", "cuda:99")
}

func TestAutoPrefersAGPUThatWorks(t *testing.T) {
	t.Setenv("LOCKSTEP_DEVICE", "")
	if id := devicetest.Open(t, "auto").Info().ID; id != "cpu" {
		t.Skipf("%s would come before the rig", id)
	}
	unfit := ""
	r := (&rig{describe: func(info *backend.DeviceInfo) { info.Kind, info.Unfit = backend.GPU, unfit }}).install(t)
	equal(t, "auto", devicetest.Open(t, "auto").Info().ID, "rig:0")

	unfit = "it flushes subnormals"
	dev := devicetest.Open(t, "auto")
	if dev.Info().ID != "cpu" || !strings.Contains(dev.Fallback().Error(), unfit) {
		t.Errorf("got %s because of %v, want the CPU because %s", dev, dev.Fallback(), unfit)
	}

	unfit = ""
	r.lost.Store(true)
	defer r.lost.Store(false)
	fails(t, devicetest.Open(t, "auto").Fallback(), lockstep.ErrDeviceLost, "rig:0", "cuda: ")
	_, err := lockstep.Open("rig")
	fails(t, err, lockstep.ErrDeviceLost)
}

func TestDeviceRefusesOnlyTheKernelsItCannotRun(t *testing.T) {
	dev := (&rig{describe: func(info *backend.DeviceInfo) {
		info.Has, info.MaxSharedBytes, info.MaxArgBytes = 0, 1024, 256
	}}).open(t)
	prog := must(dev.Build(t.Context(), source(constant("plain", "5")+`
//lockstep:kernel
func doubles(t kernel.Thread, x []float64) { x[0] *= 3 }

//lockstep:kernel
func wide(t kernel.Thread, x []int32, table [100]int32) { x[0] = table[x[1]] }

//lockstep:kernel
func roomy(t kernel.Thread, x []int32) {
	tile := kernel.Shared[[512]int32](t)
	tile[t.LocalX()] = x[0]
	t.Barrier()
	x[1] = tile[x[2]]
}`)))
	equal(t, "result", resultOf(t, dev, must(prog.Kernel("plain"))), 5)
	for name, why := range map[string]string{"doubles": "float64", "wide": "arguments", "roomy": "2048 bytes of shared memory"} {
		_, err := prog.Kernel(name)
		fails(t, err, lockstep.ErrUnsupported, name, why)
	}
}

func TestLostDeviceFailsAndCloses(t *testing.T) {
	r := new(rig).install(t)
	dev := must(lockstep.Open("rig", lockstep.CacheDir("")))
	k := kernelOf(t, dev, constant("k", "1"))
	out := must(lockstep.Alloc[int32](dev.Stream(), 1))
	must(dev.Stream().Record())
	ok(t, k.Launch(dev.Stream(), lockstep.Grid(1), out))

	r.lost.Store(true)
	_, err := lockstep.Download(t.Context(), dev.Stream(), out)
	fails(t, err, lockstep.ErrDeviceLost)
	err = dev.Close()
	fails(t, err, lockstep.ErrDeviceLost)
	equal(t, "something leaked", strings.Contains(err.Error(), "still open"), false)
}

// A real driver, told that its limits are tiny, must give what it would in one launch.
func TestGridsSplitAlongEveryAxis(t *testing.T) {
	for _, name := range []string{"opencl", "cuda"} {
		t.Run(name, func(t *testing.T) {
			devicetest.Open(t, name)
			driver, _ := registry.Backend(name)
			registry.RegisterBackend(cramped{driver})
			t.Cleanup(func() { registry.RegisterBackend(driver) })
			dev := devicetest.Open(t, name)
			s := dev.Stream()
			k := kernelOf(t, dev, `//lockstep:kernel
func k(t kernel.Thread, out []int) {
	out[t.X()+t.SizeX()*(t.Y()+t.SizeY()*t.Z())] += 1 + t.GroupX() + 10*t.GroupY() + 100*t.GroupZ()
}`)
			shape := lockstep.Grid(14, 10, 5).Group(2, 2, 1)
			out := must(lockstep.Alloc[int](s, 700))
			ok(t, k.Launch(s, shape, out))
			for i, got := range must(lockstep.Download(t.Context(), s, out)) {
				equal(t, "cell", got, 1+i%14/2+10*(i/14%10/2)+100*(i/140))
			}

			// The first part faults, in a higher thread than a later part does.
			ok(t, k.Launch(s, shape, must(out.Slice(0, 9))))
			fault, _ := errors.AsType[*lockstep.FaultError](s.Sync(t.Context()))
			if fault == nil || fault.Thread != [3]int{9, 0, 0} {
				t.Errorf("got %v, want a fault in thread 9", fault)
			}
		})
	}
}

type cramped struct{ backend.Backend }

func (c cramped) Devices() ([]backend.DeviceInfo, error) {
	infos, err := c.Backend.Devices()
	infos = slices.Clone(infos)
	infos[0].MaxGroups = [3]int{3, 2, 2}
	return infos, err
}
