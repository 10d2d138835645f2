package language

import "slices"

var bitsCases = feature("bits",
	entry{"bitFunctions", func(t trial) {
		in := slices.Concat(integerEdges[uint64](), tabulate(64, func(i int) uint64 { return 1 << i }), noisy[uint64](50))
		t.twin("bitFunctions", bitFunctions, grid(len(in)), given(in), zeros[bitCount](len(in)))
	}},
	entry{"carries", func(t trial) {
		in := append(integerEdges[uint64](), noisy[uint64](25)...)
		t.twin("carries", carries, grid(len(in), len(in)), given(in), zeros[doubleWord](len(in)*len(in)))
	}},
)
