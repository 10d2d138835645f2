package vectorize

import (
	"math"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// TestRefineSqrt holds for any processor, since it tries every estimate that one
// may give. The last step errs by about 2^-22 of a unit, so only roots that are
// much closer to a tie than those tried here could round the wrong way.
func TestRefineSqrt(t *testing.T) {
	g := &simdGen{b: lir.NewBuilder(4)}
	x, estimate := g.b.Emit(lir.Instr{Op: ir.Load, Type: lir.V32}), g.b.Emit(lir.Instr{Op: ir.Load, Type: lir.V32, Imm: 4})
	root := g.refineSqrt(x, estimate)
	values := make([]uint64, g.b.NumInstrs)
	evaluate := func() uint64 {
		for _, in := range g.b.Here().Instrs {
			switch in.Op {
			case ir.Load:
			case ir.Const:
				values[in.ID] = uint64(uint32(in.Words()[0]))
			case ir.Xor:
				values[in.ID] = values[in.Args[0].ID] ^ values[in.Args[1].ID]
			default:
				var args [3]uint64
				for i, a := range in.Args[:3] {
					if a != nil {
						args[i] = values[a.ID]
					}
				}
				values[in.ID] = ir.Eval(in.Op, ir.F32, ir.F32, args[0], args[1], args[2])
			}
		}
		return values[root.ID]
	}
	bits := func(x float64) uint64 { return uint64(math.Float32bits(float32(x))) }
	tried := 0
	for n := bits(1); n < bits(4); n++ {
		exact := math.Sqrt(float64(math.Float32frombits(uint32(n))))
		if _, part := math.Modf(exact * 0x1p23); math.Abs(part-0.5) > 0x1p-18 {
			continue
		}
		tried++
		for e := bits((1-0x1p-14)/exact) - 1; e <= bits((1+0x1p-14)/exact)+1; e++ {
			if values[x.ID], values[estimate.ID] = n, e; evaluate() != bits(exact) {
				t.Fatalf("%#x with the estimate %#x: got %#x, want %#x", n, e, evaluate(), bits(exact))
			}
		}
	}
	if tried < 100 {
		t.Errorf("only %d roots are close to a tie", tried)
	}
}
