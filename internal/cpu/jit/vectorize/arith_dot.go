package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// dot returns Dot4 or Dot4Mixed. What it does to one factor alone, the builder shares
// among all the products of that factor.
func (g *arithGen) dot(op ir.Op, x, y, sum *value) *value {
	var lanewise func(op ir.Op, x, y, sum *lir.Instr) *lir.Instr
	switch {
	case x.isUniform() && y.isUniform():
	case g.machine.Has(ir.Dot4Mixed, lir.V32):
		lanewise = g.dotByBytes
	case g.machine.Has(lir.DotHalves, lir.V32):
		lanewise = g.dotByHalves
	}
	if lanewise != nil {
		xs, ys, sums := g.vectors(x), g.vectors(y), g.vectors(sum)
		return g.pack(ir.I32, g.each(lir.V32, func(i int) *lir.Instr { return lanewise(op, xs[i], ys[i], sums[i]) }))
	}
	for above := int64(24); above >= 0; above -= 8 {
		byteOf := func(word *value, extend ir.Op) *value {
			return g.integerBy(extend, g.integerBy(ir.Shl, word, above), 24)
		}
		sum = g.integer(ir.Add, sum, g.integer(ir.Mul, byteOf(x, op.FirstExtension()), byteOf(y, ir.ShrS)))
	}
	return sum
}

// dotByBytes makes signed bytes of x unsigned by adding 128, and takes off what that adds to the sum.
func (g *simdGen) dotByBytes(op ir.Op, x, y, sum *lir.Instr) *lir.Instr {
	b := g.b
	dot := func(x, sum *lir.Instr) *lir.Instr { return b.Convert(ir.Dot4Mixed, lir.V32, x, y, sum) }
	if op == ir.Dot4Mixed {
		return dot(x, sum)
	}
	bias := b.Int(lir.V32, -0x7f7f7f80) // 128 in each byte
	return b.Op(ir.Sub, dot(b.Convert(ir.Xor, lir.V32, x, bias), sum), dot(bias, b.Int(lir.V32, 0)))
}

// dotByHalves extends the even bytes, and then the odd ones, to 16 bits. DotBytes would
// saturate on the factors themselves, but does that exactly with weights of 1 and 0.
func (g *simdGen) dotByHalves(op ir.Op, x, y, sum *lir.Instr) *lir.Instr {
	b := g.b
	do := func(op lir.Op, x, y *lir.Instr) *lir.Instr { return b.Convert(op, lir.V32, x, y) }
	for _, weights := range [...]int64{0x0001_0001, 0x0100_0100} {
		w := b.Int(lir.V32, weights)
		unsigned, signed := x, w
		if op == ir.Dot4 {
			unsigned, signed = w, x
		}
		sum = do(ir.Add, sum, do(lir.DotHalves, do(lir.DotBytes, unsigned, signed), do(lir.DotBytes, w, y)))
	}
	return sum
}
