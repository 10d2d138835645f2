package kernel_test

import (
	"fmt"

	"github.com/lockstep-go/lockstep/kernel"
)

func ExampleFMA() {
	a := float32(4097)
	fmt.Println(float32(a*a)-16785408, kernel.FMA(a, a, -16785408))
	// Output: 0 1
}

func ExampleToFloat16() {
	h := kernel.ToFloat16(0.1)
	fmt.Printf("%#x %v\n", h.Bits(), h.Float32())
	// Output: 0x2e66 0.099975586
}

func ExampleAtomicMax() {
	var highest int32
	for _, v := range []int32{3, 8, 5} {
		kernel.AtomicMax(&highest, v)
	}
	fmt.Println(highest)
	// Output: 8
}
