package ptx

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A product is an instruction that multiplies tiles, and the first architecture that has it.
type product struct {
	name  string
	since architecture
}

// products gives the instruction for a whole MMA of each type, and the one for half of
// its rows and half of its terms. That reaches only half the peak where both exist.
var products = map[ir.Type]struct{ whole, quarter product }{
	ir.F64: {
		product{"mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64", hopper},
		product{"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64", ampere},
	},
	ir.I32: {
		product{"mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32", ampere},
		product{"mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32", turing},
	},
}

// wideProductRegisters is the least limit on a thread's registers under which the assembler
// takes a whole MMA of float64. Even the largest group leaves a thread so many.
const wideProductRegisters = 64

// A tileProduct is the operands of some MMAs, and the registers that hold all their results.
type tileProduct struct {
	args    []*ir.Value
	results []string
}

// mma returns the result of v. One instruction gives those of the MMAs that directly
// follow with the same operands too.
func (p *printer) mma(v *ir.Value) string {
	if !slices.Equal(v.Args, p.product.args) {
		p.product = tileProduct{v.Args, p.multiplyTiles(v)}
	}
	return p.product.results[v.Imm]
}

func (p *printer) multiplyTiles(v *ir.Value) []string {
	x := p.operands(v.Args)
	for i, a := range v.Args {
		if a.Op == ir.Const {
			x[i] = p.move(a.Type, p.register(a.Type), x[i])
		}
	}
	multiply := func(in product, a, b, c []string) (d []string) {
		for range c {
			d = append(d, p.register(v.Type))
		}
		p.require(in.since)
		p.emit(in.name, vector(d...), vector(a...), vector(b...), vector(c...))
		return d
	}
	a, b, c := x[ir.FragmentA:ir.FragmentB], x[ir.FragmentB:ir.FragmentC], x[ir.FragmentC:]
	in := products[v.Type]
	if p.capability >= in.whole.since.capability {
		if v.Type == ir.F64 {
			p.leastRegisters = wideProductRegisters
		}
		return multiply(in.whole, a, b, c)
	}
	upper, lower := c[:2], c[2:]
	for k := range b {
		upper = multiply(in.quarter, a[2*k:][:1], b[k:][:1], upper)
		lower = multiply(in.quarter, a[2*k+1:][:1], b[k:][:1], lower)
	}
	return append(upper, lower...)
}
