package linalg

import "github.com/lockstep-go/lockstep/kernel"

// These kernels multiply a by the column x. The grid's second axis counts segments of k, or
// its third the items of a batch. The column y has a plane for each.

// A cut says how many terms make a segment, and whether they are summed in blocks.
type cut struct {
	terms   int
	blocked bool
}

// A blockStack holds the sums that [pairUp] keeps for one chain.
type blockStack[F Float] [levels]F

// endBlock takes sum, that of block n, into the pairwise sum. It returns that after
// the last block, and otherwise the start of the next chain.
func (stack *blockStack[F]) endBlock(n int, last bool, sum F) F {
	pairUp(n, last, func(level int) { sum += stack[level] }, func(level int) { stack[level], sum = sum, 0 })
	return sum
}

// vectorByRows is for GPUs, and rows too short to stage.
//
//lockstep:kernel name=launchVectorByRows types=float32 types=float64 warm=gpu
func vectorByRows[F Float](t kernel.Thread, how mode, y []F, yl layout, a []F, al layout, x []F, xl layout, by cut, alpha, beta F) {
	multiplyRow(t, false, how, y, yl, a, al, x, xl, by, alpha, beta)
}

// vectorByPieces is for CPUs. They load a piece of each lane's row as a vector, and transpose those in registers.
//
//lockstep:kernel name=launchVectorByPieces types=float32 types=float64 warm=cpu
func vectorByPieces[F Float](t kernel.Thread, how mode, y []F, yl layout, a []F, al layout, x []F, xl layout, by cut, alpha, beta F) {
	multiplyRow(t, true, how, y, yl, a, al, x, xl, by, alpha, beta)
}

// multiplyRow sums the thread's row.
func multiplyRow[F Float](t kernel.Thread, inPieces bool, how mode, y []F, yl layout, a []F, al layout, x []F, xl layout, by cut, alpha, beta F) {
	yl, al, xl = yl.plane(t.Y()+t.Z()), al.plane(t.Z()), xl.plane(t.Z())
	i, first := t.X(), t.Y()*by.terms
	end, at := min(first+by.terms, al.cols), yl.at(i, 0)
	var sum F
	if how.subtracts() {
		sum = y[at]
	}
	var stack blockStack[F]
	for k0 := first; k0 < end; k0 += blockTerms {
		k, stop := k0, min(k0+blockTerms, end)
		add := func(k int, v F) { sum = kernel.FMA(v, sign[F](how)*x[xl.at(k, 0)], sum) }
		pieces := func(colStep int) {
			for ; k < stop-(widest-1); k += widest {
				for n := range widest {
					add(k+n, a[al.at(i, 0)+(k+n)*colStep])
				}
			}
		}
		if inPieces && al.colStep == 1 {
			pieces(1)
		} else if inPieces && al.colStep == -1 {
			pieces(-1)
		}
		rest := func(rowStep, colStep int) {
			for ; k < stop; k++ {
				add(k, a[al.origin+i*rowStep+k*colStep])
			}
		}
		if al.colStep == 1 {
			rest(al.rowStep, 1)
		} else {
			withStep(al.rowStep, func(step int) { rest(step, al.colStep) })
		}
		if by.blocked {
			sum = stack.endBlock((k0-first)/blockTerms, k0+blockTerms >= end, sum)
		}
	}
	finish(how, &y[at], sum, alpha, beta)
}

// A thread of vectorByBands has up to bandShare rows, and adds bandTerms terms to one at a time.
// Both are powers of two, and affect no result.
const bandShare, bandTerms = 64, 4

// vectorByBands is for CPUs, and an a with a row step of 1 and at least a subgroup of rows. A group
// takes a band of rows, and reads its part of a few columns from end to end, which the prefetcher
// can follow. Each segment is one chain.
//
//lockstep:kernel name=launchVectorByBands group=kernel.SubgroupSize types=float32 types=float64 warm=cpu
func vectorByBands[F Float](t kernel.Thread, how mode, y []F, yl layout, a []F, al layout, x []F, xl layout, terms, height int, alpha, beta F) {
	const lanes = kernel.SubgroupSize
	yl, al, xl = yl.plane(t.GroupY()+t.GroupZ()), al.plane(t.GroupZ()), xl.plane(t.GroupZ())
	// A subgroup operation makes the JIT run the group as one batch. Narrower ones would each fetch the whole band, for a part of it.
	top, k := kernel.Shuffle(t, t.GroupX()*height, 0), t.GroupY()*terms
	bottom, end := min(top+height, al.rows), min(k+terms, al.cols)
	var sums [bandShare]F
	// The last rows repeat some earlier ones, which are not their own, so that vectors stay whole.
	eachRow := func(f func(i int, own bool, sum *F)) {
		for n, first := 0, top; first < bottom; n, first = n+1, first+lanes {
			i := min(first, al.rows-lanes) + t.Lane()
			f(i, i >= first, &sums[n&(bandShare-1)])
		}
	}
	addTerms := func(count int) {
		for ; k < end-(count-1); k += count {
			var factors [bandTerms]F
			for n := range count {
				factors[n] = sign[F](how) * x[xl.at(k+n, 0)]
			}
			eachRow(func(i int, _ bool, sum *F) {
				v := *sum
				for n := range count {
					v = kernel.FMA(a[al.at(0, k+n)+i], factors[n], v)
				}
				*sum = v
			})
		}
	}
	eachRow(func(i int, own bool, sum *F) {
		if own && how.subtracts() {
			withStep(yl.rowStep, func(step int) { *sum = y[yl.origin+i*step] })
		}
	})
	addTerms(bandTerms)
	addTerms(1)
	eachRow(func(i int, own bool, sum *F) {
		if own {
			withStep(yl.rowStep, func(step int) { finish(how, &y[yl.origin+i*step], *sum, alpha, beta) })
		}
	})
}

// None of these sizes affects a result.
//
//lockstep:const
const (
	// A group of vectorByGroups takes stagedRows rows, stagedTerms terms at a time.
	stagedRows  = 16
	stagedTerms = 128
	// rowLoaders is how many threads fetch each row.
	rowLoaders = 16
)

const (
	vectorThreads = stagedRows * rowLoaders
	// stretch is how many staged terms are summed with no test for the end. It divides blockTerms.
	// With only one to a stage, all its loads would be hoisted, into too many registers.
	stretch = stagedTerms / 2
)

// A stagedRow is padded by one vector load, against bank conflicts.
type stagedRow[F Float] struct {
	terms [stagedTerms]F
	_     [4]uint32
}

// vectorByGroups is for GPUs, where a thread for each row would leave too few loads
// in flight. A whole group fetches a few rows into shared memory, and one thread for
// each sums them while the next terms are on their way.
//
//lockstep:kernel name=launchVectorByGroups group=vectorThreads types=float32 types=float64 warm=gpu
func vectorByGroups[F Float](t kernel.Thread, how mode, y []F, yl layout, a []F, al layout, x []F, xl layout, by cut, alpha, beta F) {
	as, xs := kernel.Shared[[stagedRows]stagedRow[F]](t), kernel.Shared[[stagedTerms]F](t)
	yl, al, xl = yl.plane(t.GroupY()+t.GroupZ()), al.plane(t.GroupZ()), xl.plane(t.GroupZ())
	id, top, first := t.LocalX(), t.GroupX()*stagedRows, t.GroupY()*by.terms
	end, in := min(first+by.terms, al.cols), seatFor(id, al, stagedRows, rowLoaders)

	var nextA [stagedTerms / rowLoaders]F
	var nextX [(stagedTerms + vectorThreads - 1) / vectorThreads]F
	fetch := func(k0 int) { // past the end come -0 and +0, whose product changes no sum
		for n := range nextA {
			nextA[n] = 0
			if k := k0 + in.k + n*rowLoaders; k < end {
				nextA[n] = a[al.at(min(top+in.row, al.rows-1), k)]
			}
		}
		for n := range nextX {
			nextX[n] = -sign[F](how) * 0
			if k := k0 + (id+n*vectorThreads)%stagedTerms; k < end {
				nextX[n] = x[xl.at(k, 0)]
			}
		}
	}
	fetch(first)

	var sum F
	var stack blockStack[F]
	sums, at := id < stagedRows && top+id < al.rows, yl.at(min(top+id, al.rows-1), 0)
	if sums && how.subtracts() {
		sum = y[at]
	}
	for k0 := first; k0 < end; k0 += stagedTerms {
		for n, v := range nextA {
			as[in.row].terms[in.k+n*rowLoaders] = v
		}
		for n, v := range nextX {
			if k := id + n*vectorThreads; k < stagedTerms {
				xs[k] = sign[F](how) * v
			}
		}
		fetch(k0 + stagedTerms)
		t.Barrier()
		for k := 0; sums && k < min(end-k0, stagedTerms); k += stretch {
			for n := range stretch {
				k := k&(stagedTerms-stretch) + n
				sum = kernel.FMA(as[id%stagedRows].terms[k], xs[k], sum)
			}
			if next := k0 + k + stretch; by.blocked && (next%blockTerms == 0 || next >= end) {
				sum = stack.endBlock((k0+k-first)/blockTerms, next >= end, sum)
			}
		}
		t.Barrier()
	}
	if sums {
		finish(how, &y[at], sum, alpha, beta)
	}
}
