package language

var gridCases = feature("grids",
	entry{"gridPositions", func(t trial) {
		for _, s := range [][]int{
			{1}, {2}, {31}, {32}, {33}, {257}, {10007}, {1, 67}, {67, 1}, {3, 1500}, {129, 35}, {1, 1, 67}, {5, 7, 3}, {33, 9, 17},
			{0}, {4, 0}, {4, 4, 0},
		} {
			t.twin("gridPositions", gridPositions, grid(s...), zeros[gridPlace](volume(s)+1))
		}
	}},
	entry{"groupIsAHint", func(t trial) {
		hinted := grid(13, 7)
		hinted.device = hinted.device.Group(4, 3)
		t.twin("gridPositions", gridPositions, hinted, zeros[gridPlace](16*9))
	}},
	entry{"groupPositions", func(t trial) {
		for _, s := range [][2][]int{
			{{3}, {1}}, {{99}, {33}}, {{21, 10}, {7, 5}}, {{2, 80}, {1, 40}}, {{6, 4, 15}, {3, 2, 5}}, {{512}, {256}},
		} {
			t.twin("groupPositions", groupPositions, grid(s[0]...).group(s[1]...), zeros[groupPlace](volume(s[0])))
		}
	}},
	entry{"largestGroup", func(t trial) {
		t.twin("numberGroups", numberGroups, grid(64, 64).group(32, 32), zeros[int32](64*64))
	}},
	entry{"fixedGroups", func(t trial) {
		for _, s := range [][]int{{1}, {5, 3, 2}, {11, 7, 3}, {7, 0}} {
			t.twin("fixedPositions", fixedPositions, grid(s...).fixed(5, 3, 2), zeros[groupPlace](15*9*4))
		}
		t.launch("roundedUp", grid(9, 5), yields[int32](16*8-9*5, 9*5))
	}},
	// CUDA takes at most 65535 groups along y or z.
	entry{"manyGroups", func(t trial) {
		const n = 70000
		want := tabulate(n, func(i int) int32 { return int32(i + 1) })
		t.launch("numberGroups", grid(1, n).group(1, 1), yields(want...))
		t.launch("numberGroups", grid(1, 1, n).group(1, 1, 1), yields(want...))
	}},
)

func volume(sides []int) int {
	n := 1
	for _, side := range sides {
		n *= side
	}
	return n
}
