package lockstep_test

import (
	"context"
	"fmt"

	"github.com/lockstep-go/lockstep"
)

const viewSource = `package demo

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func copyMatrix(t kernel.Thread, dst, src kernel.View2[int32]) {
	dst.Set(t.Y(), t.X(), src.At(t.Y(), t.X()))
}

type particles struct {
	X, V []float32
	Step float32
}

//lockstep:kernel
func drift(t kernel.Thread, p particles) { p.X[t.X()] += p.Step * p.V[t.X()] }
`

func ExampleView() {
	ctx := context.Background()
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	s := dev.Stream()
	copyMatrix := must(must(dev.Build(ctx, lockstep.GoSource("views.go", viewSource))).Kernel("copyMatrix"))

	src := must(lockstep.NewView2(must(lockstep.Upload(s, []int32{1, 2, 3, 4, 5, 6})), 2, 3))
	dst := must(lockstep.NewView2(must(lockstep.Alloc[int32](s, 4)), 2, 2))
	check(copyMatrix.Launch(s, lockstep.Grid(2, 2), dst, must(src.Slice(1, 1, 3)).T()))
	fmt.Println(must(lockstep.Download(ctx, s, dst.Buffer())))
	// Output: [2 5 3 6]
}

func ExamplePickView2() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	b := must(lockstep.Alloc[float32](dev.Stream(), 10*4*16))

	byHead := must(must(lockstep.NewView3(b, 10, 4, 16)).Transpose(0, 1))
	head := must(lockstep.PickView2(byHead, 0, 3))
	fmt.Println(head.Dims(), head.Strides())
	// Output: [10 16] [64 1]
}

func ExampleNewStridedView() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	b := must(lockstep.Alloc[float32](dev.Stream(), 20))

	_, err := lockstep.NewStridedView(b, [2]int{3, 5}, [2]int{8, 1})
	fmt.Println(err)
	// Output: invalid argument: a view with lengths [3 5] and strides [8 1] spans 21 elements, and the buffer has 20
}

func ExampleKernel_Launch_structOfSlices() {
	ctx := context.Background()
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	s := dev.Stream()
	drift := must(must(dev.Build(ctx, lockstep.GoSource("views.go", viewSource))).Kernel("drift"))

	p := struct {
		X, V *lockstep.Buffer[float32]
		Step float32
	}{must(lockstep.Upload(s, []float32{0, 10})), must(lockstep.Upload(s, []float32{2, -4})), 0.5}
	check(drift.Launch(s, lockstep.Grid(2), p))
	fmt.Println(must(lockstep.Download(ctx, s, p.X)))
	// Output: [1 8]
}
