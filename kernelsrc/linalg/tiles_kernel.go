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
	// A patch is made of runs of adjacent elements, each one vector load.
	run = 4
	// While a slab is fetched, this many threads share each k.
	loaders = threads / slab
)

// productByTiles is the product for GPUs. It takes b transposed, so that both
// operands have k along their rows. The column step of c must be 1.
//
//lockstep:kernel name=launchProductByTiles group=threads types=float32 types=float64
func productByTiles[F Float](t kernel.Thread, how mode, c []F, cl layout, a []F, al layout, b []F, bl layout) {
	multiplyTile(t, how, c, cl, a, al, b, bl, 0, slabs(al.cols), func(int, *patch[F]) {})
}

// tileSegments is productByTiles for long sums. Plane z of c gets the pairwise
// sum of segment z, which has the given number of terms.
//
//lockstep:kernel name=launchTileSegments group=threads types=float32 types=float64
func tileSegments[F Float](t kernel.Thread, c []F, cl layout, a []F, al layout, b []F, bl layout, terms int) {
	const slabsPerBlock = blockTerms / slab
	var stack [levels]patch[F]
	first := t.GroupZ() * slabs(terms)
	end := min(first+slabs(terms), slabs(al.cols))
	multiplyTile(t, assign, c, cl.plane(t.GroupZ()), a, al, b, bl, first, end, func(n int, sums *patch[F]) {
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

func slabs(terms int) int { return (terms + slab - 1) / slab }

// multiplyTile makes the group's tile from slabs first to end-1, and calls afterSlab after each.
func multiplyTile[F Float](t kernel.Thread, how mode, c []F, cl layout, a []F, al layout, b []F, bl layout, first, end int, afterSlab func(n int, sums *patch[F])) {
	// Slabs are double-buffered, so one barrier a slab is enough. Rows are padded
	// by a run to avoid bank conflicts.
	as, bs := kernel.Shared[[2][slab][tile + run]F](t), kernel.Shared[[2][slab][tile + run]F](t)
	top, left := t.GroupY()*tile, t.GroupX()*tile
	if how == subtractLower && left > top {
		return
	}
	// Pairs of threads that read the same run of bs cost shared memory only one access.
	id := t.LocalX()
	x, y := id/2%across, id/(2*across)*2+id%2

	var sums patch[F]
	each := func(f func(sum *F, i, j int)) { // with its place in the tile
		for i := range patchRows {
			for j := range patchCols {
				f(&sums[i][j], tileIndex(i, y, down), tileIndex(j, x, across))
			}
		}
	}
	if how != assign {
		// Sums outside c load its nearest element, to avoid a branch. They are never stored.
		each(func(sum *F, i, j int) {
			*sum = c[cl.origin+min(top+i, cl.rows-1)*cl.rowStep+min(left+j, cl.cols-1)]
		})
		t.Barrier()
	}

	var nextA, nextB [tile / loaders]F
	ofA, ofB := shareOf(id, al), shareOf(id, bl)
	fetchSlab := func(n int) {
		// Past the end of k the factors come to -0 and +0, whose product changes no sum.
		fetch(&nextA, a, al, top+ofA.row, n*slab+ofA.k, -sign[F](how)*0)
		fetch(&nextB, b, bl, left+ofB.row, n*slab+ofB.k, 0)
	}
	fetchSlab(first)
	for n := first; n < end; n++ {
		as, bs := &as[n%2], &bs[n%2]
		for p := range nextA {
			as[ofA.k][ofA.row+p*loaders] = sign[F](how) * nextA[p]
			bs[ofB.k][ofB.row+p*loaders] = nextB[p]
		}
		// Prefetch the next slab. After the barrier, a driver would delay these loads
		// to save registers.
		fetchSlab(n + 1)
		t.Barrier()
		for k := range slab {
			each(func(sum *F, i, j int) { *sum = kernel.FMA(as[k][i], bs[k][j], *sum) })
		}
		afterSlab(n, &sums)
	}
	each(func(sum *F, i, j int) {
		if row, col := top+i, left+j; row < cl.rows && col < cl.cols {
			c[cl.origin+row*cl.rowStep+col] = *sum
		}
	})
}

// tileIndex returns the place in a tile of element n of a patch, for one of so many threads.
func tileIndex(n, thread, among int) int { return (n/run*among+thread)*run + n%run }

// A share is what a thread fetches of each slab: at one k, rows that are loaders apart.
type share struct{ row, k int }

// shareOf puts neighbouring threads at neighbouring addresses.
func shareOf(thread int, l layout) share {
	if l.colStep == 1 || l.colStep == -1 {
		return share{thread / slab, thread % slab}
	}
	return share{thread % loaders, thread / loaders}
}

// fetch reads a share of x. Past the last row it repeats that one.
func fetch[F Float](dst *[tile / loaders]F, x []F, l layout, row, k int, pastEnd F) {
	for p := range dst {
		dst[p] = pastEnd
	}
	if k < l.cols {
		for p := range dst {
			dst[p] = x[l.at(min(row+p*loaders, l.rows-1), k)]
		}
	}
}
