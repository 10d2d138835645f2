package parallel

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	lib "github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// pairwise combines neighbours, then pairs of pairs.
func pairwise[T any](x []T, op func(a, b T) T) T {
	if len(x) == 1 {
		return x[0]
	}
	half := 1 << (bits.Len(uint(len(x)-1)) - 1)
	return op(pairwise(x[:half], op), pairwise(x[half:], op))
}

// prefix applies to start the pieces that the binary digits of len(x) cut x into.
func prefix[T any](start T, x []T, op func(a, b T) T) T {
	for len(x) > 0 {
		piece := 1 << (bits.Len(uint(len(x))) - 1)
		start, x = op(start, pairwise(x[:piece], op)), x[piece:]
	}
	return start
}

func plus[T lib.Number](a, b T) T { return a + b }

func orderedSum[T lib.Number](x []T) T {
	if len(x) == 0 {
		return 0
	}
	var blocks []T
	for block := range slices.Chunk(x, 8192) {
		columns := make([][]T, min(len(block), 256))
		for i, v := range block {
			columns[i%256] = append(columns[i%256], v)
		}
		var totals []T
		for _, column := range columns {
			totals = append(totals, pairwise(column, plus))
		}
		blocks = append(blocks, pairwise(totals, plus))
	}
	if len(blocks) == 1 {
		return canonical(blocks[0])
	}
	return orderedSum(blocks)
}

func sums[T lib.Number](t *check.T) {
	for _, n := range lengths {
		x, y, products := numbers[T](n), numbers[T](n + 1)[:n], make([]T, n)
		for i := range x {
			products[i] = x[i] * y[i]
		}
		bx, by, into := check.Upload(t, x), check.Upload(t, y), check.Upload(t, []T{1})
		sum, err := lib.Sum(t.Ctx, t.Stream, bx)
		t.Must(err)
		dot, err := lib.Dot(t.Ctx, t.Stream, bx, by)
		t.Must(err)
		check.Equal(t, fmt.Sprintf("sum and dot of %d", n), []T{sum, dot}, []T{orderedSum(x), orderedSum(products)})
		t.Must(lib.SumInto(t.Stream, into, bx))
		check.Holds(t, "SumInto", into, []T{sum})
		t.Must(lib.DotInto(t.Stream, into, bx, by))
		check.Holds(t, "DotInto", into, []T{dot})
	}
}

func specialSums(t *check.T) {
	inf, zero := float32(math.Inf(1)), float32(minusZero)
	for _, x := range [][]float32{{zero}, {zero, zero, zero}, {zero, 0}, {inf, 1}, {inf, 1, -inf}, {3e38, 3e38, -3e38}, {1e-45, 1e-45}} {
		b := check.Upload(t, x)
		sum, err := lib.Sum(t.Ctx, t.Stream, b)
		t.Must(err)
		check.Equal(t, fmt.Sprint("sum of ", x), []float32{sum}, []float32{orderedSum(x)})
		t.Must(lib.InclusiveScan(t.Stream, b, b))
		check.Holds(t, fmt.Sprint("scan of ", x), b, orderedScan(x)[1:])
	}
}

// orderedScan returns the sums of the first 0, 1, ..., len(x) elements.
func orderedScan[T lib.Number](x []T) []T {
	sums := make([]T, len(x)+1)
	for n := 1; n <= len(x); n++ {
		rest := n & (n - 1)
		if sums[n] = pairwise(x[rest:n], plus); rest > 0 {
			sums[n] = sums[rest] + sums[n]
		}
		sums[n] = canonical(sums[n])
	}
	return sums
}

func scans[T lib.Number](t *check.T) { scansOf[T](t, lengths...) }

// tileScans has lengths around one tile, and whole and ragged numbers of a few.
func tileScans(t *check.T) { scansOf[float32](t, 1023, 1024, 1025, 4096, 4097, 5120) }

func scansOf[T lib.Number](t *check.T, lengths ...int) {
	for _, n := range lengths {
		x := numbers[T](n)
		want, src, dst := orderedScan(x), check.Upload(t, x), check.Alloc[T](t, n)
		t.Must(lib.ExclusiveScan(t.Stream, dst, src))
		check.Holds(t, fmt.Sprintf("exclusive scan of %d", n), dst, want[:n])
		t.Must(lib.InclusiveScan(t.Stream, src, src))
		check.Holds(t, fmt.Sprintf("inclusive scan of %d in place", n), src, want[1:])
	}
}

func extremes[T lib.Number](t *check.T) {
	inputs := [][]T{{7, 7, 7}, {0, T(minusZero), 0, T(minusZero)}}
	for _, n := range lengths[1:] {
		inputs = append(inputs, numbers[T](n))
	}
	if x := numbers[T](9000); isFloat[T]() {
		x[5], x[6], x[8500], x[8700] = T(math.Inf(1)), T(math.Inf(-1)), T(-nan), T(nan)
		inputs = append(inputs, x, x[:8000])
	}
	for _, x := range inputs {
		b := check.Upload(t, x)
		least, err := lib.Min(t.Ctx, t.Stream, b)
		t.Must(err)
		greatest, err := lib.Max(t.Ctx, t.Stream, b)
		t.Must(err)
		first, err := lib.ArgMin(t.Ctx, t.Stream, b)
		t.Must(err)
		last, err := lib.ArgMax(t.Ctx, t.Stream, b)
		t.Must(err)
		low, high := canonical(slices.Min(x)), canonical(slices.Max(x))
		check.Equal(t, fmt.Sprintf("extremes of %d", len(x)), []T{least, greatest}, []T{low, high})
		check.Equal(t, fmt.Sprintf("their indexes in %d", len(x)), []int{first, last}, []int{firstIndex(x, low), firstIndex(x, high)})
	}
}

func groups(t *check.T) {
	for _, shape := range [][2]int{{32, 1}, {16, 14}} {
		size := shape[0] * shape[1]
		x := numbers[uint32](2 * size)
		before, totals := check.Alloc[uint32](t, len(x)), check.Alloc[uint32](t, 2*len(x))
		t.Must(launchCombineRounds(t.Stream, lockstep.Grid(shape[0], shape[1]).Group(shape[0], shape[1]), before, totals, check.Upload(t, x)))
		var wantBefore, wantTotals []uint32
		for round := range slices.Chunk(x, size) {
			for i := range round {
				wantBefore = append(wantBefore, prefix(5, round[:i], lopsided))
				wantTotals = append(wantTotals, pairwise(round, lopsided), pairwise(round, lopsided))
			}
		}
		check.Holds(t, fmt.Sprint("scan in a group of ", shape), before, wantBefore)
		check.Holds(t, fmt.Sprint("totals in a group of ", shape), totals, wantTotals)
	}
}

// groupConverges loops until a reduction over the group says otherwise.
func groupConverges(t *check.T) {
	const size = 96
	x := numbers[uint32](3 * size)
	for i := range x {
		x[i] >>= i / size * 8
	}
	buffer, want := check.Upload(t, x), slices.Clone(x)
	t.Must(launchHalveUntilSmall(t.Stream, lockstep.Grid(len(x)), buffer))
	for group := range slices.Chunk(want, size) {
		for slices.Max(group) >= 1000 {
			for i := range group {
				group[i] /= 2
			}
		}
	}
	check.Holds(t, "the halved numbers", buffer, want)
}
