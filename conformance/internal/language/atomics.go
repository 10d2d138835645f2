package language

import "slices"

var atomicCases = feature("atomics",
	contendedCase[int32](), contendedCase[uint32](), contendedCase[int64](), contendedCase[uint64](), contendedCase[int](),
	returnedCase[int32](), returnedCase[uint64](),
	entry{"tickets", func(t trial) {
		const n, groups = 1000, 25
		ones := slices.Repeat([]int32{1}, n)
		t.launch("tickets", grid(n).fixed(n/groups), yields[int32](n, n*(n-1)/2), yields(ones...),
			yields(slices.Repeat([]int32{-1}, groups)...), yields(append([]int32{groups}, ones...)...))
	}},
)

type atomicInteger interface {
	int32 | uint32 | int64 | uint64 | int
}

func contendedCase[T atomicInteger]() entry {
	return generic[T]("contended", func(t trial, name string) {
		const n, groups = 2003, 32
		in := each(noise(n), func(w uint64) T { return T(w) })
		start := func(n int) []tally[T] { return slices.Repeat([]tally[T]{{And: ^T(0), Min: ^T(0) - 9, Max: 9}}, n) }
		t.twin(name, contended[T], grid(n).fixed(64), given(in), given(start(101)), given(start(2*groups)), zeros[T](1))
	})
}

func returnedCase[T atomicInteger]() entry {
	return generic[T]("returned", func(t trial, name string) {
		const n = 64
		in := append(integerEdges[T](), noisy[T](n)...)[:n]
		t.twin(name, returned[T], grid(n).fixed(16), given(in), given(noisy[T](n)), zeros[[2][10]T](n))
	})
}
