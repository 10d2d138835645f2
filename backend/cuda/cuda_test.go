package cuda

import (
	"bytes"
	_ "embed"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

var system = newDriver(openLibrary, openAssembler)

var (
	//go:embed testdata/kernels.ptx
	kernelsPTX string
	//go:embed testdata/kernels.cu
	kernelsCUDA string
)

var kernels = backend.Source{Language: backend.PTX, Name: "test.ptx", Text: kernelsPTX}

func TestMemory(t *testing.T) { drivertest.Memory(t, system) }

func TestKernels(t *testing.T) { drivertest.Kernels(t, system, kernels) }

func TestLostDevice(t *testing.T) {
	if drivertest.InChild(t) {
		drivertest.Stray(drivertest.Open(t, system, 0, backend.Options{}), kernels)
	}
}

func TestNotifications(t *testing.T) { testNotifications(t, system) }

func testNotifications(t *testing.T, b backend.Backend) {
	drivertest.Devices(t, b)
	var log strings.Builder
	var skipped bool
	t.Run("open", func(t *testing.T) {
		r := drivertest.Open(t, b, 0, backend.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		if skipped = !r.Device.(*device).cu.logsRegisterCallback.Exists(); skipped {
			t.Skip("the driver keeps no log")
		}
		r.CheckAdd(r.Kernel(kernels, "add"))
		if err := r.Stream.Launch(r.Kernel(kernels, "number"), drivertest.Line(1, 5000, backend.Arg{})); err == nil {
			t.Error("a group of 5000 threads was launched")
		}
	})
	first, _, _ := strings.Cut(log.String(), "\n")
	if !skipped && (!strings.Contains(first, "level=WARN") || !strings.Contains(first, "5000")) {
		t.Errorf("the logger got %q, want a warning about the launch and nothing before it", &log)
	}
}

// The launch that asks for no context must still run in the right one.
func TestLaunchInOtherContext(t *testing.T) {
	var log strings.Builder
	drivertest.Devices(t, system)
	t.Run("open", func(t *testing.T) {
		r := drivertest.Open(t, system, 0, backend.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		d := r.Device.(*device)
		lib, err := openLibrary()
		r.Check(err)
		b := ffi.Binder{Library: lib}
		create, destroy := function{b.Required("cuCtxCreate_v2"), d.cu.init.errors}, function{b.Required("cuCtxDestroy_v2"), d.cu.init.errors}
		k, x := r.Kernel(kernels, "add"), r.Upload(drivertest.Words(0))
		add := drivertest.Line(1, 1, backend.Arg{Buffer: x}, backend.Arg{Value: drivertest.Words(1)})

		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var other, current uintptr
		r.Check(d.cu.ctxSetCurrent.call(0))
		r.Check(r.Stream.Launch(k, add))
		r.Check(create.call(uintptr(unsafe.Pointer(&other)), 0, d.id))
		defer func() { r.Check(destroy.call(other)) }()
		r.Check(r.Stream.Launch(k, add))
		r.Expect(x, 0, drivertest.Words(2))
		r.Check(d.cu.ctxGetCurrent.call(uintptr(unsafe.Pointer(&current))))
		if current != other {
			t.Errorf("the thread's context is %#x, want %#x", current, other)
		}

		t.Run("guest", func(t *testing.T) { // on a thread without that context
			guest := drivertest.Open(t, system, 0, backend.Options{Context: other})
			guest.CheckAdd(guest.Kernel(kernels, "add"))
			checkPeers(drivertest.Open(t, system, 0, backend.Options{}), guest)
		})
	})
	if log.Len() > 0 {
		t.Errorf("the driver complained:\n%s", &log)
	}
}

// checkPeers has one context wait for another's event, and copy from its memory. Devices that are opened
// in the usual way share a context, so only this takes the path between two GPUs on a machine with one.
func checkPeers(to, from *drivertest.Rig) {
	dst, src := to.Upload(drivertest.Words(1, 2, 3)), from.Upload(drivertest.Words(4, 5, 6))
	from.Check(from.Stream.Fill(src, 0, 4, drivertest.Words(7)))
	filled, err := from.Stream.Record()
	from.Check(err)
	defer func() { from.Check(filled.Close()) }()
	to.Check(to.Stream.Wait(filled))
	to.Check(to.Stream.Copy(backend.Region{Buffer: dst, Offset: 4, Pitch: 8}, backend.Region{Buffer: src, Pitch: 8}, 8, 1))
	to.Expect(dst, 0, drivertest.Words(1, 7, 5))
}

func TestNoDriver(t *testing.T) {
	b := newDriver(func() (ffi.Library, error) { return ffi.Open("no-such-library") }, openAssembler)
	if _, err := b.Devices(); err == nil || !strings.Contains(err.Error(), "no NVIDIA driver") || !strings.Contains(err.Error(), "no-such-library") {
		t.Errorf("got %v, want the reason", err)
	}
}

// The toolkit's headers know which functions have a newer form.
func TestVersionedSymbols(t *testing.T) {
	var header []byte
	for _, name := range []string{"cuda.h", "cudaGL.h"} {
		text, err := os.ReadFile(filepath.Join(toolkit(), "include", name))
		if err != nil {
			t.Skip(err)
		}
		header = append(header, text...)
	}
	_, _ = bind(func(name string) uintptr { // it finds nothing, and fails
		renamed := regexp.MustCompile(`#define ` + name + `\s.*_v\d`).Find(header)
		olderOnPurpose := slices.Contains([]string{"cuEventElapsedTime", "cuGraphAddKernelNode", "cuGraphExecKernelNodeSetParams"}, name)
		if renamed != nil && !olderOnPurpose || !bytes.Contains(header, []byte(name)) {
			t.Errorf("%s is not what the headers call: %s", name, renamed)
		}
		return 0
	})
}
