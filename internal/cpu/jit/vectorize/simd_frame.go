package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

func (g *simdGen) loadHeader(offset int64) *lir.Instr {
	return g.b.Access(ir.Load, lir.I64, ir.MemI64, g.b.InFrame(offset))
}

func (g *simdGen) loadFixedHeader(offset int64) *lir.Instr {
	return g.b.Access(lir.Invariant, lir.I64, ir.MemI64, g.b.InFrame(offset))
}

func (g *simdGen) storeHeader(offset int64, x *lir.Instr) {
	g.b.Store(memOf(x.Type), g.b.InFrame(offset), x)
}

// argument returns a scalar of the argument block.
func (g *simdGen) argument(mem ir.Mem, offset int64) *lir.Instr {
	return g.b.Access(lir.Invariant, scalarType(mem.Type()), mem, lir.Address{Base: g.loadFixedHeader(frame.Block), Disp: offset})
}

// length returns the number of elements in a buffer.
func (g *simdGen) length(buffer *ir.Object) *lir.Instr {
	return g.argument(ir.MemI64, int64(buffer.Offset)+8)
}

// scratch returns the start of a row of the frame's scratch memory.
func (g *simdGen) scratch(row int) lir.Address {
	return g.b.InFrame(frame.Scratch + int64(row*8*frame.MaxLanes))
}

// scratchLane returns the address of a lane in a row that holds vectors of type t.
func (g *simdGen) scratchLane(row int, t lir.Type, lane *lir.Instr) lir.Address {
	at := g.scratch(row)
	at.Index, at.Shift = lane, uint8(1+t.Bits()/32)
	return at
}

// storeVectors stores vectors side by side.
func (g *simdGen) storeVectors(at lir.Address, vectors []*lir.Instr) {
	for i, x := range vectors {
		g.b.Store(memOf(x.Type), at.Plus(int64(i*g.machine.VectorBytes())), x)
	}
}

// loadVectors undoes storeVectors.
func (g *simdGen) loadVectors(at lir.Address, t lir.Type) []*lir.Instr {
	return g.each(t, func(i int) *lir.Instr {
		return g.b.Access(ir.Load, t, memOf(t), at.Plus(int64(i*g.machine.VectorBytes())))
	})
}
