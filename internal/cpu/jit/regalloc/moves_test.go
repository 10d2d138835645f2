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
	type place struct {
		lir.Type
		lir.Loc
	}
	var places []place
	for n := range int32(4) {
		for _, t := range []lir.Type{lir.I64, lir.V32} {
			places = append(places, place{t, lir.Loc{Kind: lir.Register, N: n}}, place{t, lir.Loc{Kind: lir.Slot, N: 64*n + int32(t)}})
		}
	}
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		holds := map[place]place{} // where each place's content was at first
		for _, p := range places {
			holds[p] = p
		}
		want, jump := map[place]place{}, &lir.Block{Succs: [2]*lir.Block{{}}}
		for _, to := range places {
			from := places[r.IntN(len(places))]
			if want[to] = to; from.Type == to.Type {
				want[to] = from
				jump.Outs = append(jump.Outs, &lir.Instr{Type: from.Type, Loc: from.Loc})
				jump.Succs[0].Params = append(jump.Succs[0].Params, &lir.Instr{Type: to.Type, Loc: to.Loc})
			}
		}
		moves := Moves(jump, twoClasses{})
		for _, m := range moves {
			holds[place{m.Type, m.To}] = holds[place{m.Type, m.From}]
		}
		for _, p := range places {
			if holds[p] != want[p] {
				t.Fatalf("%v has %v, want %v, after %v", p, holds[p], want[p], moves)
			}
		}
	}
}
