package parallel_test

// Results are checked by the conformance cases. These tests cover bad input,
// stored accumulators, and sizes too large for that suite.

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/codectest"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

var large = flag.Bool("large", false, "run the tests that take 9 GiB of each device")

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func failure[T any](_ T, err error) error { return err }

func TestBadInput(t *testing.T) {
	ctx, s := t.Context(), devicetest.Open(t, "cpu").Stream()
	x, short, none := must(lockstep.Upload(s, []float32{3, 1, 2})), must(lockstep.Alloc[float32](s, 2)), must(lockstep.Alloc[float32](s, 0))
	values, keep := must(lockstep.Upload(s, []uint32{1, 2, 3})), must(lockstep.Upload(s, []bool{true, true, true}))
	foreign := must(lockstep.Alloc[uint32](devicetest.Open(t, "cpu").Stream(), 3))
	for want, err := range map[string]error{
		"x has 3 elements and y has 2":     failure(parallel.Dot(ctx, s, x, short)),
		"y is nil":                         failure(parallel.Dot(ctx, s, none, nil)),
		"nil":                              failure(parallel.Sum[float32](ctx, s, nil)),
		"must have one":                    parallel.SumInto(s, short, x),
		"parallel.ArgMax: invalid":         failure(parallel.ArgMax(ctx, s, none)),
		"dst has 2 elements and x has 3":   parallel.InclusiveScan(s, short, x),
		"dst overlaps x,":                  parallel.ExclusiveScan(s, must(x.Slice(1, 3)), must(x.Slice(0, 2))),
		"3 elements are kept":              failure(parallel.Compact(ctx, s, short, x, keep)),
		"dst overlaps x or keep":           failure(parallel.Compact(ctx, s, x, x, keep)),
		"counts overlaps x":                parallel.Count(s, values, values),
		"cannot lay 3 bins from 1 to 1":    parallel.Histogram(s, values, x, 1, 1),
		"cannot lay 3 bins from 0 to +Inf": parallel.Histogram(s, values, x, 0, float32(math.Inf(1))),
		"3 keys and 2 values":              parallel.SortPairs(s, x, short),
		"read-only":                        parallel.SortPairs(s, x, values.ReadOnly()),
		"device":                           parallel.SortPairs(s, x, foreign),
		"parallel.Sort: ":                  parallel.Sort(s, x.ReadOnly()),
		"3 indexes and 2 values":           parallel.ScatterAdd(s, x, values, short),
	} {
		if !errors.Is(err, lockstep.ErrArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrArgument with %q", err, want)
		}
	}
	if got := must(lockstep.Download(ctx, s, x)); [3]float32(got) != [3]float32{3, 1, 2} {
		t.Errorf("refused calls changed x to %v", got)
	}
}

func TestScratchGoesBack(t *testing.T) {
	dev := devicetest.Open(t, "cpu")
	s := dev.Stream()
	x := must(lockstep.Alloc[uint8](s, 5000))
	before := dev.Memory().InUse
	if err := errors.Join(parallel.Sort(s, x), parallel.InclusiveScan(s, x, x), failure(parallel.Sum(t.Context(), s, x))); err != nil {
		t.Fatal(err)
	}
	if after := dev.Memory().InUse; after != before {
		t.Errorf("%d bytes were in use, and now %d", before, after)
	}
}

func TestStoredAccumulator(t *testing.T) {
	// -1.5 is -3 * 2^148 units. The words follow from the documented format.
	stored := must(hex.DecodeString("4c5341430120" + strings.Repeat("00", 16) + "0000d0ff" + strings.Repeat("ff", 24) + "00000000" + "bc24c654"))
	var a, b parallel.Accumulator32
	a.Add(-1.5)
	if got := must(a.MarshalBinary()); string(got) != string(stored) {
		t.Errorf("stored as %x, want %x", got, stored)
	}
	if err := b.UnmarshalBinary(stored); err != nil || b.Value() != -1.5 {
		t.Fatalf("read back %v, %v", b.Value(), err)
	}
	changed := func(i int) []byte { return append(append(stored[:i:i], stored[i]+1), stored[i+1:]...) }
	for want, data := range map[string][]byte{
		"no accumulator": nil, "format 2": changed(4), "for float64": must(parallel.Accumulator64{}.MarshalBinary()),
		"57 bytes": stored[:57], "checksum": changed(9),
	} {
		if err := b.UnmarshalBinary(data); !errors.Is(err, lockstep.ErrArgument) || !strings.Contains(err.Error(), want) || b != a {
			t.Errorf("got %v and %v, want %q and no change", err, b.Value(), want)
		}
	}
}

func TestAccumulatorsPrintAndRoundTrip(t *testing.T) {
	var narrow []parallel.Accumulator32
	var wide []parallel.Accumulator64
	for _, terms := range [][]float64{{}, {1.5, 1e-30}, {-0x1p-149}, {math.Inf(-1), 3}, {math.NaN()}} {
		var a parallel.Accumulator32
		var b parallel.Accumulator64
		for _, x := range terms {
			a.Add(float32(x))
			b.Add(x)
		}
		narrow, wide = append(narrow, a), append(wide, b)
	}
	codectest.RoundTrip(t, narrow...)
	codectest.RoundTrip(t, wide...)
	got := fmt.Sprintf("%v %.2f %s %s", narrow, &wide[1], wide[1], narrow[1].String())
	if want := "[0 1.5 -1e-45 -Inf NaN] 1.50 1.5 1.5"; got != want {
		t.Errorf("they print as %s, want %s", got, want)
	}
	for _, text := range []string{`{}`, `1.5`, `"1.5"`, `""`, string(must(json.Marshal(wide[1])))} {
		if a := narrow[1]; json.Unmarshal([]byte(text), &a) == nil || a != narrow[1] {
			t.Errorf("%s was read as an Accumulator32", text)
		}
	}
}

func TestMergeWithItself(t *testing.T) {
	var a parallel.Accumulator64
	a.Add(-0.1)
	if a.Merge(&a); a.Value() != -0.2 {
		t.Errorf("twice -0.1 is %v", a)
	}
}

func TestAccumulatorFromGoroutines(t *testing.T) {
	var a parallel.Accumulator64
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			for range 10000 {
				a.Add(float64(i) - 3.25) // the running sum keeps crossing zero
			}
		})
	}
	if wg.Wait(); a.Value() != 20000 {
		t.Errorf("got %v, want 20000", a.Value())
	}
}

// TestLongestShares gives each thread all the terms that it can take.
func TestLongestShares(t *testing.T) {
	dev := devicetest.Open(t, "cpu")
	const term = -(2 - 0x1p-23) * 0x1p33
	n := 1 << 20 * dev.Info().Units
	ctx, s, x := t.Context(), dev.Stream(), must(lockstep.Alloc[float32](dev.Stream(), n))
	if err := lockstep.Fill(s, x, term); err != nil {
		t.Fatal(err)
	}
	if got, want := must(parallel.ExactSum(ctx, s, x)), float32(term*float64(n)); got != want {
		t.Errorf("the sum is %v, want %v", got, want)
	}
	if err := lockstep.Fill(s, must(x.Slice(n-5000, n)), 1); err != nil {
		t.Fatal(err)
	}
	if got := must(parallel.ArgMax(ctx, s, x)); got != n-5000 {
		t.Errorf("the first greatest is at %d, want %d", got, n-5000)
	}
}

// TestSortSmallWords has whole batches of one digit, and values narrower than keys.
func TestSortSmallWords(t *testing.T) {
	s := devicetest.Open(t, "cpu").Stream()
	const n = 20000
	keys, values, want := make([]int16, n), make([][3]uint8, n), make([][3]uint8, n)
	for i := range keys {
		keys[i], values[i] = -int16(i/(n/2)), [3]uint8{uint8(i), uint8(i >> 8), 7}
		want[(i+n/2)%n] = values[i]
	}
	sorted, carried := must(lockstep.Upload(s, keys)), must(lockstep.Upload(s, values))
	if err := parallel.SortPairs(s, sorted, carried); err != nil {
		t.Fatal(err)
	}
	if slices.Sort(keys); !slices.Equal(must(lockstep.Download(t.Context(), s, sorted)), keys) {
		t.Error("the keys are not sorted")
	}
	if !slices.Equal(must(lockstep.Download(t.Context(), s, carried)), want) {
		t.Error("the values did not keep their order")
	}
}

func TestNamedTypes(t *testing.T) {
	type (
		mass  float32
		tally int32
	)
	ctx, s := t.Context(), devicetest.Open(t, "cpu").Stream()
	x, bins := must(lockstep.Upload(s, []mass{1e8, -1, -1e8, -2})), must(lockstep.Alloc[tally](s, 2))
	if err := errors.Join(parallel.Sort(s, x), parallel.Histogram(s, bins, x, -2, 6)); err != nil {
		t.Fatal(err)
	}
	sorted, counts := must(lockstep.Download(ctx, s, x)), must(lockstep.Download(ctx, s, bins))
	if sum := must(parallel.ExactSum(ctx, s, x)); sum != -3 || !slices.IsSorted(sorted) || [2]tally(counts) != [2]tally{2, 0} {
		t.Errorf("got the sum %v, the order %v and the counts %v", sum, sorted, counts)
	}
}

// TestDeepScan has tiles of tiles of tiles.
func TestDeepScan(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		if dev.Info().ID == "cpu:reference" && !*large {
			t.Skip("slow; needs -large")
		}
		s, x := dev.Stream(), must(lockstep.Alloc[float32](dev.Stream(), 1024*1024+3))
		defer x.Close()
		if err := errors.Join(lockstep.Fill(s, x, 1), parallel.InclusiveScan(s, x, x)); err != nil {
			t.Fatal(err)
		}
		for i, v := range must(lockstep.Download(t.Context(), s, x)) {
			if v != float32(i+1) {
				t.Fatalf("element %d is %v", i, v)
			}
		}
	})
}

func TestPast2To31(t *testing.T) {
	if !*large {
		t.Skip("needs -large")
	}
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		if dev.Info().ID == "cpu:reference" {
			t.Skip("would take many minutes")
		}
		const n = 1<<31 + 1<<13
		ctx, s, x := t.Context(), dev.Stream(), must(lockstep.Alloc[float32](dev.Stream(), n))
		defer x.Close()
		if err := errors.Join(lockstep.Fill(s, x, 1), lockstep.Fill(s, must(x.Slice(n-1, n)), 1025)); err != nil {
			t.Fatal(err)
		}
		// No partial sum of these needs rounding.
		sum, exact, last := must(parallel.Sum(ctx, s, x)), must(parallel.ExactSum(ctx, s, x)), must(parallel.ArgMax(ctx, s, x))
		if sum != n+1024 || exact != n+1024 || last != n-1 {
			t.Errorf("got the sums %f and %f and the index %d, want %d and %d", sum, exact, last, n+1024, n-1)
		}
	})
}

// TestLongSort has more batches than the device runs at once, so that a group counts several.
func TestLongSort(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		if dev.Info().ID == "cpu:reference" && dev.Info().Units > 4 && !*large {
			t.Skip("slow; needs -large")
		}
		r, keys := rand.New(rand.NewPCG(1, 2)), make([]uint8, (8*dev.Info().Units+3)*3840-5)
		order := make([]int32, len(keys))
		for i := range keys {
			keys[i], order[i] = uint8(r.Uint32()), int32(i)
		}
		s := dev.Stream()
		sorted, carried := must(lockstep.Upload(s, keys)), must(lockstep.Upload(s, order))
		if err := parallel.SortPairs(s, sorted, carried); err != nil {
			t.Fatal(err)
		}
		slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(keys[a], keys[b]) })
		if !slices.Equal(must(lockstep.Download(t.Context(), s, carried)), order) {
			t.Error("the values are not in the stable order of their keys")
		}
		if slices.Sort(keys); !slices.Equal(must(lockstep.Download(t.Context(), s, sorted)), keys) {
			t.Error("the keys are not sorted")
		}
	})
}

// TestScatterScratch holds ScatterAdd to its bound.
func TestScatterScratch(t *testing.T) {
	const n = 4096
	for _, elements := range []int{1, n / 9, n * 2 / 3, 1 << 20} {
		dev := must(lockstep.Open("cpu"))
		defer dev.Close()
		s := dev.Stream()
		dst, index, values := must(lockstep.Alloc[float64](s, elements)), must(lockstep.Alloc[int](s, n)), must(lockstep.Alloc[float64](s, n))
		before := dev.Memory().Reserved
		if err := errors.Join(parallel.ScatterAdd(s, dst, index, values), s.Sync(t.Context())); err != nil {
			t.Fatal(err)
		}
		if took := dev.Memory().Reserved - before; took > 64*n+16<<10 {
			t.Errorf("%d values into %d elements took %d bytes", n, elements, took)
		}
	}
}
