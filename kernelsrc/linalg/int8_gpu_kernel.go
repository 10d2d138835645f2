package linalg

import "github.com/lockstep-go/lockstep/kernel"

// On a GPU, a group makes wordRows by wordCols sums, a slab of words at a time.
//
//lockstep:const
const (
	wordRows, wordCols   = 64, 64
	wordsDown, wordsOver = 2, 2 // subgroups
	wordSlab             = 16   // or 32
	wordBuffers          = 2    // a power of two
)

const (
	wordThreads = wordsDown * wordsOver * kernel.SubgroupSize
	// Each subgroup makes a part of the group's sums.
	partRows, partCols = wordRows / wordsDown, wordCols / wordsOver
)

// A quad is sixteen terms of a row, and one vector load.
type quad = [4]kernel.Int8x4

// A wordStage holds a slab of the rows of both operands in shared memory. With a spare quad
// a row, the words that a subgroup loads for a tile fall in different banks.
type wordStage [wordRows + wordCols][wordSlab + 4]kernel.Int8x4

// packRows writes the quads of each row of x along a row of dst, which has as many as the grid has rows.
//
//lockstep:kernel name=launchPackRows warm=gpu
func packRows(t kernel.Thread, dst []quad, x []int8, l layout) {
	var q quad
	for w := range q {
		q[w] = wordAt(x, l, func(k int) int { return l.at(t.X(), k) }, 4*t.Y()+w)
	}
	dst[t.X()*t.SizeY()+t.Y()] = q
}

// wordsByUnits is the product of int8s for GPUs that have matrix units. It takes b transposed. The rows of
// both operands have so many quads, and are so many apart. A span is a whole number of slabs.
//
//lockstep:kernel name=launchWordsByUnits group=wordThreads warm=matrix
func wordsByUnits(t kernel.Thread, c []int32, cl layout, a []quad, aPitch int, b []quad, bPitch, quads, span int) {
	var sums [partRows / kernel.TileRows][partCols / kernel.TileCols]kernel.TileC[int32]
	y, x := partOf(t)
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
	overSlabs(t, cl, a, aPitch, b, bPitch, quads, span, func(stage *wordStage, k0 int) {
		multiply()
		for j := range right {
			right[j] = kernel.LoadTileB(t, func(k, col int) kernel.Int8x4 { return stage[wordRows+x+j*kernel.TileCols+col][k0+k] })
		}
		for i := range left {
			left[i] = kernel.LoadTileA(t, func(row, k int) kernel.Int8x4 { return stage[y+i*kernel.TileRows+row][k0+k] })
		}
	})
	multiply()
	storeAll := func(store func(y, x int, sum int32)) {
		for i := range sums {
			for j := range sums[i] {
				sums[i][j].Store(t, func(row, col int, sum int32) { store(y+i*kernel.TileRows+row, x+j*kernel.TileCols+col, sum) })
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

// wordsByPatches is wordsByUnits for other GPUs. A subgroup's threads stand in four rows of
// eight, and each makes a patch of sums that are so far apart.
//
//lockstep:kernel name=launchWordsByPatches group=wordThreads warm=gpu
func wordsByPatches(t kernel.Thread, c []int32, cl layout, a []quad, aPitch int, b []quad, bPitch, quads, span int) {
	var sums [partRows / 4][partCols / 8]int32
	y, x := partOf(t)
	each := func(f func(sum *int32, y, x int)) {
		for i := range sums {
			for j := range sums[i] {
				f(&sums[i][j], y+4*i+t.Lane()>>3, x+8*j+t.Lane()&7)
			}
		}
	}
	overSlabs(t, cl, a, aPitch, b, bPitch, quads, span, func(stage *wordStage, k0 int) {
		for k := range kernel.TileTerms {
			each(func(sum *int32, y, x int) { *sum = kernel.Dot4(stage[y][k0+k], stage[wordRows+x][k0+k], *sum) })
		}
	})
	each(func(sum *int32, y, x int) { storeSum(t, c, cl, y, x, *sum) })
}

// partOf returns where the subgroup's part starts among its group's sums.
func partOf(t kernel.Thread) (y, x int) {
	return t.Subgroup() / wordsOver * partRows, t.Subgroup() % wordsOver * partCols
}

// storeSum stores one of the group's sums, if c has it.
func storeSum(t kernel.Thread, c []int32, cl layout, y, x int, sum int32) {
	if row, col := t.GroupY()*wordRows+y, t.GroupX()*wordCols+x; row < cl.rows && col < cl.cols {
		c[cl.plane(t.GroupZ()).origin+row*cl.rowStep+col] = sum
	}
}

// overSlabs brings the group's span of a and b into shared memory, and calls add for each step of a tile's terms.
// It is [pipeline] with a share of the copies ahead of each step, since all at once would hold up the tiles' loads.
func overSlabs(t kernel.Thread, cl layout, a []quad, aPitch int, b []quad, bPitch, quads, span int, add func(stage *wordStage, k0 int)) {
	const (
		slabQuads, steps = wordSlab / 4, wordSlab / kernel.TileTerms
		rowsAtOnce       = wordThreads / slabQuads
		copies           = (wordRows + wordCols) / rowsAtOnce // of each thread, in one column of the slab
	)
	stages := kernel.Shared[[wordBuffers]wordStage](t)
	first := t.GroupZ() * span
	slabs := (min(span, quads-first) + slabQuads - 1) / slabQuads
	y, x := t.LocalX()/slabQuads, t.LocalX()%slabQuads
	fill := func(n, from, to int) {
		put := func(at func(row int) quad) {
			for i := range to - from {
				row := (from + i) * rowsAtOnce
				for w, word := range at(row) {
					stages[n&(wordBuffers-1)][row+y][4*x+w] = word
				}
			}
		}
		switch k := first + n*slabQuads + x; {
		case n >= slabs:
		case k >= quads:
			put(func(int) quad { return quad{} })
		default:
			put(func(row int) quad { // past the last row, it repeats that one
				if row < wordRows {
					return a[min(t.GroupY()*wordRows+row+y, cl.rows-1)*aPitch+k]
				}
				return b[min(t.GroupX()*wordCols+row-wordRows+y, cl.cols-1)*bPitch+k]
			})
		}
	}
	for n := range slabs + wordBuffers - 1 {
		step := func(i int) {
			if i < steps {
				fill(n, i*copies/steps, (i+1)*copies/steps)
				add(&stages[(n+1)&(wordBuffers-1)], i*kernel.TileTerms)
			}
		}
		if n < wordBuffers-1 {
			fill(n, 0, copies)
		} else { // a loop over the steps would be too long to unroll
			step(0)
			step(1)
			step(2)
			step(3)
		}
		t.Barrier()
	}
	drain(t, wordBuffers)
}
