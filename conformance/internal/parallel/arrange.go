package parallel

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-go/lockstep/conformance/internal/check"
	lib "github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// A record is an element of three words, one of them a NaN that must survive.
type record struct {
	index, square int32
	odd           float32
}

func records(n int) []record {
	x := make([]record, n)
	for i := range x {
		x[i] = record{int32(i), int32(i * i), math.Float32frombits(0xffc00001 + uint32(i))}
	}
	return x
}

func compaction(t *check.T) {
	for _, n := range lengths {
		x, keep := records(n), make([]bool, n)
		var want []record
		for i, v := range numbers[uint8](n) {
			if keep[i] = v < 100; keep[i] {
				want = append(want, x[i])
			}
		}
		dst := check.Alloc[record](t, len(want)+1)
		kept, err := lib.Compact(t.Ctx, t.Stream, dst, check.Upload(t, x), check.Upload(t, keep))
		t.Must(err)
		check.Equal(t, fmt.Sprintf("number kept of %d", n), []int{kept}, []int{len(want)})
		check.Holds(t, fmt.Sprintf("kept of %d", n), dst, append(want, record{}))
	}
}

func counts(t *check.T) {
	for _, bins := range []int{0, 1, 2048, 2049, 30011} {
		for _, n := range []int{0, 1, 40009} {
			x, want := numbers[int16](n), slices.Repeat([]uint64{1<<32 - 1}, bins)
			got := check.Upload(t, want)
			for _, v := range x {
				if 0 <= v && int(v) < bins {
					want[v]++
				}
			}
			t.Must(lib.Count(t.Stream, got, check.Upload(t, x)))
			check.Holds(t, fmt.Sprintf("%d values in %d bins", n, bins), got, want)
		}
	}
}

func histograms(t *check.T) {
	const lo, hi float32 = -0.3, 1.7
	x := append(numbers[float32](24593), lo, hi, math.Nextafter32(lo, -1), math.Nextafter32(hi, 2), float32(nan), float32(math.Inf(1)))
	for _, bins := range []int{1, 97, 5003} {
		want, got, width := make([]uint32, bins), check.Alloc[uint32](t, bins), hi
		width -= lo
		for _, v := range x {
			if lo <= v && v <= hi {
				want[min(int((v-lo)*(float32(bins)/width)), bins-1)]++
			}
		}
		t.Must(lib.Histogram(t.Stream, got, check.Upload(t, x), lo, hi))
		check.Holds(t, fmt.Sprintf("%d bins", bins), got, want)
	}
}

// extremeHistograms has ranges whose width, or its reciprocal, overflows F.
func extremeHistograms[F lib.Float](large, most, least F) func(*check.T) {
	return func(t *check.T) {
		for _, c := range []struct {
			lo, hi F
			x      []F
			want   []uint32
		}{
			{-large, large, []F{-0.75 * large, -0.25 * large, 0.25 * large, 0.3 * large, 0.75 * large, most}, []uint32{1, 1, 2, 1}},
			{-most, most, []F{-most, least, most, F(math.Inf(1))}, []uint32{1, 1, 1}},
			{0, 8 * least, []F{-least, 0, least, 2 * least, 7 * least, 8 * least, 9 * least}, []uint32{2, 1, 0, 2}},
			{-least, 0, []F{-least, 0, least, most}, []uint32{1, 0, 1}},
		} {
			got := check.Alloc[uint32](t, len(c.want))
			t.Must(lib.Histogram(t.Stream, got, check.Upload(t, c.x), c.lo, c.hi))
			check.Holds(t, fmt.Sprintf("bins from %v to %v", c.lo, c.hi), got, c.want)
		}
	}
}

// totalOrder is IEEE 754's, for inputs whose NaNs differ only in sign.
func totalOrder[T lib.Number](a, b T) int {
	rank := func(v T) int { // -NaN, -0 and the negative, +0 and the positive, +NaN
		r := 1
		if math.IsNaN(float64(v)) {
			r = 2
		}
		if math.Signbit(float64(v)) {
			r = -r
		}
		return r
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

func sorts[K lib.Number](t *check.T) { sortsOf[K](t, 0, 1, 257, 3840, 4099) }

// longSorts has the most keys that one group merges, and then teams of several groups.
func longSorts[K lib.Number](t *check.T) { sortsOf[K](t, 1025, 2048, 4096, 17011) }

func sortsOf[K lib.Number](t *check.T, lengths ...int) {
	for _, n := range lengths {
		keys, values := numbers[K](n), records(n)
		for i := 8; i < n; i += 3 {
			keys[i] = keys[i/2] // ties
		}
		for i := 1000; i < min(n, 1100); i++ {
			keys[i] = keys[0] // more than a thread takes
		}
		if isFloat[K]() && n > 6 {
			copy(keys, []K{K(nan), 0, K(math.Inf(1)), K(minusZero), K(-nan), K(math.Inf(-1))})
		}
		alone, paired, carried := check.Upload(t, keys), check.Upload(t, keys), check.Upload(t, values)
		t.Must(lib.Sort(t.Stream, alone))
		t.Must(lib.SortPairs(t.Stream, paired, carried))
		slices.SortStableFunc(values, func(a, b record) int { return totalOrder(keys[a.index], keys[b.index]) })
		slices.SortFunc(keys, totalOrder)
		check.Holds(t, fmt.Sprintf("%d keys", n), alone, keys)
		check.Holds(t, fmt.Sprintf("keys of %d pairs", n), paired, keys)
		check.Holds(t, fmt.Sprintf("values of %d pairs", n), carried, values)
	}
}
