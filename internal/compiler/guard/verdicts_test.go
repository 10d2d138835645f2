package guard

import (
	"strconv"
	"testing"
)

func TestVerdicts(t *testing.T) {
	var v verdicts
	inputs := func(n int) []stridedRange { return []stridedRange{single(7), single(int64(n))} }
	for n := range maxVerdicts + 3 {
		v.add(inputs(n), strconv.Itoa(n))
	}
	for n := range maxVerdicts + 4 {
		got, ok := v.lookUp(inputs(n))
		if want := n >= maxVerdicts && n < maxVerdicts+3; ok != want || ok && got != strconv.Itoa(n) {
			t.Errorf("launch %d: got %q, %v", n, got, ok)
		}
	}
	v.byHash[hashOf(inputs(0))] = v.byHash[hashOf(inputs(maxVerdicts))]
	if got, ok := v.lookUp(inputs(0)); ok {
		t.Errorf("a launch with the same hash as another got its verdict, %q", got)
	}
}
