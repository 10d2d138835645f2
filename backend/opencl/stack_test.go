package opencl_test

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	_ "github.com/lockstep-go/lockstep/backend/opencl"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

const privateKernels = `package p

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func alone(t kernel.Thread, x []int32) {
	var a [16000]int32
	a[x[t.X()]] = int32(t.X())
	x[t.X()] = a[2*x[t.X()]]
}

//lockstep:kernel
func together(t kernel.Thread, x []int32) {
	var a [16000]int32
	a[x[t.X()]] = int32(t.X())
	t.Barrier()
	x[t.X()] = a[x[t.X()]]
}
`

const privateNative = `
kernel void together(global int *x) {
	int a[16000], i = get_global_id(0);
	a[x[i]] = i;
	barrier(CLK_GLOBAL_MEM_FENCE);
	x[i] = a[x[i]];
}`

// A CPU's driver keeps the arrays of a whole group on one stack, and running over
// its end would kill the process.
func TestLargePrivateArrays(t *testing.T) { largePrivateArrays(t) }

func largePrivateArrays(t *testing.T) {
	const n = 1024
	dev := devicetest.Open(t, "opencl")
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// Other drivers have limits of their own, and elsewhere PoCL's stacks cannot be enlarged.
	mustRun := runtime.GOOS == "linux" && dev.Info().Kind == backend.CPU && strings.HasPrefix(dev.Info().Driver, "Portable")
	run := func(program *lockstep.Program, name string, shape lockstep.Shape) {
		k, err := program.Kernel(name)
		check(err)
		x, err := lockstep.Alloc[int32](dev.Stream(), n)
		check(err)
		err = k.Launch(dev.Stream(), shape, x)
		if !mustRun && errors.Is(err, lockstep.ErrUnsupported) {
			return
		}
		check(err)
		got, err := lockstep.Download(t.Context(), dev.Stream(), x)
		check(err)
		for i, v := range got {
			if int(v) != i {
				t.Fatalf("%s: element %d is %d", name, i, v)
			}
		}
	}
	program, err := dev.Build(t.Context(), lockstep.GoSource("p.go", privateKernels))
	check(err)
	run(program, "alone", lockstep.Grid(n))
	run(program, "together", lockstep.Grid(n).Group(64))
	run(program, "together", lockstep.Grid(n).Group(n))
	if runtime.GOOS == "linux" {
		program, err = dev.Build(t.Context(), lockstep.OpenCLSource("p.cl", privateNative))
		check(err)
		run(program, "together", lockstep.Grid(n))
		run(program, "together", lockstep.Grid(n).Group(n))
	}
}
