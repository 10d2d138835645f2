package language

import "math"

var mathCases = feature("math",
	entry{"mathFunctions", func(t trial) {
		in := append(floatEdges[float64](), around[float64](0.5, 2.5, 0x1p51+0.5, 0x1p52)...)
		exponents := []int{0, 1, -1, 52, -53, 1023, -1022, -1074, -1075, 2098, -2098, 1 << 32, -1 << 40}
		n := len(in)
		t.twin("mathFunctions", mathFunctions, grid(n, n), given(in), given(exponents), zeros[[2]mathResults](n*n))
	}},
	entry{"fromBits", func(t trial) {
		in := append(noise(500), each(floatEdges[float64](), math.Float64bits)...)
		t.twin("fromBits", fromBits, grid(len(in)), given(in), zeros[float32](len(in)), zeros[float64](len(in)))
	}},
)
