package language

var groupCases = feature("groups",
	entry{"neighbours", func(t trial) {
		t.twin("neighbours", neighbours, grid(256*64).group(64), zeros[[2]int32](256*64))
		t.twin("neighbours", neighbours, grid(26, 33).group(13, 11), zeros[[2]int32](26*33))
	}},
	entry{"scans", func(t trial) {
		for _, size := range []int{1, threads, 128} {
			t.twin("scans", scans, grid(3*size).group(size), given(small(3*size)), zeros[[2]int](3*size))
		}
	}},
	entry{"sharedTypes", func(t trial) { t.twin("sharedTypes", sharedTypes, grid(63).fixed(7), zeros[[5]int](63)) }},
	entry{"uniformBarriers", func(t trial) {
		const n = 7 * threads
		for _, rounds := range []int{0, 3, 9} {
			t.twin("uniformBarriers", uniformBarriers, grid(n).group(threads), rounds, given(noisy[int](n)), zeros[int](n))
		}
	}},
	entry{"throughBuffer", func(t trial) {
		t.twin("throughBuffer", throughBuffer, grid(5*100).group(100), given(noisy[int32](5*100)))
	}},
	entry{"rings", func(t trial) {
		const groups, count = 3, 6
		in := tabulate(groups*count, func(n int) (p parcel) {
			for i := range p.wide {
				w := uint32(n*64+i+1) * 0x9e3779b9
				p.wide[i], p.medium[i], p.narrow[i] = [4]uint32{w, w >> 1, w >> 2, w >> 3}, uint64(w)*uint64(w), ^w
			}
			return p
		})
		t.twin("deepRing", deepRing, grid(groups*64).fixed(64), count, given(in), zeros[uint64](groups*64))
		t.twin("spoilingRing", spoilingRing, grid(groups*64).fixed(64), count, given(in), zeros[uint64](groups*64))
	}},
	entry{"tiledProduct", func(t trial) {
		const rows, cols, depth = 19, 21, 29
		a, b := fractions(rows*depth), fractions(depth*cols)
		want := tabulate(rows*cols, func(i int) (sum float32) {
			for k := range depth {
				sum = exactFMA(a[i/cols*depth+k], b[k*cols+i%cols], sum)
			}
			return sum
		})
		t.launch("tiledProduct", grid(cols, rows), depth, given(a), given(b), yields(want...))
	}},
)
