package host

import (
	"errors"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

var launchCases = []check.Case{
	{Name: "host/launch/past-driver-limits", Run: manyGroups},
	{Name: "host/launch/past-32-bits", Run: manyThreads},
}

// CUDA launches at most 65535 groups along y and z.
func manyGroups(t *check.T) {
	const n = 70_000
	want := make([]int32, n)
	for i := range want {
		want[i] = int32(i + 1)
	}
	for _, grid := range []lockstep.Shape{lockstep.Grid(1, n), lockstep.Grid(1, 1, n)} {
		out := check.Alloc[int32](t, n)
		t.Must(launchStamp(t.Stream, grid.Group(1), out))
		check.Holds(t, "the cells of "+grid.String(), out, want)
	}

	t.Must(launchStamp(t.Stream, lockstep.Grid(1, n).Group(1), check.Alloc[int32](t, n-2)))
	fault, _ := errors.AsType[*lockstep.FaultError](t.Stream.Sync(t.Ctx))
	if fault == nil || fault.Thread != [3]int{0, n - 2, 0} {
		t.Errorf("got the fault %v, want one in row %d", fault, n-2)
	}
}

func manyThreads(t *check.T) {
	if t.Device.Info().Kind == backend.CPU {
		t.Skipf("billions of threads take a CPU too long")
	}
	for _, size := range [][3]int{{1<<32 + 5, 1, 1}, {1<<16 + 1, 1<<16 + 1, 1}, {1, 1 << 25, 1}, {2, 3, 1 << 23}} {
		out := check.Alloc[[3]int](t, 2)
		t.Must(launchCorners(t.Stream, lockstep.Grid(size[:]...), out))
		check.Holds(t, "the corners", out, [][3]int{size, {size[0] - 1, size[1] - 1, size[2] - 1}})
	}
}
