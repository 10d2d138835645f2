package language

import "github.com/lockstep-go/lockstep/kernel"

// dots mixes operands that vary, that all threads share and that are constant.
//
//lockstep:kernel
func dots(t kernel.Thread, a, b []uint32, c []int32, out [][8]int32) {
	i := t.X()
	both := func(at int, a, b uint32, c int32) {
		out[i][at] = kernel.Dot4(kernel.Int8x4(a), kernel.Int8x4(b), c)
		out[i][at+1] = kernel.Dot4Mixed(kernel.Uint8x4(a), kernel.Int8x4(b), c)
	}
	both(0, a[i], b[i], c[i])
	both(2, a[1], b[i], 0)
	both(4, a[i], uint32(kernel.PackInt8x4(-128, 127, -1, 2)), c[2])
	both(6, a[3], b[3], c[i])
}

// floatTiles has each subgroup add a product to a tile of its own. Their operands follow one another.
//
//lockstep:kernel
func floatTiles(t kernel.Thread, a, b, c []float64) {
	n := t.GroupX()*t.GroupSize()/kernel.SubgroupSize + t.Subgroup()
	sums := kernel.NewView2(c[n*128:], kernel.TileRows, kernel.TileCols)
	left := kernel.LoadTileA(t, kernel.NewView2(a[n*128:], kernel.TileRows, kernel.TileTerms).At)
	right := kernel.LoadTileB(t, kernel.NewView2(b[n*64:], kernel.TileTerms, kernel.TileCols).At)
	kernel.TileFMA(t, left, right, kernel.LoadTileC(t, sums.At)).Store(t, sums.Set)
}

// byteTiles has subgroup n add to its tile the product of its rows of a, which have steps[n]*32
// terms, and of b, which passes through shared memory.
//
//lockstep:kernel group=64
func byteTiles(t kernel.Thread, steps []int, a []int8, b []kernel.Int8x4, c []int32) {
	staged := kernel.Shared[[24][kernel.TileCols]kernel.Int8x4](t)
	for i := t.LocalX(); i < len(b); i += 64 {
		staged[i/kernel.TileCols][i%kernel.TileCols] = b[i]
	}
	t.Barrier()
	n := t.X() / kernel.SubgroupSize
	var sums kernel.TileC[int32]
	for step := range steps[n] {
		left := kernel.LoadTileA(t, func(i, k int) kernel.Int8x4 {
			x := a[(n*kernel.TileRows+i)*96+step*32+k*4:]
			return kernel.PackInt8x4(x[0], x[1], x[2], x[3])
		})
		right := kernel.LoadTileB(t, func(k, j int) kernel.Int8x4 { return staged[step*kernel.TileTerms+k][j] })
		sums = kernel.TileDot4(t, left, right, sums)
	}
	own := kernel.NewView2(c[n*128:], kernel.TileRows, kernel.TileCols)
	sums.Combine(kernel.LoadTileC(t, own.At), func(x, y int32) int32 { return x + y }).Store(t, own.Set)
}

// sharedRows has each subgroup multiply 16 rows of shared memory by the transpose of 16 more. Rows of
// whole quads let a GPU load all of a factor with one instruction.
//
//lockstep:kernel group=64
func sharedRows(t kernel.Thread, words [][16]kernel.Int8x4, c []int32) {
	rows := kernel.Shared[[64][20]kernel.Int8x4](t)
	for k, word := range words[t.LocalX()] {
		rows[t.LocalX()][k] = word
	}
	t.Barrier()
	var sums [2]kernel.TileC[int32]
	top := t.Subgroup() * 32
	for k0 := 0; k0 < 16; k0 += kernel.TileTerms {
		left := kernel.LoadTileA(t, func(i, k int) kernel.Int8x4 { return rows[top+i][k0+k] })
		var right [2]kernel.TileB[kernel.Int8x4]
		for n := range right {
			right[n] = kernel.LoadTileB(t, func(k, j int) kernel.Int8x4 { return rows[top+16+8*n+j][k0+k] })
		}
		for n := range right {
			sums[n] = kernel.TileDot4(t, left, right[n], sums[n])
		}
	}
	for n := range sums {
		sums[n].Store(t, func(i, j int, sum int32) { c[(t.Subgroup()*16+i)*16+8*n+j] = sum })
	}
}
