package linalg

import "github.com/lockstep-go/lockstep/kernel"

// A group makes unitRows by unitCols sums on matrix units, a slab of k at a time. None of
// these sizes affects a result.
//
//lockstep:const
const (
	unitRows, unitCols   = 32, 32
	unitsDown, unitsOver = 2, 2 // subgroups
	unitSlab             = 16
	unitBuffers          = 2 // a power of two: all but one are being filled
	// Each is 0 if the operand's neighbours in memory are terms of one sum, and 1 if they go across
	// sums. The wrong choice is only slower.
	leftAcross, rightAcross = 0, 1
	// unitRun is how many neighbours a thread copies at once. If it is 2, their step must be 1
	// and their number even.
	unitRun = 2
	// unitMode is the product's mode, but the argument says whether it is lower.
	unitMode = 0
)

const (
	unitThreads          = unitsDown * unitsOver * kernel.SubgroupSize
	tilesDown, tilesOver = unitRows / unitsDown / kernel.TileRows, unitCols / unitsOver / kernel.TileCols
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
	slabs := min(terms/unitSlab, (al.cols+unitSlab-1)/unitSlab-first)
	multiplyOnUnits(t, assign, c, cl.plane(t.GroupZ()), a, al, b, bl, 1, 0, first, slabs, func(n int, sums *unitSums) {
		add := func(x, y float64) float64 { return x + y }
		if last := n == slabs-1; last || n&(slabsPerBlock-1) == slabsPerBlock-1 {
			pairUp(n/slabsPerBlock, last,
				func(level int) { eachTile(func(i, j int) { sums[i][j] = sums[i][j].Combine(stack[level][i][j], add) }) },
				func(level int) { stack[level], *sums = *sums, unitSums{} })
		}
	})
}

// pipeline calls fill and then use for each of so many slabs, with its buffer in a ring. The
// fills run ahead, and the compiler makes their copies asynchronous where a device can.
func pipeline(t kernel.Thread, slabs, buffers int, fill, use func(n, buffer int)) {
	for n := range slabs + buffers - 1 {
		if n < slabs {
			fill(n, n&(buffers-1))
		}
		if n >= buffers-1 {
			use(n-(buffers-1), (n+1)&(buffers-1))
		}
		t.Barrier()
	}
	drain(t, buffers)
}

// drain follows a loop that fills a ring. The compiler cannot tell that its last iterations copy
// nothing, and would finish each copy at the very next barrier in case its source is now written.
func drain(t kernel.Thread, buffers int) {
	for range buffers - 2 {
		t.Barrier()
	}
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

// linePad spare elements follow each line of a slab, so that the four by four that half a
// subgroup loads for a tile fall in different banks.
const linePad = 4

// A unitStage holds a slab of both operands in shared memory, in the lines that they have in their buffers.
type unitStage struct {
	left  [unitRows*unitSlab + linePad*(leftAcross*unitSlab+(1-leftAcross)*unitRows)]float64
	right [unitCols*unitSlab + linePad*(rightAcross*unitSlab+(1-rightAcross)*unitCols)]float64
}

// A staged is one operand's part of a unitStage.
type staged struct {
	data   []float64
	rows   int
	across bool
}

func (s *unitStage) operands() (left, right staged) {
	return staged{s.left[:], unitRows, leftAcross == 1}, staged{s.right[:], unitCols, rightAcross == 1}
}

func (s staged) at(row, k int) *float64 {
	if s.across {
		return &s.data[k*(s.rows+linePad)+row]
	}
	return &s.data[row*(unitSlab+linePad)+k]
}

// fill copies the slab that starts at a row and a term of x. Past the last row it repeats the last run.
func (s staged) fill(t kernel.Thread, x []float64, l layout, top, k0 int, pastEnd float64) {
	width, down, over := unitSlab, 0, 1 // the last two lead along a line
	if s.across {
		width, down, over = s.rows, 1, 0
	}
	if unitRun > 1 && s.across {
		l.rowStep = 1
	} else if unitRun > 1 {
		l.colStep = 1
	}
	eachRun := func(inside func(k int) bool) {
		perLine := width / unitRun
		for n := range s.rows * unitSlab / unitRun / unitThreads {
			row, k := t.LocalX()/perLine+n*(unitThreads/perLine), t.LocalX()%perLine*unitRun
			if s.across {
				row, k = k, row
			}
			put := func(value func(i int) float64) {
				for i := range unitRun {
					*s.at(row+i*down, k+i*over) = value(i)
				}
			}
			if from := min(top+row, l.rows-1-(unitRun-1)*down); inside(k0 + k + (unitRun-1)*over) {
				put(func(i int) float64 { return x[l.at(from+i*down, k0+k+i*over)] })
			} else {
				put(func(int) float64 { return pastEnd })
			}
		}
	}
	if k0+unitSlab <= l.cols { // a branch for each copy would take longer than the products
		eachRun(func(int) bool { return true })
	} else {
		eachRun(func(k int) bool { return k < l.cols })
	}
}

// multiplyOnUnits is multiplyTile on matrix units. It takes so many slabs from the first on.
func multiplyOnUnits(t kernel.Thread, how mode, c []float64, cl layout, a []float64, al layout, b []float64, bl layout, alpha, beta float64, first, slabs int, afterSlab func(n int, sums *unitSums)) {
	stages := kernel.Shared[[unitBuffers]unitStage](t)
	top, left := t.GroupY()*unitRows, t.GroupX()*unitCols
	if how.lower() && left >= top+unitRows {
		return
	}
	how = unitMode // a constant, so that the products take a negation for free
	y, x := t.Subgroup()/unitsOver*(unitRows/unitsDown), t.Subgroup()%unitsOver*(unitCols/unitsOver)
	// withElements gives f a way to visit the elements of c in a tile. Away from the edges that
	// takes no tests, so neighbours become one access.
	withElements := func(f func(visit func(i, j, row, col int, do func(*float64)))) {
		where := func(i, j, row, col int) (int, int) {
			return top + y + i*kernel.TileRows + row, left + x + j*kernel.TileCols + col
		}
		if top+unitRows <= cl.rows && left+unitCols <= cl.cols {
			f(func(i, j, row, col int, do func(*float64)) {
				row, col = where(i, j, row, col)
				do(&c[cl.origin+row*cl.rowStep+col])
			})
		} else {
			f(func(i, j, row, col int, do func(*float64)) {
				if row, col = where(i, j, row, col); row < cl.rows && col < cl.cols {
					do(&c[cl.origin+row*cl.rowStep+col])
				}
			})
		}
	}
	old := func(visit func(i, j, row, col int, do func(*float64)), i, j int) kernel.TileC[float64] {
		return kernel.LoadTileC(t, func(row, col int) (v float64) {
			visit(i, j, row, col, func(p *float64) { v = *p })
			return v
		})
	}

	var sums unitSums
	if how.subtracts() {
		withElements(func(visit func(i, j, row, col int, do func(*float64))) {
			eachTile(func(i, j int) { sums[i][j] = old(visit, i, j) })
		})
	}
	pipeline(t, slabs, unitBuffers, func(n, buffer int) {
		// Past the end of k the factors come to -0 and +0, whose product changes no sum.
		as, bs := stages[buffer].operands()
		as.fill(t, a, al, top, (first+n)*unitSlab, -sign[float64](how)*0)
		bs.fill(t, b, bl, left, (first+n)*unitSlab, 0)
	}, func(n, buffer int) {
		sums.addSlab(t, &stages[buffer], y, x)
		afterSlab(n, &sums)
	})

	withElements(func(visit func(i, j, row, col int, do func(*float64))) {
		for i := range tilesDown {
			if how == scale { // the loads of a row of tiles are in flight together
				var olds [tilesOver]kernel.TileC[float64]
				if beta != 0 {
					for j := range olds {
						olds[j] = old(visit, i, j)
					}
				}
				for j := range olds {
					sums[i][j] = sums[i][j].Combine(olds[j], func(sum, v float64) float64 { return scaled(alpha, sum, beta, func() float64 { return v }) })
				}
			}
			for j := range tilesOver {
				sums[i][j].Store(t, func(row, col int, sum float64) { visit(i, j, row, col, func(p *float64) { *p = sum }) })
			}
		}
	})
}

// addSlab continues the chains of the subgroup at y and x with the terms of a slab.
func (sums *unitSums) addSlab(t kernel.Thread, stage *unitStage, y, x int) {
	as, bs := stage.operands()
	for k0 := 0; k0 < unitSlab; k0 += kernel.TileTerms {
		var right [tilesOver]kernel.TileB[float64]
		for j := range right {
			right[j] = kernel.LoadTileB(t, func(k, col int) float64 {
				v := *bs.at(x+j*kernel.TileCols+col, k0+k)
				if mode(unitMode).subtracts() {
					v = -v
				}
				return v
			})
		}
		for i := range tilesDown {
			left := kernel.LoadTileA(t, func(row, k int) float64 { return *as.at(y+i*kernel.TileRows+row, k0+k) })
			for j := range right {
				sums[i][j] = kernel.TileFMA(t, left, right[j], sums[i][j])
			}
		}
	}
}
