//go:build unix

package opencl

import (
	"sync"
	"testing"

	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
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
