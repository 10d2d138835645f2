package language

var controlCases = feature("control",
	varied("branches", branches),
	varied("loops", loops),
	varied("loopExits", loopExits),
	varied("switches", switches),
	entry{"earlyReturn", func(t trial) {
		t.twin("earlyReturn", earlyReturn, grid(threads), given(small(threads)), zeros[int](threads))
	}},
)
