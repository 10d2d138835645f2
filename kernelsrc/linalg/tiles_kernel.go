package linalg

import "github.com/lockstep-go/lockstep/kernel"

// A group of threads makes a square tile of the product, each thread a patch of
// it, a slab of k at a time. None of these sizes affects a result.
//
//lockstep:const
const (
	tile                 = 32
	patchRows, patchCols = 2, 2
	slab                 = 32
	// A patch's factors lie in shared memory in runs, each one vector load.
	run = 2
	// With two buffers a slab needs one barrier. With one it can be twice as deep.
	buffers = 1
)

const (
	down, across = tile / patchRows, tile / patchCols // threads
	threads      = down * across
	runs         = tile / run
	// While a slab is fetched, the threads stand in a rectangle of runs by terms.
	fetchRuns  = min(runs, threads/8)
	fetchTerms = threads / fetchRuns
)

// productByTiles is the product for GPUs. It takes b transposed, so that both
// operands have k along their rows. The column step of c must be 1. The grid has a
// plane for each item of a batch.
//
//lockstep:kernel name=launchProductByTiles group=threads types=float32 types=float64 warm=gpu
func productByTiles[F Float](t kernel.Thread, how mode, c []F, cl layout, a []F, al layout, b []F, bl layout, alpha, beta F) {
	z := t.GroupZ()
	multiplyTile(t, how, c, cl.plane(z), a, al.plane(z), b, bl.plane(z), alpha, beta, 0, slabs(al.cols), func(int, *patch[F]) {})
}

// tileSegments is productByTiles for long sums. Plane z of c gets the pairwise
// sum of segment z, which has the given number of terms.
//
//lockstep:kernel name=launchTileSegments group=threads types=float32 types=float64 warm=gpu
func tileSegments[F Float](t kernel.Thread, c []F, cl layout, a []F, al layout, b []F, bl layout, terms int) {
	const slabsPerBlock = blockTerms / slab
	var stack [levels]patch[F]
	first := t.GroupZ() * slabs(terms)
	end := min(first+slabs(terms), slabs(al.cols))
	multiplyTile(t, assign, c, cl.plane(t.GroupZ()), a, al, b, bl, 1, 0, first, end, func(n int, sums *patch[F]) {
		each := func(f func(i, j int)) {
			for i := range patchRows {
				for j := range patchCols {
					f(i, j)
				}
			}
		}
		if last := n == end-1; last || n%slabsPerBlock == slabsPerBlock-1 {
			pairUp((n-first)/slabsPerBlock, last,
				func(level int) { each(func(i, j int) { sums[i][j] += stack[level][i][j] }) },
				func(level int) { each(func(i, j int) { stack[level][i][j], sums[i][j] = sums[i][j], 0 }) })
		}
	})
}

// A patch holds one thread's sums.
type patch[F Float] [patchRows][patchCols]F

// A stage holds a slab of one operand in shared memory, with a spare run against
// bank conflicts. Element n of run r belongs to row r + n*runs of the tile. So
// threads with neighbouring runs have neighbouring rows, and their accesses to
// the matrices coalesce.
type stage[F Float] [slab][runs + 1][run]F

func slabs(terms int) int { return (terms + slab - 1) / slab }

// multiplyTile makes the group's tile from slabs first to end-1, and calls afterSlab after each.
func multiplyTile[F Float](t kernel.Thread, how mode, c []F, cl layout, a []F, al layout, b []F, bl layout, alpha, beta F, first, end int, afterSlab func(n int, sums *patch[F])) {
	as, bs := kernel.Shared[[buffers]stage[F]](t), kernel.Shared[[buffers]stage[F]](t)
	top, left := t.GroupY()*tile, t.GroupX()*tile
	if how.lower() && left > top {
		return
	}
	// Pairs of threads that read the same run of bs cost shared memory only one access.
	id := t.LocalX()
	x, y := id/2%across, id/(2*across)*2+id%2

	var sums patch[F]
	eachInRow := func(i int, f func(sum *F, row, col int)) {
		for j := range patchCols {
			f(&sums[i][j], top+y+i/run*down+i%run*runs, left+x+j/run*across+j%run*runs)
		}
	}
	if how.subtracts() {
		// Sums outside c load its nearest element, to avoid a branch. They are never stored.
		for i := range patchRows {
			eachInRow(i, func(sum *F, row, col int) {
				*sum = c[cl.origin+min(row, cl.rows-1)*cl.rowStep+min(col, cl.cols-1)]
			})
		}
		t.Barrier()
	}

	var nextA, nextB share[F]
	inA, inB := seatFor(id, al, fetchRuns, fetchTerms), seatFor(id, bl, fetchRuns, fetchTerms)
	fetchSlab := func(n int) {
		// Past the end of k the factors come to -0 and +0, whose product changes no sum.
		nextA.fetch(a, al, top+inA.row, n*slab+inA.k, -sign[F](how)*0)
		nextB.fetch(b, bl, left+inB.row, n*slab+inB.k, 0)
	}
	fetchSlab(first)
	for n := first; n < end; n++ {
		as, bs := &as[n%buffers], &bs[n%buffers]
		nextA.put(as, inA, sign[F](how))
		nextB.put(bs, inB, 1)
		// Prefetch the next slab. After the barrier, a driver would delay these loads
		// to save registers.
		fetchSlab(n + 1)
		t.Barrier()
		sums.addSlab(as, bs, y, x)
		if afterSlab(n, &sums); buffers == 1 {
			t.Barrier()
		}
	}
	// A row's loads are in flight together. Those of a whole patch would take too many registers.
	for i := range patchRows {
		if how == scale {
			eachInRow(i, func(sum *F, row, col int) {
				var old F
				if beta != 0 && row < cl.rows && col < cl.cols {
					old = c[cl.origin+row*cl.rowStep+col]
				}
				*sum = scaled(alpha, *sum, beta, func() F { return old })
			})
		}
		eachInRow(i, func(sum *F, row, col int) {
			if row < cl.rows && col < cl.cols {
				c[cl.origin+row*cl.rowStep+col] = *sum
			}
		})
	}
}

// addSlab continues the chains of the patch at y and x with the terms of a slab.
func (sums *patch[F]) addSlab(as, bs *stage[F], y, x int) {
	for k := range slab {
		for i := range patchRows {
			for j := range patchCols {
				sums[i][j] = kernel.FMA(as[k][y+i/run*down][i%run], bs[k][x+j/run*across][j%run], sums[i][j])
			}
		}
	}
}

// A share is what one thread fetches of a slab.
type share[F Float] [slab / fetchTerms][runs / fetchRuns][run]F

// fetch reads the share that starts at a row and a term of x. Past the last row it repeats that one.
func (s *share[F]) fetch(x []F, l layout, row, k int, pastEnd F) {
	for q := range s {
		each := func(value func(row int) F) {
			for r := range s[q] {
				for n := range run {
					s[q][r][n] = value(min(row+r*fetchRuns+n*runs, l.rows-1))
				}
			}
		}
		each(func(int) F { return pastEnd })
		if k := k + q*fetchTerms; k < l.cols {
			each(func(row int) F { return x[l.at(row, k)] })
		}
	}
}

// put stores the share, times a factor.
func (s *share[F]) put(dst *stage[F], at seat, factor F) {
	for q := range s {
		for r := range s[q] {
			for n := range run {
				dst[at.k+q*fetchTerms][at.row+r*fetchRuns][n] = factor * s[q][r][n]
			}
		}
	}
}
