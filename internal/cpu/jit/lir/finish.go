package lir

import "slices"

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
	f.fuseLoads()
	f.sink()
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
