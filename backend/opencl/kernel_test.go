package opencl_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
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

// A CPU driver keeps the arrays of a whole group on one stack, and running over
// its end would kill the process.
func TestLargePrivateArrays(t *testing.T) {
	const n = 1024
	dev := devicetest.Open(t, "opencl")
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	program, err := dev.Build(t.Context(), lockstep.GoSource("p.go", privateKernels))
	check(err)
	run := func(name string, shape lockstep.Shape) error {
		k, err := program.Kernel(name)
		check(err)
		x, err := lockstep.Alloc[int32](dev.Stream(), n)
		check(err)
		if err := k.Launch(dev.Stream(), shape, x); err != nil {
			return err
		}
		got, err := lockstep.Download(t.Context(), dev.Stream(), x)
		check(err)
		for i, v := range got {
			if int(v) != i {
				t.Fatalf("%s: element %d is %d", name, i, v)
			}
		}
		return nil
	}
	check(run("alone", lockstep.Grid(n)))
	check(run("together", lockstep.Grid(n).Group(4)))
	for _, group := range []int{64, n} {
		err := run("together", lockstep.Grid(n).Group(group))
		if err != nil && (!errors.Is(err, lockstep.ErrUnsupported) || !strings.Contains(err.Error(), "at most")) {
			t.Errorf("in groups of %d: got %v, want a result or a refusal that gives the limit", group, err)
		}
	}
}
