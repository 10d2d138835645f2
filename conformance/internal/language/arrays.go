package language

var arrayCases = feature("arrays",
	varied("arrayValues", arrayValues),
	entry{"largeArrays", func(t trial) {
		t.twin("largeArrays", largeArrays, grid(threads), given(small(threads)), zeros[[3]int](threads))
	}},
)
