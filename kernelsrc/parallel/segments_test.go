package parallel_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

func TestBadSegments(t *testing.T) {
	s := devicetest.Open(t, "cpu").Stream()
	data := []int32{3, 1, 2, 0, 5, 4}
	x, two, pair, six := must(lockstep.Upload(s, data)), must(lockstep.Alloc[int32](s, 2)), must(lockstep.Alloc[int32](s, 2)), must(lockstep.Alloc[int32](s, 6))
	floats, rows, head := must(lockstep.Alloc[float32](s, 6)), parallel.Rows(2, 3, 3), must(x.Slice(0, 2))
	for want, err := range map[string]error{
		"zero value":                              parallel.SumEach(s, two, x, parallel.Segments{}),
		"-1 rows":                                 parallel.SumEach(s, two, x, parallel.Rows(-1, 3, 3)),
		"3 columns and a stride of 2":             parallel.MaxEach(s, two, x, parallel.Columns(2, 3, 2)),
		"stride of 4 do not fit 6":                parallel.SumEach(s, two, x, parallel.Rows(2, 3, 4)),
		"9223372036854775807 do not fit":          parallel.SortEach(s, x, parallel.Rows(3, 1, math.MaxInt), parallel.Ascending),
		"3 segments, and dst is for 2":            parallel.SumEach(s, two, x, parallel.Columns(2, 3, 3)),
		"no offsets":                              parallel.SumEach(s, two, x, parallel.Offsets[int](nil)),
		"overlaps the offsets":                    parallel.InclusiveScanEach(s, x, x, parallel.Offsets(head)),
		"2 keys and 6 elements":                   parallel.SumEach(s, two, x, parallel.Runs(pair)),
		"0 keys":                                  parallel.SumEach(s, two, x, parallel.Runs[int8](nil)),
		"dst overlaps x":                          parallel.MinEach(s, head, x, rows),
		"dst overlaps y":                          parallel.DotEach(s, head, six, x, rows),
		"x has 6 elements and y has 2":            parallel.DotEach(s, two, x, pair, rows),
		"neither Ascending nor Descending":        parallel.SortEach(s, x, rows, 2),
		"read-only":                               parallel.SortPairsEach(s, x, six.ReadOnly(), parallel.Columns(2, 3, 3), parallel.Ascending),
		"index overlaps keys":                     parallel.ArgSort(s, x, x, parallel.Ascending),
		"k is -1":                                 parallel.TopK(s, two, pair, x, -1, parallel.Ascending),
		"must have k = 3":                         parallel.TopK(s, two, pair, x, 3, parallel.Ascending),
		"2 segments, and dst is for 1":            parallel.TopKEach(s, two, pair, x, 2, rows, parallel.Ascending),
		"two of dst, index and x overlap":         parallel.TopK(s, two, two, x, 2, parallel.Ascending),
		"no whole rows of 4":                      parallel.ScatterAddRows(s, floats, two, floats, 4),
		"2 indexes and 6 values, in rows of 2":    parallel.ScatterAddRows(s, floats, two, floats, 2),
		"ScatterAddRows: invalid argument: cols ": parallel.ScatterAddRows(s, floats, two, floats, 0),
	} {
		if !errors.Is(err, lockstep.ErrArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrArgument with %q", err, want)
		}
	}
	if got := must(lockstep.Download(t.Context(), s, x)); !slices.Equal(got, data) {
		t.Errorf("refused calls changed x to %v", got)
	}
}

// TestTopKInParts has a row for several cores, with ties in each part.
func TestTopKInParts(t *testing.T) {
	s := devicetest.Open(t, "cpu").Stream()
	data, want := make([]float32, 100003), []int32{}
	for i := 0; i < len(data); i += 10007 {
		data[i], want = 1, append(want, int32(i))
	}
	want = append(want, 1, 2)
	dst, index := must(lockstep.Alloc[float32](s, len(want))), must(lockstep.Alloc[int32](s, len(want)))
	if err := parallel.TopK(s, dst, index, must(lockstep.Upload(s, data)), len(want), parallel.Descending); err != nil {
		t.Fatal(err)
	}
	if got := must(lockstep.Download(t.Context(), s, index)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// A CPU cuts the columns of a wide matrix into shorter parts than conformance reaches. A tall one has
// more blocks than a row of their sums holds.
func TestColumnsOfLargeMatrices(t *testing.T) {
	s, r := devicetest.Open(t, "cpu").Stream(), rand.New(rand.NewPCG(1, 2))
	data := make([]float32, 8200*515)
	for i := range data {
		data[i] = r.Float32() - 0.5
	}
	x := must(lockstep.Upload(s, data))
	for _, shape := range [][2]int{{65, 515}, {257, 515}, {4096, 515}, {4097, 515}, {8200, 515}, {256 * 8192, 2}, {257*8192 + 5, 2}} {
		rows, cols := shape[0], shape[1]
		dst := must(lockstep.Alloc[float32](s, cols))
		if err := parallel.SumEach(s, dst, x, parallel.Columns(rows, cols, cols)); err != nil {
			t.Fatal(err)
		}
		got := contents(s, dst)
		for c := 0; c < cols; c += 64 {
			column := make([]float32, rows)
			for i := range column {
				column[i] = data[i*cols+c]
			}
			if want := must(parallel.Sum(t.Context(), s, must(lockstep.Upload(s, column)))); got[c] != want {
				t.Errorf("column %d of %d rows: got %v, want %v", c, rows, got[c], want)
			}
		}
	}
}

// TestScanOfLongSegment has so many tiles that on a GPU each lane adds up lines of their sums.
func TestScanOfLongSegment(t *testing.T) {
	const start, n = 77, 1<<19 + 1<<16 + 1041
	r, data := rand.New(rand.NewPCG(3, 4)), make([]float32, start+n)
	for i := range data {
		data[i] = r.Float32() - 0.5
	}
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		s := dev.Stream()
		x, alone := must(lockstep.Upload(s, data)), must(lockstep.Upload(s, data[start:]))
		by := parallel.Offsets(must(lockstep.Upload(s, []int32{0, start, start + n})))
		if err := errors.Join(parallel.InclusiveScanEach(s, x, x, by), parallel.InclusiveScan(s, alone, alone)); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(contents(s, x)[start:], contents(s, alone)) {
			t.Error("the segment's sums differ from those that it has alone")
		}
	})
}

// TestExtremesOfManyLongRows has enough rows for a GPU to give each to one group. A row's greatest element occurs twice.
func TestExtremesOfManyLongRows(t *testing.T) {
	const cols, stride = 8203, 8205
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		s, r, rows := dev.Stream(), rand.New(rand.NewPCG(5, 6)), 3*dev.Info().Units
		data, values, places := make([]float32, rows*stride), make([]float32, rows), make([]int32, rows)
		for i := range rows {
			at := cols - 2 - r.IntN(min(i*i*i+1, cols-1))
			values[i], places[i] = float32(i+1), int32(at)
			data[i*stride+at], data[i*stride+cols-1], data[i*stride+cols] = values[i], values[i], 1e9
		}
		x, by := must(lockstep.Upload(s, data)), parallel.Rows(rows, cols, stride)
		dst, index := must(lockstep.Alloc[float32](s, rows)), must(lockstep.Alloc[int32](s, rows))
		if err := errors.Join(parallel.MaxEach(s, dst, x, by), parallel.ArgMaxEach(s, index, x, by)); err != nil {
			t.Fatal(err)
		}
		if got, at := contents(s, dst), contents(s, index); !slices.Equal(got, values) || !slices.Equal(at, places) {
			t.Errorf("got %v at %v, want %v at %v", got, at, values, places)
		}
	})
}
