package cuda

import (
	_ "embed"
	"log/slog"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/backend/internal/drivertest"
)

var system = newDriver(openLibrary)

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
	t.Run("open", func(t *testing.T) {
		r := drivertest.Open(t, b, 0, backend.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		if !r.Device.(*device).cu.logsRegisterCallback.Exists() {
			t.Skip("the driver keeps no log")
		}
		r.CheckAdd(r.Kernel(kernels, "add"))
		if err := r.Stream.Launch(r.Kernel(kernels, "number"), drivertest.Line(1, 5000, backend.Arg{})); err == nil {
			t.Error("a group of 5000 threads was launched")
		}
		t.Cleanup(func() {})
	})
	t.Log(log.String())
}
