package sparse

import "github.com/lockstep-go/lockstep/kernel"

// The solvers take their dot products in the passes that update the vectors, two at
// a time. A group takes a block, and then one group adds the blocks' sums. These
// sizes define the results, and can never change.
const (
	blockSide  = 16
	blockCols  = blockSide * blockSide
	blockTerms = 8 * blockCols
)

// A pair holds two sums that are taken together.
type pair[F Float] struct{ a, b F }

func (p pair[F]) plus(q pair[F]) pair[F] { return pair[F]{p.a + q.a, p.b + q.b} }

// sumColumn adds up every blockCols-th term from lo on, starting at the thread's.
func sumColumn[F Float](t kernel.Thread, lo, hi int, term func(i int) pair[F]) (sum pair[F]) {
	for i := lo + t.LocalX(); i < hi; i += blockCols {
		sum = sum.plus(term(i))
	}
	return sum
}

// sweep visits the thread's column in the group's block of n elements, and returns the
// sum of the terms that it gets.
func sweep[F Float](t kernel.Thread, n int, visit func(i int) pair[F]) pair[F] {
	lo := t.GroupX() * blockTerms
	return sumColumn(t, lo, min(lo+blockTerms, n), visit)
}

// sumAcross adds the columns' sums pairwise, and has one thread use the total.
func sumAcross[F Float](t kernel.Thread, column pair[F], use func(total pair[F])) {
	// Each line has one more place, for its sum. That also avoids bank conflicts.
	lines, me := kernel.Shared[[2][blockSide][blockSide + 1]F](t), t.LocalX()
	sixteen := func(at func(n int) F) F {
		four := func(n int) F { return (at(n) + at(n+1)) + (at(n+2) + at(n+3)) }
		return (four(0) + four(4)) + (four(8) + four(12))
	}
	lines[0][me/blockSide][me%blockSide], lines[1][me/blockSide][me%blockSide] = column.a, column.b
	t.Barrier()
	if me < 2*blockSide {
		line := &lines[me/blockSide][me%blockSide]
		line[blockSide] = sixteen(func(n int) F { return line[n] })
	}
	t.Barrier()
	if me == 0 {
		total := func(of int) F { return sixteen(func(n int) F { return lines[of][n][blockSide] }) }
		use(pair[F]{total(0), total(1)})
	}
}

// sumBlock sets the group's element of sums.
func sumBlock[F Float](t kernel.Thread, sums []pair[F], column pair[F]) {
	sumAcross(t, column, func(total pair[F]) { sums[t.GroupX()] = total })
}
