package fft

// A layout says where a pass finds its numbers.
//
// A pass does consecutive stages of a Stockham transform. It sees its source as
// matrices with length rows and srcStep columns, and its destination as matrices
// with length rows and dstStep columns. Each column, counted through all matrices,
// is a short transform of its own. Where a step is 1, the columns are rows of memory.
type layout struct {
	length, columns  uint32
	srcStep, dstStep uint32
	inner            uint32 // the stride of the axis that is transformed
}

func (l layout) srcStart(column uint32) uint32 { return l.start(column, l.srcStep) }
func (l layout) dstStart(column uint32) uint32 { return l.start(column, l.dstStep) }

// No divisor here is zero, and max tells the compiler so.
func (l layout) start(column, step uint32) uint32 {
	return column + column/max(step, 1)*step*(l.length-1)
}

// frequency returns which output of the earlier passes a column carries on with.
func (l layout) frequency(column uint32) uint32 { return column % max(l.dstStep, 1) / max(l.inner, 1) }

// rootIndex returns that of power pq of an odd radix's root, for p < radix and 0 < 2q < radix, in a table where the
// roots follow n twiddles. The cubes leave room for each radix's matrix. Its rows start at even indexes, for wide loads.
func rootIndex(n, radix, q, p int) int {
	return 2*((n+1)/2+radix*radix*radix/24+(q-1)*(radix/2+1)) + p
}
