// Package parallel holds the conformance cases of kernelsrc/parallel. Expected
// values come from plain loops in the documented orders, and from math/big.
//
// Of this module, it imports only the root package, check, kernel, registry, internal/linked and kernelsrc/parallel.
package parallel

import (
	"math"
	"math/rand/v2"
	"reflect"

	"github.com/lockstep-go/lockstep/conformance/internal/check"
	lib "github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen -library

// Cases returns the cases.
func Cases() []check.Case {
	return []check.Case{
		{Name: "parallel/sum/float32", Run: sums[float32]},
		{Name: "parallel/sum/float64", Run: sums[float64]},
		{Name: "parallel/sum/int16", Run: sums[int16]},
		{Name: "parallel/sum/special", Run: specialSums},
		{Name: "parallel/extreme/float32", Run: extremes[float32]},
		{Name: "parallel/extreme/float64", Run: extremes[float64]},
		{Name: "parallel/extreme/int8", Run: extremes[int8]},
		{Name: "parallel/extreme/uint64", Run: extremes[uint64]},
		{Name: "parallel/scan/float32", Run: scans[float32]},
		{Name: "parallel/scan/float64", Run: scans[float64]},
		{Name: "parallel/scan/int", Run: scans[int]},
		{Name: "parallel/scan/tiles", Run: tileScans},
		{Name: "parallel/group", Run: groups},
		{Name: "parallel/group-converges", Run: groupConverges},
		{Name: "parallel/compact", Run: compaction},
		{Name: "parallel/count", Run: counts},
		{Name: "parallel/histogram", Run: histograms},
		{Name: "parallel/histogram/extreme/float32", Run: extremeHistograms[float32](2e38, math.MaxFloat32, math.SmallestNonzeroFloat32)},
		{Name: "parallel/histogram/extreme/float64", Run: extremeHistograms(1e308, math.MaxFloat64, math.SmallestNonzeroFloat64)},
		{Name: "parallel/sort/float32", Run: sorts[float32]},
		{Name: "parallel/sort/float64", Run: sorts[float64]},
		{Name: "parallel/sort/int8", Run: sorts[int8]},
		{Name: "parallel/sort/uint32", Run: sorts[uint32]},
		{Name: "parallel/sort/int64", Run: sorts[int64]},
		{Name: "parallel/sort/long/float32", Run: longSorts[float32]},
		{Name: "parallel/sort/long/int64", Run: longSorts[int64]},
		{Name: "parallel/exact/sum/float32", Run: exactSums[float32]},
		{Name: "parallel/exact/sum/float64", Run: exactSums[float64]},
		{Name: "parallel/exact/split", Run: splitSums},
		{Name: "parallel/exact/scatter/float32", Run: scatterAdds[float32]},
		{Name: "parallel/exact/scatter/float64", Run: scatterAdds[float64]},
		{Name: "parallel/exact/scatter/runs/float32", Run: scatterRuns[float32, int32]},
		{Name: "parallel/exact/scatter/runs/float64", Run: scatterRuns[float64, int]},
		{Name: "parallel/exact/kernel", Run: accumulatorsInKernels},
		{Name: "parallel/into/float32", Run: resultsOnDevice[float32]},
		{Name: "parallel/into/float64", Run: resultsOnDevice[float64]},
		{Name: "parallel/each/sum/float32", Run: onCuts(cuts, sumsOfEach[float32], dotsOfEach[float32])},
		{Name: "parallel/each/sum/float64", Run: onCuts(smallCuts, sumsOfEach[float64])},
		{Name: "parallel/each/sum/blocks", Run: onCuts(wholeBlocks, sumsOfEach[float32], dotsOfEach[float32])},
		{Name: "parallel/each/dot/float64", Run: onCuts(oneCut, dotsOfEach[float64])},
		{Name: "parallel/each/extreme/float32", Run: onCuts(cuts, extremesOfEach[float32])},
		{Name: "parallel/each/extreme/float64", Run: onCuts(oneCut, extremesOfEach[float64])},
		{Name: "parallel/each/scan/float32", Run: onCuts(cuts, scansOfEach[float32])},
		{Name: "parallel/each/scan/float64", Run: onCuts(oneCut, scansOfEach[float64])},
		{Name: "parallel/each/scan/tiles/float32", Run: onCuts(raggedTiles, scansOfEach[float32])},
		{Name: "parallel/each/scan/tiles/float64", Run: onCuts(raggedTiles, scansOfEach[float64])},
		{Name: "parallel/each/exact/sum/float32", Run: onCuts(cuts, exactSumsOfEach[float32])},
		{Name: "parallel/each/exact/sum/float64", Run: onCuts(smallCuts, exactSumsOfEach[float64])},
		{Name: "parallel/each/exact/sum/columns", Run: onCuts(wideColumns, exactSumsOfEach[float32])},
		{Name: "parallel/each/exact/scan/float32", Run: onCuts(cuts, exactScansOfEach[float32])},
		{Name: "parallel/each/exact/scan/float64", Run: onCuts(oneCut, exactScansOfEach[float64])},
		{Name: "parallel/each/exact/long/float64", Run: onCuts(severalGroups, exactSumsOfEach[float64], exactScansOfEach[float64])},
		{Name: "parallel/each/sort/float32", Run: onCuts(sortingCuts, sortsOfEach[float32])},
		{Name: "parallel/each/sort/long", Run: onCuts(longRows, argSortsOfEach[float32])},
		{Name: "parallel/each/sort/float64", Run: onCuts(oneCut, sortsOfEach[float64])},
		{Name: "parallel/each/argsort/float32", Run: onCuts(smallCuts, argSortsOfEach[float32])},
		{Name: "parallel/each/argsort/float64", Run: onCuts(oneCut, argSortsOfEach[float64])},
		{Name: "parallel/each/top/float32", Run: onCuts(cuts, topsOfEach[float32])},
		{Name: "parallel/each/top/float64", Run: onCuts(oneCut, topsOfEach[float64])},
		{Name: "parallel/each/mixed", Run: onCuts(mixedLengths, sumsOfEach[float32], scansOfEach[float32], extremesOfEach[float32])},
		{Name: "parallel/each/graph", Run: segmentsInGraphs},
		{Name: "parallel/each/faults", Run: badSegments},
		{Name: "parallel/order/float32", Run: func(t *check.T) { wholeOrders[float32](t, 0, 1, 67); longOrders(t) }},
		{Name: "parallel/order/float64", Run: func(t *check.T) {
			wholeOrders[float64](t, 67)
			checkWholeTop(t, specials[float64](rowsOf(67, 1, 1)), 5)
		}},
		{Name: "parallel/exact/scatter/rows/float32", Run: scatterRows[float32]},
		{Name: "parallel/exact/scatter/rows/float64", Run: scatterRows[float64]},
		{Name: "parallel/exact/scatter/rows/many", Run: scatterManyRows[float32]},
	}
}

// lengths are empty, odd and prime, and lie on and around the sizes of groups,
// tiles, batches and blocks.
var lengths = []int{0, 1, 2, 3, 31, 257, 2047, 2048, 2049, 3840, 8192, 8193, 16411}

// numbers returns n numbers. The floats differ in size and sign, so that another
// order of addition gives other bits.
func numbers[T lib.Number](n int) []T {
	r, x := rand.New(rand.NewPCG(uint64(n), 1)), make([]T, n)
	for i := range x {
		if x[i] = T(r.Uint64()); isFloat[T]() {
			x[i] = T(math.Ldexp(float64(r.Int64()-1<<62), r.IntN(12)-68))
		}
	}
	return x
}

func isFloat[T lib.Number]() bool { return reflect.Zero(reflect.TypeFor[T]()).CanFloat() }

var (
	minusZero = math.Copysign(0, -1)
	nan       = math.Float64frombits(0x7ff8000000000000)
)

// canonical returns x as a kernel would store it.
func canonical[T lib.Number](x T) T {
	if math.IsNaN(float64(x)) {
		return T(nan)
	}
	return x
}
