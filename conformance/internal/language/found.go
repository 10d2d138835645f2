package language

// foundCases are reduced from random kernels that some device got wrong.
var foundCases = feature("found",
	negateSmallCase[int8](), negateSmallCase[int16](),
	// PoCL gets this wrong in groups one thread wide, if a barrier stands under a condition.
	entry{"updateInColumns", func(t trial) {
		const n = 2 * 32 * 2
		t.twin("updateInColumns", updateInColumns, grid(2, 32, 2).group(1, 32, 1), given(noisy[int32](2)), given(noisy[int32](2*n)))
	}},
)

// NVIDIA's OpenCL compiler gives 32768 for -int16(-32768), once that is widened.
func negateSmallCase[T int8 | int16]() entry {
	return generic[T]("negateSmall", func(t trial, name string) {
		in := each(integerEdges[T](), func(x T) [10]T { return [...]T{x, x, x, x, x, x, x, x, x, x} })
		t.twin(name, negateSmall[T], grid(len(in)), given(in), zeros[T](len(in)), zeros[[10]int64](len(in)))
	})
}
