package lir

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// Finish returns the function, without the instructions and parameters that
// nothing needs. The builder is then spent.
func (b *Builder) Finish() *Func {
	f := b.Func
	live := f.live()
	for _, block := range f.Blocks {
		block.Instrs = slices.DeleteFunc(block.Instrs, func(in *Instr) bool { return !live[in.ID] || in.Block != block })
		kept := block.Outs[:0:0]
		for i, out := range block.Outs {
			if live[block.Succs[0].Params[i].ID] {
				kept = append(kept, out)
			}
		}
		block.Outs = kept
	}
	for _, block := range f.Blocks {
		block.Params = slices.DeleteFunc(block.Params, func(p *Instr) bool { return !live[p.ID] })
	}
	f.pricePolls()
	return &f
}

// live returns, by ID, which values some effect depends on.
func (f *Func) live() []bool {
	live := make([]bool, f.NumInstrs)
	given := make([][]*Instr, f.NumInstrs) // to each parameter
	var work []*Instr
	need := func(values ...*Instr) {
		for _, v := range values {
			if v != nil && !live[v.ID] {
				live[v.ID], work = true, append(work, v)
			}
		}
	}
	for _, block := range f.Blocks {
		for _, in := range block.Instrs {
			if hasEffect(in.Op) {
				need(in)
			}
		}
		need(block.End.Args[:]...)
		for i, out := range block.Outs {
			p := block.Succs[0].Params[i]
			given[p.ID] = append(given[p.ID], out)
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		need(v.Operands()...)
		need(given[v.ID]...)
	}
	return live
}

// pricePolls makes each Poll burn what one round of its loop may cost.
func (f *Func) pricePolls() {
	before := make([]int64, len(f.Blocks)) // the cost of the blocks before each
	var total int64
	for i, block := range f.Blocks {
		before[i] = total
		for _, in := range block.Instrs {
			if in.Op == Poll {
				in.Imm = roundCost + total - before[block.Loop.Header.Index]
			} else if block.Heat != Cold {
				total += cost(in.Op)
			}
		}
	}
}

// roundCost is the cost of going round a loop that does nothing.
const roundCost = 4

// cost is a rough guess of op's time, in simple instructions.
func cost(op Op) int64 {
	switch {
	case op == Gather || op == Scatter || op.IsAtomic():
		return 100
	case op.IsAccess() || op == ir.FDiv || op == ir.Sqrt || op == ir.DivU:
		return 8
	default:
		return 1
	}
}
