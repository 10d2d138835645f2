package language

// foundCases are what random kernels found wrong on some device, or would miss.
var foundCases = feature("found",
	negateSmallCase[int8](), negateSmallCase[int16](),
	// PoCL gets this wrong in groups one thread wide, if a barrier stands under a condition.
	entry{"updateInColumns", func(t trial) {
		const n = 2 * 32 * 2
		t.twin("updateInColumns", updateInColumns, grid(2, 32, 2).group(1, 32, 1), given(noisy[int32](2)), given(noisy[int32](2*n)))
	}},
	// NVIDIA's assembler loses the sign when it fuses the two operations.
	entry{"negatedExtremes", func(t trial) {
		in := [][2]int32{{-90, -80}, {90, 80}, {1, -2}, {-3, 40}}
		for _, n := range [][7]int32{{11, 12, 13, 14, 15, 16, 17}, {-11, -12, -13, -14, -15, -16, -17}} {
			t.twin("negatedExtremes", negatedExtremes, grid(len(in)), given(in), zeros[[7]int32](len(in)), n, int(n[6]))
		}
	}},
	// Intel's vectoriser ends the process on each of these loops.
	entry{"recurrences", func(t trial) {
		in := []int{0, 1, 2, 3, 5, 8, 13, 21, 4, 30}
		t.twin("recurrences", recurrences, grid(len(in)), given(in), zeros[[5]int](len(in)), 1000)
	}},
	// With restrict, NVIDIA's OpenCL compiler reads the element as it was before the store.
	entry{"eitherBuffer", func(t trial) {
		const n = 45
		t.twin("eitherBuffer", eitherBuffer, grid(n), given(noisy[uint16](n+7)), given(noisy[uint16](n)), zeros[[2]uint16](n))
	}},
	// NVIDIA's assembler lets a warp pass the barriers without the threads that must retry.
	entry{"atomicsAtLoopHeads", func(t trial) {
		t.twin("atomicsAtLoopHeads", atomicsAtLoopHeads, grid(3*33).group(33), zeros[[3]int](3*33), 100)
	}},
	entry{"smallOverWide", func(t trial) {
		t.twin("smallOverWide", smallOverWide, grid(40), given(noisy[uint32](40)), zeros[[2]int](40))
	}},
)

// NVIDIA's OpenCL compiler gives 32768 for -int16(-32768), once that is widened.
func negateSmallCase[T int8 | int16]() entry {
	return generic[T]("negateSmall", func(t trial, name string) {
		in := each(integerEdges[T](), func(x T) [10]T { return [...]T{x, x, x, x, x, x, x, x, x, x} })
		t.twin(name, negateSmall[T], grid(len(in)), given(in), zeros[T](len(in)), zeros[[10]int64](len(in)))
	})
}
