package parallel

import (
	"errors"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

// TestCoresHaveNoRaces gives cpu:check the kernels that conformance runs only on other CPUs.
func TestCoresHaveNoRaces(t *testing.T) {
	defer func(all []string) { interpreters = all }(interpreters)
	interpreters = nil

	const n = 2*leastForCore + 3
	s := devicetest.Open(t, "cpu:check").Stream()
	index, values, want := make([]int16, n), make([]float32, n), make([]float32, 7)
	for i := range index {
		// Each element's large terms cancel, and push its small ones out into a cell.
		index[i], values[i] = int16(i/5%len(want)), []float32{0x1p80, 0x1p40, 1, -0x1p80, -0x1p40}[i%5]
		if i%5 == 2 {
			want[index[i]]++
		}
	}
	keys, err1 := lockstep.Upload(s, index)
	terms, err2 := lockstep.Upload(s, values)
	sums, err3 := lockstep.Alloc[float32](s, len(want))
	if err := errors.Join(err1, err2, err3, SortPairs(s, keys, terms), ScatterAdd(s, sums, keys, terms)); err != nil {
		t.Fatal(err)
	}
	if got, err := lockstep.Download(t.Context(), s, sums); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}

	// The same terms go through buckets, and are left in doubt there.
	if err := job.Run(t.Name(), s, func(j *job.Job) { scatterByBuckets(j, sums, keyed[int16, float32]{keys, terms}) }); err != nil {
		t.Fatal(err)
	}
	if got, err := lockstep.Download(t.Context(), s, sums); err != nil || got[0] != 2*want[0] {
		t.Errorf("got %v and %v, want twice %v", got, err, want)
	}

	// One segment is short, and one has two pieces.
	offsets, err1 := lockstep.Upload(s, []int32{0, 300, 300 + block + 50})
	ones, err2 := lockstep.Upload(s, slices.Repeat([]float32{1}, 2*block))
	totals, err3 := lockstep.Alloc[float32](s, 2)
	for _, each := range []func(*lockstep.Stream, *lockstep.Buffer[float32], *lockstep.Buffer[float32], Segments) error{SumEach[float32], ExactSumEach[float32]} {
		if err := errors.Join(err1, err2, err3, MaxEach(s, totals, ones, Offsets(offsets)), each(s, totals, ones, Offsets(offsets))); err != nil {
			t.Fatal(err)
		}
		if got, err := lockstep.Download(t.Context(), s, totals); err != nil || !slices.Equal(got, []float32{300, block + 50}) {
			t.Errorf("the segments' sums are %v, with %v", got, err)
		}
	}

	if err := ExactScan(s, ones, ones); err != nil {
		t.Fatal(err)
	}
	if got, err := lockstep.Download(t.Context(), s, ones); err != nil || !slices.IsSorted(got) || got[len(got)-1] != 2*block {
		t.Errorf("the exact scan of ones is wrong, or fails with %v", err)
	}

	// A core's scan has a launch for the tiles' sums, which a GPU's has only when it is very long.
	if err := errors.Join(lockstep.Fill(s, keys, 1), InclusiveScan(s, keys, keys)); err != nil {
		t.Fatal(err)
	}
	if got, err := lockstep.Download(t.Context(), s, keys); err != nil || !slices.IsSorted(got) || got[n-1] != n {
		t.Errorf("the scan of %d ones is wrong, or fails with %v", n, err)
	}
}
