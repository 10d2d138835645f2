package lockstep_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/lockstep-go/lockstep"
)

const saxpySource = `package demo

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func saxpy(t kernel.Thread, a float32, x, y []float32) {
	i := t.X()
	y[i] = a*x[i] + y[i]
}
`

// must stands in for the handling of errors, to keep the examples short.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func Example() {
	ctx := context.Background()
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	s := dev.Stream()

	prog := must(dev.Build(ctx, lockstep.GoSource("saxpy.go", saxpySource)))
	saxpy := must(prog.Kernel("saxpy"))

	x := must(lockstep.Upload(s, []float32{1, 2, 3}))
	y := must(lockstep.Upload(s, []float32{10, 20, 30}))
	check(saxpy.Launch(s, lockstep.Grid(y.Len()), float32(2), x, y))
	fmt.Println(must(lockstep.Download(ctx, s, y)))
	// Output: [12 24 36]
}

func ExampleOpen() {
	_, err := lockstep.Open("cpu:7")
	fmt.Println(errors.Is(err, lockstep.ErrNoDevice), err)
	// Output: true no such device "cpu:7": there are cpu, cpu:reference
}

func ExampleFaultError() {
	ctx := context.Background()
	dev := must(lockstep.Open("cpu"))
	defer dev.Close()
	s := dev.Stream()
	saxpy := must(must(dev.Build(ctx, lockstep.GoSource("saxpy.go", saxpySource))).Kernel("saxpy"))

	x, y := must(lockstep.Alloc[float32](s, 40)), must(lockstep.Alloc[float32](s, 100))
	check(saxpy.Launch(s, lockstep.Grid(100), float32(2), x, y))
	if fault, ok := errors.AsType[*lockstep.FaultError](s.Sync(ctx)); ok {
		fmt.Println(fault.Cause, "at line", fault.Line, "in thread", fault.Thread)
		fmt.Println(fault.Message)
	}
	fmt.Println(s.Sync(ctx))
	// Output:
	// index out of range at line 8 in thread [40 0 0]
	// index 40 out of range for x, with length 40
	// <nil>
}

func ExampleDefine() {
	const source = `package demo

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:const
const Rows, Columns = 1, 1

//lockstep:kernel
func show(t kernel.Thread) { println("thread", t.X(), "has", Rows*Columns, "cells") }
`
	ctx := context.Background()
	dev := must(lockstep.Open("cpu",
		lockstep.Output(os.Stdout),
		lockstep.Defaults(lockstep.Define("Rows", 2), lockstep.Define("Columns", 2))))
	defer dev.Close()

	prog := must(dev.Build(ctx, lockstep.GoSource("show.go", source), lockstep.Define("Columns", 8)))
	fmt.Println(prog.Constants())
	check(must(prog.Kernel("show")).Launch(dev.Stream(), lockstep.Grid(2)))
	check(dev.Stream().Sync(ctx))
	// Output:
	// map[Columns:8 Rows:2]
	// thread 0 has 16 cells
	// thread 1 has 16 cells
}

func ExampleAllocUninitialized() {
	dev := must(lockstep.Open("cpu"))
	defer dev.Close()
	s := dev.Stream()

	b := must(lockstep.AllocUninitialized[int32](s, 3))
	check(lockstep.Fill(s, b, 7))
	fmt.Println(must(lockstep.Download(context.Background(), s, b)))
	// Output: [7 7 7]
}

func ExampleBuffer_Slice() {
	dev := must(lockstep.Open("cpu"))
	defer dev.Close()
	s := dev.Stream()

	b := must(lockstep.Alloc[uint8](s, 6))
	middle := must(b.Slice(2, 4))
	check(lockstep.Fill(s, must(lockstep.Reinterpret[uint16](middle)), 0x0201))
	fmt.Printf("%d\n", must(lockstep.Download(context.Background(), s, b)))
	fmt.Println(lockstep.Fill(s, b.ReadOnly(), 0))
	// Output:
	// [0 0 1 2 0 0]
	// invalid argument: the buffer is read-only, and would be written
}

func ExampleCopy2D() {
	dev := must(lockstep.Open("cpu"))
	defer dev.Close()
	s := dev.Stream()

	grid := must(lockstep.Upload(s, []int32{
		1, 2, 3,
		4, 5, 6,
		7, 8, 9,
	}))
	corner := must(lockstep.Alloc[int32](s, 4))
	check(lockstep.Copy2D(s, corner, 2, must(grid.Slice(4, 9)), 3, 2, 2))
	fmt.Println(must(lockstep.Download(context.Background(), s, corner)))
	// Output: [5 6 8 9]
}

func ExampleWrap() {
	dev := must(lockstep.Open("cpu"))
	defer dev.Close()

	data := make([]int, 3)
	check(lockstep.Fill(dev.Stream(), must(lockstep.Wrap(dev, data)), 7))
	check(dev.Stream().Sync(context.Background()))
	fmt.Println(data)
	// Output: [7 7 7]
}

// One stream brings data in while another could be computing.
func ExampleStream_Wait() {
	ctx := context.Background()
	dev := must(lockstep.Open("cpu"))
	defer dev.Close()
	copies, compute := must(dev.NewStream()), dev.Stream()

	frame := must(lockstep.AllocHost[uint8](dev, 4))
	copy(frame.Data(), "live")
	b := must(lockstep.Alloc[uint8](copies, 4))
	check(lockstep.WriteAsync(copies, b, frame))

	check(compute.Wait(must(copies.Record())))
	fmt.Printf("%s\n", must(lockstep.Download(ctx, compute, b)))
	// Output: live
}

func ExampleTransfer() {
	ctx := context.Background()
	here, there := must(lockstep.Open("cpu:reference")), must(lockstep.Open("auto"))
	defer here.Close()
	defer there.Close()

	src := must(lockstep.Upload(here.Stream(), []float64{0.5, 1.5}))
	dst := must(lockstep.Alloc[float64](there.Stream(), 2))
	check(lockstep.Transfer(ctx, there.Stream(), dst, here.Stream(), src))
	fmt.Println(must(lockstep.Download(ctx, there.Stream(), dst)))
	// Output: [0.5 1.5]
}

func ExampleDevice_Memory() {
	dev := must(lockstep.Open("cpu", lockstep.MemoryLimit(1<<20)))
	defer dev.Close()

	weights := must(lockstep.Alloc[float32](dev.Stream(), 200_000))
	defer weights.Close()
	weights.SetLabel("weights")
	_, err := lockstep.Alloc[float32](dev.Stream(), 200_000)
	fmt.Println(dev.Memory().ByLabel, errors.Is(err, lockstep.ErrOutOfMemory))
	// Output: map[weights:800000] true
}

func ExampleProgram_Export() {
	ctx := context.Background()
	dev := must(lockstep.Open("auto"))
	defer dev.Close()

	data := must(must(dev.Build(ctx, lockstep.GoSource("saxpy.go", saxpySource))).Export(ctx))
	prog := must(dev.Build(ctx, lockstep.Exported(data)))
	fmt.Println(prog.Kernels())
	// Output: [saxpy]
}

// The CPU cannot build the hand-written version, and takes the Go one.
func ExampleFirstOf() {
	dev := must(lockstep.Open("cpu"))
	defer dev.Close()

	prog := must(dev.Build(context.Background(), lockstep.FirstOf(
		lockstep.OpenCLSource("saxpy.cl", `kernel void saxpy(float a, global const float *x, global float *y) {
			y[get_global_id(0)] += a * x[get_global_id(0)];
		}`),
		lockstep.GoSource("saxpy.go", saxpySource),
	)))
	fmt.Println(prog.Name())
	// Output: saxpy.go
}

func ExampleSignatures() {
	sig := must(lockstep.Signatures(context.Background(), lockstep.GoSource("saxpy.go", saxpySource)))[0]
	for _, p := range sig.Params {
		fmt.Println(p.Name, p.Type, p.Writes)
	}
	// Output:
	// a float32 false
	// x []float32 false
	// y []float32 true
}
