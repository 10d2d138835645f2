package linalg

import "github.com/lockstep-go/lockstep/kernel"

// These are the solvers' kernels for GPUs. They work on squares of panel by panel
// elements. A group has several subgroups, each with a lane for each row or column of a square.
const (
	subgroups   = 8
	leafThreads = subgroups * kernel.SubgroupSize
)

// Rows in shared memory are padded by one vector load, against bank conflicts.
type (
	panelRow[F Float] struct {
		at [panel]F
		_  [4]uint32
	}
	leafColumn[F Float] struct {
		at [leaf]F
		_  [4]uint32
	}
)

// substituteLeaf solves for x in place, against a lower triangle of up to a leaf.
// A subgroup takes one column, a panel of rows at a time.
//
//lockstep:kernel name=launchSubstituteLeaf group=leafThreads types=float32 types=float64 warm=gpu
func substituteLeaf[F Float](t kernel.Thread, x []F, xl layout, l []F, ll layout, kind diagonalKind) {
	columns, square := kernel.Shared[[subgroups]leafColumn[F]](t), kernel.Shared[[panel]panelRow[F]](t)
	wrong := kernel.Shared[uint32](t)
	id, n := t.LocalX(), min(ll.rows, leaf)
	lane, subgroup := id%panel, id/panel

	// The next panel of rows waits in registers, as a queue of squares.
	var ahead [leaf / panel][panel / subgroups]F
	inSquare := func(p int) (i, k int) {
		if ll.colStep == 1 || ll.colStep == -1 {
			return subgroup + p*subgroups, lane
		}
		return lane, subgroup + p*subgroups
	}
	fetch := func(top int) {
		for s := range ahead {
			if s*panel <= top && top < n {
				for p := range ahead[s] {
					i, k := inSquare(p)
					i = min(top+i, n-1)
					ahead[s][p] = l[ll.at(i, min(s*panel+k, i))]
				}
			}
		}
	}
	nextSquare := func() {
		t.Barrier()
		for p, v := range ahead[0] {
			i, k := inSquare(p)
			square[i].at[k] = v
		}
		for s := 1; s < len(ahead); s++ {
			ahead[s-1] = ahead[s]
		}
		t.Barrier()
	}
	eachOfX := func(f func(staged, stored *F)) {
		for p := range leaf / panel {
			if i, j := id/subgroups+p*panel, t.GroupX()*subgroups+id%subgroups; i < n && j < xl.cols {
				f(&columns[id%subgroups].at[i], &x[xl.at(i, j)])
			}
		}
	}

	fetch(0)
	eachOfX(func(staged, stored *F) { *staged = *stored })
	column, row := &columns[subgroup].at, &square[lane].at
	used := t.GroupX()*subgroups+subgroup < xl.cols
	for top := 0; top < n; top += panel {
		nextSquare()
		sum := column[(top+lane)&(leaf-1)]
		for left := 0; left < top; left += panel {
			if used {
				for k := range panel {
					sum = kernel.FMA(-row[k], column[left&(leaf-panel)+k], sum)
				}
			}
			nextSquare()
		}
		fetch(top + panel)
		column[(top+lane)&(leaf-1)] = substituteCorner(t, sum, row, kind, n-top, used, wrong)
	}
	t.Barrier()
	eachOfX(func(staged, stored *F) { *stored = *staged })
}

// substituteCorner returns a lane's element of the solution, given its sum so far and
// its row of a corner with so many rows.
//
// Each division waits for the one before, and is slow. So the lanes first run the chain
// with a quotient from the reciprocal, which is nearly always the true one, and then
// all check theirs at once. If one was wrong, the group runs the chain again with
// divisions, as it then does for its later corners.
func substituteCorner[F Float](t kernel.Thread, start F, row *[panel]F, kind diagonalKind, rows int, used bool, wrong *uint32) F {
	lane := t.LocalX() % panel
	diagonal := row[lane]
	if kind == unitDiagonal {
		diagonal = 1
	}
	if used = used && lane < rows; !used {
		start = diagonal // dividing a zero is slow
	}
	sum, reciprocal := start, 1/diagonal
	step := func(k int, quotient F) {
		if next := kernel.FMA(-row[k], kernel.Shuffle(t, quotient, k), sum); lane > k {
			sum = next
		}
	}
	guess := func() F {
		q := sum * reciprocal
		return kernel.FMA(kernel.FMA(-diagonal, q, sum), reciprocal, q)
	}
	for k := range panel - 1 {
		step(k, guess())
	}
	x := sum / diagonal
	if g := guess(); used && (g != x || kernel.Copysign(1, g) != kernel.Copysign(1, x)) {
		kernel.AtomicOr(wrong, 1)
	}
	t.Barrier()
	if *wrong != 0 {
		sum = start
		for k := range min(rows, panel) - 1 {
			step(k, sum/diagonal)
		}
		x = sum / diagonal
	}
	return x
}

// A group of factorPanel has two squares of a panel: the corner, and one below it.
const (
	pairRows = 2 * panel
	// pairShare is how many of their elements a thread has.
	pairShare = pairRows * panel / leafThreads
)

// A pair holds the columns of two squares.
type pair[F Float] [panel]struct {
	at [pairRows]F
	_  [4]uint32
}

// factorPanel finishes the last panel of columns of l, whose first rows are the
// corner. It first subtracts the terms of the columns before, which are finished.
// Every group factors the corner for itself, and so waits for no other.
//
//lockstep:kernel name=launchFactorPanel group=leafThreads types=float32 types=float64 warm=gpu
func factorPanel[F Float](t kernel.Thread, l []F, ll layout) {
	columns := kernel.Shared[pair[F]](t)
	done := (ll.cols - 1) &^ (panel - 1)
	// Here a thread has some rows of one column, so that accesses to l coalesce.
	lane, first := t.LocalX()%panel, t.LocalX()/panel*pairShare
	top, shift := first+t.GroupX()*panel, 0
	if first < panel {
		top, shift = first, cornerShift
	}
	fetch := func(left int) (share [pairShare]F) {
		for i := range share {
			share[i] = l[ll.origin+min(top+i, ll.rows-1)*ll.rowStep+min(left+lane, ll.cols-1)]
		}
		return share
	}
	put := func(share [pairShare]F) {
		for i, v := range share {
			columns[lane].at[first+i] = v
		}
	}

	sums, next := fetch(done), fetch(0)
	for left := 0; left < done; left += panel {
		put(next)
		next = fetch(left + panel)
		t.Barrier()
		for k := range panel {
			for i := range sums {
				sums[i] = kernel.FMA(-columns[k].at[first+i], columns[k].at[lane], sums[i])
			}
		}
		t.Barrier()
	}
	put(sums)
	t.Barrier()
	columns.factor(t, ll.cols-done)
	for i := range pairShare {
		if top+i < ll.rows && done+lane < ll.cols && (first >= panel || t.GroupX() == 0) {
			l[ll.origin+(top+i)*ll.rowStep+min(done+lane, ll.cols-1)+shift] = columns[lane].at[first+i]
		}
	}
}

// factor finishes the first n columns. A thread has some columns of one row, and
// its own copy of their pivots, so that a column needs only one barrier.
func (columns *pair[F]) factor(t kernel.Thread, n int) {
	i, own := t.LocalX()%pairRows, t.LocalX()/pairRows*pairShare
	var sums, pivots [pairShare]F
	for j := range sums {
		sums[j], pivots[j] = columns[own+j].at[i], columns[own+j].at[own+j]
	}
	t.Barrier()
	for first := 0; first < n; first += pairShare {
		for c := range pairShare {
			k := first&(panel-pairShare) + c
			if first == own {
				root, sum := kernel.Sqrt(pivots[c]), sums[c]
				if i <= k {
					sum = pivots[c] // above the diagonal may be a zero, and dividing one is slow
				}
				v := sum / root
				if i == k {
					v = root
				}
				columns[k].at[i] = v
			}
			if t.Barrier(); own >= first {
				for j := range sums {
					f := columns[k].at[own+j]
					sums[j], pivots[j] = kernel.FMA(-columns[k].at[i], f, sums[j]), kernel.FMA(-f, f, pivots[j])
				}
			}
		}
	}
}

// The threads of factorInRegisters stand in a square, and each holds so many elements along each side.
const (
	heldSide, heldEach = 16, 8
	heldRows           = heldSide * heldEach
)

// factorInRegisters is factorSmall for a GPU and up to heldRows rows. Its one group deals out the elements of the
// triangle in turn along both sides, so that all threads have work until the last columns.
//
//lockstep:kernel name=launchFactorInRegisters group=heldSide*heldSide types=float32 types=float64 warm=gpu
func factorInRegisters[F Float](t kernel.Thread, dst []F, dl layout, a []F, al layout, good []int32) {
	sums, column := kernel.Shared[[heldRows]F](t), kernel.Shared[[heldRows]F](t)
	id, n := t.LocalX(), min(al.rows, heldRows)
	y, x, bad := id/heldSide, id%heldSide, n
	var held [heldEach][heldEach]F
	each := func(f func(v *F, row, col int, lower bool)) {
		for i := range heldEach {
			for j := range heldEach {
				if row, col := y+i*heldSide, x+j*heldSide; row < n && col < n {
					f(&held[i][j], row, col, j <= i && col <= row)
				}
			}
		}
	}
	each(func(v *F, row, col int, lower bool) {
		if lower {
			*v = a[al.at(row, col)]
		}
	})
	for block := range heldEach {
		for c := range min(n-block*heldSide, heldSide) {
			k := block*heldSide + c
			for i := range heldEach {
				if i >= block && x == c {
					sums[y+i*heldSide] = held[i][block]
				}
			}
			t.Barrier()
			if k <= id && id < n {
				v := kernel.Sqrt(sums[k])
				if id > k {
					v = sums[id] / v
				}
				column[id] = v
			}
			t.Barrier()
			if !isPivot(column[k]) {
				bad = min(bad, k)
			}
			for i := range heldEach {
				for j := range heldEach {
					left := column[y+i*heldSide]
					switch next := kernel.FMA(-left, column[x+j*heldSide], held[i][j]); {
					case j < block || j > i:
					case j > block || x > c:
						held[i][j] = next
					case x == c:
						held[i][j] = left
					}
				}
			}
		}
	}
	if id == 0 {
		good[0] = int32(bad)
	}
	if bad == n {
		each(func(v *F, row, col int, lower bool) {
			if !lower {
				*v = 0
			}
			dst[dl.at(row, col)] = *v
		})
	}
}
