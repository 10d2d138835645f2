package language

var uncheckedCases = feature("unchecked",
	entry{"sameResults", func(t trial) {
		t.twin("uncheckedGather", uncheckedGather, grid(threads),
			given(small(threads)), given(noisy[int16](threads)), zeros[[3]int](threads))
	}},
	entry{"otherChecksStay", func(t trial) {
		t.mustFault("uncheckedDivide", uncheckedDivide, grid(3), given([]int{1, 2, 0}), zeros[int](3))
		t.mustFault("checkedGather", checkedGather, grid(3), given([]int{1, 3, 0}), zeros[int](3))
	}},
)
