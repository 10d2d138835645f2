package parallel

import "github.com/lockstep-go/lockstep/kernel"

// A block is what one group reduces: 32 rows of 256 columns. Threads that take
// whole columns read neighbouring elements, which suits GPUs and vector units
// alike. The shape is part of the order of a sum.
const (
	columns = 256
	block   = 32 * columns
)

// reduceBlock combines the group's block: down each column, then across.
func reduceBlock[T any](t kernel.Thread, at func(i int) T, op func(a, b T) T) T {
	pairs := func(rows int, half func(int) T) func(int) T {
		return func(i int) T { return op(half(i), half(i+rows*columns)) }
	}
	column := pairs(16, pairs(8, pairs(4, pairs(2, pairs(1, at)))))
	return NewGroup[T](t).Reduce(column(t.GroupX()*block+t.LocalX()), op)
}

//lockstep:kernel name=launchSumBlocks group=columns types=float32 types=float64
func sumBlocks[T Number](t kernel.Thread, sums, x []T) {
	sum := reduceBlock(t, func(i int) T { return term(x, i) }, add)
	if t.LocalX() == 0 {
		sums[t.GroupX()] = sum
	}
}

//lockstep:kernel name=launchDotBlocks group=columns types=float32 types=float64
func dotBlocks[T Number](t kernel.Thread, sums, x, y []T) {
	product := func(i int) T {
		if i < len(x) {
			return x[i] * y[i]
		}
		return nothing[T]()
	}
	sum := reduceBlock(t, product, add)
	if t.LocalX() == 0 {
		sums[t.GroupX()] = sum
	}
}
