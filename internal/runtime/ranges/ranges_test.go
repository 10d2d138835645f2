package ranges_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep/internal/runtime/ranges"
)

func TestAgainstAValueForEachByte(t *testing.T) {
	for _, size := range []int{20, 4000} { // one block, and several
		compare(t, size)
	}
}

func compare(t *testing.T, size int) {
	r := rand.New(rand.NewPCG(1, 0))
	var m ranges.Map[int]
	model := make([]int, size)
	pick := func() (lo, hi int) {
		lo = r.IntN(len(model))
		if r.IntN(2000) == 0 {
			return lo, size
		}
		return lo, min(size, lo+1+r.IntN(6))
	}
	odd := func(v int) bool { return v%2 == 1 }
	for step := 1; step < 10_000; step++ {
		lo, hi := pick()
		removes := r.IntN(2) == 0
		if removes {
			m.Remove(lo, hi, odd)
		} else {
			m.Set(lo, hi, step)
		}
		for i := lo; i < hi; i++ {
			if !removes {
				model[i] = step
			} else if odd(model[i]) {
				model[i] = 0
			}
		}

		got := make([]int, size)
		if lo, hi = pick(); step%100 == 0 {
			lo, hi = 0, size
		}
		for e := range m.Meeting(lo, hi) {
			if e.Hi <= lo || hi <= e.Lo {
				t.Fatalf("step %d: %+v does not meet %d:%d", step, e, lo, hi)
			}
			for i := e.Lo; i < e.Hi; i++ {
				got[i] += e.Value
			}
		}
		if !slices.Equal(got[lo:hi], model[lo:hi]) {
			t.Fatalf("step %d: got %v, want %v", step, got[lo:hi], model[lo:hi])
		}
	}
}
