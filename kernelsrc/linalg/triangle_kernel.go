package linalg

import "github.com/lockstep-go/lockstep/kernel"

// panel is the side of the diagonal blocks that the kernels below work on.
// Products do the rest. It is part of the order of long sums, and can never change.
const panel = 32

// A queue holds the sums that a thread has yet to finish, the next one first. It
// moves up at each step, so that its indexes are constant and it fits registers.
// What it holds past the last sum means nothing.
type queue[F Float] [panel]F

// start takes the sums from column j of a matrix.
func (q *queue[F]) start(x []F, l layout, j int) {
	for i := range q {
		q[i] = x[l.at(min(i, l.rows-1), j)]
	}
}

// advance drops the first sum, which has come out as v, and subtracts from each
// of the others v times its factor.
func (q *queue[F]) advance(v F, factors *[panel]F) {
	for i := 1; i < panel; i++ {
		q[i-1] = kernel.FMA(factors[i], -v, q[i])
	}
}

// substitute solves for one column of x, in place, against a lower triangle.
//
//lockstep:kernel name=launchSubstitute group=panel types=float32 types=float64
func substitute[F Float](t kernel.Thread, x []F, xl layout, l []F, ll layout) {
	columns := kernel.Shared[[panel][panel]F](t) // of l, each from the diagonal down
	n := min(ll.rows, panel)
	for k := range n {
		columns[k][t.LocalX()] = l[ll.at(min(k+t.LocalX(), n-1), k)]
	}
	t.Barrier()
	if j := t.X(); j < xl.cols {
		var sums queue[F]
		sums.start(x, xl, j)
		for k := range n {
			v := sums[0] / columns[k][0]
			x[xl.at(k, j)] = v
			sums.advance(v, &columns[k])
		}
	}
}

// factor replaces the lower triangle of a block by its Cholesky factor, with a
// thread for each row. It takes the block transposed. The first pivot of all that
// is not positive and finite leaves its position, counted from 1, in failed.
//
//lockstep:kernel name=launchFactor group=panel types=float32 types=float64
func factor[F Float](t kernel.Thread, a []F, al layout, failed []int, offset int) {
	pivots, columns := kernel.Shared[[panel]F](t), kernel.Shared[[panel][panel]F](t) // each from the diagonal down
	n, i := min(al.rows, panel), t.LocalX()
	var sums queue[F]
	if i < n {
		sums.start(a, al, i)
	}
	for k := range n {
		if sum := sums[0]; i == k {
			if pivots[k] = kernel.Sqrt(sum); (!(sum > 0) || sum*0 != 0) && failed[0] == 0 {
				failed[0] = offset + k + 1
			}
		}
		t.Barrier()
		v := pivots[k]
		if i > k {
			v = sums[0] / v
		}
		if columns[k][(i-k)&(panel-1)] = v; k <= i && i < n {
			a[al.at(k, i)] = v
		}
		t.Barrier()
		sums.advance(v, &columns[k])
	}
}
