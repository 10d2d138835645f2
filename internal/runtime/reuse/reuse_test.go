package reuse

import (
	"slices"
	"testing"
)

func TestSlicesKeepTheirElementsAndTheirMemory(t *testing.T) {
	var s []int
	fill := func() {
		Resize(&s, 0)
		for i := range 5 {
			*Extend(&s) = i
		}
	}
	if fill(); !slices.Equal(s, []int{0, 1, 2, 3, 4}) {
		t.Errorf("got %v", s)
	}
	if n := testing.AllocsPerRun(10, fill); n != 0 {
		t.Errorf("filling it again takes %v allocations", n)
	}
	if got := Resize(&s, 100); len(got) != 100 || len(s) != 100 || &got[0] != &s[0] {
		t.Errorf("resized to %d elements, and %d are returned", len(s), len(got))
	}
}
