package language

import "github.com/lockstep-go/lockstep/kernel"

var variableCases = feature("variables",
	varied("scopes", scopes),
	varied("swaps", swaps),
	varied("tuples", tuples),
	varied("leftToRight", leftToRightSpelledOut),
	entry{"names", func(t trial) {
		t.twin("names", names, grid(threads),
			int8(1), given(small(threads)), given([]float32{2}), 3, 4.5, zeros[int](threads), int16(-6))
		t.twin("dot", dot, grid(1), zeros[int](1))
		t.twin("void", void, grid(1), zeros[int](1))
		t.twin("ядро", ядро, grid(1), zeros[int](1))
	}},
)

// leftToRightSpelledOut stands in for leftToRight, whose order Go leaves open.
func leftToRightSpelledOut(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) results {
		y := x + 1
		return results{x*100 + y*10 + y, mix(x, y), x, y, y, hash([]int{x, y, y}), x + y, x, y, 1, -1, 1}
	})
}
