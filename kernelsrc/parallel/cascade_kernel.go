package parallel

// cascadeLevels is enough for the strips of a short segment.
const cascadeLevels = 8

// A cascade adds values pairwise as they arrive. Like a binary counter, it holds a
// subtree for each set bit of their number.
type cascade[T Number] struct {
	subtrees [cascadeLevels]T
	starts   [cascadeLevels]T // the running sum before each
}

// push takes value i, and the running sum before it. It returns the running sum after it,
// in the order of a scan. Only the given number of levels is kept.
func (c *cascade[T]) push(levels, i int, v, start T) T {
	for level := range levels {
		if i>>level&1 == 0 {
			c.subtrees[level], c.starts[level] = v, start
			break
		}
		v, start = c.subtrees[level]+v, c.starts[level]
	}
	return start + v
}

// total returns the pairwise sum of the n values that were pushed, which are fewer than 2^levels.
func (c *cascade[T]) total(levels, n int) T {
	sum := identity[T]()
	for level := range levels {
		if n>>level&1 != 0 {
			sum = c.subtrees[level] + sum
		}
	}
	return sum
}
