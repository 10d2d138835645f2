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
	case g.b.Early(cond):
		g.b.GuardAtStart(cond)
	default:
		return false
	}
	return true
}

// either returns what usual gives if a scalar is true, and otherwise what rare
// gives. Neither may change the mask.
func (g *gen) either(cond *lir.Instr, usual, rare func() []*lir.Instr) []*lir.Instr {
	switch {
	case cond.Is(1):
		return usual()
	case cond.Is(0):
		return rare()
	}
	heat := g.heat()
	yes, no := g.b.Fork(cond)
	g.b.Start(yes, heat)
	xs, first := usual(), g.b.Here()
	g.b.Start(no, lir.Cold)
	ys := rare()
	g.b.Join(heat, first, g.b.Here())
	for i := range xs {
		xs[i] = g.b.Phi(xs[i], ys[i])
	}
	return xs
}

// unless generates rare, to run if a scalar is zero.
func (g *gen) unless(cond *lir.Instr, rare func()) {
	g.either(cond, func() []*lir.Instr { return nil }, func() []*lir.Instr { rare(); return nil })
}

// check makes the active lanes fault in which cond does not hold.
func (g *gen) check(cond *value, site int64) {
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
	case cond.is(1):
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
	case cond.form != deferred:
		exactly()
	case !g.mask.is(1) || !g.assume(cond.all):
		g.unless(cond.all, exactly)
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
