package regalloc

import "github.com/lockstep-go/lockstep/internal/cpu/jit/lir"

// sequentialize orders the moves of a parallel copy, so that none overwrites what another has yet to read.
func sequentialize(wanted []lir.Move, m lir.Machine) []lir.Move {
	type location struct {
		class lir.Class
		loc   lir.Loc
	}
	if len(wanted) < 2 {
		return wanted
	}
	source := func(i int) location { return location{m.Class(wanted[i].Type), wanted[i].From} }
	target := func(i int) location { return location{m.Class(wanted[i].Type), wanted[i].To} }
	readers, writer := map[location]int{}, map[location]int{} // among the moves still to make
	for i := range wanted {
		readers[source(i)]++
		writer[target(i)] = i
	}

	moves := make([]lir.Move, 0, len(wanted))
	var saved location // whose old value the spare register holds
	// unwind makes the move into p if nothing more reads p, and then those that this frees.
	unwind := func(p location) {
		for i, ok := writer[p]; ok && readers[p] == 0; i, ok = writer[p] {
			delete(writer, p)
			move := wanted[i]
			if p = source(i); p == saved && move.From.Kind != lir.Nowhere {
				move.From = lir.Loc{Kind: lir.Spare}
			}
			moves = append(moves, move)
			readers[p]--
		}
	}
	for i := range wanted {
		unwind(target(i))
	}
	for i, move := range wanted { // only cycles are left
		if _, ok := writer[target(i)]; ok {
			saved, readers[target(i)] = target(i), 0
			moves = append(moves, lir.Move{Type: move.Type, To: lir.Loc{Kind: lir.Spare}, From: move.To})
			unwind(saved)
		}
	}
	return moves
}
