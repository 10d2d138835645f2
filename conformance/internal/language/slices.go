package language

var sliceCases = feature("slices",
	varied("reslicing", reslicing),
	varied("copyAndClear", copyAndClear),
	entry{"copyBuffers", func(t trial) {
		src := tabulate(6, func(i int) reading { return reading{uint8(i + 1), float32(i) / 3} })
		t.twin("copyBuffers", copyBuffers, grid(threads),
			given(small(threads)), given(noisy[uint16](11*threads)), given(src), zeros[reading](3*threads))
	}},
	accessCase[uint8](), accessCase[int16](), accessCase[float32](), accessCase[int](),
)

func accessCase[T number]() entry {
	return generic[T]("accessPatterns", func(t trial, name string) {
		const stride = 5
		for _, n := range []int{1, 7, 8, 16, 33, 64, 263} { // none is a multiple of the stride
			in := tabulate(max(stride*n, 256), func(i int) T { return T(i*i - 77*i + 1) })
			t.twin(name, accessPatterns[T], grid(n), stride, given(in), zeros[[10]T](n),
				given(in[:n+2]), given(in[:n-n/4]), given(in[:4*n]), zeros[T](n))
		}
	})
}
