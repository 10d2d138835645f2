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

// A paddedColumn is a column of a first pass whose source is shorter along the axis than the transform.
type paddedColumn struct {
	origin, inner  uint32 // the index of position 0 on the axis, and the stride
	position, step uint32 // on the axis: of the first row, and from row to row
}

// padded returns a column of a source that has n positions along the axis.
func (l layout) padded(column, n uint32) paddedColumn {
	inner, srcStep := max(l.inner, 1), max(l.srcStep, 1)
	return paddedColumn{column/srcStep*n*inner + column%inner, inner, column % srcStep / inner, srcStep / inner}
}
