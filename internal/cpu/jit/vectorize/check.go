package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// assume reports whether the code that follows may take a scalar to be true,
// and if so guards it.
func (g *gen) assume(cond *lir.Instr) bool {
	switch {
	case cond.IsConst() || !g.speculating:
		return cond.Is(1)
	case g.clean:
		g.b.Guard(cond)
	case cond.Early():
		g.b.GuardAtStart(cond)
	default:
		return false
	}
	return true
}

// ifElse generates usual, to run if a scalar is true, and rare for when it is
// not. Neither may change the mask.
func (g *gen) ifElse(cond *lir.Instr, usual, rare func()) { g.fork(cond, lir.Cold, usual, rare) }

// fork is ifElse, with a heat for the rare way.
func (g *gen) fork(cond *lir.Instr, other lir.Heat, usual, rare func()) {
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
func (g *gen) either(cond *lir.Instr, usual, rare func() []*lir.Instr) []*lir.Instr {
	var xs, ys []*lir.Instr
	g.ifElse(cond, func() { xs = usual() }, func() { ys = rare() })
	return g.phis(xs, ys)
}

// phis returns the results of a fork.
func (g *gen) phis(xs, ys []*lir.Instr) []*lir.Instr {
	merged := make([]*lir.Instr, len(xs))
	for i := range xs {
		merged[i] = g.b.Phi(xs[i], ys[i])
	}
	return merged
}

// unless generates rare, to run if a scalar is zero.
func (g *gen) unless(cond *lir.Instr, rare func()) {
	if !cond.Is(1) {
		g.ifElse(cond, func() {}, rare)
	}
}

// check makes the active lanes fault in which cond does not hold.
func (g *gen) check(cond *value, site int64) {
	if cond.is(1) || cond.form == deferred && g.mask.is(1) && g.assume(cond.all) {
		return
	}
	g.flush()
	b, restartable := g.b, g.speculating && g.clean
	exactly := func() {
		failed := g.active(g.logic(ir.And, g.mask, g.not(cond)))
		if passed := b.OpInt(ir.Eq, failed, 0); restartable {
			b.Guard(passed)
		} else {
			g.unless(passed, func() {
				g.fault(failed, site)
				g.yieldUnless(g.anyActive(g.mask), true, g.state)
			})
		}
	}
	switch {
	case cond.isUniform() && restartable:
		b.Guard(g.scalar(cond))
	case cond.isUniform():
		heat, before := g.heat(), g.state
		pass, fail := b.Fork(g.scalar(cond))
		b.Start(fail, lir.Cold)
		g.fault(g.active(g.mask), site)
		g.yield()
		b.Start(pass, heat)
		g.state = before
	case cond.form == deferred:
		g.unless(cond.all, exactly)
	default:
		exactly()
	}
}

// fault has Go note that some lanes have faulted, and take them off those alive.
func (g *gen) fault(lanes *lir.Instr, site int64) {
	g.setField(frame.Failed, lanes)
	g.setField(frame.Site, g.b.Int(lir.I32, site))
	g.b.Emit(lir.Instr{Op: lir.Pause})
	g.intact = false
	g.faults++
}
