package linalg

import "github.com/lockstep-go/lockstep/kernel"

// None of these sizes affects a result.
const (
	// breadth is the size of a group: two of the widest vectors.
	breadth = 32
	// strip is how many rows are summed at once. At two vectors a row, their sums
	// and factors just fit the registers of AVX2.
	strip = 5
	// chunk is how much of k is done at once: a power of two, and so little that
	// the columns of a batch of threads stay in the first-level cache.
	chunk = 256
	// unroll is the unrolling factor of the loop over k: a power of two.
	unroll = 8
	// segmentBand is how many rows a thread of columnSegments makes.
	segmentBand = 32 * strip
)

// productByColumns is the product for CPUs, where neighbouring threads are the
// lanes of a vector. A thread makes one column of a band of rows, so each step
// multiplies a vector of b by one element of a. The column step of c must be 1.
// The grid has a plane for each item of a batch. Between chunks the sums wait in c, so
// a product that scales must have no more than one.
//
//lockstep:kernel name=launchProductByColumns group=breadth types=float32 types=float64 warm=cpu
func productByColumns[F Float](t kernel.Thread, how mode, c []F, cl layout, a []F, al layout, b []F, bl layout, height int, alpha, beta F) {
	cl, al, bl = cl.plane(t.Z()), al.plane(t.Z()), bl.plane(t.Z())
	j, top := t.X(), t.Y()*height
	bottom := min(top+height, cl.rows)
	if how.lower() {
		top = max(top, t.GroupX()*breadth)
	}
	if j >= cl.cols || top >= bottom {
		return
	}
	var column [chunk]F
	for k0 := 0; k0 < max(al.cols, 1); k0 += chunk {
		end := min(k0+chunk, al.cols)
		packColumn(&column, sign[F](how), b, bl, j, k0, end)
		for i0 := top; i0 < bottom; i0 += strip {
			row := func(i int) int { return min(i0+i, bottom-1) } // a short strip repeats its last row
			var sums [strip]F
			if how.subtracts() || k0 > 0 {
				for i := range sums {
					sums[i] = c[cl.origin+row(i)*cl.rowStep+j]
				}
			}
			multiplyStrip(&sums, a, al, row, &column, k0, end)
			if how == scale {
				for i := range sums {
					sums[i] = scaled(alpha, sums[i], beta, func() F { return c[cl.origin+row(i)*cl.rowStep+j] })
				}
			}
			for i := range sums {
				c[cl.origin+row(i)*cl.rowStep+j] = sums[i]
			}
		}
	}
}

// columnSegments is productByColumns for long sums. Plane z of c gets the pairwise
// sum of segment z, which has the given number of terms.
//
//lockstep:kernel name=launchColumnSegments group=breadth types=float32 types=float64 warm=cpu
func columnSegments[F Float](t kernel.Thread, c []F, cl layout, a []F, al layout, b []F, bl layout, terms int) {
	j, top, first := t.X(), t.Y()*segmentBand, t.Z()*terms
	bottom, stop := min(top+segmentBand, cl.rows), min(first+terms, al.cols)
	if j >= cl.cols {
		return
	}
	cl = cl.plane(t.Z())
	var column [chunk]F
	var stacks [segmentBand / strip][levels][strip]F
	for k0 := first; k0 < stop; k0 += blockTerms {
		end := min(k0+blockTerms, stop)
		packColumn(&column, 1, b, bl, j, k0, end)
		for n, i0 := 0, top; i0 < bottom; n, i0 = n+1, i0+strip {
			row := func(i int) int { return min(i0+i, bottom-1) }
			var sums [strip]F
			multiplyStrip(&sums, a, al, row, &column, k0, end)
			stack := &stacks[n%len(stacks)]
			pairUp((k0-first)/blockTerms, end == stop, func(level int) {
				for i := range sums {
					sums[i] += stack[level][i]
				}
			}, func(level int) { stack[level] = sums })
			if end == stop {
				for i := range sums {
					c[cl.origin+row(i)*cl.rowStep+j] = sums[i]
				}
			}
		}
	}
}

// packColumn copies rows k0 to end-1 of column j of b, times a factor.
func packColumn[F Float](column *[chunk]F, factor F, b []F, bl layout, j, k0, end int) {
	walkColumn(b, bl, j, k0, end, func(k int, p *F) { column[k&(chunk-1)] = factor * *p })
}

// walkColumn visits rows k0 to end-1 of column j.
func walkColumn[F Float](b []F, bl layout, j, k0, end int, visit func(k int, p *F)) {
	withStep(bl.colStep, func(step int) {
		for k := k0; k < end; k++ {
			visit(k, &b[bl.at(k, 0)+j*step])
		}
	})
}

// multiplyStrip continues the chains of some rows of a with terms k0 to end-1.
func multiplyStrip[F Float](sums *[strip]F, a []F, al layout, row func(i int) int, column *[chunk]F, k0, end int) {
	add := func(offset int, factor F) {
		for i := range sums {
			sums[i] = kernel.FMA(a[al.at(row(i), 0)+offset], factor, sums[i])
		}
	}
	k := k0
	for ; al.colStep == 1 && k < end-(unroll-1); k += unroll {
		for n := range unroll {
			add(k+n, column[k&(chunk-unroll)+n])
		}
	}
	for ; k < end; k++ {
		add(k*al.colStep, column[k&(chunk-1)])
	}
}
