package parallel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// An estimate that is sure of its sum with a cell must be right, even beside a tie that only a lost term breaks.
func TestEstimateWithCell(t *testing.T) {
	r, sureInDoubt, unsure := rand.New(rand.NewPCG(13, 14)), 0, 0
	for range 20000 {
		var e estimate[float32]
		rest, all := make([]uint32, cell32), make([]uint32, cell32)
		for k := range 6 {
			v := float32(math.Ldexp(float64(2*r.IntN(2)-1), -24*r.IntN(4)-r.IntN(2)*r.IntN(30)))
			if addTerm(all, v); k < 2 {
				addTerm(rest, v)
			} else {
				e.add(v)
			}
		}
		switch got, sure := e.valueWith(rest); {
		case !sure:
			unsure++
		case got != round[float32](all):
			t.Fatalf("%+v is sure of %g, want %g", e, got, round[float32](all))
		case e.doubt != 0:
			sureInDoubt++
		}
	}
	if sureInDoubt == 0 || unsure == 0 {
		t.Errorf("%d were sure in spite of a doubt, and %d unsure; want some of each", sureInDoubt, unsure)
	}
}
