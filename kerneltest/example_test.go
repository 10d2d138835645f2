package kerneltest_test

import (
	"errors"
	"fmt"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kerneltest"
)

func saxpy(t kernel.Thread, a float32, x, y []float32) {
	i := t.X()
	y[i] = a*x[i] + y[i]
}

func ExampleRun() {
	x, y := []float32{1, 2, 3}, []float32{10, 20, 30}
	err := kerneltest.Run(lockstep.Grid(len(y)), func(t kernel.Thread) { saxpy(t, 2, x, y) })
	fmt.Println(y, err)
	// Output: [12 24 36] <nil>
}

func ExampleRun_groups() {
	x := []int{1, 2, 3, 4, 5, 6, 7, 8}
	err := kerneltest.Run(lockstep.Grid(len(x)).Group(4), func(t kernel.Thread) {
		tile := kernel.Shared[[4]int](t)
		tile[t.LocalX()] = x[t.X()]
		t.Barrier()
		x[t.X()] = tile[3-t.LocalX()]
	})
	fmt.Println(x, err)
	// Output: [4 3 2 1 8 7 6 5] <nil>
}

func ExampleRun_roundedUp() {
	var inside []bool
	err := kerneltest.Run(lockstep.Grid(3).Group(2), func(t kernel.Thread) {
		inside = append(inside, t.InGrid())
	})
	fmt.Println(inside, err)
	// Output: [true true true false] <nil>
}

func ExampleRun_fault() {
	x, y := make([]float32, 3), make([]float32, 5)
	err := kerneltest.Run(lockstep.Grid(len(y)), func(t kernel.Thread) { saxpy(t, 2, x, y) })
	if f, ok := errors.AsType[*lockstep.FaultError](err); ok {
		fmt.Println(f.Thread, f.Err)
	}
	// Output: [3 0 0] runtime error: index out of range [3] with length 3
}
