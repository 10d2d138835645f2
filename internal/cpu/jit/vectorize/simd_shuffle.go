package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// pick returns the vector whose ith 32-bit word is word from(i) of the sources.
func (g *simdGen) pick(sources []*lir.Instr, from func(i int) int) *lir.Instr {
	n := g.perVector(lir.V32)
	shuffle := func(x, y *lir.Instr, from func(i int) int) *lir.Instr {
		return g.b.Op(lir.Shuffle, x, y, g.b.Lanes(lir.V32, func(i int) int64 { return int64(from(i)) }))
	}
	if len(sources) <= 2 {
		return shuffle(sources[0], sources[len(sources)-1], from)
	}
	first := g.pick(sources[:2], func(i int) int { return from(i) % (2 * n) })
	rest := g.pick(sources[2:], func(i int) int { return max(from(i)-2*n, from(i)%n) })
	return shuffle(first, rest, func(i int) int { return i + n*min(from(i)/(2*n), 1) })
}

// element extends the elements that start some bytes into each 32-bit lane of x.
// It leaves x alone if they fill their lanes.
func (g *simdGen) element(mem ir.Mem, x *lir.Instr, bytesIn func(lane int) int64) *lir.Instr {
	unused := int64(32 - 8*mem.Size())
	if unused <= 0 {
		return x
	}
	x = g.op(ir.Shl, x, g.b.Lanes(lir.V32, func(lane int) int64 { return unused - 8*bytesIn(lane) }))
	if mem == ir.MemS8 || mem == ir.MemS16 {
		return g.by(ir.ShrS, x, unused)
	}
	return g.by(ir.ShrU, x, unused)
}

// permutable returns the most vectors that are worth giving to permute.
func (g *simdGen) permutable() int {
	switch {
	case g.machine.Has(lir.PermutePair, lir.V32):
		return 4
	case g.machine.Has(lir.Permute, lir.V32):
		return 2
	default:
		return 0
	}
}

// permute returns the 32-bit lanes of the sources that index numbers.
func (g *simdGen) permute(sources []*lir.Instr, index *lir.Instr) *lir.Instr {
	switch most := g.permutable() / 2; {
	case len(sources) > most:
		inFirst := g.by(ir.LtS, index, int64(most*g.perVector(lir.V32)))
		return g.b.Select(inFirst, g.permute(sources[:most], index), g.permute(sources[most:], index))
	case len(sources) == 2:
		return g.b.Op(lir.PermutePair, sources[0], sources[1], index)
	default:
		return g.b.Op(lir.Permute, sources[0], index)
	}
}

// transpose exchanges the lanes of a square of vectors with the vectors, one bit
// of their numbers at a time. Each step is a shuffle that all machines are good at.
// If there are fewer vectors than lanes, it transposes several squares side by side.
func (g *simdGen) transpose(vectors []*lir.Instr) []*lir.Instr {
	n, words := g.perVector(vectors[0].Type), vectors[0].Type.Bits()/32
	for bit := 1; bit < len(vectors); bit *= 2 {
		// from gives a lane of the first result. Those of the second lie further on.
		from, further := func(lane int) int { return lane&^bit + n*min(lane&bit, 1) }, bit
		if words == 1 && bit < 4 { // twice taking every other lane of four comes to the same
			from, further = func(lane int) int { return lane&^3 + lane&1*2 + n*(lane&2/2) }, 1
		}
		for i := range vectors {
			if i&bit != 0 {
				continue
			}
			pair := []*lir.Instr{vectors[i], vectors[i+bit]}
			for half := range pair {
				vectors[i+half*bit] = g.pick(pair, func(word int) int { return (from(word/words)+half*further)*words + word%words })
			}
		}
	}
	return vectors
}
