package linalg

import "github.com/lockstep-go/lockstep/kernel"

// A group of threads makes a square tile of the product, each thread a patch of
// it, a slab of k at a time. None of these sizes affects a result.
//
//lockstep:const
const (
	tile                 = 32
	patchRows, patchCols = 4, 4
	slab                 = 16
)

const (
	down, across = tile / patchRows, tile / patchCols // threads
	threads      = down * across
	// A patch is made of runs of neighbours, which one wide access serves.
	run = 4
	// While a slab is fetched, this many threads share each k.
	crew = threads / slab
)

// productByTiles is the product for GPUs. It takes b transposed, so that both
// operands have k along their rows. The column step of c must be 1.
//
//lockstep:kernel name=launchProductByTiles group=threads types=float32 types=float64
func productByTiles[F Float](t kernel.Thread, how mode, c []F, cl layout, a []F, al layout, b []F, bl layout) {
	// There is room for two slabs, so one barrier a slab is enough. The extra run
	// spreads a column over the banks.
	as, bs := kernel.Shared[[2][slab][tile + run]F](t), kernel.Shared[[2][slab][tile + run]F](t)
	top, left := t.GroupY()*tile, t.GroupX()*tile
	if how == subtractLower && left > top {
		return
	}
	// Pairs of threads that read the same run of bs cost shared memory only one access.
	id := t.LocalX()
	x, y := id/2%across, id/(2*across)*2+id%2

	var sums [patchRows][patchCols]F
	each := func(f func(sum *F, i, j int)) { // with its place in the tile
		for i := range patchRows {
			for j := range patchCols {
				f(&sums[i][j], spread(i, y, down), spread(j, x, across))
			}
		}
	}
	if how != assign {
		// Sums outside c start from its edge, which takes no branch.
		each(func(sum *F, i, j int) {
			*sum = c[cl.origin+min(top+i, cl.rows-1)*cl.rowStep+min(left+j, cl.cols-1)]
		})
		t.Barrier()
	}

	var nextA, nextB [tile / crew]F
	ofA, ofB := shareOf(id, al), shareOf(id, bl)
	fetchSlab := func(n int) {
		// Past the end of k the factors come to -0 and +0, whose product changes no sum.
		fetch(&nextA, a, al, top+ofA.row, n*slab+ofA.k, -sign[F](how)*0)
		fetch(&nextB, b, bl, left+ofB.row, n*slab+ofB.k, 0)
	}
	fetchSlab(0)
	for n := range (al.cols + slab - 1) / slab {
		as, bs := &as[n%2], &bs[n%2]
		for p := range nextA {
			as[ofA.k][ofA.row+p*crew] = sign[F](how) * nextA[p]
			bs[ofB.k][ofB.row+p*crew] = nextB[p]
		}
		// The next slab arrives while this one is multiplied. Behind the barrier,
		// a driver would put its loads off to save registers.
		fetchSlab(n + 1)
		t.Barrier()
		for k := range slab {
			each(func(sum *F, i, j int) { *sum = kernel.FMA(as[k][i], bs[k][j], *sum) })
		}
	}
	each(func(sum *F, i, j int) {
		if row, col := top+i, left+j; row < cl.rows && col < cl.cols {
			c[cl.origin+row*cl.rowStep+col] = *sum
		}
	})
}

// spread returns the place in a tile of element n of a patch, for one of so many threads.
func spread(n, thread, among int) int { return (n/run*among+thread)*run + n%run }

// A share is what a thread fetches of each slab: at one k, every crew-th row from one on.
type share struct{ row, k int }

// shareOf puts neighbouring threads at neighbouring addresses.
func shareOf(thread int, l layout) share {
	if l.colStep == 1 || l.colStep == -1 {
		return share{thread / slab, thread % slab}
	}
	return share{thread % crew, thread / crew}
}

// fetch reads a share of x. Past the last row it repeats that one.
func fetch[F Float](dst *[tile / crew]F, x []F, l layout, row, k int, pastEnd F) {
	for p := range dst {
		dst[p] = pastEnd
	}
	if k < l.cols {
		for p := range dst {
			dst[p] = x[l.at(min(row+p*crew, l.rows-1), k)]
		}
	}
}
