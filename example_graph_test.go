package lockstep_test

import (
	"context"
	"fmt"

	"github.com/lockstep-go/lockstep"
)

func ExampleStream_Capture() {
	ctx := context.Background()
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	s := dev.Stream()
	saxpy := must(must(dev.Build(ctx, lockstep.GoSource("saxpy.go", saxpySource))).Kernel("saxpy"))
	x, y := must(lockstep.Upload(s, []float32{1, 2, 3})), must(lockstep.Alloc[float32](s, 3))

	g := must(s.Capture(func(s *lockstep.Stream) error {
		return saxpy.Launch(s, lockstep.Grid(3), float32(1), x, y)
	}))
	defer g.Close()
	check(g.Replay(s))
	check(g.Set("saxpy", "a", float32(10)))
	check(g.Replay(s))
	check(lockstep.Rebind(g, x, must(lockstep.Upload(s, []float32{0, 0, 50}))))
	check(g.Replay(s))
	fmt.Println(must(lockstep.Download(ctx, s, y)))
	// Output: [11 22 533]
}

func ExampleStream_Scope() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()

	s, free := dev.Stream().Scope()
	must(lockstep.Alloc[float32](s, 1000))
	must(lockstep.Upload(s, []int{1, 2, 3}))
	fmt.Println(dev.Memory().Buffers)
	free()
	fmt.Println(dev.Memory().Buffers)
	// Output:
	// 2
	// 0
}

func ExampleDevice_Profile() {
	ctx := context.Background()
	dev := must(lockstep.Open("auto", lockstep.Profiling()))
	defer dev.Close()
	s := dev.Stream()
	saxpy := must(must(dev.Build(ctx, lockstep.GoSource("saxpy.go", saxpySource))).Kernel("saxpy"))
	x := must(lockstep.Alloc[float32](s, 1000))
	for range 3 {
		check(saxpy.Launch(s.WithLabel("doubling"), lockstep.Grid(x.Len()), float32(1), x, x))
	}

	for _, k := range must(dev.Profile(ctx)).Kernels { // or print the whole as a table
		if k.Name == "saxpy" {
			fmt.Println(k.Launches, k.Callers)
		}
	}
	// Output: 3 [doubling]
}
