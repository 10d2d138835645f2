package language

var genericCases = feature("generics",
	varied("genericFunctions", genericFunctions),
	varied("genericTypes", genericTypes),
	entry{"declaredInstances", func(t trial) {
		t.twin("zip[level,float32]", zip[level, float32], grid(3),
			given([]level{1, 2, 255}), float32(0.5), zeros[couple[float32, level]](3))
		t.twin("zip[int16,square]", zip[int16, square], grid(3),
			given([]int16{-1, 2, 3}), square{1 << 40}, zeros[couple[square, int16]](3))
	}},
	entry{"hostInstances", func(t trial) {
		t.twin("scale[uint8]", scale[uint8], grid(3), uint8(100), given([]uint8{1, 2, 3}))
		t.twin("scale[float32]", scale[float32], grid(3), float32(0.1), given([]float32{1, 2, 3}))
	}},
)
