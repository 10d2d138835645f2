package language

var subgroupCases = feature("subgroups",
	subgroupCase("shuffles", func(t trial, s shape, n int) {
		in := each(noise(n), func(w uint64) cargo {
			x := float64(w)
			return cargo{w&1 == 1, int8(w >> 8), uint16(w >> 16), float32(x), int64(w), [2]float64{x, 1 / x}}
		})
		t.twin("shuffles", shuffles, s, given(noisy[int](n)), given(in), zeros[shuffled](n))
	}),
	subgroupCase("wideShuffles", func(t trial, s shape, n int) {
		t.twin("wideShuffles", wideShuffles, s, given(noisy[int](n)), zeros[[3]int](n))
	}),
	subgroupCase("ballots", func(t trial, s shape, n int) {
		t.twin("ballots", ballots, s, given(small(n)), zeros[[6]uint32](n))
	}),
	subgroupCase("reductions", func(t trial, s shape, n int) {
		t.twin("reductions", reductions, s, given(fractions(n)), given(small(n)), zeros[reduced](n))
	}),
	entry{"reductionTree", func(t trial) {
		const n = 64
		floats, in := fractions(n), small(n)
		want := tabulate(n, func(i int) reduced {
			first := i &^ 31
			r := reduced{
				Sum:     halving(floats[first:first+32], func(a, b float32) float32 { return a + b }),
				Ordered: halving(in[first:first+32], mix),
				Least:   [2]int{in[first], first},
			}
			for j := first; j < first+32; j++ {
				if in[j] < r.Least[0] {
					r.Least = [2]int{in[j], j}
				}
			}
			return r
		})
		t.launch("reductions", grid(n).group(32), given(floats), given(in), yields(want...))
	}},
	entry{"shuffleOutsideGrid", func(t trial) {
		t.twin("shuffleOutsideGrid", shuffleOutsideGrid, grid(13, 10).fixed(8, 8), zeros[[2]uint32](13*10))
	}},
)

// subgroupCase runs over n threads with subgroups that are rows, and with ones
// that start and end in the middle of rows and planes.
func subgroupCase(name string, run func(t trial, s shape, n int)) entry {
	return entry{name, func(t trial) {
		run(t, grid(96).group(32), 96)
		run(t, grid(12, 8, 4).group(6, 4, 4), 12*8*4)
	}}
}

// halving is the documented reduction tree.
func halving[T any](s []T, op func(a, b T) T) T {
	if len(s) == 1 {
		return s[0]
	}
	return op(halving(s[:len(s)/2], op), halving(s[len(s)/2:], op))
}
