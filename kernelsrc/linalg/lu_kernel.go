package linalg

import (
	"math"
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

// LU works on a copy of its matrix that has a row step of 1, so that neighbouring threads
// search a column at neighbouring addresses.

// pivotThreads is the size of the group that factors a panel on a GPU. It affects no result.
//
//lockstep:const
const pivotThreads = 256

// A candidate for a pivot has a magnitude, which is infinite for a NaN.
type candidate[F Float] struct {
	size F
	row  int32
}

func newCandidate[F Float](v F, row int) candidate[F] {
	if v != v { //nolint:gocritic // true of NaN alone
		v = F(math.Inf(1))
	}
	return candidate[F]{kernel.Abs(v), int32(row)}
}

// better returns the larger candidate, or of equals the higher up.
func better[F Float](a, b candidate[F]) candidate[F] {
	if b.size > a.size || b.size == a.size && b.row < a.row {
		return b
	}
	return a
}

// A move is what all the exchanges of a panel come to, for one of its first rows: that row
// gets what was in row from, and what it had ends in row to. No other row changes.
type move struct{ from, to int32 }

// exchange takes that of rows j and p into the move of each lane.
func (m *move) exchange(t kernel.Thread, j, p int32) {
	source := p
	if holder := kernel.Ballot(t, m.to == p); holder != 0 {
		source = int32(bits.TrailingZeros32(holder))
	}
	if t.Lane() == int(j) {
		m.from = source
	}
	switch m.to {
	case j:
		m.to = p
	case p:
		m.to = j
	}
}

// panelByGroup is factorWithPivots for GPUs. It leaves a move for each column.
//
//lockstep:kernel name=launchPanelByGroup group=pivotThreads types=float32 types=float64 warm=gpu
func panelByGroup[F Float](t kernel.Thread, a []F, al layout, moves []move) {
	m := move{int32(t.Lane()), int32(t.Lane())}
	factorWithPivots(t, pivotThreads, a, al, func(j, p int) { m.exchange(t, int32(j), int32(p)) })
	if t.LocalX() < panel {
		moves[t.LocalX()] = m
	}
}

// panelBySubgroup is factorWithPivots for CPUs, where one core runs a group however large it is.
// The panel starts at row and column first. It notes the row that each of its first rows was exchanged with.
//
//lockstep:kernel name=launchPanelBySubgroup group=kernel.SubgroupSize types=float32 types=float64 warm=cpu
func panelBySubgroup[F Float](t kernel.Thread, a []F, al layout, partners []int32, first int) {
	factorWithPivots(t, kernel.SubgroupSize, a, al, func(j, p int) {
		if t.Lane() == 0 {
			partners[first+j] = int32(first + p)
		}
	})
}

// factorWithPivots factors up to a panel of columns, which start on the diagonal. Its first subgroup
// reports each exchange. A pivot needs the whole column, and groups cannot wait for one another, so
// there is only one. It goes in Crout's order, which writes an element only when it has all its terms.
func factorWithPivots[F Float](t kernel.Thread, threads int, a []F, al layout, exchanged func(j, p int)) {
	upper, pivotRow := kernel.Shared[[panel]panelRow[F]](t), kernel.Shared[[panel]F](t)
	finalists := kernel.Shared[[kernel.SubgroupSize]candidate[F]](t)
	at := func(i, k int) *F { return &a[al.origin+k*al.colStep+i] }
	// u is a finished element. A GPU loads several of a column at once, and a CPU's lanes a row.
	u := func(k, col int) *F {
		if threads == kernel.SubgroupSize {
			return &upper[k].at[col]
		}
		return &upper[col].at[k]
	}
	width, id, lane := min(al.cols, panel), t.LocalX(), t.Lane()
	// eachRow calls f for the thread's share of the rows from first on.
	eachRow := func(first int, f func(i int)) {
		for top := 0; top < al.rows; top += threads {
			if i := top + id; i >= first && i < al.rows {
				f(i)
			}
		}
	}

	divisor := F(1)
	for j := range width {
		// Sum column j, and on the way divide the one before by its pivot.
		best, before := candidate[F]{size: -1}, max(j-1, 0)
		eachRow(j, func(i int) {
			last := *at(i, before)
			sum := subtractTerms(*at(i, j), before, func(k int) F { return *at(i, k) }, func(k int) F { return *u(k, j) })
			if j > 0 {
				last /= divisor
				sum = kernel.FMA(-last, *u(before, j), sum)
				*at(i, before), *at(i, j) = last, sum
			}
			if c := newCandidate(sum, i); c.size > best.size {
				best = c
			}
		})
		if best = kernel.Reduce(t, best, better[F]); lane == 0 {
			finalists[t.Subgroup()] = best
		}
		t.Barrier()

		// Exchange the rows, with a lane for each column.
		var v F
		if t.Subgroup() == 0 {
			if n := threads / kernel.SubgroupSize; n > 1 {
				best = kernel.Reduce(t, finalists[lane%n], better[F])
			}
			p := min(max(int(best.row), 0), al.rows-1) // changes nothing, but lets a guard drop the checks
			if exchanged(j, p); lane < width {
				v = *at(p, lane)
				*at(p, lane), pivotRow[lane] = *at(j, lane), v
			}
		}
		t.Barrier()

		// Finish row j.
		if id < width {
			if sum := subtractTerms(v, j, func(k int) F { return pivotRow[k] }, func(k int) F { return *u(k, lane) }); lane > j {
				v = sum
			}
			*at(j, lane), *u(j, lane) = v, v
		}
		if divisor = pivotRow[j]; divisor == 0 { // so is all below it
			divisor = 1
		}
		t.Barrier()
	}
	eachRow(width, func(i int) { *at(i, max(width-1, 0)) /= divisor })
}

// subtractTerms continues a chain with -l(k)*u(k) for k below n, with several loads in flight.
// The last few repeat a term that they then ignore, since a GPU would wait for each load under a condition.
func subtractTerms[F Float](sum F, n int, l, u func(k int) F) F {
	const inFlight = 8
	whole := n &^ (inFlight - 1)
	for first := 0; first < whole; first += inFlight {
		for i := range inFlight {
			k := first&(panel-inFlight) + i
			sum = kernel.FMA(-l(k), u(k), sum)
		}
	}
	if whole < n {
		for i := range inFlight - 1 {
			k := whole&(panel-inFlight) + i
			if next := kernel.FMA(-l(max(min(k, n-1), 0)), u(k), sum); k < n {
				sum = next
			}
		}
	}
	return sum
}

// moveRows is for GPUs. It makes the moves of the panel whose columns start at first in all other
// columns of a, whose rows start with the panel's. In place of the panel's first column it does the pivots.
//
//lockstep:kernel name=launchMoveRows group=panel,subgroups types=float32 types=float64 warm=gpu
func moveRows[F Float](t kernel.Thread, a []F, al layout, pivots []int32, moves []move, first, width int) {
	k, col := t.LocalX(), t.Y()
	top := al.origin + min(col, al.cols-1)*al.colStep
	inA, inPivots := k < width && col < al.cols && (col < first || col >= first+width), k < width && col == first
	m := moves[k]
	var (
		arriving, leaving       F
		arrivingRow, leavingRow int32
	)
	if inA {
		arriving, leaving = a[top+int(m.from)], a[top+k]
	} else if inPivots {
		arrivingRow, leavingRow = pivots[first+int(m.from)], pivots[first+k]
	}
	t.Barrier()
	// A row that stays among the first is another thread's to store.
	if leaves := int(m.to) >= width; inA {
		if a[top+k] = arriving; leaves {
			a[top+int(m.to)] = leaving
		}
	} else if inPivots {
		if pivots[first+k] = arrivingRow; leaves {
			pivots[first+int(m.to)] = leavingRow
		}
	}
}

// exchangeColumns is how many columns a thread of exchangeRows takes.
const exchangeColumns = 16

// exchangeRows is for CPUs, which run a group of one as scalar code. It exchanges rows lo to hi-1 of a
// with their partners, in turn.
//
//lockstep:kernel name=launchExchangeRows group=1 types=float32 types=float64 types=int32 warm=cpu
func exchangeRows[T Float | int32](t kernel.Thread, a []T, al layout, partners []int32, lo, hi int) {
	left := t.X() * exchangeColumns
	for col := left; col < min(left+exchangeColumns, al.cols); col++ {
		column := a[al.at(0, col):]
		for i := lo; i < hi; i++ {
			p := partners[i]
			column[i], column[p] = column[p], column[i]
		}
	}
}

//lockstep:kernel name=launchNumberRows
func numberRows(t kernel.Thread, pivots []int32) { pivots[t.X()] = int32(t.X()) }
