package linalg

import "github.com/lockstep-go/lockstep/kernel"

// None of these sizes affects a result.
const (
	// breadth is the size of a group: two of the widest vectors.
	breadth = 32
	// strip is how many rows are summed at once. At two vectors a row, their sums
	// and factors just fit the registers of AVX2.
	strip = 5
	// stretch is how much of k is done at once: a power of two, and so little that
	// the columns of a batch of threads stay in the first-level cache.
	stretch = 256
	// burst is how many steps share the cost of going round a loop: a power of two.
	burst = 8
)

// productByColumns is the product for CPUs, where neighbouring threads are the
// lanes of a vector. A thread makes one column of a band of rows, so each step
// multiplies a vector of b by one element of a. The column step of c must be 1.
//
//lockstep:kernel name=launchProductByColumns group=breadth types=float32 types=float64
func productByColumns[F Float](t kernel.Thread, how mode, c []F, cl layout, a []F, al layout, b []F, bl layout, height int) {
	j, top := t.X(), t.Y()*height
	bottom := min(top+height, cl.rows)
	if how == subtractLower {
		top = max(top, t.GroupX()*breadth)
	}
	if j >= cl.cols || top >= bottom {
		return
	}
	var column [stretch]F
	for k0 := 0; k0 < max(al.cols, 1); k0 += stretch {
		end := min(k0+stretch, al.cols)
		take := func(step int) {
			for k := k0; k < end; k++ {
				column[k&(stretch-1)] = sign[F](how) * b[bl.origin+k*bl.rowStep+j*step]
			}
		}
		if bl.colStep == 1 { // known, it makes a load of a gather
			take(1)
		} else {
			take(bl.colStep)
		}

		for i0 := top; i0 < bottom; i0 += strip {
			row := func(i int) int { return min(i0+i, bottom-1) } // a short strip repeats its last row
			var sums [strip]F
			if how != assign || k0 > 0 {
				for i := range sums {
					sums[i] = c[cl.origin+row(i)*cl.rowStep+j]
				}
			}
			add := func(offset int, factor F) {
				for i := range sums {
					sums[i] = kernel.FMA(a[al.at(row(i), 0)+offset], factor, sums[i])
				}
			}
			k := k0
			for ; al.colStep == 1 && k < end-(burst-1); k += burst {
				for n := range burst {
					add(k+n, column[k&(stretch-burst)+n])
				}
			}
			for ; k < end; k++ {
				add(k*al.colStep, column[k&(stretch-1)])
			}
			for i := range sums {
				c[cl.origin+row(i)*cl.rowStep+j] = sums[i]
			}
		}
	}
}
