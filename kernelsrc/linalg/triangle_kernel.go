package linalg

import "github.com/lockstep-go/lockstep/kernel"

// panel is the side of the diagonal blocks that the kernels below work on.
// Products do the rest, and continue the same chains.
const panel = 32

// substitute solves for one column of x, in place, against a lower triangle.
//
//lockstep:kernel name=launchSubstitute types=float32 types=float64
func substitute[F Float](t kernel.Thread, x []F, xl layout, l []F, ll layout) {
	for i := range ll.rows {
		sum := x[xl.at(i, t.X())]
		for k := range i {
			sum = kernel.FMA(-l[ll.at(i, k)], x[xl.at(k, t.X())], sum)
		}
		x[xl.at(i, t.X())] = sum / l[ll.at(i, i)]
	}
}

// factor replaces the lower triangle of a block by its Cholesky factor, with a
// thread for each row. The first pivot of all that is not positive and finite
// leaves its position, counted from 1, in failed.
//
//lockstep:kernel name=launchFactor group=panel types=float32 types=float64
func factor[F Float](t kernel.Thread, a []F, al layout, failed []int, offset int) {
	pivots := kernel.Shared[[panel]F](t)
	i := t.LocalX()
	for j := range al.cols {
		mine := j <= i && i < al.rows
		var sum F
		if mine {
			sum = a[al.at(i, j)]
			for k := range j {
				sum = kernel.FMA(-a[al.at(i, k)], a[al.at(j, k)], sum)
			}
		}
		if i == j {
			if pivots[j] = kernel.Sqrt(sum); (!(sum > 0) || sum*0 != 0) && failed[0] == 0 {
				failed[0] = offset + j + 1
			}
		}
		t.Barrier()
		if i == j {
			a[al.at(i, j)] = pivots[j]
		} else if mine {
			a[al.at(i, j)] = sum / pivots[j]
		}
		t.Barrier()
	}
}
