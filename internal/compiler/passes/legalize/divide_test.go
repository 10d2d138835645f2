package legalize

import (
	"math/rand/v2"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// TestConstantDivisors lets the builder fold the code for constant dividends.
func TestConstantDivisors(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	some := []uint64{3, 7, 10, 641, 1000}
	for bit := range 64 {
		some = append(some, 1<<bit-1, 1<<bit, 1<<bit+1, -(1 << bit), r.Uint64()>>bit, -(r.Uint64() >> bit))
	}
	for _, typ := range []ir.Type{ir.I32, ir.I64} {
		for _, divisor := range some {
			ir.Build(&ir.Kernel{}, func(b *ir.Builder) {
				d, most := b.Const(typ, divisor), typ.Mask()
				if d.Imm == 0 {
					return
				}
				size := uint64(max(d.Int(), -d.Int()))
				for _, n := range []uint64{0, 1, divisor, r.Uint64(), most/d.Imm*d.Imm - 1, most, most/2/size*size - 1, most / 2, most/2 + 1} {
					for _, x := range []*ir.Value{b.Const(typ, n), b.Const(typ, -n)} {
						if got, want := divideUnsigned(b, x, d.Imm, false), b.Op(ir.DivU, x, d); got != want {
							t.Errorf("%s: %d/%d gives %d", typ, x.Imm, d.Imm, got.Imm)
						}
						if got, want := divideSigned(b, x, d.Int()), b.Const(typ, uint64(x.Int()/d.Int())); got != want {
							t.Errorf("%s: %d/%d gives %d", typ, x.Int(), d.Int(), got.Int())
						}
					}
				}
			})
		}
	}
}
