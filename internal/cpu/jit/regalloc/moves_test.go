package regalloc

import (
	"math/rand/v2"
	"testing"

	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// twoClasses has scalar registers and vector registers, with the same numbers.
type twoClasses struct{ lir.Machine }

func (twoClasses) Class(t lir.Type) lir.Class {
	if t.IsScalar() {
		return 0
	}
	return 1
}

func TestMovesActAtOnce(t *testing.T) {
	type location struct {
		lir.Type
		lir.Loc
	}
	var places []location
	for n := range int32(4) {
		for _, t := range []lir.Type{lir.I64, lir.V32} {
			places = append(places, location{t, lir.Loc{Kind: lir.Register, N: n}}, location{t, lir.Loc{Kind: lir.Slot, N: 64*n + int32(t)}})
		}
	}
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		holds := map[location]location{} // where each location's content was at first
		for _, p := range places {
			holds[p] = p
		}
		want, wanted := map[location]location{}, []lir.Move(nil)
		for _, to := range places {
			from := places[r.IntN(len(places))]
			if want[to] = to; from.Type == to.Type && from != to {
				want[to] = from
				wanted = append(wanted, lir.Move{Type: to.Type, To: to.Loc, From: from.Loc})
			}
		}
		moves := sequentialize(wanted, twoClasses{})
		for _, m := range moves {
			holds[location{m.Type, m.To}] = holds[location{m.Type, m.From}]
		}
		for _, p := range places {
			if holds[p] != want[p] {
				t.Fatalf("%v has %v, want %v, after %v", p, holds[p], want[p], moves)
			}
		}
	}
}
