package plain

// SparseMul sets y to a matrix in compressed rows times x, where both are row-major
// and have the given width.
func SparseMul[F float32 | float64](y []F, starts, columns []int32, values, x []F, width int) {
	parallelFor(len(starts)-1, func(lo, hi int) {
		if width == 1 {
			sparseRows(y[lo:hi], starts[lo:], columns, values, x)
			return
		}
		for row := lo; row < hi; row++ {
			sums := y[row*width:][:width]
			clear(sums)
			for k := starts[row]; k < starts[row+1]; k++ {
				v := values[k]
				for j, e := range x[int(columns[k])*width:][:len(sums)] {
					sums[j] += v * e
				}
			}
		}
	})
}

func sparseRows[F float32 | float64](y []F, starts, columns []int32, values, x []F) {
	for row := range y {
		columns := columns[starts[row]:starts[row+1]]
		var sum F
		for k, v := range values[starts[row]:][:len(columns)] {
			sum += v * x[columns[k]]
		}
		y[row] = sum
	}
}
