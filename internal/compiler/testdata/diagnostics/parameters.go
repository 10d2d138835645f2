package p

import "github.com/lockstep-go/lockstep/kernel"

type linked struct {
	Vals []float32
	Next struct{ To *int }
}

//lockstep:kernel
func pointerField(t kernel.Thread, /*ERROR "cannot take a *int, as in a.Next.To"*/a linked) {}

//lockstep:kernel
func threadField(t kernel.Thread, /*ERROR "cannot take a kernel.Thread, as in a.T"*/a struct{ T kernel.Thread }) {}

//lockstep:kernel
func sliceOfSlices(t kernel.Thread, /*ERROR "as in a.Rows: a buffer holds only"*/a struct{ Rows [][]int }) {}

//lockstep:kernel
func sliceOfViews(t kernel.Thread, /*ERROR "a buffer holds only"*/a []kernel.View2[int]) {}

//lockstep:kernel
func viewOfSlices(t kernel.Thread, /*ERROR "a buffer holds only"*/a kernel.View2[[]int]) {}

//lockstep:kernel
func mostSlices(t kernel.Thread, a [168][]int) {}

//lockstep:kernel
func manySlices(t kernel.Thread, /*ERROR "once a[168] is added; pass fewer slices"*/a [100000][]int) {}

type four[T any] = struct{ A [1]struct{ B [1]T } }

//lockstep:kernel
func deepest(t kernel.Thread, a four[four[four[four[[]int]]]]) {}

//lockstep:kernel
func tooDeep(t kernel.Thread, /*ERROR "nested more than 16 deep"*/a [1]four[four[four[four[[]int]]]]) {}

//lockstep:kernel
func shareView(t kernel.Thread) { _ = /*ERROR "shared memory cannot hold"*/kernel.Shared[kernel.View2[int]](t) }
