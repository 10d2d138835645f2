package vectorize

import "github.com/lockstep-go/lockstep/internal/cpu/jit/lir"

func (g *simdGen) heat() lir.Heat { return g.b.Here().Heat }

// ifElse generates usual, to run if a scalar is true, and rare for when it is
// not. Neither may change the mask.
func (g *simdGen) ifElse(cond *lir.Instr, usual, rare func()) { g.fork(cond, lir.Cold, usual, rare) }

// fork is ifElse, with a heat for the rare way.
func (g *simdGen) fork(cond *lir.Instr, other lir.Heat, usual, rare func()) {
	heat := g.heat()
	yes, no := g.b.Fork(cond)
	g.b.Start(yes, heat)
	usual()
	first := g.b.Here()
	g.b.Start(no, other)
	rare()
	g.b.Join(heat, first, g.b.Here())
}

// either is ifElse with results.
func (g *simdGen) either(cond *lir.Instr, usual, rare func() []*lir.Instr) []*lir.Instr {
	var xs, ys []*lir.Instr
	g.ifElse(cond, func() { xs = usual() }, func() { ys = rare() })
	return g.phis(xs, ys)
}

// phis returns the results of a fork.
func (g *simdGen) phis(xs, ys []*lir.Instr) []*lir.Instr {
	merged := make([]*lir.Instr, len(xs))
	for i := range xs {
		merged[i] = g.b.Phi(xs[i], ys[i])
	}
	return merged
}

// unless generates rare, to run if a scalar is zero.
func (g *simdGen) unless(cond *lir.Instr, rare func()) {
	if !cond.Is(1) {
		g.ifElse(cond, func() {}, rare)
	}
}

// repeatIf ends the innermost loop with a test for another round.
func (g *simdGen) repeatIf(cond *lir.Instr, next ...*lir.Instr) {
	heat := g.heat()
	again, done := g.b.Fork(cond)
	g.b.Start(again, heat)
	g.b.Repeat(next...)
	g.b.EndLoop()
	g.b.Start(done, heat)
}

// atEntry generates some straight code at the start of the function.
func (g *simdGen) atEntry(generate func()) { g.atEndOf(g.b.Blocks[0], generate) }

// atEndOf adds some straight code to an earlier block.
func (g *simdGen) atEndOf(block *lir.Block, generate func()) {
	here := g.b.Here()
	g.b.Resume(block)
	generate()
	g.b.Resume(here)
}
