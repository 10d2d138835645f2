package parallel

import "github.com/lockstep-go/lockstep/kernel"

// A block is what one group reduces: 32 rows of 256 columns. Threads that take
// whole columns read neighbouring elements, which suits GPUs and vector units
// alike. The shape is part of the order of a sum.
const (
	columns = 256
	block   = 32 * columns
)

// sumColumn adds down the thread's column of a block of n terms.
func sumColumn[T Number](t kernel.Thread, n int, at func(i int) T) T {
	paired := func(apart int, half func(int) T) func(int) T {
		return func(i int) T { return half(i) + half(i+apart*columns) }
	}
	eight := func(at func(int) T) func(int) T { return paired(4, paired(2, paired(1, at))) }
	padded := func(i int) T {
		if i < n {
			return at(i)
		}
		return identity[T]()
	}
	var sum T
	switch {
	case n == block: // needs no test at each term
		sum = paired(16, paired(8, eight(at)))(t.LocalX())
	case n <= 8*columns: // as a last round mostly is
		sum = eight(padded)(t.LocalX())
	default:
		sum = paired(16, paired(8, eight(padded)))(t.LocalX())
	}
	return sum
}

//lockstep:kernel name=launchSumBlocks group=groupSize types=float32 types=float64
func sumBlocks[T Number](t kernel.Thread, sums, x []T) {
	x = share(t, x, block)
	reduceInto(t, sums, sumColumn(t, len(x), func(i int) T { return x[i] }), add)
}

//lockstep:kernel name=launchDotBlocks group=groupSize types=float32 types=float64
func dotBlocks[T Number](t kernel.Thread, sums, x, y []T) {
	x = share(t, x, block)
	y = share(t, y, block)[:len(x)]
	reduceInto(t, sums, sumColumn(t, len(x), func(i int) T { return x[i] * y[i] }), add)
}
