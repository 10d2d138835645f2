package k

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
)

//lockstep:kernel
func useGoto(t kernel.Thread) { again: /*ERROR "labelled break or continue"*/goto again }

//lockstep:kernel
func useDefer(t kernel.Thread) { /*ERROR "ahead of each return"*/defer t.Barrier() }

//lockstep:kernel
func useGo(t kernel.Thread) { /*ERROR "larger grid"*/go t.Barrier() }

//lockstep:kernel
func useMap(t kernel.Thread) { var /*ERROR "no maps"*/m map[int]int; _ = m }

//lockstep:kernel
func useChannel(t kernel.Thread) { /*ERROR "no channels"*/select {} }

//lockstep:kernel
func useString(t kernel.Thread, x []byte) { x[0] = /*ERROR "array of bytes"*/"abc"[t.X()] }

//lockstep:kernel
func useInterface(t kernel.Thread) { var /*ERROR "use a type parameter"*/x any = 1; _ = x }

//lockstep:kernel
func useAppend(t kernel.Thread, x []int) { x = /*ERROR "no append"*/append(x, 1) }

//lockstep:kernel
func useMake(t kernel.Thread) { _ = /*ERROR "declare an array"*/make([]int, 4) }

//lockstep:kernel
func useExp(t kernel.Thread, x []float64) { x[0] = /*ERROR "use kmath.Exp"*/math.Exp(x[0]) }

//lockstep:kernel
func useGamma(t kernel.Thread, x []float64) { x[0] = /*ERROR "different bits"*/math.Gamma(x[0]) }

//lockstep:kernel
func useIterator(t kernel.Thread) {
	for range /*ERROR "integers, arrays and slices"*/func(yield func() bool) {} {
	}
}

//lockstep:kernel
func printStruct(t kernel.Thread) { println(/*ERROR "print the parts"*/complex(1, float32(t.X()))) }

//lockstep:kernel
func comparePointers(t kernel.Thread, x, y []int) { _ = &x[0] /*ERROR "only with nil"*/== &y[0] }

func external()

//lockstep:kernel
func callExternal(t kernel.Thread) { /*ERROR "has no body"*/external() }

//lockstep:kernel
func takePointer(t kernel.Thread, /*ERROR "cannot take a *int"*/p *int) {}

//lockstep:kernel
func takeNested(t kernel.Thread, /*ERROR "cannot take a [][]int"*/rows [][]int) {}

//lockstep:kernel
func takeEmpty(t kernel.Thread, /*ERROR "no memory"*/x []struct{}) {}

//lockstep:kernel
func takeLarge(t kernel.Thread, /*ERROR "more than 4096 bytes"*/x [600]int) {}

//lockstep:kernel
func keepLarge(t kernel.Thread, x []int) {
	var /*ERROR "more than 65536 bytes"*/a [9000]int
	x[0] = a[t.X()]
}

//lockstep:kernel
func keepHuge(t kernel.Thread) { var /*ERROR "a type takes more"*/a [1 << 40]int; _ = &a }
