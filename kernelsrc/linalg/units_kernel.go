package linalg

import "github.com/lockstep-go/lockstep/kernel"

// unitTile is the side of the square that a group makes on matrix units: 64 or 128.
// It affects no result.
//
//lockstep:const
const unitTile = 64

const (
	// The subgroups stand in two rows of four, and each holds so many tiles of sums.
	unitThreads          = 8 * kernel.SubgroupSize
	tilesDown, tilesOver = unitTile / 2 / kernel.TileRows, unitTile / 4 / kernel.TileCols
	// While a slab is fetched, the threads stand in a square of rows by terms.
	unitSlab = 16
)

// productByUnits is productByTiles for GPUs that have matrix units for float64.
//
//lockstep:kernel name=launchProductByUnits group=unitThreads warm=matrix
func productByUnits(t kernel.Thread, how mode, c []float64, cl layout, a []float64, al layout, b []float64, bl layout, alpha, beta float64) {
	z, slabs := t.GroupZ(), (al.cols+unitSlab-1)/unitSlab
	multiplyOnUnits(t, how, c, cl.plane(z), a, al.plane(z), b, bl.plane(z), alpha, beta, 0, slabs, func(int, *unitSums) {})
}

// unitSegments is tileSegments for those GPUs.
//
//lockstep:kernel name=launchUnitSegments group=unitThreads warm=matrix
func unitSegments(t kernel.Thread, c []float64, cl layout, a []float64, al layout, b []float64, bl layout, terms int) {
	const slabsPerBlock = blockTerms / unitSlab
	var stack [levels]unitSums
	first := t.GroupZ() * (terms / unitSlab)
	end := min(first+terms/unitSlab, (al.cols+unitSlab-1)/unitSlab)
	multiplyOnUnits(t, assign, c, cl.plane(t.GroupZ()), a, al, b, bl, 1, 0, first, end, func(n int, sums *unitSums) {
		add := func(x, y float64) float64 { return x + y }
		if last := n == end-1; last || n%slabsPerBlock == slabsPerBlock-1 {
			pairUp((n-first)/slabsPerBlock, last,
				func(level int) { eachTile(func(i, j int) { sums[i][j] = sums[i][j].Combine(stack[level][i][j], add) }) },
				func(level int) { stack[level], *sums = *sums, unitSums{} })
		}
	})
}

// unitSums holds those of a subgroup.
type unitSums [tilesDown][tilesOver]kernel.TileC[float64]

func eachTile(f func(i, j int)) {
	for i := range tilesDown {
		for j := range tilesOver {
			f(i, j)
		}
	}
}

// A unitStage holds a slab of one operand in shared memory, in squares.
type unitStage [unitTile / unitSlab]skewedSquare

// A skewedSquare has its rows padded and shifted, so that no two elements share a bank
// in a row, in a column, or in the four by four that half a subgroup loads for a tile.
type skewedSquare [unitSlab][unitSlab + 4]float64

func (s *skewedSquare) at(row, k int) *float64 { return &s[row][k+row>>2] }

// multiplyOnUnits is multiplyTile on matrix units.
func multiplyOnUnits(t kernel.Thread, how mode, c []float64, cl layout, a []float64, al layout, b []float64, bl layout, alpha, beta float64, first, end int, afterSlab func(n int, sums *unitSums)) {
	as, bs := kernel.Shared[[2]unitStage](t), kernel.Shared[[2]unitStage](t)
	top, left := t.GroupY()*unitTile, t.GroupX()*unitTile
	if how.lower() && left > top {
		return
	}
	y, x := t.Subgroup()>>2, t.Subgroup()&3
	rowOf := func(tile, i int) int { return top + (y*tilesDown+tile)*kernel.TileRows + i }
	colOf := func(tile, j int) int { return left + (x*tilesOver+tile)*kernel.TileCols + j }
	old := func(i, j int) kernel.TileC[float64] {
		return kernel.LoadTileC(t, func(row, col int) (v float64) {
			if row, col := rowOf(i, row), colOf(j, col); row < cl.rows && col < cl.cols {
				v = c[cl.origin+row*cl.rowStep+col]
			}
			return v
		})
	}

	var nextA, nextB unitShare
	inA, inB := seatFor(t.LocalX(), al, unitSlab, unitSlab), seatFor(t.LocalX(), bl, unitSlab, unitSlab)
	fetchSlab := func(n int) {
		nextA.fetch(a, al, top+inA.row, n*unitSlab+inA.k)
		nextB.fetch(b, bl, left+inB.row, n*unitSlab+inB.k)
	}
	stageSlab := func(n int) {
		for r := range nextA {
			// Past the end of k the factors are -0 and +0, whose product changes no sum.
			u, v := kernel.Copysign[float64](0, -1), 0.0
			if n*unitSlab+inA.k < al.cols {
				u = sign[float64](how) * nextA[r]
			}
			if n*unitSlab+inB.k < bl.cols {
				v = nextB[r]
			}
			*as[n&1][r].at(inA.row, inA.k), *bs[n&1][r].at(inB.row, inB.k) = u, v
		}
		fetchSlab(n + 1)
	}
	var sums unitSums
	if how.subtracts() {
		eachTile(func(i, j int) { sums[i][j] = old(i, j) })
	}
	if first < end {
		fetchSlab(first)
		stageSlab(first)
		for n := first; n < end; n++ {
			// The assembler mixes the next slab's staging with the products, but loads no factor ahead of a
			// store to shared memory. Staging early takes fewer registers, so two small squares fit a multiprocessor.
			const stageEarly = unitTile == 64
			t.Barrier()
			if sums.addTerms(t, &as[n&1], &bs[n&1], y, x, 0); stageEarly {
				stageSlab(n + 1)
			}
			if sums.addTerms(t, &as[n&1], &bs[n&1], y, x, kernel.TileTerms); !stageEarly {
				stageSlab(n + 1)
			}
			afterSlab(n, &sums)
		}
	}

	for i := range tilesDown {
		if how == scale { // the loads of a row of tiles are in flight together
			var olds [tilesOver]kernel.TileC[float64]
			if beta != 0 {
				for j := range olds {
					olds[j] = old(i, j)
				}
			}
			for j := range olds {
				sums[i][j] = sums[i][j].Combine(olds[j], func(sum, v float64) float64 { return scaled(alpha, sum, beta, func() float64 { return v }) })
			}
		}
		for j := range tilesOver {
			sums[i][j].Store(t, func(row, col int, sum float64) {
				if row, col := rowOf(i, row), colOf(j, col); row < cl.rows && col < cl.cols {
					c[cl.origin+row*cl.rowStep+col] = sum
				}
			})
		}
	}
}

// addTerms continues the chains of the subgroup at y and x with a tile's terms of a slab, from k0 on.
func (sums *unitSums) addTerms(t kernel.Thread, as, bs *unitStage, y, x, k0 int) {
	var right [tilesOver]kernel.TileB[float64]
	for j := range right {
		right[j] = kernel.LoadTileB(t, func(k, col int) float64 { return *bs[x*(tilesOver/2)+j/2].at(j%2*kernel.TileCols+col, k0+k) })
	}
	for i := range tilesDown {
		left := kernel.LoadTileA(t, func(row, k int) float64 { return *as[y*tilesDown+i].at(row, k0+k) })
		for j := range right {
			sums[i][j] = kernel.TileFMA(t, left, right[j], sums[i][j])
		}
	}
}

// A unitShare is what one thread fetches of a slab: an element of each square.
type unitShare [unitTile / unitSlab]float64

// fetch reads the share that starts at a row and a term of x. Past the last row or term it repeats
// that one, since a branch would keep the loads from going between the products.
func (s *unitShare) fetch(x []float64, l layout, row, k int) {
	for r := range s {
		s[r] = x[l.at(min(row+r*unitSlab, l.rows-1), min(k, l.cols-1))]
	}
}
