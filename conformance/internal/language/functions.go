package language

var functionCases = feature("functions",
	varied("calls", calls),
	varied("variadics", variadics),
	entry{"assignParameters", func(t trial) {
		t.twin("assignParameters", assignParameters, grid(threads), 5, [2]int32{10, 20}, zeros[int](threads))
	}},
)
