package lir

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// cost is a rough guess of op's time, in simple instructions.
func cost(op Op) int64 {
	switch {
	case op == Gather || op == Scatter || op.IsAtomic():
		return 30
	case op == ir.FDiv || op == ir.Sqrt || op == ir.DivU || op == Switch:
		return 8
	default:
		return 1
	}
}

// Cost guesses the time that f takes on its usual path, once it has been
// allocated. It is for comparing two functions with the same loops.
func (f *Func) Cost() (total float64) {
	for _, b := range f.Blocks {
		if b.Heat != Hot {
			continue
		}
		n := int64(1 + len(b.Moves)/2)
		for _, in := range b.Instrs {
			if n += cost(in.Op); in.Loc.Kind == Slot {
				n++
			}
		}
		total += float64(n) * b.Frequency()
	}
	return total
}

// Diverges reports whether the usual path has a loop that lanes may leave one by one.
func (f *Func) Diverges() bool {
	return slices.ContainsFunc(f.Blocks, func(b *Block) bool {
		return b.Heat == Hot && b.Loop != nil && b.Loop.Header == b &&
			slices.ContainsFunc(b.Params, func(p *Instr) bool { return p.Type.IsMask() })
	})
}

// roundCost is the cost of going round a loop that does nothing.
const roundCost = 4

// missCost is how many times its cost an access may take, for missing the caches.
const missCost = 8

// pricePolls makes each Poll take the fuel that one round of its loop may cost.
func (f *Func) pricePolls() {
	before := make([]int64, len(f.Blocks)) // the cost of the blocks before each
	var total int64
	for i, block := range f.Blocks {
		before[i] = total
		times := int64(1)
		if block.Loop != nil { // most such loops stay far below their bound, and a slice need not be exact
			times = max(block.Loop.MaxRounds/8, 1)
		}
		for _, in := range block.Instrs {
			switch {
			case in.Op == Poll:
				in.Imm = roundCost + total - before[block.Loop.Header.Index]
			case block.Heat == Cold:
			case in.Mem != ir.NoMem:
				total += times * missCost * cost(in.Op)
			default:
				total += times * cost(in.Op)
			}
		}
	}
}
