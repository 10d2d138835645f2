package kernel_test

import (
	"fmt"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kerneltest"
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

func ExampleView2() {
	m := kernel.NewView2([]int{1, 2, 3, 4, 5, 6}, 2, 3)
	m.Set(0, 2, 30)
	*m.Ptr(1, 0) += 40
	fmt.Println(m.Dims())
	fmt.Println(m.At(0, 2), m.T().At(0, 1), m.Col(1).At(1), m.Slice(1, 1, 3).Row(0).Len())
	// Output:
	// 2 3
	// 30 44 5 2
}

func ExampleView3() {
	// Two positions, each with two heads of three features.
	x := kernel.NewView3([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, 2, 2, 3)
	head := x.Pick(1, 1)
	fmt.Println(head.At(1, 2), x.Transpose(0, 1).At(1, 0, 0))
	// Output: 11 3
}

func ExampleNewStridedView2() {
	windows := kernel.NewStridedView2([]int{10, 20, 30, 40}, [2]int{3, 2}, [2]int{1, 1})
	fmt.Println(windows.At(2, 0), windows.At(2, 1))
	// Output: 30 40
}

// Each subgroup sums a row, and loops as often as that row needs.
func ExampleThread_Subgroup() {
	lengths, sums := []int{100, 3}, make([]int, 2)
	err := kerneltest.Run(lockstep.Grid(96).Group(96), func(t kernel.Thread) {
		row := t.Subgroup()
		if row >= len(lengths) {
			return
		}
		sum := 0
		for start := 0; start < lengths[row]; start += kernel.SubgroupSize {
			term := start + t.Lane() + 1
			if term > lengths[row] {
				term = 0
			}
			sum += kernel.Reduce(t, term, func(a, b int) int { return a + b })
		}
		if t.Lane() == 0 {
			sums[row] = sum
		}
	})
	fmt.Println(sums, err)
	// Output: [5050 6] <nil>
}

func ExampleDot4() {
	a, b := kernel.PackInt8x4(1, 2, 3, -1), kernel.PackInt8x4(10, 10, 10, 10)
	fmt.Println(kernel.Dot4(a, b, 1000), kernel.Dot4Mixed(kernel.PackUint8x4(1, 2, 3, 255), b, 0))
	// Output: 1050 2610
}

func ExampleTileFMA() {
	c := kernel.NewView2(make([]float64, 128), kernel.TileRows, kernel.TileCols)
	err := kerneltest.Run(lockstep.Grid(32).Group(32), func(t kernel.Thread) {
		a := kernel.LoadTileA(t, func(i, k int) float64 { return float64(i) })
		b := kernel.LoadTileB(t, func(k, j int) float64 { return float64(k * j) })
		kernel.TileFMA(t, a, b, kernel.LoadTileC(t, c.At)).Store(t, c.Set)
	})
	fmt.Println(c.At(1, 1), c.At(10, 2), err)
	// Output: 28 560 <nil>
}

func ExampleTileDot4() {
	c := kernel.NewView2(make([]int32, 128), kernel.TileRows, kernel.TileCols)
	err := kerneltest.Run(lockstep.Grid(32).Group(32), func(t kernel.Thread) {
		a := kernel.LoadTileA(t, func(i, _ int) kernel.Int8x4 { return kernel.PackInt8x4(int8(i), 0, 0, 1) })
		b := kernel.LoadTileB(t, func(_, j int) kernel.Int8x4 { return kernel.PackInt8x4(-1, 0, 0, int8(j)) })
		once := kernel.TileDot4(t, a, b, kernel.TileC[int32]{})
		once.Combine(once, func(x, y int32) int32 { return x + y }).Store(t, c.Set)
	})
	fmt.Println(c.At(10, 2), err)
	// Output: -128 <nil>
}
