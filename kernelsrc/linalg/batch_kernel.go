package linalg

import "github.com/lockstep-go/lockstep/kernel"

// These kernels assign or scale batches of small products. They take any steps.

// productByElements is for GPUs. A thread makes one element, so a group takes as many
// items as fill it, and shares their factors through the cache.
//
//lockstep:kernel name=launchProductByElements types=float32 types=float64 warm=gpu
func productByElements[F Float](t kernel.Thread, how mode, c []F, cl layout, a []F, al layout, b []F, bl layout, alpha, beta F) {
	row, j := t.X()/cl.cols, t.X()%cl.cols
	z, i := row/cl.rows, row%cl.rows
	var sum F
	for k := range al.cols {
		sum = kernel.FMA(a[al.plane(z).at(i, k)], b[bl.plane(z).at(k, j)], sum)
	}
	finish(how, &c[cl.plane(z).at(i, j)], sum, alpha, beta)
}

// itemPatch is the side of the squares that productByItems sums at once. It affects no result.
const itemPatch = 4

// productByItems is for CPUs. A thread makes one item, so a vector is full however small they are.
//
//lockstep:kernel name=launchProductByItems types=float32 types=float64 warm=cpu
func productByItems[F Float](t kernel.Thread, how mode, c []F, cl layout, a []F, al layout, b []F, bl layout, alpha, beta F) {
	cl, al, bl = cl.plane(t.X()), al.plane(t.X()), bl.plane(t.X())
	for top := 0; top < cl.rows; top += itemPatch {
		for left := 0; left < cl.cols; left += itemPatch {
			var sums [itemPatch][itemPatch]F
			for k := range al.cols {
				var column, row [itemPatch]F
				for n := range itemPatch {
					if top+n < cl.rows {
						column[n] = a[al.at(top+n, k)]
					}
					if left+n < cl.cols {
						row[n] = b[bl.at(k, left+n)]
					}
				}
				for i := range itemPatch {
					for j := range itemPatch {
						sums[i][j] = kernel.FMA(column[i], row[j], sums[i][j])
					}
				}
			}
			for i := top; i < min(top+itemPatch, cl.rows); i++ {
				for j := left; j < min(left+itemPatch, cl.cols); j++ {
					finish(how, &c[cl.at(i, j)], sums[i&(itemPatch-1)][j&(itemPatch-1)], alpha, beta)
				}
			}
		}
	}
}
