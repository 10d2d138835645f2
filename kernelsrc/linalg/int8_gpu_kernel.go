package linalg

import "github.com/lockstep-go/lockstep/kernel"

// On a GPU, a group makes wordRows by wordCols sums, and each subgroup a square of them.
//
//lockstep:const
const wordRows, wordCols, wordSquare = 64, 64, 32

const (
	squaresOver = wordCols / wordSquare
	wordThreads = wordRows / wordSquare * squaresOver * kernel.SubgroupSize
	wordSlab    = 2 * kernel.TileTerms
)

// A quad is a word from each of four rows, and one vector load.
type quad = [4]kernel.Int8x4

// A slab's words lie in shared memory as packDown leaves them. With eight spare words
// a row, those that a subgroup loads for a tile fall in different banks.
type (
	leftStage  [wordSlab][wordRows + 8]kernel.Int8x4
	rightStage [wordSlab][wordCols + 8]kernel.Int8x4
)

// wordsByUnits is the product of int8s for GPUs that have matrix units. It takes both
// operands from packDown, in whole quads. They have so many words, which like span is a
// multiple of wordSlab.
//
//lockstep:kernel name=launchWordsByUnits group=wordThreads warm=matrix
func wordsByUnits(t kernel.Thread, c []int32, cl layout, a, b []quad, words, span int) {
	// The two rows that a thread holds of a tile are neighbours, and so one load.
	rowOf := func(tile, i int) int { return tile*kernel.TileRows + 2*(i-i>>3*8) + i>>3 }
	var sums [wordSquare / kernel.TileRows][wordSquare / kernel.TileCols]kernel.TileC[int32]
	y, x := squareOf(t)
	// Tiles are multiplied one step after they are loaded, so the units have work straight after a barrier.
	var left [len(sums)]kernel.TileA[kernel.Int8x4]
	var right [len(sums[0])]kernel.TileB[kernel.Int8x4]
	multiply := func() {
		for i := range left {
			for j := range right {
				sums[i][j] = kernel.TileDot4(t, left[i], right[j], sums[i][j])
			}
		}
	}
	overSlabs(t, cl, a, b, words, span, func(as *leftStage, bs *rightStage, k0 int) {
		multiply()
		for j := range right {
			right[j] = kernel.LoadTileB(t, func(k, col int) kernel.Int8x4 { return bs[k0+k][x+j*kernel.TileCols+col] })
		}
		for i := range left {
			left[i] = kernel.LoadTileA(t, func(row, k int) kernel.Int8x4 { return as[k0+k][y+rowOf(i, row)] })
		}
	})
	multiply()
	storeAll := func(store func(y, x int, sum int32)) {
		for i := range sums {
			for j := range sums[i] {
				sums[i][j].Store(t, func(row, col int, sum int32) { store(y+rowOf(i, row), x+j*kernel.TileCols+col, sum) })
			}
		}
	}
	top, first, origin := t.GroupY()*wordRows, t.GroupX()*wordCols, cl.plane(t.GroupZ()).origin
	if top+wordRows <= cl.rows && first+wordCols <= cl.cols && (origin|cl.rowStep)&1 == 0 {
		// Written so, the rows are seen to start at even indexes. A thread then stores two sums at
		// once, and a subgroup whole sectors.
		storeAll(func(y, x int, sum int32) { c[2*(origin>>1+(top+y)*(cl.rowStep>>1))+first+x] = sum })
	} else {
		storeAll(func(y, x int, sum int32) { storeSum(t, c, cl, y, x, sum) })
	}
}

// wordsByPatches is wordsByUnits for other GPUs. Each thread makes a patch of its subgroup's square.
//
//lockstep:kernel name=launchWordsByPatches group=wordThreads warm=gpu
func wordsByPatches(t kernel.Thread, c []int32, cl layout, a, b []quad, words, span int) {
	const rows, cols = wordSquare / 4, wordSquare / 8
	var sums [rows][cols]int32
	y, x := squareOf(t)
	y, x = y+t.Lane()>>3*rows, x+t.Lane()&7*cols
	overSlabs(t, cl, a, b, words, span, func(as *leftStage, bs *rightStage, k0 int) {
		for k := range kernel.TileTerms {
			for i := range rows {
				for j := range cols {
					sums[i][j] = kernel.Dot4(as[k0+k][y+i], bs[k0+k][x+j], sums[i][j])
				}
			}
		}
	})
	for i := range rows {
		for j := range cols {
			storeSum(t, c, cl, y+i, x+j, sums[i][j])
		}
	}
}

// squareOf returns where the subgroup's square starts among its group's sums.
func squareOf(t kernel.Thread) (y, x int) {
	return t.Subgroup() / squaresOver * wordSquare, t.Subgroup() % squaresOver * wordSquare
}

// storeSum stores one of the group's sums, if c has it.
func storeSum(t kernel.Thread, c []int32, cl layout, y, x int, sum int32) {
	if row, col := t.GroupY()*wordRows+y, t.GroupX()*wordCols+x; row < cl.rows && col < cl.cols {
		c[cl.plane(t.GroupZ()).origin+row*cl.rowStep+col] = sum
	}
}

// overSlabs brings the group's span of a and b into shared memory, and calls add for each half of each slab.
func overSlabs(t kernel.Thread, cl layout, a, b []quad, words, span int, add func(as *leftStage, bs *rightStage, k0 int)) {
	as, bs := kernel.Shared[[2]leftStage](t), kernel.Shared[[2]rightStage](t)
	first := t.GroupZ() * span
	stop := min(first+span, words)

	// A thread's quads of a slab stand in one column of it.
	var nextA [wordSlab * wordRows / 4 / wordThreads]quad
	var nextB [wordSlab * wordCols / 4 / wordThreads]quad
	seat := func(side, n int) (k, q int) {
		return t.LocalX()/(side/4) + n*(wordThreads/(side/4)), t.LocalX() % (side / 4)
	}
	// fetch repeats the last quad of a row past its end, and the last slab likewise.
	fetch := func(x []quad, rows, side, group, k0, n int) quad {
		k, q := seat(side, n)
		quads := (rows + 3) >> 2
		return x[(min(k0, stop-wordSlab)+k)*quads+min(group*(side/4)+q, quads-1)]
	}
	fetchSlab := func(k0 int) {
		for n := range nextA {
			nextA[n] = fetch(a, cl.rows, wordRows, t.GroupY(), k0, n)
		}
		for n := range nextB {
			nextB[n] = fetch(b, cl.cols, wordCols, t.GroupX(), k0, n)
		}
	}
	stageSlab := func(buffer, k0 int) {
		for n := range nextA {
			k, q := seat(wordRows, n)
			row := &as[buffer][k]
			row[4*q], row[4*q+1], row[4*q+2], row[4*q+3] = nextA[n][0], nextA[n][1], nextA[n][2], nextA[n][3]
		}
		for n := range nextB {
			k, q := seat(wordCols, n)
			row := &bs[buffer][k]
			row[4*q], row[4*q+1], row[4*q+2], row[4*q+3] = nextB[n][0], nextB[n][1], nextB[n][2], nextB[n][3]
		}
		fetchSlab(k0 + wordSlab)
	}

	fetchSlab(first)
	stageSlab(0, first)
	for n, k0 := 0, first; k0 < stop; n, k0 = n+1, k0+wordSlab {
		// The next slab is staged between the halves of this one, while the arithmetic goes on.
		t.Barrier()
		add(&as[n&1], &bs[n&1], 0)
		stageSlab((n+1)&1, k0+wordSlab)
		add(&as[n&1], &bs[n&1], kernel.TileTerms)
	}
}
