package opencl

import (
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

// The first thread of a launch counts to n, and then each thread counts itself.
var slowKernel = source(`
	__kernel void slow(volatile __global uint *x, uint n) {
		for (uint i = 0; i < n && get_global_id(0) == 0; i++) x[0] = i;
		atomic_inc(x + 1);
	}`)

// PoCL 5 aborts if the second launch, on a wider grid, ends before the first.
func TestOneKernelOnTwoStreams(t *testing.T) {
	eachPoCL(t, func(r *drivertest.Rig) {
		k, width := r.Kernel(slowKernel, "slow"), 0
		launch := func(r *drivertest.Rig, s backend.Stream, k backend.Kernel, x backend.Buffer, steps uint32) backend.Event {
			width++
			r.Check(s.Launch(k, drivertest.Line(width, 1, backend.Arg{Buffer: x}, backend.Arg{Value: drivertest.Words(steps)})))
			return r.Record(s)
		}
		for _, second := range []*drivertest.Rig{r, drivertest.Open(r.T, system, r.Index, backend.Options{})} {
			x, y := r.Upload(drivertest.Words(0, 0)), second.Upload(drivertest.Words(0, 0))
			s, same := second.NewStream(), second.Kernel(slowKernel, "slow")
			slow := launch(r, r.Stream, k, x, 100_000_000)
			r.Check(launch(second, s, same, y, 0).Wait())
			if done, err := slow.Done(); !done {
				r.Errorf("the second launch ended before the first (%v)", err)
			}
			r.Expect(x, 4, drivertest.Words(uint32(width-1)))
			second.Expect(y, 4, drivertest.Words(uint32(width)))
		}
	})
}
