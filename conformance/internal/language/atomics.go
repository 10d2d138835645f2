package language

import (
	"slices"

	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

var atomicCases = feature("atomics",
	contendedCase[int32](), contendedCase[uint32](), contendedCase[int64](), contendedCase[uint64](), contendedCase[int](),
	returnedCase[int32](), returnedCase[uint64](),
	entry{"tickets", func(t trial) {
		const n = 1000
		counters, swapped := check.Alloc[int32](t.T, 3), check.Alloc[int32](t.T, n)
		t.launch("tickets", grid(n), counters, yields(slices.Repeat([]int32{1}, n)...), swapped)
		got := check.Download(t.T, counters)
		check.Equal(t.T, "counters", got[:2], []int32{n, n * (n - 1) / 2})
		// Each value that was swapped in came out once, or is still there.
		values := append(check.Download(t.T, swapped), got[2])
		slices.Sort(values)
		check.Equal(t.T, "swapped values", values, tabulate(n+1, func(i int) int32 { return int32(i) }))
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
