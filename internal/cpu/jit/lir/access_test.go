package lir

import (
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

func TestAccessHoistsInvariantPartOfIndex(t *testing.T) {
	b := NewBuilder(32)
	field := func(offset int64) *Instr { return b.Access(ir.Load, I64, ir.MemI64, b.InFrame(offset)) }
	base, row := field(0), field(8)
	b.Loop()
	k := b.Carry(I64, b.Int(I64, 0))
	load := b.Access(ir.Load, I32, ir.MemI32, Address{Base: base, Index: b.OpInt(ir.Mul, b.Op(ir.Add, row, k), 4)})
	if load.Args[0] != b.Op(ir.Add, base, b.OpInt(ir.Shl, row, 2)) || b.inLoop(load.Args[0]) || load.Args[1] != k || load.Shift != 2 {
		t.Errorf("want base+4*row ahead of the loop and 4*k in it, got %+v", load)
	}
}
