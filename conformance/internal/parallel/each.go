package parallel

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	lib "github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// checkReduction holds a function that gives one result for each segment to its model.
func checkReduction[R, T lib.Number](t *check.T, name string, c cut, x []T,
	each func(*lockstep.Stream, *lockstep.Buffer[R], *lockstep.Buffer[T], lib.Segments) error, model func([]T) R,
) {
	want := reduced(c, x, 1, func(segment []T) []R { return []R{model(segment)} })
	dst := check.Upload(t, blank[R](len(want)))
	t.Must(each(t.Stream, dst, check.Upload(t, x), c.by))
	check.Holds(t, name+" of "+c.name, dst, want)
}

// checkScan is checkReduction for a scan.
func checkScan[T lib.Number](t *check.T, name string, c cut, x []T, inPlace bool,
	each func(s *lockstep.Stream, dst, x *lockstep.Buffer[T], by lib.Segments) error, model func([]T) []T,
) {
	src := check.Upload(t, x)
	old, dst := x, src
	if !inPlace {
		old = blank[T](len(x))
		dst = check.Upload(t, old)
	}
	t.Must(each(t.Stream, dst, src, c.by))
	check.Holds(t, name+" of "+c.name, dst, mapped(c, old, x, model))
}

// planted returns numbers in which every other segment that is as long as one of the lists, or
// a little longer, has that list's terms and then -0.
func planted[T lib.Number](c cut, lists ...[]T) []T {
	x, next := numbers[T](c.n), 0
	for i, positions := range c.segments {
		if list := lists[next%len(lists)]; i%2 == 1 && len(list) <= len(positions) && len(positions) < 300 {
			for k, p := range positions {
				if x[p] = T(minusZero); k < len(list) {
					x[p] = list[k]
				}
			}
			next++
		}
	}
	return x
}

// specials returns numbers with ties, and for floats zeros, infinities and NaNs of both signs.
func specials[T lib.Number](c cut) []T {
	x := numbers[T](c.n)
	if inf := math.Inf(1); isFloat[T]() {
		x = planted(c, []T{}, []T{0}, []T{1, T(-nan), T(nan)}, []T{T(inf), 1, T(-inf)}, []T{T(nan)}, []T{T(-inf)})
	}
	for _, positions := range c.segments {
		for k := 4; k < len(positions); k += 3 {
			x[positions[k]] = x[positions[k/2]]
		}
	}
	return x
}

func sumsOfEach[T lib.Number](t *check.T, c cut) {
	checkReduction(t, "SumEach", c, specials[T](c), lib.SumEach, orderedSum)
}

func dotsOfEach[T lib.Number](t *check.T, c cut) {
	x, y, products := specials[T](c), numbers[T](c.n + 1)[:c.n], make([]T, c.n)
	for i := range x {
		products[i] = x[i] * y[i]
	}
	checkReduction(t, "DotEach", c, products, func(s *lockstep.Stream, dst, _ *lockstep.Buffer[T], by lib.Segments) error {
		return lib.DotEach(s, dst, check.Upload(t, x), check.Upload(t, y), by)
	}, orderedSum)
}

// hardSums returns terms whose sums are ties or not finite, and terms of every size that cancel in each segment.
func hardSums[F lib.Float](c cut) [][]F {
	cancelling := make([]F, c.n)
	for _, positions := range c.segments {
		for k, v := range wild[F](len(positions))[:len(positions)] {
			cancelling[positions[k]] = v
		}
	}
	return [][]F{planted(c, edgeSums[F]()...), cancelling}
}

func exactSumsOfEach[F lib.Float](t *check.T, c cut) {
	for _, x := range hardSums[F](c) {
		checkReduction(t, "ExactSumEach", c, x, lib.ExactSumEach, trueSum)
	}
}

func exactScansOfEach[F lib.Float](t *check.T, c cut) {
	for i, x := range hardSums[F](c) {
		checkScan(t, "ExactScanEach", c, x, i == 0, lib.ExactScanEach, trueScan)
	}
}

func scansOfEach[T lib.Number](t *check.T, c cut) {
	x := specials[T](c)
	checkScan(t, "InclusiveScanEach", c, x, true, lib.InclusiveScanEach, func(x []T) []T { return orderedScan(x)[1:] })
	checkScan(t, "ExclusiveScanEach", c, x, false, lib.ExclusiveScanEach, func(x []T) []T { return orderedScan(x)[:len(x)] })
}

// bounds returns the least and the greatest T, given those of the floats.
func bounds[T lib.Number](low, high float64) (least, greatest T) {
	switch top := uint64(1) << (reflect.TypeFor[T]().Bits() - 1); {
	case isFloat[T]():
		return T(low), T(high)
	case T(top) < 0:
		return T(top), T(top - 1)
	default:
		return 0, T(2*top - 1)
	}
}

func extremesOfEach[T lib.Number](t *check.T, c cut) {
	x := specials[T](c)
	least, greatest := bounds[T](math.Inf(-1), math.Inf(1))
	low := func(x []T) T { return canonical(slices.Min(append(x, greatest))) }
	high := func(x []T) T { return canonical(slices.Max(append(x, least))) }
	checkReduction(t, "MinEach", c, x, lib.MinEach, low)
	checkReduction(t, "MaxEach", c, x, lib.MaxEach, high)
	checkReduction(t, "ArgMinEach", c, x, lib.ArgMinEach, func(x []T) int32 { return int32(firstIndex(x, low(x))) })
	checkReduction(t, "ArgMaxEach", c, x, lib.ArgMaxEach, func(x []T) int { return firstIndex(x, high(x)) })
}

// ranking returns the positions of x in stable order.
func ranking[T lib.Number](x []T, o lib.Order) []int {
	positions := sequence(0, len(x), 1)
	slices.SortStableFunc(positions, func(a, b int) int {
		if o == lib.Descending {
			a, b = b, a
		}
		return totalOrder(x[a], x[b])
	})
	return positions
}

func narrowed(positions []int) []int32 {
	narrow := make([]int32, len(positions))
	for i, p := range positions {
		narrow[i] = int32(p)
	}
	return narrow
}

func sortsOfEach[K lib.Number](t *check.T, c cut) {
	x, values := specials[K](c), records(c.n)
	keys, carried := check.Upload(t, x), check.Upload(t, values)
	t.Must(lib.SortPairsEach(t.Stream, keys, carried, c.by, lib.Ascending))
	moved := mapped(c, sequence(0, c.n, 1), sequence(0, c.n, 1), func(from []int) []int { return gather(from, ranking(gather(x, from), lib.Ascending)) })
	check.Holds(t, "keys of SortPairsEach of "+c.name, keys, gather(x, moved))
	check.Holds(t, "values of SortPairsEach of "+c.name, carried, gather(values, moved))
}

func argSortsOfEach[K lib.Number](t *check.T, c cut) {
	x, index := specials[K](c), check.Upload(t, blank[int32](c.n))
	t.Must(lib.ArgSortEach(t.Stream, index, check.Upload(t, x), c.by, lib.Descending))
	check.Holds(t, "ArgSortEach of "+c.name, index, mapped(c, blank[int32](c.n), x, func(x []K) []int32 { return narrowed(ranking(x, lib.Descending)) }))
}

// first returns the first k elements of x in an order, and their positions.
func first[T lib.Number](x []T, k int, o lib.Order) (values []T, index []int32) {
	last, pad := bounds[T](math.Float64frombits(math.MaxUint64), math.Float64frombits(math.MaxInt64))
	if o == lib.Descending {
		pad = last
	}
	positions := ranking(x, o)[:min(k, len(x))]
	missing := k - len(positions)
	return append(gather(x, positions), slices.Repeat([]T{pad}, missing)...), append(narrowed(positions), slices.Repeat([]int32{-1}, missing)...)
}

func checkTop[T lib.Number](t *check.T, c cut, x []T, k int, o lib.Order) {
	want := reduced(c, x, k, func(x []T) []T { values, _ := first(x, k, o); return values })
	dst, index := check.Upload(t, blank[T](len(want))), check.Upload(t, blank[int32](len(want)))
	t.Must(lib.TopKEach(t.Stream, dst, index, check.Upload(t, x), k, c.by, o))
	what := fmt.Sprintf("the first %d of %s in order %d", k, c.name, o)
	check.Holds(t, what, dst, want)
	check.Holds(t, "positions of "+what, index, reduced(c, x, k, func(x []T) []int32 { _, index := first(x, k, o); return index }))
}

func topsOfEach[T lib.Number](t *check.T, c cut) { checkTop(t, c, specials[T](c), 5, lib.Descending) }

// wholeOrders has the functions of order that take no segments.
func wholeOrders[F lib.Float](t *check.T, lengths ...int) {
	for _, n := range lengths {
		x := specials[F](rowsOf(n, 1, 1))[:n]
		down, values := ranking(x, lib.Descending), records(n)
		src, alone, paired, carried, index := check.Upload(t, x), check.Upload(t, x), check.Upload(t, x), check.Upload(t, values), check.Alloc[int32](t, n)
		t.Must(errors.Join(lib.SortDescending(t.Stream, alone), lib.SortPairsDescending(t.Stream, paired, carried), lib.ArgSort(t.Stream, index, src, lib.Ascending)))
		check.Holds(t, fmt.Sprint("SortDescending of ", n), alone, gather(x, down))
		check.Holds(t, fmt.Sprint("keys of SortPairsDescending of ", n), paired, gather(x, down))
		check.Holds(t, fmt.Sprint("values of SortPairsDescending of ", n), carried, gather(values, down))
		check.Holds(t, fmt.Sprint("ArgSort of ", n), index, narrowed(ranking(x, lib.Ascending)))
	}
}

func checkWholeTop[F lib.Float](t *check.T, x []F, k int) {
	dst, index := check.Alloc[F](t, k), check.Alloc[int32](t, k)
	t.Must(lib.TopK(t.Stream, dst, index, check.Upload(t, x), k, lib.Ascending))
	values, positions := first(x, k, lib.Ascending)
	check.Holds(t, fmt.Sprintf("the least %d of %d", k, len(x)), dst, values)
	check.Holds(t, fmt.Sprintf("positions of the least %d of %d", k, len(x)), index, positions)
}

// longOrders has the lengths at which they take more than one group.
func longOrders(t *check.T) {
	long := specials[float32](rowsOf(1, 4099, 4099)) // too long for one group to merge
	keys := check.Upload(t, long)
	t.Must(lib.SortDescending(t.Stream, keys))
	check.Holds(t, "SortDescending by radix", keys, gather(long, ranking(long, lib.Descending)))

	// The last has so many ties that k falls among them in each piece.
	ties := numbers[float32](8501)
	for i, v := range ties {
		ties[i] = float32(int(v) % 2)
	}
	for _, c := range []struct {
		x []float32
		k int
	}{{nil, 2}, {numbers[float32](3), 0}, {numbers[float32](3), 3}, {numbers[float32](8501), 1}, {ties, 131}} {
		checkWholeTop(t, c.x, c.k)
	}
}

// segmentsInGraphs replays calls whose segments are found on the device, with other segments each time.
func segmentsInGraphs(t *check.T) {
	const n, room, k = 1201, 3, 2
	data := numbers[float32](n)
	x, keys, offsets := check.Upload(t, data), check.Alloc[float32](t, n), check.Alloc[int32](t, room+1)
	sums, unique, runs := check.Alloc[float32](t, room), check.Alloc[float32](t, room), check.Alloc[int](t, 1)
	scanned, top, index := check.Alloc[float32](t, n), check.Alloc[float32](t, room*k), check.Alloc[int32](t, room*k)
	g, err := t.Stream.Capture(func(s *lockstep.Stream) error {
		return errors.Join(lib.SumEach(s, sums, x, lib.Runs(keys)), lib.UniqueInto(s, unique, runs, keys),
			lib.InclusiveScanEach(s, scanned, x, lib.Offsets(offsets)), lib.TopKEach(s, top, index, x, k, lib.Offsets(offsets), lib.Descending))
	})
	t.Must(err)
	t.Cleanup(g.Close)
	for _, lengths := range [][]int{{1100, 1, 100}, {7, 1194, 0}} {
		c, ends, names := runsOf(t, 0, lengths...), []int32{0}, []float32{}
		for i, length := range lengths {
			ends, names = append(ends, ends[i]+int32(length)), append(names, slices.Repeat([]float32{float32(i)}, length)...)
		}
		t.Must(errors.Join(lockstep.Write(t.Stream, keys, names), lockstep.Write(t.Stream, offsets, ends), g.Replay(t.Stream)))
		found := len(c.segments)
		check.Holds(t, "the number of "+c.name, runs, []int{found})
		check.Equal(t, "the keys of "+c.name, check.Download(t, unique)[:found], slices.Compact(names))
		check.Equal(t, "the sums of "+c.name, check.Download(t, sums)[:found], reduced(c, data, 1, func(x []float32) []float32 { return []float32{orderedSum(x)} }))
		check.Holds(t, "the scans of "+c.name, scanned, mapped(c, data, data, func(x []float32) []float32 { return orderedScan(x)[1:] }))
		check.Equal(t, "the top of "+c.name, check.Download(t, index)[:found*k], reduced(c, data, k, func(x []float32) []int32 { _, index := first(x, k, lib.Descending); return index }))
	}
}

// badSegments has faults that only the device can find.
func badSegments(t *check.T) {
	const n = 1100
	offsets := func(x ...int32) lib.Segments { return lib.Offsets(check.Upload(t, x)) }
	for i, c := range []struct {
		by   lib.Segments
		want string
	}{
		{offsets(0, 9, 8), "offsets decrease"}, {offsets(-1, 0, 1), "outside the buffer"}, {offsets(0, 1, n+1), "outside the buffer"},
		{lib.Runs(check.Upload(t, numbers[float32](n))), "more runs than dst has room for"},
	} {
		t.Must(lib.SumEach(t.Stream, check.Alloc[float32](t, 2), check.Alloc[float32](t, n), c.by))
		err := t.Stream.Sync(t.Ctx)
		_, isFault := errors.AsType[*lockstep.FaultError](err)
		check.Equal(t, fmt.Sprintf("whether segments %d, which give %v, fault with %q", i, err, c.want), []bool{isFault && strings.Contains(err.Error(), c.want)}, []bool{true})
	}
}

// scatterRows sends no rows, one, a few and several stretches of them to the rows of dst.
func scatterRows[F lib.Float](t *check.T) { scatterRowsBy[F](t, [6]int{1, 0, 3, 64, 200, 0}) }

// scatterManyRows sends so many that some go through accumulators.
func scatterManyRows[F lib.Float](t *check.T) { scatterRowsBy[F](t, [6]int{512, 0, 33, 511, 1700, 0}) }

func scatterRowsBy[F lib.Float](t *check.T, counts [6]int) {
	const cols = 5
	var index []int32
	for row, n := range counts {
		index = append(index, slices.Repeat([]int32{int32(row)}, n)...)
	}
	index = gather(index, ranking(numbers[uint32](len(index)), lib.Ascending))
	for _, values := range [][]F{numbers[F](len(index) * cols), wild[F](len(index) * cols)[:len(index)*cols]} {
		want := numbers[F](6 * cols)
		want[cols] = F(minusZero) // is sent nothing
		dst, terms := check.Upload(t, want), make([][]F, len(want))
		for i, v := range values {
			to := int(index[i/cols])*cols + i%cols
			terms[to] = append(terms[to], v)
		}
		for i, sent := range terms {
			if len(sent) > 0 {
				want[i] = trueSum(append(sent, want[i]))
			}
		}
		t.Must(lib.ScatterAddRows(t.Stream, dst, check.Upload(t, index), check.Upload(t, values), cols))
		check.Holds(t, "the rows", dst, want)

		bad := slices.Clone(index)
		bad[70], bad[90] = 6, -1
		t.Must(lib.ScatterAddRows(t.Stream, dst, check.Upload(t, bad), check.Upload(t, values), cols))
		check.Equal(t, "the rows after a bad index", afterFault(t, [3]int{0, 70, 0}, dst), want)
	}
}
