package opencl

import (
	_ "embed"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

var system = newDriver(openLibrary)

//go:embed testdata/kernels.cl
var kernelsText string

var kernels = source(kernelsText)

func source(text string) backend.Source {
	return backend.Source{Language: backend.OpenCLC, Name: "test.cl", Text: text}
}

func TestMemory(t *testing.T) { drivertest.Memory(t, system) }

func TestKernels(t *testing.T) { drivertest.Kernels(t, system, kernels) }

func TestLostDevice(t *testing.T) {
	if !drivertest.InChild(t) {
		return
	}
	if drivertest.Devices(t, system)[0].Kind != backend.GPU {
		t.Skip("a stray access on a CPU device is one of the process itself")
	}
	drivertest.Stray(drivertest.Open(t, system, 0, backend.Options{}), kernels)
}
