package opencl

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

// eachPoCL runs test on each of PoCL's CPU devices.
func eachPoCL(t *testing.T, test func(*drivertest.Rig)) {
	drivertest.Each(t, system, func(r *drivertest.Rig) {
		if !r.Device.(*device).poclCPU() {
			r.Skip("it needs PoCL")
		}
		test(r)
	})
}

// Whether or not PoCL has a linker of its own, it must not abort.
func TestNoLinkerOnPath(t *testing.T) {
	if !drivertest.InChild(t, "PATH="+t.TempDir(), "POCL_CACHE_DIR="+t.TempDir()) {
		return
	}
	eachPoCL(t, func(r *drivertest.Rig) {
		if r.Info.Unfit == "" {
			r.CheckAdd(r.Kernel(kernels, "add"))
			return
		}
		_, err := r.Device.Build(r.Context(), kernels)
		if !errors.Is(err, backend.ErrUnsupported) || !strings.Contains(err.Error(), "ld, which is not on the PATH") {
			r.Errorf("got %v, want a refusal that names ld", err)
		}
	})
}

// Where the driver's stacks are small, a Go kernel's groups are limited to fit.
func TestStackLimitsGroups(t *testing.T) {
	eachPoCL(t, func(r *drivertest.Rig) {
		d := r.Device.(*device)
		defer func(size int) { d.workerStack = size }(d.workerStack)
		d.workerStack = 2 << 20
		src, err := d.Lower(&module{stackBytes: 10 << 10})
		r.Check(err)
		if got := r.Kernel(src, "add").Info().MaxGroupSize; got != 102 {
			r.Errorf("a group may have %d threads, want 102", got)
		}
		src.Module = &module{stackBytes: 2 << 20}
		if _, err := r.Build(src).Kernel("add"); !errors.Is(err, backend.ErrUnsupported) || !strings.Contains(err.Error(), "stack") {
			r.Errorf("got %v, want a refusal that names the stack", err)
		}
	})
}

// OpenCL C gives these an unspecified value, and the kernel goes on. The volatile
// operands and the build without optimisation put divisors in memory as well.
func TestNativeDivisionByZero(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the trap is handled only on Linux")
	}
	src := source(`
		__kernel void divide(__global int *x) {
			volatile int local_zero[300];
			int zero = x[0], least = x[1], minus_one = x[2];
			local_zero[zero + 299] = zero;
			x[3] = 7 / zero + 7 % zero + least / minus_one;
			x[4] = (uint)least / (uint)x[0] + least / x[zero] + least / x[zero + 100] + least / local_zero[299];
			x[5] = (long)least * least / zero + (ulong)least / ((__global ulong *)x)[40];
			x[6] = (uchar)least / (uchar)zero + (ushort)minus_one / ((__global ushort *)x)[1];
			x[7] = 42;
		}`)
	drivertest.Each(t, system, func(r *drivertest.Rig) {
		for _, options := range [][]string{nil, {"-cl-opt-disable"}} {
			src.Options = options
			x := r.Upload(append(drivertest.Words(0, 1<<31, 1<<32-1), make([]byte, 500)...))
			r.Check(r.Stream.Launch(r.Kernel(src, "divide"), drivertest.Line(1, 1, backend.Arg{Buffer: x})))
			r.Expect(x, 28, drivertest.Words(42))
		}
	})
}
