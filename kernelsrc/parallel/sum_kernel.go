package parallel

import "github.com/lockstep-go/lockstep/kernel"

// A block is what one group reduces: 32 rows of 256 columns. Threads that take
// whole columns read neighbouring elements, which suits GPUs and vector units
// alike. The shape is part of the order of a sum.
const (
	columns = 256
	block   = 32 * columns
)

// sumColumn adds down a column of a block of n terms.
func sumColumn[T Number](column, n int, at func(i int) T) T {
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
		sum = paired(16, paired(8, eight(at)))(column)
	case n <= 8*columns: // as a last round mostly is
		sum = eight(padded)(column)
	default:
		sum = paired(16, paired(8, eight(padded)))(column)
	}
	return sum
}

//lockstep:kernel name=launchSumBlocks group=groupSize types=float32 types=float64 warm=gpu
func sumBlocks[T Number](t kernel.Thread, sums, x []T) {
	x = share(t, x, block)
	reduceInto(t, sums, sumColumn(t.LocalX(), len(x), func(i int) T { return x[i] }), add)
}

//lockstep:kernel name=launchDotBlocks group=groupSize types=float32 types=float64 warm=gpu
func dotBlocks[T Number](t kernel.Thread, sums, x, y []T) {
	x = share(t, x, block)
	y = share(t, y, block)[:len(x)]
	reduceInto(t, sums, sumColumn(t.LocalX(), len(x), func(i int) T { return x[i] * y[i] }), add)
}

// sumBlockByCore sets the group's element of sums to the sum of a block of n terms. It is for a CPU, where a
// small group takes the columns a few at a time, and scalar code adds across them faster than a tree.
func sumBlockByCore[T Number](t kernel.Thread, sums []T, n int, at func(i int) T) {
	across := kernel.Shared[[side][side]T](t)
	for i := 0; i < side && i*side < n; i++ {
		across[i][t.LocalX()] = sumColumn(i*side+t.LocalX(), n, at)
	}
	if t.Barrier(); t.LocalX() == 0 {
		var c cascade[T]
		lines := min((n+side-1)/side, side)
		for i := range lines {
			l := loadLine(func(k int) T { return across[i][k] })
			c.push(sideLevels+1, i, l.upsweep(sideLevels, add), 0)
		}
		sums[t.GroupX()] = c.total(sideLevels+1, lines)
	}
}

//lockstep:kernel name=launchSumBlocksByCores group=side types=float32 types=float64 warm=cpu
func sumBlocksByCores[T Number](t kernel.Thread, sums, x []T) {
	x = share(t, x, block)
	sumBlockByCore(t, sums, len(x), func(i int) T { return x[i] })
}

//lockstep:kernel name=launchDotBlocksByCores group=side types=float32 types=float64 warm=cpu
func dotBlocksByCores[T Number](t kernel.Thread, sums, x, y []T) {
	x = share(t, x, block)
	y = share(t, y, block)[:len(x)]
	sumBlockByCore(t, sums, len(x), func(i int) T { return x[i] * y[i] })
}
