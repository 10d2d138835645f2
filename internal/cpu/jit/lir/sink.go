package lir

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// sink moves each pure instruction that only one side of a branch needs to that
// side, unless that is in another loop, or would keep more values alive.
func (f *Func) sink() {
	needed := make([]*Block, f.NumInstrs) // by ID: the last block that dominates all uses
	need := func(values []*Instr, at *Block) {
		for _, v := range values {
			switch {
			case v == nil || v.Block == nil:
			case needed[v.ID] == nil:
				needed[v.ID] = at
			case needed[v.ID] != v.Block && at.depth-v.Block.depth > maxSink:
				needed[v.ID] = v.Block
			case needed[v.ID] != v.Block:
				needed[v.ID] = commonDominator(needed[v.ID], at)
			}
		}
	}
	prolongs := func(in *Instr, until *Block) (values int) {
		for _, v := range in.Operands() {
			if v != nil && v.Op != ir.Const && v.Op != Frame && needed[v.ID] != until {
				values++
			}
		}
		return values
	}
	sunk := make([][]*Instr, len(f.Blocks)) // in reverse
	for _, b := range slices.Backward(f.Blocks) {
		need(b.End.Args[:], b)
		need(b.Outs, b)
		for _, in := range slices.Backward(b.Instrs) {
			if side := sideOf(b, needed[in.ID]); side != nil && isPure(in.Op) && in.Data == "" && prolongs(in, side) <= 1 {
				in.Block, sunk[side.Index] = side, append(sunk[side.Index], in)
			}
			need(in.Operands(), in.Block)
		}
	}
	for i, b := range f.Blocks {
		slices.Reverse(sunk[i])
		b.Instrs = slices.Insert(slices.DeleteFunc(b.Instrs, func(in *Instr) bool { return in.Block != b }), 0, sunk[i]...)
	}
}

// maxSink bounds the way down the dominator tree, which keeps the time linear.
const maxSink = 32

// sideOf returns the last block on the way down from one block to another that
// starts a side of a branch, in the same loop as the first. It may be nil.
func sideOf(from, to *Block) *Block {
	if to == nil || to.depth-from.depth > maxSink {
		return nil
	}
	for ; to.depth > from.depth; to = to.idom {
		if to.idom.End.Op == Branch && to.preds == nil && to.Loop == from.Loop {
			return to
		}
	}
	return nil
}
