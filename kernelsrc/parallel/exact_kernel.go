package parallel

import "github.com/lockstep-go/lockstep/kernel"

// An Accumulator32 holds the exact sum of up to 2^64 float32 terms, in 48 bytes.
// The zero value is an empty sum. Its bytes depend only on which terms it was
// given, never on their order or grouping.
//
// It works in ordinary Go and in kernels, where a buffer of them takes the place
// of float atomics. Any number of threads or goroutines can call Add and Merge
// on one at the same time; Value must wait until they are done.
type Accumulator32 struct {
	// Words are those of the stored form. They are exported for encoding/binary.
	Words [cell32]uint32
}

// An Accumulator64 is an [Accumulator32] for float64 terms, in 276 bytes.
type Accumulator64 struct{ Words [cell64]uint32 }

// Add adds x.
func (a *Accumulator32) Add(x float32) { addTerm(a.Words[:], x) }

// Add adds x.
func (a *Accumulator64) Add(x float64) { addTerm(a.Words[:], x) }

// Merge adds all the terms of b, which nothing else may be changing.
func (a *Accumulator32) Merge(b *Accumulator32) { addCell(a.Words[:], b.Words[:]) }

// Merge adds all the terms of b, which nothing else may be changing.
func (a *Accumulator64) Merge(b *Accumulator64) { addCell(a.Words[:], b.Words[:]) }

// Value returns the sum, rounded once to nearest even. A sum of zero is +0. It is
// infinite only if the true sum is too large or a term was infinite, and NaN if a
// term was, or both infinities were.
func (a *Accumulator32) Value() float32 { return round[float32](a.Words[:]) }

// Value is like [Accumulator32.Value].
func (a *Accumulator64) Value() float64 { return round[float64](a.Words[:]) }

// nthCell returns one of the cells for F that lie in a buffer.
func nthCell[F Float](cells []uint32, i int) []uint32 {
	_, _, size := format[F]()
	return cells[i*size:][:size]
}

const (
	// maxBatches is the longest share of a group. An int64 can take 256 terms from split.
	maxBatches = 256 / rows
	// A buffer is summed into partialCells, so that groups do not contend for one.
	partialCells = 16
)

// accumulate adds x to the cells. A thread adds its terms to limbs of its own, one
// for each digit, without carrying. The group gathers those in a shared cell.
//
// A float64 has so many digits that its limbs are slow, so an expansion is tried first.
//
//lockstep:kernel name=launchAccumulate group=groupSize types=float32 types=float64 warm=gpu
func accumulate[F Float](t kernel.Thread, cells []uint32, x []F, size int) {
	_, _, words := format[F]()
	ours := kernel.Shared[[cell64]uint32](t)[:words]
	gather := func(digits int, limb func(digit int) *int64) {
		addByLimbs(ours, digits, limb, func(visit func(F)) { visitAll(t, share(t, x, size), func(_ int, v F) { visit(v) }) })
	}
	if _, narrow := any(F(0)).(float32); narrow {
		// A GPU indexes shared memory much faster than a thread's own.
		limbs := kernel.Shared[[digits32][groupSize]int64](t)
		gather(digits32, func(digit int) *int64 { return &limbs[digit][t.LocalX()] })
	} else if sum, exact := tryExpansion(t, share(t, x, size)); exact {
		sum.flush(ours)
	} else {
		var limbs [digits64]int64
		gather(digits64, func(digit int) *int64 { return &limbs[digit] })
	}
	t.Barrier()

	addWord(nthCell[F](cells, t.GroupX()%partialCells), ours, t.LocalX())
}

// addByLimbs adds up to 256 terms to a cell, by way of so many limbs, which start at zero.
func addByLimbs[F Float](cell []uint32, digits int, limb func(digit int) *int64, eachTerm func(visit func(F))) {
	eachTerm(func(v F) {
		if !isFinite(v) {
			raise(cell, flagOf(v))
			return
		}
		digit, low, high := split(v)
		if *limb(digit) += low; high != 0 {
			*limb(digit + 1) += high
		}
	})
	for digit := range digits {
		deposit(cell, digit, *limb(digit))
	}
}

// addWord adds to a cell word i of another, if it has so many.
func addWord(cell, other []uint32, i int) {
	switch flags := len(cell) - 1; {
	case i < flags:
		deposit(cell, i, int64(other[i]))
	case i == flags:
		raise(cell, other[i])
	}
}

// addWords has the group add one cell to another.
func addWords(t kernel.Thread, cell, other []uint32) {
	for i := t.LocalX(); i < len(cell); i += t.GroupSize() {
		addWord(cell, other, i)
	}
}

// roundCells has one group round the sum of up to partialCells cells.
//
//lockstep:kernel name=launchRoundCells group=groupSize types=float32 types=float64
func roundCells[F Float](t kernel.Thread, dst []F, cells []uint32) {
	sum := nthCell[F](kernel.Shared[[cell64]uint32](t)[:], 0)
	if n := t.LocalX() % partialCells; n*len(sum) < len(cells) {
		for i := t.LocalX() / partialCells; i < len(sum); i += groupSize / partialCells {
			addWord(sum, nthCell[F](cells, n), i)
		}
	}
	if t.Barrier(); t.LocalX() == 0 {
		dst[0] = round[F](sum)
	}
}

// tryExpansion adds up the thread's elements of x, and reports whether nothing was lost.
func tryExpansion[F Float](t kernel.Thread, x []F) (sum pair[F], exact bool) {
	exact = true
	visitAll(t, x, func(_ int, v F) { exact = sum.absorb(v) == 0 && exact })
	return sum, exact
}
