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
	substituteColumn(&column, n, l, ll, kind)
	walkColumn(x, xl, j, 0, n, func(i int, p *F) { *p = -column[i&(chunk-1)] })
}

// substituteColumn replaces n right-hand sides with the negatives of their solution.
func substituteColumn[F Float](column *[chunk]F, n int, l []F, ll layout, kind diagonalKind) {
	for i0 := 0; i0 < n; i0 += strip {
		row := func(i int) int { return min(i0+i, n-1) }
		var sums [strip]F
		for i := range sums {
			sums[i] = column[row(i)]
		}
		multiplyStrip(&sums, l, ll, row, column, 0, i0)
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
}

// factorCorner makes the Cholesky factor of a corner. It is for CPUs.
//
//lockstep:kernel name=launchFactorCorner group=panel types=float32 types=float64 warm=cpu
func factorCorner[F Float](t kernel.Thread, l []F, ll layout) {
	n, i, columns := min(ll.rows, panel), t.LocalX(), kernel.Shared[[panel][panel]F](t)
	finishCorner(t, columns, n, func(j int) (sum, pivot F) { return l[ll.at(min(i, n-1), j)], l[ll.at(j, j)] }, func(j int, v, _ F) {
		if j <= i && i < n {
			l[ll.at(i, j+cornerShift)] = v
		}
	})
}

// finishCorner factors n columns of a corner. A thread has one row, and works out each pivot for
// itself. start gives its element of column j and the diagonal's, and finished gets those of the factor.
func finishCorner[F Float](t kernel.Thread, columns *[panel][panel]F, n int, start func(j int) (sum, pivot F), finished func(j int, v, root F)) {
	i := t.LocalX()
	for j := range n {
		sum, pivot := start(j)
		for k := range j {
			f := columns[k][j]
			sum, pivot = kernel.FMA(-columns[k][i], f, sum), kernel.FMA(-f, f, pivot)
		}
		root := kernel.Sqrt(pivot)
		v := sum / root
		if i == j {
			v = root
		}
		columns[j][i] = v
		finished(j, v, root)
		t.Barrier()
	}
}

// factorSmall is all of Cholesky for a CPU and up to a leaf of rows, where more launches would take longer
// than the work. It goes down a panel of rows at a time, with a thread for each, and is given the transpose of a.
// It makes the factor in l, sets good to the number of pivots before any bad one, and if that is all, sets dst.
//
//lockstep:kernel name=launchFactorSmall group=panel types=float32 types=float64 warm=cpu
func factorSmall[F Float](t kernel.Thread, dst []F, dl layout, a []F, al layout, l []F, good []int32) {
	columns, pivots := kernel.Shared[[panel][panel]F](t), kernel.Shared[[panel]F](t)
	n, lane := min(al.rows, leaf), t.LocalX()
	byRows, byColumns, bad := layout{rowStep: n, colStep: 1}, layout{rowStep: 1, colStep: n}, n
	var own [chunk]F // the thread's row, whose finished elements are negated
	for top := 0; top < n; top += panel {
		i, bottom := top+lane, min(top+panel, n)
		keep := func(from, to int) {
			if i < n {
				walkInPieces(l, byColumns, i, from, to, func(k int, p *F) { *p = -own[k&(chunk-1)] })
			}
			t.Barrier()
		}
		if i < n {
			walkInPieces(a, al, i, 0, bottom, func(k int, p *F) { own[k&(chunk-1)] = *p })
		}
		substituteColumn(&own, top, l, byRows, storedDiagonal)
		keep(0, top)

		for first := top; first < bottom; first += strip {
			column := func(j int) int { return min(first+j, bottom-1) }
			var sums [strip]F
			for j := range sums {
				sums[j] = own[column(j)]
			}
			multiplyStrip(&sums, l, byRows, column, &own, 0, top)
			for j, sum := range sums {
				own[column(j)] = sum
			}
		}
		pivots[lane] = own[i&(chunk-1)]
		t.Barrier()
		finishCorner(t, columns, bottom-top, func(j int) (sum, pivot F) { return own[top+j], pivots[j] }, func(j int, v, root F) {
			if own[top+j] = -v; !isPivot(root) {
				bad = min(bad, top+j)
			}
		})
		keep(top, bottom)
	}

	if lane == 0 {
		good[0] = int32(bad)
	}
	for i := 0; i < n && bad == n; i++ {
		for left := 0; left < n; left += panel {
			var v F
			if j := left + lane; j < n {
				if j <= i {
					v = l[byRows.at(i, j)]
				}
				withStep(dl.colStep, func(step int) { dst[dl.at(i, 0)+j*step] = v })
			}
		}
	}
}

// walkInPieces is walkColumn, but where a column is contiguous the threads' accesses are transposed in
// registers. The solver does without, since its time on other layouts then varies up to twofold.
func walkInPieces[F Float](b []F, bl layout, j, k, end int, visit func(k int, p *F)) {
	for ; bl.rowStep == 1 && k < end-(widest-1); k += widest {
		for n := range widest {
			visit(k+n, &b[bl.at(0, j)+k+n])
		}
	}
	walkColumn(b, bl, j, k, end, visit)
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
