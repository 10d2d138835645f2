package parallel

import "github.com/lockstep-go/lockstep/kernel"

// A block is what one group reduces: 32 rows of 256 columns. Threads that take
// whole columns read neighbouring elements, which suits GPUs and vector units
// alike. The shape is part of the order of a sum.
const (
	columns = 256
	block   = 32 * columns
)

// sumBlock adds up the group's n terms: down each column, then across.
func sumBlock[T Number](t kernel.Thread, sums []T, n int, at func(i int) T) {
	pairs := func(apart int, half func(int) T) func(int) T {
		return func(i int) T { return half(i) + half(i+apart*columns) }
	}
	eight := func(at func(int) T) func(int) T { return pairs(4, pairs(2, pairs(1, at))) }
	padded := func(i int) T {
		if i < n {
			return at(i)
		}
		return identity[T]()
	}
	var sum T
	switch {
	case n == block: // needs no test at each term
		sum = pairs(16, pairs(8, eight(at)))(t.LocalX())
	case n <= 8*columns: // as a last round mostly is
		sum = eight(padded)(t.LocalX())
	default:
		sum = pairs(16, pairs(8, eight(padded)))(t.LocalX())
	}
	reduceInto(t, sums, sum, add)
}

//lockstep:kernel name=launchSumBlocks group=groupSize types=float32 types=float64
func sumBlocks[T Number](t kernel.Thread, sums, x []T) {
	x = share(t, x, block)
	sumBlock(t, sums, len(x), func(i int) T { return x[i] })
}

//lockstep:kernel name=launchDotBlocks group=groupSize types=float32 types=float64
func dotBlocks[T Number](t kernel.Thread, sums, x, y []T) {
	x = share(t, x, block)
	y = share(t, y, block)[:len(x)]
	sumBlock(t, sums, len(x), func(i int) T { return x[i] * y[i] })
}
