package linalg

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	lib "github.com/lockstep-go/lockstep/kernelsrc/linalg"
)

// strided uploads a view, and returns it with the elements of its buffer. If the view has two
// columns, that starts one element into its allocation.
func strided[T int8 | int32](t *check.T, source rand.Source, dims, strides [2]int) (lockstep.View2[T], []T) {
	data, start := make([]T, dims[0]*strides[0]+dims[1]*strides[1]+2), 0
	if dims[1] == 2 {
		start = 1
	}
	for i := range data {
		data[i] = T(source.Uint64())
	}
	b, err := check.Upload(t, data).Slice(start, len(data))
	t.Must(err)
	v, err := lockstep.NewStridedView(b, dims, strides)
	t.Must(err)
	return v, data[start:]
}

func int8Products(t *check.T) {
	source := rand.NewPCG(3, 4)
	for _, p := range []struct {
		m, n, k int
		c, a, b [2]int // strides
	}{
		{67, 70, 37, [2]int{71, 1}, [2]int{37, 1}, [2]int{70, 1}},
		{33, 5, 130, [2]int{1, 33}, [2]int{1, 35}, [2]int{1, 131}},
		{9, 35, 36, [2]int{35, 1}, [2]int{40, 1}, [2]int{1, 36}},
		{5, 2, 8, [2]int{2, 1}, [2]int{8, 1}, [2]int{1, 12}},
		{3, 4, 6, [2]int{9, 2}, [2]int{0, 3}, [2]int{2, 13}},
		{2, 1, 2051, [2]int{1, 1}, [2]int{2051, 1}, [2]int{1, 1}},
		{2, 3, 0, [2]int{3, 1}, [2]int{0, 1}, [2]int{3, 1}},
		{0, 3, 5, [2]int{3, 1}, [2]int{5, 1}, [2]int{3, 1}},
	} {
		c, want := strided[int32](t, source, [2]int{p.m, p.n}, p.c)
		a, as := strided[int8](t, source, [2]int{p.m, p.k}, p.a)
		b, bs := strided[int8](t, source, [2]int{p.k, p.n}, p.b)
		t.Must(lib.MulInt8(t.Stream, c, a, b))
		for i := range p.m {
			for j := range p.n {
				var sum int32
				for k := range p.k {
					sum += int32(as[i*p.a[0]+k*p.a[1]]) * int32(bs[k*p.b[0]+j*p.b[1]])
				}
				want[i*p.c[0]+j*p.c[1]] = sum
			}
		}
		check.Holds(t, fmt.Sprintf("%+v", p), c.Buffer(), want)
	}
}

// int8Overflow has sums of 2^17 + 1 times 2^14, which wrap.
func int8Overflow(t *check.T) {
	a, err := lockstep.NewStridedView(check.Upload(t, []int8{-128}), [2]int{2, 1<<17 + 1}, [2]int{})
	t.Must(err)
	c, err := lockstep.NewView2(check.Alloc[int32](t, 4), 2, 2)
	t.Must(err)
	t.Must(lib.MulInt8(t.Stream, c, a, a.T()))
	check.Holds(t, "the sums", c.Buffer(), slices.Repeat([]int32{-1<<31 + 1<<14}, 4))
}
