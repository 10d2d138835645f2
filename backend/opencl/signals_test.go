//go:build unix

package opencl

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/backend/internal/drivertest"
)

// PoCL starts LLVM, which installs its handlers once in a process, at a step
// that depends on the settings and on what is cached.
func TestSignalHandlersSurvive(t *testing.T) {
	if !drivertest.InChild(t, "POCL_CACHE_DIR="+t.TempDir()) {
		return
	}
	check := drivertest.WatchSignals(t)
	drivertest.Devices(t, system)
	check()
	drivertest.Each(t, system, func(r *drivertest.Rig) {
		check()
		r.CheckAdd(r.Kernel(kernels, "add"))
		check()
	})
}

func TestSignalHandlersSurviveParallelBuilds(t *testing.T) {
	if !drivertest.InChild(t, "POCL_CACHE_DIR="+t.TempDir(), "POCL_SIGFPE_HANDLER=0") {
		return
	}
	check := drivertest.WatchSignals(t)
	drivertest.Each(t, system, func(r *drivertest.Rig) {
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				p, err := r.Device.Build(r.Context(), kernels)
				if err == nil {
					err = p.Close()
				}
				if err != nil {
					r.Error(err)
				}
			})
		}
		wg.Wait()
		check()
	})
}

// From a binary, the first code that PoCL generates is that of a launch.
func TestSignalHandlersSurviveABinary(t *testing.T) {
	const variable = "LOCKSTEP_TEST_BINARY"
	check := drivertest.WatchSignals(t)
	last := len(drivertest.Devices(t, system)) - 1 // a CPU, if there is one
	r := drivertest.Open(t, system, last, backend.Options{})
	path := os.Getenv(variable)
	if path == "" {
		binary, err := r.Build(kernels).Binary()
		r.Check(err)
		path = filepath.Join(t.TempDir(), "binary")
		r.Check(os.WriteFile(path, binary, 0o600))
	}
	if !drivertest.InChild(t, variable+"="+path, "POCL_CACHE_DIR="+t.TempDir(), "POCL_SIGFPE_HANDLER=0") {
		return
	}
	binary, err := os.ReadFile(path)
	r.Check(err)
	k, x := r.Kernel(backend.Source{Language: backend.OpenCLC, Binary: binary}, "number"), r.Alloc(12)
	r.Check(r.Stream.Launch(k, drivertest.Line(1, 3, backend.Arg{Buffer: x}))) // a shape that no cache has
	r.Expect(x, 0, drivertest.Words(1, 2, 3))
	check()
}
