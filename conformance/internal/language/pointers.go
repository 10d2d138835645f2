package language

var pointerCases = feature("pointers",
	varied("localPointers", localPointers),
	entry{"mixedPointers", func(t trial) {
		const n = 40
		t.twin("mixedPointers", mixedPointers, grid(n).group(8),
			given(small(n)), given(noisy[int](n)), zeros[int](n+3), zeros[[3]int](n))
	}},
)
