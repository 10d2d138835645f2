package language

var uncheckedCases = feature("unchecked",
	entry{"sameResults", func(t trial) {
		t.twin("uncheckedGather", uncheckedGather, grid(threads),
			given(small(threads)), given(noisy[int16](threads)), zeros[[3]int](threads))
	}},
	// Intel's compiler reorders the floats of a loop that has no check to leave by.
	entry{"sumsKeepTheirOrder", func(t trial) {
		const n = 70
		in := each(noise(n), func(w uint64) float32 { return float32(int16(w)) / 13001 })
		t.twin("uncheckedSums", uncheckedSums, grid(n), given(in), zeros[[4]float64](n))
	}},
	entry{"otherChecksStay", func(t trial) {
		t.mustFault("uncheckedDivide", uncheckedDivide, grid(3), given([]int{1, 2, 0}), zeros[int](3))
		t.mustFault("checkedGather", checkedGather, grid(3), given([]int{1, 3, 0}), zeros[int](3))
	}},
)
