package parallel

import "github.com/lockstep-go/lockstep/kernel"

// groupSize is the size of most of the package's groups: a thread for each column of a
// block, each value of a digit and each place in a tree.
const groupSize = 256

// A batch is what a group loads before it uses any of it, since a GPU reaches its
// bandwidth only with many loads in flight. The sort relies on the number
// of rows.
const (
	rows  = 15
	batch = rows * groupSize
)

// share returns the group's part of x, if each takes size elements.
func share[T any](t kernel.Thread, x []T, size int) []T {
	x = x[t.GroupX()*size:]
	return x[:min(size, len(x))]
}

// visitAll has the group visit all of x. A thread gets every groupSize-th element,
// in order.
func visitAll[T any](t kernel.Thread, x []T, visit func(i int, v T)) {
	for start := 0; start < len(x); start += batch {
		visitBatch(t, x[start:], func(i int, v T) { visit(start+i, v) })
	}
}

// visitBatch is visitAll for the first batch of x alone.
func visitBatch[T any](t kernel.Thread, x []T, visit func(i int, v T)) {
	if len(x) < batch {
		for i := t.LocalX(); i < len(x); i += groupSize {
			visit(i, x[i])
		}
		return
	}
	whole := (*[batch]T)(x)
	var column [rows]T
	for k := range rows {
		column[k] = whole[k*groupSize+t.LocalX()]
	}
	for k := range rows {
		visit(k*groupSize+t.LocalX(), column[k])
	}
}

// mostLoaded is the most elements that a thread holds in registers.
const mostLoaded = 32

// visitFew visits the n elements, up to mostLoaded, that lie a step apart from x[first] on, with pad for those past the end.
// It loads all before it uses any.
func visitFew[T any](x []T, first, step, n int, pad T, visit func(i int, v T)) {
	var loaded [mostLoaded]T
	for k := range n {
		if loaded[k] = pad; uint(first+k*step) < uint(len(x)) {
			loaded[k] = x[first+k*step]
		}
	}
	for k := range n {
		visit(first+k*step, loaded[k])
	}
}

// eachOfFew visits what x has of the n elements from x[first] on. One test for them all lets the accesses merge.
func eachOfFew[T any](x []T, first, n int, visit func(k int, p *T)) {
	if first <= len(x)-n {
		whole := x[first:][:n]
		for k := range n {
			visit(k, &whole[k])
		}
		return
	}
	for k := range n - 1 {
		if first+k < len(x) {
			visit(k, &x[first+k])
		}
	}
}

// move copies an element of size words.
func move[W word](dst []W, to int, src []W, from, size int) {
	for k := range size {
		dst[to*size+k] = src[from*size+k]
	}
}
