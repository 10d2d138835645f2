package cuda

import (
	"errors"
	"log/slog"
	"maps"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

func TestOnMock(t *testing.T) {
	b := mocked(nil)
	t.Run("Memory", func(t *testing.T) { drivertest.Memory(t, b) })
	t.Run("Kernels", func(t *testing.T) { drivertest.Kernels(t, b, kernels) })
	t.Run("PTX", func(t *testing.T) { testPTX(t, b) })
	t.Run("ManyBuilds", func(t *testing.T) { drivertest.Each(t, b, manyBuilds) })
	t.Run("SharedMemory", func(t *testing.T) { testSharedMemory(t, b) })
	t.Run("Notifications", func(t *testing.T) { testNotifications(t, b) })
	if len(mock.objects) > 0 || mock.retains != 0 {
		t.Errorf("%d objects and %d references to contexts are left", len(mock.objects), mock.retains)
	}
}

func TestLostMock(t *testing.T) {
	if drivertest.InChild(t) {
		drivertest.Stray(drivertest.Open(t, mocked(nil), 0, backend.Options{}), kernels)
	}
}

func TestUnusableDriver(t *testing.T) {
	failing := func(code status) uintptr { return mock.export(func() { panic(code) }, false) }
	for want, changes := range map[string]map[string]uintptr{
		"too old: it lacks cuMemAlloc_v2":                                  {"cuMemAlloc_v2": 0},
		"cuInit: CUDA error 803 (CUDA_ERROR_MOCK: the mock's description)": {"cuInit": failing(803)},
		"the toolkit's stub":                                               {"cuInit": failing(34), "cuGetErrorName": failing(34)},
		"finds no device":                                                  {"cuDeviceGetCount": mock.export(func(p *int32) { *p = 0 }, false)},
	} {
		if infos, err := mocked(changes).Devices(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, %v, want an error with %q", infos, err, want)
		}
	}
}

func TestKeplerIsUnfit(t *testing.T) {
	kepler := maps.Clone(mockAttributes)
	kepler[deviceCapabilityMajor], kepler[deviceCapabilityMinor] = 3, 7
	b := mocked(map[string]uintptr{"cuDeviceGetAttribute": mock.export(func(p *int32, name int32) { *p = kepler[name] }, false)})
	if got := drivertest.Devices(t, b)[0].Unfit; !strings.Contains(got, "5.0, having 3.7") {
		t.Errorf("Unfit is %q, want both capabilities", got)
	}
	if got := drivertest.Devices(t, mocked(nil))[0].Unfit; got != "" {
		t.Errorf("a recent device is unfit: %s", got)
	}
}

func TestDriverRefusesPitches(t *testing.T) {
	b := mocked(map[string]uintptr{"cuMemcpy2DAsync_v2": mock.export(func() { panic(errInvalidValue) }, true)})
	drivertest.Copies(drivertest.Open(t, b, 0, backend.Options{}))
}

func TestWatchdog(t *testing.T) {
	b := mocked(map[string]uintptr{"cuEventSynchronize": mock.export(func() { panic(errLaunchTimeout) }, true)})
	err := drivertest.Sync(drivertest.Open(t, b, 0, backend.Options{}).Stream)
	if !errors.Is(err, backend.ErrDeviceLost) || !strings.Contains(err.Error(), "watchdog") {
		t.Errorf("got %v, want a lost device and the watchdog as its cause", err)
	}
}

func TestDriverBefore12_4(t *testing.T) {
	b := mocked(map[string]uintptr{
		"cuModuleGetFunctionCount": 0, "cuModuleEnumerateFunctions": 0, "cuFuncGetName": 0, "cuFuncGetParamInfo": 0,
		"cuLogsRegisterCallback": 0,
	})
	r := drivertest.Open(t, b, 0, backend.Options{})
	if _, err := r.Device.Build(t.Context(), kernels); !errors.Is(err, backend.ErrUnsupported) || !strings.Contains(err.Error(), "12.4") {
		t.Errorf("got %v, want a refusal that names the version", err)
	}
	src, err := r.Device.Lower(module{signatures: []backend.Signature{{Symbol: "add"}}})
	r.Check(err)
	r.CheckAdd(r.Kernel(src, "add"))
}

// A thread of another binding must keep its context, and a context that its
// owner may destroy must stay on no thread.
func TestOtherContexts(t *testing.T) {
	const own = mockContext + mockOwnOffset
	b := mocked(nil)
	primary, guest := drivertest.Open(t, b, 0, backend.Options{}), drivertest.Open(t, b, 0, backend.Options{Context: own})
	if _, err := b.Open(1, backend.Options{Context: own, Logger: slog.Default()}); err == nil {
		t.Error("device 1 was opened in a context of device 0")
	}
	if _, err := primary.Device.AdoptStream(guest.Stream.Handle()); err == nil {
		t.Error("a stream of another context was adopted")
	}
	second := drivertest.Open(t, b, 1, backend.Options{})
	if _, err := primary.Device.AdoptBuffer(second.Alloc(16).Handle(), 16); err == nil {
		t.Error("a buffer of another device was adopted")
	}

	checkPeers(primary, guest)

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cu := primary.Device.(*device).cu
	expectAfter := func(r *drivertest.Rig, want uintptr) {
		t.Helper()
		r.CheckAdd(r.Kernel(kernels, "add"))
		var current uintptr
		r.Check(cu.ctxGetCurrent.call(uintptr(unsafe.Pointer(&current))))
		if current != want {
			t.Errorf("the thread's context is %#x, want %#x", current, want)
		}
	}
	var popped uintptr
	primary.Check(cu.ctxSetCurrent.call(own))
	expectAfter(primary, own)
	primary.Check(cu.ctxPopCurrent.call(uintptr(unsafe.Pointer(&popped))))
	expectAfter(guest, 0)
}

func TestSignalHandlersSurvive(t *testing.T) {
	if !drivertest.InChild(t) {
		return
	}
	check := drivertest.WatchSignals(t)
	drivertest.Each(t, system, func(r *drivertest.Rig) { r.CheckAdd(r.Kernel(kernels, "add")) })
	check()
}
