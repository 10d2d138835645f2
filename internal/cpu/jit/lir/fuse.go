package lir

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// fuseLoads joins each scalar load that is only extended by its sign, or only put in every
// lane, with that operation.
func (f *Func) fuseLoads() {
	uses := make([]int32, f.NumInstrs)
	count := func(values []*Instr) {
		for _, v := range values {
			if v != nil {
				uses[v.ID]++
			}
		}
	}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			count(in.Operands())
		}
		count(b.End.Args[:])
		count(b.Outs)
	}
	for _, b := range f.Blocks {
		for i := 1; i < len(b.Instrs); i++ {
			load, in := b.Instrs[i-1], b.Instrs[i]
			if in.Args[0] != load || load.Op != ir.Load || load.Mem != ir.MemI32 || uses[load.ID] != 1 {
				continue
			}
			switch {
			case in.Op == ir.SExt && in.Type == I64:
				in.Op = LoadSigned
			case in.Op == Splat && in.Type == V32:
				in.Op = LoadSplat
			default:
				continue
			}
			in.Mem, in.Args, in.Shift, in.Imm, in.Source = load.Mem, load.Args, load.Shift, load.Imm, load.Source
			b.Instrs[i-1] = nil
		}
		b.Instrs = slices.DeleteFunc(b.Instrs, func(in *Instr) bool { return in == nil })
	}
}
