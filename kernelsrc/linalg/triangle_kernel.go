package linalg

import "github.com/lockstep-go/lockstep/kernel"

// panel is the side of the blocks on the diagonal, which are called corners. It is
// part of the order of long sums, and can never change.
const panel = 32

// leaf is the most rows that a solver's own kernels take at once, products and all. A
// launch for each product would take longer than its work. It affects no result.
//
//lockstep:const
const leaf = 8 * panel

// The factor of a panel's corner is stored cornerShift columns to the right of it,
// where nothing else is kept. Other groups may still be reading the corner itself.
const cornerShift = panel

// A diagonalKind says whether a triangle has the diagonal that is stored, or ones.
type diagonalKind bool

const storedDiagonal, unitDiagonal diagonalKind = false, true

// substitute solves for one column of x, in place, against a lower triangle of up to a
// leaf. It is for CPUs, and sums a strip of rows at once like productByColumns.
//
//lockstep:kernel name=launchSubstitute group=breadth types=float32 types=float64 warm=cpu
func substitute[F Float](t kernel.Thread, x []F, xl layout, l []F, ll layout, kind diagonalKind) {
	n, j := min(ll.rows, leaf), t.X()
	if j >= xl.cols {
		return
	}
	var column [chunk]F
	packColumn(&column, 1, x, xl, j, 0, n)
	for i0 := 0; i0 < n; i0 += strip {
		row := func(i int) int { return min(i0+i, n-1) }
		var sums [strip]F
		for i := range sums {
			sums[i] = column[row(i)]
		}
		multiplyStrip(&sums, l, ll, row, &column, 0, i0)
		for i := range sums {
			if i0+i < n {
				if kind == storedDiagonal {
					sums[i] /= l[ll.at(i0+i, i0+i)]
				}
				negated := -sums[i]
				column[i0+i] = negated
				for below := range sums {
					if below > i {
						sums[below] = kernel.FMA(l[ll.at(row(below), i0+i)], negated, sums[below])
					}
				}
			}
		}
	}
	walkColumn(x, xl, j, 0, n, func(i int, p *F) { *p = -column[i&(chunk-1)] })
}

// factorCorner makes the Cholesky factor of a corner. It is for CPUs. A thread has one
// row, and works out each pivot for itself.
//
//lockstep:kernel name=launchFactorCorner group=panel types=float32 types=float64 warm=cpu
func factorCorner[F Float](t kernel.Thread, l []F, ll layout) {
	columns := kernel.Shared[[panel][panel]F](t)
	n, i := min(ll.rows, panel), t.LocalX()
	for j := range n {
		sum, pivot := l[ll.at(min(i, n-1), j)], l[ll.at(j, j)]
		for k := range j {
			f := columns[k][j]
			sum, pivot = kernel.FMA(-columns[k][i], f, sum), kernel.FMA(-f, f, pivot)
		}
		root := kernel.Sqrt(pivot)
		v := sum / root
		if i == j {
			v = root
		}
		if columns[j][i] = v; j <= i && i < n {
			l[ll.at(i, j+cornerShift)] = v
		}
		t.Barrier()
	}
}

// startSolution sets x to the rows of b that the pivots name, or with no pivots to b.
// It faults if the factor cannot be solved with, which spoils x.
//
//lockstep:kernel name=launchStartSolution types=float32 types=float64
func startSolution[F Float](t kernel.Thread, x []F, xl layout, b []F, bl layout, factor []F, fl layout, pivots []int32) {
	row := t.Y()
	if factor[fl.at(row, row)] == 0 {
		panic("zero on the diagonal")
	}
	if len(pivots) > 0 {
		if row = int(pivots[row]); row < 0 || row >= bl.rows {
			panic("a pivot names no row")
		}
	}
	bl.origin, bl.rowStep = bl.at(row, 0), 0
	store(t, x, xl, load(t, b, bl))
}
